#!/bin/sh
# Puts mergeseal into $TOOLS/bin: from a release archive, or else by a build, unless a cache has one.

set -eu
mkdir -p "$TOOLS/bin"
if [ -n "${MERGESEAL_URL-}" ]; then
    : "${MERGESEAL_SHA256:?Set this CI variable to the checksum of the archive}"
    curl -fsSL --retry 3 -o "$TOOLS/archive" "$MERGESEAL_URL"
    wanted=$(echo "${MERGESEAL_SHA256#sha256:}" | tr -d ' \r\n' | tr A-F a-f | cut -c 1-64)
    found=$({ sha256sum 2>/dev/null || shasum -a 256; } <"$TOOLS/archive" | cut -c 1-64)
    if [ "$found" != "$wanted" ]; then
        echo "The archive's checksum is $found, and MERGESEAL_SHA256 says $wanted" >&2
        exit 1
    fi
    tar -xzf "$TOOLS/archive" -C "$TOOLS/bin" --strip-components=1
elif [ ! -x "$TOOLS/bin/mergeseal" ]; then
    : "${MERGESEAL_GIT_URL:?Set this CI variable, or MERGESEAL_URL}" "${MERGESEAL_GIT_REV:?Set this CI variable}"
    cargo install --locked --root "$TOOLS" --git "$MERGESEAL_GIT_URL" --rev "$MERGESEAL_GIT_REV" mergeseal
fi
