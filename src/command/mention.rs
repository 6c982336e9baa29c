//! Programs that can be given the words of a push or a merge, and run neither.

use super::among;

/// Returns whether a program's arguments are text, files or an agent's prompt, and never an order.
pub fn only_mentions(program: &str) -> bool {
    const PROGRAMS: &str = "ack ag alias apropos awk cat cheat chmod claude codex command complete copilot cp \
        cursor-agent du echo fd find gemini hash head help info less ln logger ls man mergeseal \
        mkdir more mv notify-send pkill print printf pytest rg rm rmdir say sed stat tail tar tee tldr touch \
        type wc whatis whence where whereis which write-host write-output zip";
    among(program, PROGRAMS) || program.ends_with("grep")
}
