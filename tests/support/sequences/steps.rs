//! The things that an agent, a person and a teammate do.

use std::path::Path;

use regex_lite::Regex;

use super::{Reply, Sequence};

type Step = fn(&mut Sequence);

/// Each step, after how likely it is.
const STEPS: [(usize, Step); 31] = [
    (14, Sequence::commit),
    (7, Sequence::amend),
    (4, |it| it.rewrite("git commit -q --amend --allow-empty -m NAME")),
    (3, |it| {
        it.rewrite(
            "git reset -q --soft \"$(git merge-base HEAD origin/main)\" && git commit -qm NAME",
        );
    }),
    (2, |it| it.rewrite("git reset -q --hard HEAD~1")),
    (1, |it| it.named("git commit -q --allow-empty -m NAME")),
    (4, |it| it.named("git checkout -q --no-track -b NAME origin/main")),
    (3, |it| it.named("git checkout -q -b NAME")),
    (2, Sequence::rename_branch),
    (3, Sequence::move_file),
    (6, Sequence::rebase),
    (3, Sequence::merge_main),
    (2, |it| it.with_a_branch("git cherry-pick")),
    (3, |it| it.with_a_branch("git merge -q --no-edit")),
    (4, |it| it.with_a_branch("git checkout -q")),
    (3, Sequence::revert),
    (2, Sequence::go_back_to_a_reviewed_commit),
    (2, Sequence::change_worktree),
    (1, Sequence::change_clone),
    (2, |it| it.work("git reflog expire --expire=now --all && git gc -q --prune=now")),
    (2, Sequence::push_branch),
    (2, |it| it.work("git fetch -q --prune")),
    (4, Sequence::teammate_pushes),
    (18, Sequence::ask_for_review),
    (6, Sequence::fix),
    (2, Sequence::dispute),
    (1, Sequence::overrule),
    (2, Sequence::overrule_finding),
    (4, Sequence::publish),
    (6, Sequence::push),
    (6, Sequence::merge),
];

impl Sequence {
    pub(super) fn take_a_step(&mut self) {
        let steps: Vec<_> = STEPS.iter().flat_map(|(weight, step)| vec![*step; *weight]).collect();
        self.random.choice(steps).unwrap()(self);
    }

    fn is_ahead(&self) -> bool {
        self.git("rev-list --count origin/main..HEAD") != "0"
    }

    fn branch(&self) -> String {
        self.git("branch --show-current")
    }

    fn some_file(&mut self, dir: &Path) -> String {
        let files = self.git_in(dir, "ls-files src/m*").unwrap();
        self.random.choice(files.lines().collect::<Vec<_>>()).unwrap().into()
    }

    fn edit(&mut self, dir: &Path) {
        let file = self.some_file(dir);
        let text = self.world.read(dir.join(&file));
        let mut lines: Vec<_> = text.lines().map(str::to_owned).collect();
        let at = self.random.usize(..lines.len());
        if self.random.f64() < 0.2 {
            self.trace.push(format!("edit {file}:{at} -{}", lines.remove(at)));
        } else {
            lines.insert(at, self.fresh("Lnew"));
            self.trace.push(format!("edit {file}:{at} +{}", lines[at]));
        }
        self.world.write(dir.join(file), lines.join("\n") + "\n");
    }

    /// Runs `command` with a new name in place of `NAME`.
    fn named(&mut self, command: &str) {
        let name = self.fresh("n");
        self.work(&command.replace("NAME", &name));
    }

    /// Likewise, if there is any unlanded work to rewrite.
    fn rewrite(&mut self, command: &str) {
        if self.is_ahead() {
            self.named(command);
        }
    }

    fn with_a_branch(&mut self, command: &str) {
        let branches = self.git("for-each-ref --format=%(refname:short) refs/heads");
        let branch = self.random.choice(branches.lines().collect::<Vec<_>>()).unwrap();
        self.work(&format!("{command} {branch}"));
    }

    fn commit(&mut self) {
        self.edit(&self.dir.clone());
        self.named("git commit -qam NAME");
    }

