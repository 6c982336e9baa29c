#!/bin/sh
# Measures the binary that install.sh builds, or the one given as the argument. Needs GNU time.
set -eu
binary=${1:+$(realpath "$1")}
cd "$(dirname "$0")/../.."
if [ -z "$binary" ]; then
    binary=$PWD/target/bench/mergeseal
    ./install.sh --binary-only --bin-dir "$PWD/target/bench"
fi
exec cargo test --quiet --test bench -- "$binary"
