//! Links a test build's binary more as `install.sh` does the one for users: at a fixed address, and
//! without symbols.
//!
//! The suite starts it thousands of times. Moving it to another address is a quarter of what a start
//! costs, and the symbols are a quarter of what each `install` takes the digest of. For a debugger or
//! a backtrace, build with `CARGO_PROFILE_DEV_DEBUG=true`, which turns both off.

#[expect(clippy::disallowed_methods, reason = "this is how cargo speaks to a build script")]
fn main() {
    let is = |name: &str, value: &str| std::env::var(name).is_ok_and(|it| it == value);
    let is_test_build = is("PROFILE", "debug") && is("DEBUG", "false");
    if is_test_build && is("CARGO_CFG_TARGET_OS", "linux") && is("CARGO_CFG_TARGET_ENV", "gnu") {
        println!("cargo::rustc-link-arg=-no-pie");
        println!("cargo::rustc-link-arg-bins=-Wl,--strip-all");
    }
    println!("cargo::rerun-if-changed=build.rs");
}
