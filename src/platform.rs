//! All the code that differs between Unix and Windows.

pub use imp::*;

/// How to ask a process to end.
#[derive(Clone, Copy)]
pub enum Stop {
    Politely,
    Now,
}

#[cfg(unix)]
mod imp {
    use std::collections::BTreeMap;
    use std::fs::{File, Metadata, Permissions};
    use std::io::Read;
    use std::os::unix::fs::{MetadataExt, PermissionsExt};
    use std::os::unix::process::CommandExt;
    use std::process::Command;
    use std::time::Duration;

    use rustix::process::{Pid, Signal};

    use signal_hook::consts::{SIGHUP, SIGINT, SIGTERM};

    use super::Stop;

    pub const STOP_SIGNALS: [i32; 3] = [SIGINT, SIGTERM, SIGHUP];
    /// What goes before a command line to run it.
    pub const SHELL: [&str; 2] = ["sh", "-c"];

    /// Adds a command line for [`SHELL`] to read.
    pub fn add_line(shell: &mut Command, line: &str) {
        shell.arg(line);
    }

    /// A child gets only the streams that it is given.
    pub fn keep_streams_from_children() {}

    /// Returns the permissions that `mode` stands for, where the platform has such modes.
    #[expect(clippy::unnecessary_wraps, reason = "Windows has none")]
    pub fn permissions(mode: u32) -> Option<Permissions> {
        Some(Permissions::from_mode(mode))
    }

    /// Returns a text that differs once anything about the file has changed, and that no user can
    /// bring back: the time of the last change is not one that can be set.
    #[expect(clippy::unnecessary_wraps, reason = "Windows has none")]
    pub fn change_stamp(file: &Metadata) -> Option<String> {
        let times = [file.mtime(), file.mtime_nsec(), file.ctime(), file.ctime_nsec()];
        Some(format!("{} {times:?}", file.ino()))
    }

    pub fn is_executable(file: &Metadata) -> bool {
        file.mode() & 0o111 != 0
    }

    pub fn is_ours(file: &Metadata) -> bool {
        file.uid() == rustix::process::geteuid().as_raw()
    }

    pub fn is_private(file: &Metadata) -> bool {
        file.mode().trailing_zeros() >= 6
    }

    /// Makes the child the leader of a group, so that it can be stopped with all it starts.
    pub fn own_group(command: &mut Command) {
        command.process_group(0);
    }

    /// Returns how `child` ended, if it has, and leaves it to be reaped later.
    pub fn peek_exit(child: &mut std::process::Child) -> Option<std::process::ExitStatus> {
        use std::os::unix::process::ExitStatusExt;

        use rustix::process::{WaitId, WaitIdOptions, waitid};

        let peek = WaitIdOptions::EXITED | WaitIdOptions::NOHANG | WaitIdOptions::NOWAIT;
        let ended = waitid(WaitId::Pid(Pid::from_child(child)), peek).ok()??;
        // A wait status has the exit code in its second byte, or else the signal in its first.
        let raw = ended.exit_status().map(|code| code << 8).or(ended.terminating_signal())?;
        Some(ExitStatusExt::from_raw(raw))
    }

    /// Leaves the caller's session, so that neither its terminal nor its timeout reaches us.
    pub fn leave_session() {
        // It fails only for a group leader, which the fresh child that calls this is not.
        let _ = rustix::process::setsid();
    }

    /// Returns the id of each process in `/proc`, which only Linux has.
    fn pids_in_proc() -> impl Iterator<Item = u32> {
        let entries = std::fs::read_dir("/proc").into_iter().flatten().flatten();
        entries.filter_map(|entry| entry.file_name().to_str()?.parse().ok())
    }

    /// Returns these fields of `/proc/PID/stat`, by the numbers that proc(5) gives them.
    fn stat_fields<const N: usize>(pid: u32, numbers: [usize; N]) -> Option<[u64; N]> {
        let stat = std::fs::read(format!("/proc/{pid}/stat")).ok()?;
        let stat = String::from_utf8_lossy(&stat);
        // The second field is the program's name, which may hold anything.
        let from_third: Vec<_> = stat.rsplit_once(") ")?.1.split_whitespace().collect();
        let mut fields = [0; N];
        for (field, number) in fields.iter_mut().zip(numbers) {
            *field = from_third.get(number - 3)?.parse().ok()?;
        }
        Some(fields)
    }

