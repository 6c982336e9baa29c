#!/bin/sh
# Installs into DIR the makers' own packages that the runtime's tests drive.
set -eu
dir=${1:?usage: install-runtime.sh DIR}/runtime

# Runs the command unless the same one has already succeeded for NAME.
once() {
    stamp=$dir/$1.installed
    shift
    if [ "$(cat "$stamp" 2>/dev/null)" != "$*" ]; then
        "$@"
        echo "$*" >"$stamp"
    fi
}

python_package() {
    python3 -m venv --clear "$dir/$1"
    "$dir/$1/bin/pip" install --quiet --disable-pip-version-check "$2"
}

mkdir -p "$dir"
once sdk python_package sdk cursor-sdk==1.1.0
# The wheel itself, from which `cursor sdk install` is tested with no network.
once wheels "$dir/sdk/bin/pip" download --quiet --disable-pip-version-check --dest "$dir/wheels" cursor-sdk==1.1.0
once hermes python_package hermes 'hermes-agent[mcp,anthropic]==0.19.0'
# Later releases of the ACP package no longer hold its example agent.
once node npm install --silent --no-audit --no-fund --prefix "$dir/node" \
    @agentclientprotocol/sdk@1.9.0 @modelcontextprotocol/sdk@1.32.3 zod@4.1.12
