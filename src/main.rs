//! The `mergeseal` executable. All that it does is in the library.

fn main() -> std::process::ExitCode {
    mergeseal::main()
}
