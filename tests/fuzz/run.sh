#!/bin/sh
# Fuzzes one reader with libFuzzer: run.sh payload|command|reply [SECONDS]
# What it finds is written to tests/fuzz/found/, where `cargo test` replays it.
set -eu
cd "$(dirname "$0")/../.."
reader=${1:?usage: run.sh payload|command|reply [SECONDS]}
host=$(rustc --print host-tuple)
work=$PWD/target/fuzz

coverage="-Cpasses=sancov-module -Cllvm-args=-sanitizer-coverage-level=4"
coverage="$coverage -Cllvm-args=-sanitizer-coverage-inline-8bit-counters -Cllvm-args=-sanitizer-coverage-pc-table"
coverage="$coverage -Cllvm-args=-sanitizer-coverage-trace-compares"
RUSTFLAGS="--cfg fuzzing $coverage" cargo build --example fuzz --features fuzz --profile fuzz --target "$host" --target-dir "$work"

corpus=$work/corpus/$reader
mkdir -p "$corpus" "tests/fuzz/found/$reader" "$work/home"
# Commands are read in a repository, so that pushes are resolved. With no PATH, nothing can be started.
git init -q -b main "$work/home"
git -C "$work/home" config remote.origin.url /nowhere
git -C "$work/home" -c user.name=Dev -c user.email=dev@example.com commit -q --allow-empty -m Start
case $reader in
payload) cp -R tests/fixtures/payloads/. "$corpus" ;;
command) split -l 1 --filter="jq -j .command >\"\$FILE\"" tests/fixtures/commands.jsonl "$corpus/case-" ;;
reply) cp tests/fuzz/reply-seed.md "$corpus" ;;
esac
exec env -i PATH=/nowhere HOME="$work/home" MERGESEAL_FUZZ="$reader" "$work/$host/fuzz/examples/fuzz" "$corpus" \
    -max_total_time="${2:-600}" -max_len=4096 -timeout=10 -print_final_stats=1 \
    -artifact_prefix="$PWD/tests/fuzz/found/$reader/"
