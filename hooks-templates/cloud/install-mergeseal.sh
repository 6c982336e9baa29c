#!/bin/sh
# Written by `mergeseal install --cloud`. It gives Cursor's cloud agents the binary, without which
# their hooks gate nothing.
#
# Set one pair of secrets for the repository's cloud agents, in Cursor's dashboard:
#   MERGESEAL_ARCHIVE_URL, MERGESEAL_ARCHIVE_SHA256  a release's archive for Linux, and its checksum
#   MERGESEAL_GIT_URL, MERGESEAL_GIT_REV             the source, and the commit to build with cargo
set -eu
cd "$(dirname "$0")/.."
# Hooks start in a login shell, which has this directory on its PATH whoever the user is.
bin_dir=${MERGESEAL_BIN_DIR:-/usr/local/bin}
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

if [ -n "${MERGESEAL_ARCHIVE_URL:-}" ]; then
    wanted=$(echo "${MERGESEAL_ARCHIVE_SHA256:?Set this secret to the checksum of the archive}" | tr -d '[:space:]' | tr A-F a-f)
    curl --fail --silent --show-error --location --output "$scratch/archive" "$MERGESEAL_ARCHIVE_URL"
    found=$({ sha256sum || shasum -a 256; } <"$scratch/archive")
    if [ "${found%% *}" != "$wanted" ]; then
        echo "The archive does not match MERGESEAL_ARCHIVE_SHA256, so mergeseal was not installed." >&2
        exit 1
    fi
    mkdir "$scratch/bin"
    tar -xzf "$scratch/archive" -C "$scratch/bin" --strip-components 1
else
    : "${MERGESEAL_GIT_URL:?Set this secret, or MERGESEAL_ARCHIVE_URL. See .cursor/install-mergeseal.sh}"
    : "${MERGESEAL_GIT_REV:?Set this secret to the commit to build}"
    cargo install --locked --root "$scratch" --git "$MERGESEAL_GIT_URL" --rev "$MERGESEAL_GIT_REV" mergeseal
fi

if [ -w "$bin_dir" ]; then
    install -m 755 "$scratch/bin/mergeseal" "$bin_dir"
else
    sudo install -m 755 "$scratch/bin/mergeseal" "$bin_dir"
fi
# Git's hook is not among the committed files.
"$bin_dir/mergeseal" install --project . --host cursor