    /// Reads a process's environment into `buffer`, and returns its length, if it has one.
    ///
    /// While a process starts another program, its environment reads as empty, and a read that was
    /// begun is cut short. So it is taken in one call, and such a process is waited for.
    fn read_environment(pid: u32, buffer: &mut [u8]) -> Option<usize> {
        for _ in 0..500 {
            let length = File::open(format!("/proc/{pid}/environ")).ok()?.read(buffer).ok()?;
            if length > 0 {
                return Some(length);
            }
            let [memory, code_start, start, end] = stat_fields(pid, [23, 26, 50, 51])?;
            let has_started = code_start != 0;
            if memory == 0 || (has_started && start == end) {
                return None;
            }
            std::thread::sleep(Duration::from_millis(1));
        }
        None
    }

    /// Returns the processes that were started with `setting`, such as `A=b`, in their environment.
    pub fn started_with(setting: &str) -> Vec<u32> {
        if !cfg!(target_os = "linux") {
            return started_with_from_ps(setting);
        }
        // Linux's usual limit on the arguments and the environment together.
        let mut buffer = vec![0; 2 << 20];
        let has_it = |pid: &u32| {
            let length = read_environment(*pid, &mut buffer).unwrap_or(0);
            buffer[..length].split(|byte| *byte == 0).any(|one| one == setting.as_bytes())
        };
        pids_in_proc().filter(has_it).collect()
    }

    /// Returns each process's id with its parent's. A small container may have no `ps`.
    fn parents_from_proc() -> Vec<(u32, u32)> {
        let with_parent = |pid| Some((pid, stat_fields(pid, [4])?[0].try_into().ok()?));
        pids_in_proc().filter_map(with_parent).collect()
    }

    /// The same where there is no `/proc`, as on macOS.
    fn parents_from_ps() -> Vec<(u32, u32)> {
        let listing = from_ps(&["-o", "ppid="]).into_iter();
        listing.filter_map(|(pid, parent)| Some((pid, parent.parse().ok()?))).collect()
    }

    /// `ps` prints the environment straight after the arguments. A process that only has `setting`
    /// as an argument, as a search for it does, is told apart by a listing without environments.
    fn started_with_from_ps(setting: &str) -> Vec<u32> {
        let show_environment = if cfg!(target_os = "macos") { "-E" } else { "e" };
        let with_environments = from_ps(&["-o", "command=", show_environment]);
        let commands = from_ps(&["-o", "command="]);
        let mut found = Vec::new();
        for (pid, whole) in with_environments {
            let environment = commands.get(&pid).and_then(|command| whole.strip_prefix(command));
            if environment.is_some_and(|all| all.split(' ').any(|one| one == setting)) {
                found.push(pid);
            }
        }
        found
    }

    /// Returns, by process id, the one column that `options` ask for.
    fn from_ps(options: &[&str]) -> BTreeMap<u32, String> {
        let listing = Command::new("/bin/ps").args(["-Aww", "-o", "pid="]).args(options).output();
        let listing = listing.map(|listing| listing.stdout).unwrap_or_default();
        let row = |line: &str| {
            let (pid, column) = line.trim().split_once(' ')?;
            Some((pid.parse().ok()?, column.trim().to_owned()))
        };
        String::from_utf8_lossy(&listing).lines().filter_map(row).collect()
    }

    /// Returns `pid` and its descendants. Agents run commands in groups of their own, which a
    /// signal to the leader's group would miss.
    pub fn family(pid: u32) -> Vec<u32> {
        let parents =
            if cfg!(target_os = "linux") { parents_from_proc() } else { parents_from_ps() };
        let mut family = vec![pid];
        let mut searched = 0;
        while let Some(&ancestor) = family.get(searched) {
            family.extend(
                parents.iter().filter(|(_, parent)| *parent == ancestor).map(|(pid, _)| pid),
            );
            searched += 1;
        }
        family
    }

    /// Signals each process, and the group that it leads.
    pub fn stop(family: &[u32], how: Stop) {
        let signal = match how {
            Stop::Politely => Signal::TERM,
            Stop::Now => Signal::KILL,
        };
        for pid in family.iter().filter_map(|pid| Pid::from_raw(pid.cast_signed())) {
            // Failure means that it has ended already.
            let _ = rustix::process::kill_process_group(pid, signal);
            let _ = rustix::process::kill_process(pid, signal);
        }
    }

