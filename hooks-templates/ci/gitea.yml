# Written by `mergeseal install --ci gitea`. Require its status in the branch's protection.
#
# Set two variables of Actions, which no pull request can change:
#   MERGESEAL_URL      the address of a release archive for Linux
#   MERGESEAL_SHA256   its checksum
# With MERGESEAL_GIT_URL and MERGESEAL_GIT_REV in their place, each run builds it, and needs Rust.
name: mergeseal

on:
  # This event runs the file as the target has it. Never add a step that checks out or runs the
  # pull request's code.
  pull_request_target:
    types: [opened, synchronize, reopened, edited]
    branches: @protected@

concurrency:
  group: mergeseal-${{ github.event.pull_request.number }}
  cancel-in-progress: false

jobs:
  mergeseal:
    runs-on: ubuntu-latest
    timeout-minutes: 45
    steps:
      - name: Get mergeseal
        env:
          MERGESEAL_URL: ${{ vars.MERGESEAL_URL }}
          MERGESEAL_SHA256: ${{ vars.MERGESEAL_SHA256 }}
          MERGESEAL_GIT_URL: ${{ vars.MERGESEAL_GIT_URL }}
          MERGESEAL_GIT_REV: ${{ vars.MERGESEAL_GIT_REV }}
        run: |
          TOOLS=$(mktemp -d)
          echo "TOOLS=$TOOLS" >>"$GITHUB_ENV"
          @get.sh@

      - name: Verify
        env:
          REPOSITORY: ${{ github.server_url }}/${{ github.repository }}
          LOGIN: x-access-token
          GH_TOKEN: ${{ github.token }}
          NUMBER: ${{ github.event.pull_request.number }}
          TARGET: refs/heads/${{ github.event.pull_request.base.ref }}
          COMMIT: ${{ github.event.pull_request.head.sha }}
#if review
          # A stranger's fork could spend your money, and would put its words to a model beside your keys.
          REVIEW: ${{ github.event.pull_request.head.repo.full_name == github.repository }}
          MERGESEAL_SIGNING_KEY: ${{ secrets.MERGESEAL_SIGNING_KEY }}
          ANTHROPIC_API_KEY: ${{ secrets.ANTHROPIC_API_KEY }}
          CODEX_API_KEY: ${{ secrets.CODEX_API_KEY }}
#end
        run: |
          @check.sh@
