//! Commands and scripts of each shape that is costly to read, at any size.

/// Returns the name and the text of each, about `size` bytes long and ending in a push.
pub fn of_size(size: usize) -> Vec<(&'static str, String)> {
    let lines = |line: &dyn Fn(usize) -> String| {
        let (mut text, mut number) = (String::new(), 0);
        while text.len() < size {
            number += 1;
            text += &line(number);
        }
        text
    };
    let uncertain_loops = |n| {
        format!(
            "i=0; while [ $i -lt $total ]; do while read -r f; do if [ -e \"$f\" ]; then n{n}=$((n{n} + 1)); \
             log=\"$log$(git log -1 -- \"$f\")\"; fi; done < <(jq -r \".[$i]\" items); i=$((i + 1)); done\n"
        )
    };
    let shapes = [
        (
            "A heredoc",
            format!("cat > notes <<END\n{}END\n", lines(&|n| format!("line {n} of $notes\n"))),
        ),
        ("Plain lines", lines(&|n| format!("grep -c x \"$f\" && echo ok >> out{n}.txt\n"))),
        ("The shortest commands", lines(&|n| format!("a {n};"))),
        ("Substitutions", lines(&|n| format!("v{n}=$(make \"$(dirname $v)\" | tr a b)\n"))),
        (
            "Independent choices",
            lines(&|n| format!("if test -f a{n}; then v{n}=1; else v{n}=2; fi\n")),
        ),
        ("Uncertain loops", lines(&uncertain_loops)),
        (
            "Functions",
            lines(&|n| format!("f{n}() {{ local a=$1; f{} \"$a\" || f{0} b; }}; f{n} c\n", n - 1)),
        ),
        ("Exports", lines(&|n| format!("export NAME_{n}=/a/path/{n}\n"))),
        ("Files removed", lines(&|n| format!("rm -rf build/{n}/*.o\n"))),
        (
            "Branches pushed",
            lines(&|n| format!("git checkout -b t{n} && git push -u origin t{n}\n")),
        ),
    ];
    shapes.into_iter().map(|(name, text)| (name, text + "git push origin feature")).collect()
}
