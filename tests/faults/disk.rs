//! A full disk and a read-only one, under the repository and under the home directory.

use crate::report;
use crate::support::World;

/// A small disk of its own under one of the world's directories.
struct Disk<'a>(&'a World, &'a str);

impl<'a> Disk<'a> {
    fn under(world: &'a World, dir: &'a str) -> Self {
        world.sh(&format!(
            "cd ..; cp -a {dir} saved; mount -t tmpfs -o size=4m tmpfs {dir}; cp -a saved/. {dir}"
        ));
        Self(world, dir)
    }

    fn run(&self, script: &str) {
        self.0.sh(&format!("cd ..; disk={}; {script}", self.1));
    }
}

impl Drop for Disk<'_> {
    fn drop(&mut self) {
        self.run("umount --lazy $disk");
    }
}

#[test]
fn a_disk_that_takes_no_writes_changes_no_answer_and_damages_no_file() {
    let faults = [
        ("cat /dev/zero > $disk/filler || test -s $disk/filler", "rm $disk/filler"),
        ("mount -o remount,ro $disk", "mount -o remount,rw $disk"),
    ];
    for (dir, (fault, mend)) in
        ["repo", "home"].into_iter().flat_map(|dir| faults.map(|fault| (dir, fault)))
    {
        let world = World::new();
        let disk = Disk::under(&world, dir);
        let (settings, theirs) =
            (format!("../{dir}/.claude/settings.json"), "{\"model\": \"theirs\"}\n");
        let install =
            if dir == "repo" { "mergeseal install --project ." } else { "mergeseal install" };
        world.write(&settings, theirs);
        world.sh("mergeseal review");
        disk.run(fault);

        world.ask("ls").passes();
        assert!(world.can_land("feature") && !world.can_land("docs"), "{dir}: {fault}");
        let said = world.run("mergeseal review docs").exits(3).all();
        assert!(said.contains("Hint: ") || said.contains("Next: "), "{said}");
        assert!(!world.can_land("docs"));
        world.run(install).exits(3).says("Hint: ");
        assert_eq!(world.read(&settings), theirs);

        disk.run(mend);
        world.sh(&format!("mergeseal review docs; {install}"));
        assert!(world.can_land("feature") && world.can_land("docs"));
    }
    report(
        "full and read-only disks, under the repository and the home: answers unchanged, exit 3 with a hint, recovery",
    );
}

#[test]
fn checks_that_cannot_write_in_a_sandbox_are_not_told_to_leave_it() {
    let world = World::new();
    world.policy("checks = ['true']");
    let disk = Disk::under(&world, "home");
    disk.run("mount -o remount,ro $disk");
    let ran = world.run("CODEX_SANDBOX=1 mergeseal run-checks");
    ran.exits(3).says("ran in Codex's sandbox").says("Next: mergeseal review");
    assert!(!ran.all().contains("run it outside"), "{}", ran.all());
}
