#!/bin/sh
# Runs the real-client suite: installs the pinned clients, then runs the tests in a network namespace
# that has only loopback. Arguments go to the test binary. Needs Linux, npm, python3 and micromamba.
set -eu
cd "$(dirname "$0")/../.."

npm_packages="@anthropic-ai/claude-code@2.1.358 @openai/codex@0.177.3 @github/copilot@1.0.102"
conda_packages="gh=2.102 actionlint=1.7"
# A git that has hooks in its config, and the tools that want git's pre-push hook for themselves.
hook_tools="git=2.56 git-lfs=3.7.1 lefthook=2.1.4"
git_without_config_hooks="git=2.53"
hook_tools_from_pypi="pre-commit==4.7.0 prek==0.6.2"
hook_tools_from_npm="husky@9.1.7"
forge_packages="gitea=1.25.5 glab=1.91 tea=0.11"
jj="jujutsu=0.40"
act="act=0.2.87"
MERGESEAL_CLIENTS=${MERGESEAL_CLIENTS:-${XDG_CACHE_HOME:-$HOME/.cache}/mergeseal-test-clients}
export MERGESEAL_CLIENTS
mkdir -p "$MERGESEAL_CLIENTS"

# Succeeds if the directory $1 was last filled with the packages $2.
holds() {
    [ "$(cat "$MERGESEAL_CLIENTS/$1/pinned" 2>/dev/null)" = "$2" ]
}

# shellcheck disable=SC2086 # the package lists are split on purpose
(
    flock 9
    if ! holds npm "$npm_packages"; then
        npm install --prefix "$MERGESEAL_CLIENTS/npm" --ignore-scripts --no-audit --no-fund $npm_packages
        node "$MERGESEAL_CLIENTS/npm/node_modules/@anthropic-ai/claude-code/install.cjs"
        echo "$npm_packages" >"$MERGESEAL_CLIENTS/npm/pinned"
    fi
    if ! holds gh "$conda_packages"; then
        micromamba create --yes --quiet --prefix "$MERGESEAL_CLIENTS/gh" --channel conda-forge $conda_packages
        echo "$conda_packages" >"$MERGESEAL_CLIENTS/gh/pinned"
    fi
    if ! holds hooks "$hook_tools $git_without_config_hooks $hook_tools_from_pypi $hook_tools_from_npm"; then
        hooks=$MERGESEAL_CLIENTS/hooks
        rm -rf "$hooks"
        micromamba create --yes --quiet --prefix "$hooks/conda" --channel conda-forge $hook_tools
        micromamba create --yes --quiet --prefix "$hooks/old" --channel conda-forge $git_without_config_hooks
        python3 -m venv "$hooks/py"
        "$hooks/py/bin/pip" install --quiet --disable-pip-version-check $hook_tools_from_pypi
        npm install --prefix "$hooks/npm" --ignore-scripts --no-audit --no-fund $hook_tools_from_npm
        echo "$hook_tools $git_without_config_hooks $hook_tools_from_pypi $hook_tools_from_npm" >"$hooks/pinned"
    fi
    if ! holds forges "$forge_packages"; then
        micromamba create --yes --quiet --prefix "$MERGESEAL_CLIENTS/forges" --channel conda-forge $forge_packages
        echo "$forge_packages" >"$MERGESEAL_CLIENTS/forges/pinned"
    fi
    if ! holds jj "$jj"; then
        micromamba create --yes --quiet --prefix "$MERGESEAL_CLIENTS/jj" --channel conda-forge "$jj"
        echo "$jj" >"$MERGESEAL_CLIENTS/jj/pinned"
    fi
    if ! holds act "$act"; then
        micromamba create --yes --quiet --prefix "$MERGESEAL_CLIENTS/act" --channel conda-forge "$act"
        echo "$act" >"$MERGESEAL_CLIENTS/act/pinned"
    fi
    sh tests/clients/install-runtime.sh "$MERGESEAL_CLIENTS"
) 9>"$MERGESEAL_CLIENTS/lock"

# These tests keep their cores busy, and the programs in them have deadlines.
RUST_TEST_THREADS=${RUST_TEST_THREADS:-$(nproc)}
export RUST_TEST_THREADS
cargo fetch --locked
cargo test --test clients --no-run

if [ "$(id -u)" = 0 ]; then namespace=--net; else namespace="--net --map-root-user"; fi
# shellcheck disable=SC2086
exec unshare $namespace sh -c 'ip link set lo up && exec cargo test --offline --test clients -- "$@"' sh "$@"