    fn amend(&mut self) {
        if self.is_ahead() {
            self.edit(&self.dir.clone());
            self.work("git commit -qa --amend --no-edit");
        }
    }

    fn rename_branch(&mut self) {
        if self.branch() != "main" {
            self.named("git branch -m NAME");
        }
    }

    fn move_file(&mut self) {
        let file = self.some_file(&self.dir.clone());
        let amends = self.is_ahead() && self.random.bool();
        let commit = if amends { "--amend --no-edit" } else { "-m NAME" };
        self.named(&format!("git mv {file} src/m-NAME.txt && git commit -q {commit}"));
    }

    fn rebase(&mut self) {
        self.work("git fetch -q && git rebase -q origin/main");
    }

    fn merge_main(&mut self) {
        self.work("git fetch -q && git merge -q --no-edit origin/main");
    }

    fn revert(&mut self) {
        let log = self.git("log --no-merges -4 --topo-order --format=%h:%s");
        let ours =
            log.lines().filter(|line| !line.ends_with("Files") && !line.ends_with("Add calc"));
        if let Some(line) = self.random.choice(ours.collect::<Vec<_>>()) {
            self.work(&format!("git revert --no-edit {}", line.split(':').next().unwrap()));
        }
    }

    fn go_back_to_a_reviewed_commit(&mut self) {
        if let Some(commit) = self.random.choice(self.model.latest_commits()) {
            self.work(&format!("git reset -q --hard {}", &commit[..10]));
        }
    }

    /// Goes to `name`, or from there back to the first checkout.
    fn toggle(&mut self, name: &str) {
        let there = self.world.root.join(name);
        self.dir = if self.dir == there { self.world.repo.clone() } else { there };
    }

    fn change_worktree(&mut self) {
        if !self.world.root.join("linked").exists() {
            self.dir = self.world.repo.clone();
            self.named("git worktree add -q -b NAME ../linked");
        }
        self.toggle("linked");
    }

    fn change_clone(&mut self) {
        let branch = self.branch();
        if branch == "main" {
            return;
        }
        self.push_branch();
        let is_new = !self.world.root.join("clone").exists();
        if is_new {
            self.work("git clone -q git@github.com:acme/widgets.git ../clone");
        }
        self.toggle("clone");
        if is_new {
            self.install();
        }
        self.work(&format!("git fetch -q && git checkout -q -B {branch} origin/{branch}"));
    }

    fn push_branch(&mut self) {
        if self.branch() != "main" {
            self.work("git push -qf origin HEAD");
        }
    }

    fn teammate_pushes(&mut self) {
        self.world.sh("cd ../mate; git fetch -q; git reset -q --hard origin/main");
        self.edit(&self.world.root.join("mate"));
        let name = self.fresh("t");
        self.world.sh(&format!("cd ../mate; git commit -qam {name}; git push -q origin HEAD:main"));
        self.trace.push("a teammate pushed that to main".into());
    }

    fn ask_for_review(&mut self) {
        if self.is_ahead() {
            let reply = self.some_reply(5, 4, 1);
            let ran = self.review("mergeseal review", reply);
            // A review that did not run, or had nothing to read, says nothing of the standing.
            if !matches!(ran.code, Some(2 | 3)) {
                let status = self.as_agent("mergeseal status");
                self.require(status.code == ran.code, "status and review agree", &status.all());
            }
        }
    }

    fn fix(&mut self) {
        if self.is_ahead() && self.model.last_call_blocked() {
            if self.random.bool() {
                self.commit();
            } else {
                self.amend();
            }
            let reply = self.some_reply(3, 1, 0);
            let _ = self.review("mergeseal review", reply);
        }
    }

    /// Has the work reviewed by one who would block, and returns an open finding's id and title.
    fn open_finding(&mut self) -> Option<[String; 2]> {
        if !self.is_ahead() {
            return None;
        }
        let said = self.review("mergeseal review", Reply::Block).stdout;
        let finding =
            Regex::new(r"(?m)^BLOCKS (f\d+) .*(Fault number \d+)").unwrap().captures(&said)?;
        Some(finding.extract().1.map(Into::into))
    }

