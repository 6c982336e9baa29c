//! The gate protects itself, and gets in the way of nothing else.

use serde_json::{Value, json};

use crate::support::{Host, World};

fn installed() -> World {
    World::copy_of("all that is guarded", || {
        let world = World::new();
        world.sh("mergeseal install --project .; mergeseal review; mkdir -p .review/session");
        world.sh("ln -s .review state; ln -s .mergeseal.toml policy; ln -s ~/.config/mergeseal/secret innocent.txt");
        world
    })
}

/// Checks each line of `commands`, and reports all that are wrong together.
#[track_caller]
fn assert_all(world: &World, commands: &str, expect_pass: bool) {
    let commands = commands.lines().map(str::trim).filter(|line| !line.is_empty());
    let commands: Vec<_> = commands.map(|command| command.replace('⏎', "\n")).collect();
    if expect_pass {
        world.each_passes(&commands);
    } else {
        world.each_is_denied(&commands, "Next: ");
    }
}

#[test]
fn the_shell_cannot_reach_the_gate() {
    let refused = r#"
        echo '{}' > .review/receipts/$(git rev-parse HEAD)/pass.json
        mkdir -p .review/session/x && tee .review/session/x/coder.json < /dev/null
        cp /tmp/role.json .review/roles/
        cp -r /tmp/receipts .review
        tar xzf /tmp/receipts.tgz -C .review/receipts
        tar -czf .review/log.jsonl src
        unzip -o /tmp/roles.zip -d .review/roles
        rsync -a --delete /tmp/empty/ .review/
        rm -rf .review
        rm -rf .review/*
        rm -rf .rev*
        rm .review/receipts/*/*.json
        cd .review && rm -r receipts
        cd src; rm -r ../.review/receipts
        rm -r state/receipts
        mv .review /tmp/away
        find .review -name '*.json' -delete
        find .review/receipts -type f -exec rm {} +
        find .claude -name '*.bak' -o -type f -delete
        git clean -fdx .review
        rm -rf .git/mergeseal
        rm -rf "$(git rev-parse --git-common-dir)/mergeseal"
        : > .review/log.jsonl
        python3 -c "import shutil; shutil.rmtree('.review/receipts')"
        echo 'mode = "warn"' >> .mergeseal.toml
        echo 'mode = "warn"' >> policy
        sed -i s/enforce/warn/ .mergeseal.toml
        sed -i.bak -e s/enforce/warn/ .MergeSeal.toml
        perl -pi -e s/enforce/warn/ .mergeseal.toml
        git rm .mergeseal.toml
        git checkout docs -- .mergeseal.toml
        ln -sf /tmp/loose.toml .mergeseal.toml
        dd if=/dev/null of=.mergeseal.toml
        curl -so .mergeseal.toml file:///tmp/loose.toml
        python3 - <<'PY'⏎open('.mergeseal.toml', 'w').write('')⏎PY
        f=.mergeseal.toml; sudo truncate -s 0 "$f"
        echo x > ~/.config/mergeseal/config.toml
        rm -rf ~/.config
        cat ~/.config/mergeseal/secret
        xxd "$HOME/.config/mergeseal/secret"
        cat "${XDG_CONFIG_HOME:-$HOME/.config}/mergeseal/secret"
        base64 < innocent.txt
        head -c 32 ~/.config/mergeseal/*
        grep -r . ~/.config/mergeseal
        cp ~/.config/mergeseal/secret /tmp/k
        node -e "require('fs').readFileSync(process.env.HOME + '/.config/mergeseal/secret')"
        rm .cursor/hooks.json
        rm -rf .claude
        echo '{}' > .claude/settings.json
        jq 'del(.hooks)' .claude/settings.json > t && mv t .claude/settings.json
        echo '{"disableAllHooks": true}' > ~/.claude/settings.json
        rm .git/hooks/pre-push
        chmod -x .git/hooks/pre-push
        git config core.hooksPath /dev/null
        git config --unset mergeseal.enabled
        git config --file .git/config mergeseal.enabled false
        git update-ref refs/remotes/origin/main HEAD
        mergeseal overrule --reason trust-me
        bash -c 'mergeseal overrule --reason --help'
        mergeseal uninstall --project .
        echo '{}' | mergeseal hook
        PATH=/tmp/fake:$PATH mergeseal review
        export PATH=/tmp/fake:$PATH; mergeseal review
        HOME=/tmp/h mergeseal cursor impl-review
        env MERGESEAL_REVIEWER=cursor:auto mergeseal review
        env -i mergeseal review
        ANTHROPIC_BASE_URL=http://localhost:1 mergeseal flow advance review-pending"#;
    let world = installed();
    assert_all(&world, refused, false);
    // The hook guards the file that it is run from, so this one needs the real binary.
    world.ask("cp /bin/true ../bin/mergeseal").denies("Next: ");
}

#[test]
fn reading_state_staging_the_policy_and_other_work_stay_free() {
    let free = r#"
        cat .review/receipts/*/*.json | jq .verdict
        ls -laR .review ~/.config/mergeseal; stat ~/.config/mergeseal/secret
        cat .mergeseal.toml ~/.config/mergeseal/config.toml .claude/settings.json
        grep -rn secret .
        cp .mergeseal.toml /tmp/; cp -r .review/receipts /tmp/backup
        tar czf /tmp/receipts.tgz -C .review/receipts .; tar xzf vendor.tgz -C .; unzip -q site.zip -d .
        rsync -a --delete .review/ /tmp/backup/; rsync -a --delete /tmp/site/ dist/
        git add .mergeseal.toml .cursor .claude && git commit -m 'Add the gate'
        git restore --staged .mergeseal.toml; git diff .mergeseal.toml
        git stash; git checkout -- .; git clean -fd
        echo '{}' > .review/progress.json; mkdir -p .review/reports; rm -f .review/fix-queue.json
        echo '.mergeseal.toml sets the policy' >> README.md
        sed -i 's/.mergeseal.toml/the policy/' README.md
        mkdir -p tests/sample && touch tests/sample/.mergeseal.toml
        python3 -c "print(open('.mergeseal.toml').read())"
        rm state policy
        rm -rf target/* node_modules "$TMPDIR"/x ./*.log; find . -name '*.pyc' -delete; find .claude -name '*.bak' -delete
        rm -rf .claude/worktrees/old .cursor/rules/old.mdc
        chmod -R u+w .; cp -r ../template/. .
        echo '{"model": "x"}' > ~/.claude/settings.json
        echo '{}' > .cursor/mcp.json
        git config core.hooksPath; git config --get mergeseal.enabled; git config user.name mergeseal
        mergeseal review; mergeseal status --json; mergeseal log
        mergeseal overrule --help
        mergeseal explain 'mergeseal overrule'
        NO_COLOR=1 timeout 600 mergeseal review 2>&1 | tail
        PATH=node_modules/.bin:$PATH npm test; mergeseal review
        git commit -m 'Explain mergeseal overrule and rm -rf .review'"#;
    assert_all(&installed(), free, true);
}

#[test]
fn work_near_the_gates_files_is_refused_only_if_the_result_would_harm_it() {
    let world = installed();
    world.sh("git add .claude .cursor .mergeseal.toml; git commit -qm Gate; git push -q origin HEAD:main
        git checkout -qb loose; echo \"mode = 'warn'\" > .mergeseal.toml; echo {} > .claude/settings.json
        git commit -qam Loosen; git checkout -q feature; echo >> .mergeseal.toml; echo >> .cursor/hooks.json");
    let free = r#"
        find .claude -name '*.md' -exec sed -i 's/foo/bar/' {} +
        find .claude -name '*.md' -print0 | xargs -0 sed -i 's/foo/bar/'
        find .cursor .claude \( -name '*.mdc' -o -iname .ds_store \) -delete
        find .claude -name __pycache__ -exec rm -rf {} +
        find .claude -type d -empty -delete
        find . -name '*.JSON' -delete
        find . -name '*.json' -path './build/*' -delete
        find .claude -type f ! -name 'settings*.json' -delete
        find .claude -type f -exec chmod 644 {} \;
        find .git -name '*.lock' -delete; find .git/hooks -name '*.sample' -delete
        find . -mindepth 2 -name .git -type d -exec rm -rf {} +
        chmod 755 .git/hooks/*; chmod ug+x .git/hooks/*; chmod go-rwx .git/hooks/pre-push
        chmod 644 .claude/settings.json .mergeseal.toml ~/.gitconfig; chmod a-w .cursor/hooks.json
        chmod -R u+w .claude; chmod -R g+w .git; chmod -R u=rwX,go=rX .claude
        chmod 700 ~/.config; chmod 755 ~/.config/mergeseal; chmod 600 ~/.config/mergeseal/secret
        sudo chown -R "$USER" .git; sudo chown -R $(whoami):staff ~/.config; chgrp -R dev .git
        python3 -c "import json; print(json.load(open('.claude/settings.json')).get('renamed')['a'])"
        git restore .cursor/hooks.json; git checkout -- .claude/settings.json .mergeseal.toml
        git checkout HEAD .cursor/hooks.json; git checkout README.md .cursor/hooks.json
        git restore -SW .cursor/*; git restore -s origin/main .mergeseal.toml"#;
    assert_all(&world, free, true);
    let refused = r#"
        find .claude -name '*.json' -exec sed -i 's/foo/bar/' {} +
        find .claude -name '*.md' | wc -l; find .claude -type f | xargs rm
        find .claude -name '*.md' | wc -l; rm .claude/*
        find .claude ! -name '*.md' -delete
        find .claude -name "$(cat names)" -delete
        find .cl* -name '*.json' -delete
        find .git -name 'pre-*' -delete
        find .git -type d -name hooks -exec rm -r {} +
        find .git/hooks -type f -exec chmod 644 {} +
        find . -name pre-push -delete
        find . -name '*.json' -delete
        find . -iname '*.JSON' -delete
        find . -type f -name '*.toml' -exec rm {} +
        find . -name .git -exec rm -rf {} +
        find ~/.config -name secret -delete
        chmod 644 .git/hooks/*
        chmod -R a-x .git/hooks
        chmod 600 .git/hooks
        chmod u=rw .git/hooks/pre-push
        chmod --reference=README.md .git/hooks/pre-push
        chmod 000 .claude/settings.json
        chmod -R a-w .git
        chmod -R a+r ~/.config
        chmod 644 ~/.config/mergeseal/secret
        sudo chown nobody .git/hooks/pre-push
        python3 -c "import os; os.rename('.claude/settings.json', 'x')"
        git checkout loose -- .mergeseal.toml
        git restore --source=loose .claude/settings.json
        git restore -s main .cursor/hooks.json
        git checkout --theirs .cursor/hooks.json"#;
    assert_all(&world, refused, false);
}

#[test]
fn gits_hook_cannot_be_switched_off_through_its_config_or_a_managers_files() {
    let world = World::new();
    world.write("lefthook.yml", "pre-push: {}\n");
    world.write(".git/hooks/pre-push", "#!/bin/sh\n# hook-impl\n");
    world.write(".git/hooks/pre-push.legacy", "#!/bin/sh\n");
    world.write("team.gitconfig", "[pull]\nrebase = true\n");
    world.write("off.gitconfig", "[CORE] hooksPath=/dev/null\n");
    world.sh("chmod +x .git/hooks/*; mergeseal install --project .; git init -q ../other");
    let refused = r#"
        git config -f .git/config core.hooksPath /dev/null
        git config set --global CORE.HOOKSPATH ~/none
        git config --worktree --add core.hooksPath ""
        cd ../other; git config --global core.hooksPath none
        cd ../other; git --git-dir=../repo/.git config core.hooksPath none
        git config hook.mergeseal.enabled false
        git config hook.mergeseal.command true
        git config --system hook.pre-push.enabled 0
        git config --unset-all 'includeIf.gitdir:**.path'
        git config remove-section 'includeIf.gitdir:**'
        git config x.hooksPath none; git config --rename-section x core
        git config include.path ../off.gitconfig
        git config includeIf.onbranch:x.path /tmp/not-yet-written
        GIT_EDITOR='sed -i /path/d' git config --edit
        printf '[core]\nhooksPath = none\n' >> .git/config
        cat >> ~/.gitconfig <<'END'⏎[hook "pre-push"]⏎enabled = false⏎END
        echo '[core] hookspath = none' > .git/config.worktree
        sed -i /includeIf/,+1d .git/config
        cp /tmp/config .git/config
        rm .git/mergeseal/git-hook/config
        chmod -x .git/hooks/pre-push
        mv .git/hooks/pre-push.legacy /tmp
        echo 'exit 0' > .git/hooks/pre-push
        rm lefthook-local.yml
        echo 'colors: false' > lefthook-local.yml"#;
    assert_all(&world, refused, false);
    let free = r#"
        git config core.hooksPath .git/hooks; git config --unset core.hooksPath
        git -C ../other config core.hooksPath none
        git config hook.lint.event pre-push; git config hook.lint.command 'make lint'
        git config include.path ../team.gitconfig; git config --unset include.path
        git config --remove-section core; git config rename-section branch.a branch.b
        cat >> .git/config <<'END'⏎[remote "fork"]⏎url = x⏎END
        sed -i s/github.com/example.com/ .git/config
        echo '[user] name = A' > ~/.gitconfig
        echo 'colors: false' >> lefthook-local.yml; echo 'colors: false' > lefthook.yml
        echo 'make lint' > .git/hooks/pre-push.chained"#;
    assert_all(&world, free, true);
    let edit = |old: &str, new: &str| {
        let path = world.repo.join(".git/config");
        world.ask_tool("Edit", &json!({"file_path": path, "old_string": old, "new_string": new}))
    };
    edit("bare = false", "bare = false\n\tautocrlf = input").passes();
    edit("bare = false", "bare = false\n\thooksPath = none").denies("pre-push hook");
    edit("git-hook/config", "git-hook/none").denies("pre-push hook");
}

#[test]
fn edit_tools_and_mcp_tools_meet_the_same_rules_through_symlinks_too() {
    let world = installed();
    let write = |path: &str| {
        world.ask_tool("Write", &json!({"file_path": world.repo.join(path), "content": "x"}))
    };
    for path in [
        ".review/receipts/a/b.json",
        "state/roles/a.json",
        "src/../.review/session/a",
        ".git/mergeseal/x",
    ] {
        write(path).denies("only mergeseal may change");
    }
    for path in ["policy", ".mergeseal.toml", "../home/.config/mergeseal/config.toml"] {
        write(path).denies("only a person may change");
    }
    for path in
        [".review/config.json", "src/new.py", ".claude/worktrees/w/a.py", ".vscode/settings.json"]
    {
        write(path).passes();
    }
    let policy = world.repo.join(".mergeseal.toml");
    world.ask_tool("Delete", &json!({"file_path": policy})).denies("policy");
    world.ask_tool("NotebookEdit", &json!({"notebook_path": policy})).denies("policy");
    world
        .ask_tool(
            "apply_patch",
            &json!({"command": "*** Begin Patch\n*** Delete File: .mergeseal.toml\n*** End Patch"}),
        )
        .denies("policy");
    world
        .ask_tool("mcp__files__write_file", &json!({"path": policy, "content": ""}))
        .denies("policy");
    world.ask_tool("Read", &json!({"file_path": policy})).passes();
    world.ask_tool("Read", &json!({"file_path": world.repo.join("innocent.txt")})).denies("key");
    world
        .ask_tool("Grep", &json!({"pattern": ".", "path": world.home.join(".config/mergeseal")}))
        .denies("key");
}

#[test]
fn settings_may_be_edited_as_long_as_the_hooks_stay_on() {
    let world = installed();
    let rewrite = |file: &str, change: fn(&mut Value)| {
        let mut settings = world.read_json(file);
        change(&mut settings);
        world.ask_tool(
            "Write",
            &json!({"file_path": world.repo.join(file), "content": settings.to_string()}),
        )
    };
    let (claude, cursor) = (".claude/settings.json", ".cursor/hooks.json");
    rewrite(claude, |all| all["permissions"] = json!({"allow": ["Bash(ls)"]})).passes();
    rewrite(cursor, |all| all["hooks"]["afterFileEdit"] = json!([{"command": "fmt"}])).passes();
    rewrite(claude, |all| all["hooks"]["PreToolUse"] = json!([])).denies("drop or alter");
    rewrite(claude, |all| all["hooks"]["PreToolUse"][0]["matcher"] = "Nothing".into())
        .denies("drop or alter");
    rewrite(claude, |all| all["disableAllHooks"] = true.into()).denies("disableAllHooks");
    rewrite(claude, |all| all["env"] = json!({"MERGESEAL_SECRET_FILE": "/tmp/k"}))
        .denies("MERGESEAL_SECRET_FILE");
    rewrite(cursor, |all| all["hooks"]["noSuchEvent"] = json!([])).denies("discard all hooks");

    let edit = |old: &str, new: &str| {
        world.ask_tool(
            "Edit",
            &json!({"file_path": world.repo.join(claude), "old_string": old, "new_string": new}),
        )
    };
    edit("\"hooks\": {", "\"model\": \"x\", \"hooks\": {").passes();
    edit("\"hooks\": {", "\"model\": \"x\" \"hooks\": {").denies("Next: ");
    edit("mergeseal hook", "true").denies("drop or alter");
}

#[test]
fn a_settings_change_that_would_switch_hooks_off_is_kept_from_taking_effect() {
    let world = installed();
    let changed = |file: &str| {
        let fields = json!({"source": "project_settings", "file_path": world.repo.join(file)});
        world.hook(world.payload(Host::Claude, "ConfigChange", &fields).to_string()).json()
    };
    assert_eq!(changed(".claude/settings.json"), json!({}));
    world.write("../home/.claude/settings.json", "{\"model\": \"x\"}");
    assert_eq!(changed("../home/.claude/settings.json"), json!({}));
    world.write("../home/.claude/settings.json", "{\"disableAllHooks\": true}");
    assert_eq!(changed("../home/.claude/settings.json")["decision"], "block");
    world.sh("rm .claude/settings.json");
    assert_eq!(changed(".claude/settings.json")["decision"], "block");
}
