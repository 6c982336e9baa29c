#!/bin/sh
# Measures the binary that install.sh builds, or the one in MERGESEAL_BENCH_BINARY. Needs GNU time.
# With the argument `status`, it measures only `status --all`, and with `verify` only that.
set -eu
binary=${MERGESEAL_BENCH_BINARY:+$(realpath "$MERGESEAL_BENCH_BINARY")}
cd "$(dirname "$0")/../.."
if [ -z "$binary" ]; then
    binary=$PWD/target/bench/mergeseal
    ./install.sh --binary-only --bin-dir "$PWD/target/bench"
fi
cargo test --quiet --test bench -- "$binary" "$@"