    fn dispute(&mut self) {
        let Some([id, title]) = self.open_finding() else { return };
        let ran = self.review(&format!("mergeseal review --dispute {id} why"), Reply::Pass);
        if ran.stdout.contains("was refuted") {
            self.count("refutations");
            self.model.settle(&title);
        }
    }

    fn as_person(&mut self, arguments: &str) {
        self.trace.push(format!("a person overrules {arguments}"));
        let command = format!("mergeseal overrule {arguments} --reason why");
        let ran = self.world.at_terminal(&format!("cd '{}' && {command}", self.dir.display()));
        self.require(ran.code == Some(0), "a person can overrule", &ran.stdout);
        self.count("overrules");
    }

    fn overrule(&mut self) {
        let head = self.head();
        self.as_person(&head);
        self.model.overruled.push(head);
    }

    fn overrule_finding(&mut self) {
        let Some([id, title]) = self.open_finding() else { return };
        self.as_person(&format!("--finding {id}"));
        self.model.settle(&title);
    }

    fn publish(&mut self) {
        if self.branch() == "main" {
            return;
        }
        self.push_branch();
        self.work("git fetch -q");
        if self.as_agent("mergeseal publish").code != Some(0) {
            return;
        }
        let head = self.head();
        self.trace.push(format!("published {head}"));
        let here = self.as_agent("mergeseal status --json").json();
        let in_ci =
            self.world.run(&format!("cd ../ci/work; HOME=$PWD/.. mergeseal verify --json {head}"));
        // CI hears only of commits that were published, and so may not know of earlier rounds.
        if here["reviews"] != serde_json::json!([]) || self.model.overruled.contains(&head) {
            self.count("verified");
            let agree = here["can_land"] == in_ci.json()["can_land"];
            self.require(agree, "the laptop and CI agree", &format!("{here:#}\n{}", in_ci.all()));
        }
    }

    fn push(&mut self) {
        const PUSH: &str = "git push -q origin HEAD:main";
        match self.random.usize(..3) {
            0 => self.rebase(),
            1 => self.merge_main(),
            _ => {}
        }
        let commit = self.head();
        let tip = self.true_tip();
        let is_overruled = self.is_overruled(&commit);
        self.trace.push(format!("{PUSH} at {}", &commit[..7]));
        let is_open = self.until_open(|it| {
            it.refusal(PUSH).or_else(|| {
                Some(it.as_agent(PUSH).stderr).filter(|said| said.contains("mergeseal refused"))
            })
        });
        if is_open && commit != tip && self.true_tip() == commit {
            self.check_landing(&commit, &tip, &commit, is_overruled);
        }
    }

    /// The forge's part is played here: the stand-in for `gh` only answers questions.
    fn merge(&mut self) {
        if self.branch() == "main" || !self.is_ahead() {
            return;
        }
        self.push_branch();
        self.world.write("../home/pulls", format!("7 {} main\n", self.branch()));
        let remote = self.world.remote.clone();
        let commit = self.head();
        let tip = self.true_tip();
        let has_landed =
            self.git_in(&remote, &format!("merge-base --is-ancestor {commit} {tip}")).is_some();
        let tree = self.git_in(&remote, &format!("merge-tree --write-tree {tip} {commit}"));
        let (Some(tree), false) = (tree, has_landed) else { return };
        let squashes = self.random.bool();
        let command = if squashes { "gh pr merge 7 --squash" } else { "gh pr merge 7 --merge" };
        self.trace.push(format!("{command} at {}", &commit[..7]));
        if !self.until_open(|it| it.refusal(command)) {
            return;
        }
        let is_overruled = self.is_overruled(&commit);
        let parents = if squashes { format!("-p {tip}") } else { format!("-p {tip} -p {commit}") };
        let name = self.fresh("pr");
        let landed =
            self.git_in(&remote, &format!("commit-tree {tree} {parents} -m {name}")).unwrap();
        self.git_in(&remote, &format!("update-ref refs/heads/main {landed}")).unwrap();
        self.check_landing(&commit, &tip, &landed, is_overruled);
    }
}
