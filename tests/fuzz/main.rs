//! The fuzzer, which `run.sh` builds and starts.

#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| mergeseal::fuzz(bytes));
