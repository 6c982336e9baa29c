# Written by `mergeseal install --ci github`. Make the `mergeseal` job a required check.
#
# Set two repository variables, which no pull request can change:
#   MERGESEAL_GIT_URL  a git URL of mergeseal's source
#   MERGESEAL_GIT_REV  the full id of the commit to build
name: mergeseal

# `pull_request_target` runs this file as the default branch has it. Never add a step that checks
# out or runs the pull request's code.
on:
  pull_request_target:
    types: [opened, synchronize, reopened, edited, ready_for_review]
  merge_group:

permissions:
  contents: read
  pull-requests: read

jobs:
  mergeseal:
    runs-on: ubuntu-latest
    timeout-minutes: 45
    steps:
      - name: Build the verifier
        env:
          URL: ${{ vars.MERGESEAL_GIT_URL }}
          REV: ${{ vars.MERGESEAL_GIT_REV }}
        run: |
          : "${URL:?Set the repository variable MERGESEAL_GIT_URL}"
          : "${REV:?Set the repository variable MERGESEAL_GIT_REV}"
          cargo install --locked --git "$URL" --rev "$REV" mergeseal

      # The policy comes from the default branch. The change is fetched only as data.
      - uses: actions/checkout@11bd71901bbe5b1630ceea73d27597364c9af683 # v4.2.2
        with:
          ref: ${{ github.event.repository.default_branch }}

      - name: Verify the pull request
        if: github.event_name == 'pull_request_target'
        env:
          GH_TOKEN: ${{ github.token }}
          NUMBER: ${{ github.event.pull_request.number }}
          # The check is for this commit, even if the pull request has moved on since.
          COMMIT: ${{ github.event.pull_request.head.sha }}
        run: mergeseal verify --pr "$NUMBER" "$COMMIT"

      - name: Verify the queued merge
        if: github.event_name == 'merge_group'
        env:
          GH_TOKEN: ${{ github.token }}
          TARGET: ${{ github.event.merge_group.base_ref }}
          COMMIT: ${{ github.event.merge_group.head_sha }}
        run: mergeseal verify --target "${TARGET#refs/heads/}" "$COMMIT"
