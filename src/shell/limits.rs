//! How much text is read, and how closely.

/// The longest command, script or value, in bytes.
pub const TEXT: usize = 8 << 20;
/// The longest file that is read for its data, as by `cat`. A longer one is unknown.
pub const DATA: usize = 128 << 10;
/// How deep function calls, scripts and wrappers may nest.
pub const NESTING: usize = 32;
/// How many ways through the text are kept apart before they are blurred into one.
pub const WAYS: usize = 12;
/// How many items of a list, and how many rounds of a `while`, are followed one by one.
pub const ROUNDS: usize = 128;
pub const WHILE_ROUNDS: usize = 4;
/// The steps that a walk may take, each about a microsecond of work. A skim gives up sooner.
pub const STEPS: usize = 8_000;
pub const STEPS_OF_A_SKIM: usize = 1_000;
/// The steps for a program whose effect on a repository is worked out.
pub const STEPS_FOR_A_PREDICTION: usize = 40;
/// How many words one text may have, and how deep its constructs may nest.
pub const WORDS: usize = 200_000;
pub const SYNTAX_DEPTH: usize = 200;
/// The longest arithmetic expression, in bytes.
pub const ARITHMETIC: usize = 1024;
/// How many variables a glance keeps, how many commands it lists, and how many calls it enters anew.
pub const GLANCED_VARIABLES: usize = 128;
pub const GLANCED_COMMANDS: usize = 300;
pub const GLANCED_CALLS: usize = 1_000;
/// In text up to this many bytes, a glance passes over nothing.
pub const SHORT_TEXT: usize = 4 << 10;
