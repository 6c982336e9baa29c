#!/bin/sh
# The fault run, in a mount namespace of its own so that it can fill and freeze small disks.
# Arguments go to the test binary. Needs Linux and faketime.
set -eu
cd "$(dirname "$0")/../.."
# These tests keep their cores busy, and the programs in them have deadlines.
RUST_TEST_THREADS=${RUST_TEST_THREADS:-$(nproc)}
export RUST_TEST_THREADS
cargo test --test faults --no-run
if [ "$(id -u)" = 0 ]; then namespace=--mount; else namespace="--mount --map-root-user"; fi
# shellcheck disable=SC2086 # the options are split on purpose
exec unshare $namespace cargo test --test faults -- "$@"
