# Written by `mergeseal install --ci github`. Make the `mergeseal` job a required check.
#
# Set two repository variables, which no pull request can change:
#   MERGESEAL_URL      the address of a release archive for Linux
#   MERGESEAL_SHA256   its checksum
# or, for a build that is then cached:
#   MERGESEAL_GIT_URL  a public git URL of mergeseal's source
#   MERGESEAL_GIT_REV  the full id of the commit to build
#
# In a public repository, allow `pull_request_target` under Settings > Actions > Policies.
name: mergeseal

on:
  # This event runs the file as the default branch has it, and files the check under the pull
  # request's head. Never add a step that checks out or runs the pull request's code.
  pull_request_target:
    types: [opened, synchronize, reopened, edited, ready_for_review]
    # A check from a pull request into any other branch would count for the same commit here.
    branches: @protected@
  merge_group:
  # Only to fill the cache, which `pull_request_target` may read but not write.
  push:
    branches: @default@

permissions:
#if review
  contents: write # to publish a verdict
#else
  contents: read
#end
  pull-requests: read

concurrency:
  group: mergeseal-${{ github.event.pull_request.number || github.ref }}
#if review
  # A review that is cut off has been paid for, and its block would be lost.
  cancel-in-progress: false
#else
  cancel-in-progress: ${{ github.event.action == 'synchronize' }}
#end

jobs:
  mergeseal:
    name: ${{ github.event_name == 'push' && 'mergeseal cache' || 'mergeseal' }}
    # Skip it for no other event: GitHub counts a skipped check as a green one.
    if: github.event_name != 'push' || !vars.MERGESEAL_URL
    runs-on: ubuntu-latest
    timeout-minutes: 45
#if review
    # It holds the secrets. Let only the default branch use it.
    environment: ${{ github.event_name == 'pull_request_target' && 'mergeseal' || '' }}
#end
    steps:
      - name: Look for a build in the cache
        if: ${{ !vars.MERGESEAL_URL }}
        uses: actions/cache@27d5ce7f107fe9357f9df03efb73ab90386fccae # v5.0.5
        with:
          path: ${{ runner.temp }}/mergeseal
          key: mergeseal-${{ runner.os }}-${{ runner.arch }}-${{ vars.MERGESEAL_GIT_REV }}

      - name: Get mergeseal
        env:
          TOOLS: ${{ runner.temp }}/mergeseal
          MERGESEAL_URL: ${{ vars.MERGESEAL_URL }}
          MERGESEAL_SHA256: ${{ vars.MERGESEAL_SHA256 }}
          MERGESEAL_GIT_URL: ${{ vars.MERGESEAL_GIT_URL }}
          MERGESEAL_GIT_REV: ${{ vars.MERGESEAL_GIT_REV }}
        run: |
          @get.sh@

      - name: Verify
        if: github.event_name != 'push'
        env:
          TOOLS: ${{ runner.temp }}/mergeseal
          REPOSITORY: ${{ github.server_url }}/${{ github.repository }}
          LOGIN: x-access-token
          GH_TOKEN: ${{ github.token }}
          GH_ENTERPRISE_TOKEN: ${{ github.token }}
          NUMBER: ${{ github.event.pull_request.number }}
          # A pull request's target is asked of GitHub, as a run that is repeated has an old event.
          TARGET: ${{ github.event.merge_group.base_ref }}
          COMMIT: ${{ github.event.pull_request.head.sha || github.event.merge_group.head_sha }}
#if review
          # A stranger's fork could spend your money, and would put its words to a model beside your keys.
          REVIEW: >-
            ${{ github.event.pull_request.head.repo.full_name == github.repository
            || contains(fromJSON('["OWNER", "MEMBER", "COLLABORATOR"]'), github.event.pull_request.author_association) }}
          MERGESEAL_SIGNING_KEY: ${{ secrets.MERGESEAL_SIGNING_KEY }}
          ANTHROPIC_API_KEY: ${{ secrets.ANTHROPIC_API_KEY }}
          CODEX_API_KEY: ${{ secrets.CODEX_API_KEY }}
#end
        run: |
          @check.sh@
