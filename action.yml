name: mergeseal
description: Check that a pull request, or a merge queue's commit, has a published pass from a second model

inputs:
  url:
    description: The address of a release archive. Without it, the action's own source is built, and cached
    default: ""
  sha256:
    description: The archive's checksum
    default: ""
  review:
    description: With true, have whatever lacks a verdict reviewed in the job
    default: "false"
  token:
    description: Reads the repository and the pull request. To publish a review, it needs to write contents
    default: ${{ github.token }}

runs:
  using: composite
  steps:
    - name: Name the build
      id: build
      if: ${{ !inputs.url }}
      shell: bash
      run: |
        cd "$GITHUB_ACTION_PATH"
        digest=$(find Cargo.* src hooks-templates -type f | sort | git hash-object --stdin-paths | git hash-object --stdin)
        echo "digest=$digest" >>"$GITHUB_OUTPUT"

    - name: Look for it in the cache
      if: ${{ !inputs.url }}
      uses: actions/cache@27d5ce7f107fe9357f9df03efb73ab90386fccae # v5.0.5
      with:
        path: ${{ runner.temp }}/mergeseal
        key: mergeseal-${{ runner.os }}-${{ runner.arch }}-${{ steps.build.outputs.digest }}

    - name: Get mergeseal
      shell: bash
      env:
        TOOLS: ${{ runner.temp }}/mergeseal
        MERGESEAL_URL: ${{ inputs.url }}
        MERGESEAL_SHA256: ${{ inputs.sha256 }}
      run: |
        if [ -n "$MERGESEAL_URL" ]; then
          sh "$GITHUB_ACTION_PATH/hooks-templates/ci/get.sh"
        elif [ ! -x "$TOOLS/bin/mergeseal" ]; then
          cargo install --locked --root "$TOOLS" --path "$GITHUB_ACTION_PATH"
        fi

    # A push to the default branch only fills the cache. Under any other event that names no
    # commit to judge, this step fails, since to skip it would leave a green check.
    - name: Verify
      if: github.event_name != 'push' || github.ref_name != github.event.repository.default_branch
      shell: bash
      env:
        TOOLS: ${{ runner.temp }}/mergeseal
        REPOSITORY: ${{ github.server_url }}/${{ github.repository }}
        LOGIN: x-access-token
        GH_TOKEN: ${{ inputs.token }}
        GH_ENTERPRISE_TOKEN: ${{ inputs.token }}
        NUMBER: ${{ github.event.pull_request.number }}
        TARGET: ${{ github.event.merge_group.base_ref }}
        COMMIT: ${{ github.event.pull_request.head.sha || github.event.merge_group.head_sha }}
        REVIEW: ${{ inputs.review }}
      run: sh "$GITHUB_ACTION_PATH/hooks-templates/ci/check.sh"