    #[test]
    #[cfg(target_os = "linux")]
    fn a_process_is_found_even_while_it_starts_another_program() {
        let (again, value) = (r#"exec sh -c "$0" "$0""#, std::process::id().to_string());
        let mut sh = Command::new("sh");
        let mut restless = sh.args(["-c", again, again]).env("EXEC_TEST", &value).spawn().unwrap();
        let setting = format!("EXEC_TEST={value}");
        let misses = (0..200).filter(|_| started_with(&setting) != [restless.id()]).count();
        restless.kill().unwrap();
        restless.wait().unwrap();
        assert_eq!(misses, 0);
    }

    #[test]
    fn ps_knows_our_parent() {
        let us = (std::process::id(), std::os::unix::process::parent_id());
        assert!(parents_from_ps().contains(&us));
    }

    #[test]
    fn ps_tells_an_environment_from_an_argument() {
        let value = std::process::id().to_string();
        let setting = format!("PS_TEST={value}");
        let waiting = || {
            let mut cat = Command::new("cat");
            cat.arg("-").stdin(std::process::Stdio::piped()).stderr(std::process::Stdio::null());
            cat
        };
        let mut marked = waiting().env("PS_TEST", &value).spawn().unwrap();
        let mut searching = waiting().arg(&setting).spawn().unwrap();
        let found = started_with_from_ps(&setting);
        marked.wait().unwrap();
        searching.wait().unwrap();
        assert_eq!(found, [marked.id()]);
    }
}

#[cfg(windows)]
mod imp {
    use std::fs::{Metadata, Permissions};
    use std::os::windows::io::AsRawHandle;
    use std::os::windows::process::CommandExt;
    use std::process::{Command, Stdio};

    use signal_hook::consts::{SIGINT, SIGTERM};
    use windows_sys::Win32::Foundation::{HANDLE_FLAG_INHERIT, SetHandleInformation};

    use super::Stop;

    pub const STOP_SIGNALS: [i32; 2] = [SIGINT, SIGTERM];
    pub const SHELL: [&str; 2] = ["cmd", "/C"];

    const CREATE_NEW_PROCESS_GROUP: u32 = 0x200;

    /// `cmd` does not read the `\"` that an ordinary argument gets. It takes off one pair of
    /// quotes, and reads the rest as it stands.
    pub fn add_line(shell: &mut Command, line: &str) {
        shell.raw_arg(format!("\"{line}\""));
    }

    /// A child inherits every handle that allows it, whichever streams it is given.
    #[expect(unsafe_code, reason = "the standard library has no stable way to do this")]
    pub fn keep_streams_from_children() {
        use std::io::{stderr, stdin, stdout};

        for stream in [stdin().as_raw_handle(), stdout().as_raw_handle(), stderr().as_raw_handle()]
        {
            // SAFETY: the call touches no memory of ours, and only fails on a handle that is not open.
            unsafe { SetHandleInformation(stream, HANDLE_FLAG_INHERIT, 0) };
        }
    }

    pub fn permissions(_mode: u32) -> Option<Permissions> {
        None
    }

    /// Each time that the standard library tells of can be set to anything.
    pub fn change_stamp(_: &Metadata) -> Option<String> {
        None
    }

    pub fn is_executable(_file: &Metadata) -> bool {
        true
    }

    // The access list of the user's profile stands in for owner and mode.
    pub fn is_ours(_file: &Metadata) -> bool {
        true
    }

    pub fn is_private(_file: &Metadata) -> bool {
        true
    }

    pub fn own_group(command: &mut Command) {
        command.creation_flags(CREATE_NEW_PROCESS_GROUP);
    }

    /// Windows gives a process's id to no other while we hold its handle.
    pub fn peek_exit(child: &mut std::process::Child) -> Option<std::process::ExitStatus> {
        child.try_wait().ok()?
    }

    pub fn leave_session() {}

    pub fn started_with(_setting: &str) -> Vec<u32> {
        Vec::new()
    }

    /// `taskkill /T` finds the descendants itself.
    pub fn family(pid: u32) -> Vec<u32> {
        vec![pid]
    }

    pub fn stop(family: &[u32], _how: Stop) {
        for pid in family {
            let mut taskkill = Command::new("taskkill");
            taskkill.args(["/T", "/F", "/PID", &pid.to_string()]);
            let _ = taskkill.stdout(Stdio::null()).stderr(Stdio::null()).status();
        }
    }

    #[test]
    fn cmd_gets_the_quotes_of_a_line_as_they_were_written() {
        let mut shell = Command::new(SHELL[0]);
        add_line(shell.arg(SHELL[1]), r#"echo "a b" "c""#);
        assert_eq!(shell.output().unwrap().stdout, b"\"a b\" \"c\"\r\n");
    }
}
