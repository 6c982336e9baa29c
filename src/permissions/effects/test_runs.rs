//! The usual ways to run tests, type checks and linters, and to ask a package manager what it has.

use crate::command::among;
use crate::shell::{Options, Word};

const RUNNERS: &str =
    "bandit bats ctest eslint flake8 golangci-lint jest mocha mypy phpunit pylint pyright pytest
    rspec semgrep shellcheck tox unittest vitest";
const TASK_RUNNERS: &str =
    "bazel deno dotnet gradle gradlew just make mix mvn mvnw playwright rails rake swift";
/// The options, of any of these programs, whose value could be taken for a task.
const VALUED: &str = "--cwd --dir --filter --prefix --project --workspace -C -F -f -pl -W -X";

pub fn is_test_run(program: &str, args: &[Word]) -> bool {
    let operands = Options::parse(args, VALUED).operands;
    let mut words = operands.iter().map(Word::as_str).filter(|word| !word.starts_with('+'));
    let [first, second, third] = [(); 3].map(|()| words.next().unwrap_or_default());
    let has = |options| args.iter().any(|arg| among(arg, options));
    let runs = |args: &[Word]| {
        args.split_first().is_some_and(|(program, args)| is_test_run(&program.program_name(), args))
    };
    let runs_after = |word: &str| {
        args.iter().position(|arg| arg == word).is_some_and(|at| runs(&args[at + 1..]))
    };
    match program {
        _ if among(program, RUNNERS) => !has("--autofix"),
        _ if among(program, TASK_RUNNERS) => {
            is_test_task(first) || (first == "clean" && is_test_task(second))
        }
        "black" | "isort" | "prettier" | "rustfmt" => has("--check"),
        "ruff" => first == "check" || has("--check"),
        "gofmt" => !has("-w"),
        "cargo" if first == "fmt" => has("--check"),
        "cargo" if first == "audit" => second.is_empty(),
        "cargo" => among(first, "t test nextest check clippy build doc tree metadata"),
        "go" => among(first, "test vet list doc version"),
        "pip" | "pip3" => among(first, "check freeze list show"),
        "tsc" => has("--noEmit"),
        "npx" | "bunx" => runs(args),
        "uv" | "poetry" | "pipenv" | "bundle" | "pdm" => {
            among(first, "run exec") && runs_after(first)
        }
        "coverage" => first == "report" || (first == "run" && runs_after("-m")),
        "npm" | "pnpm" | "yarn" | "bun" => match first {
            "t" | "ls" | "list" | "outdated" | "why" => true,
            "audit" => second.is_empty(),
            "run" => is_test_task(second),
            "workspace" => is_test_task(third),
            "exec" => runs_after(first),
            _ => is_test_task(first) || runs(args),
        },
        "node" => {
            has("--test")
                || matches!(args, [only] if only == "-v")
                || (!has("-e -p") && is_test_script(first))
        }
        "bash" | "sh" => args.first().is_some_and(|arg| arg == "-n") || is_test_script(first),
        _ if program.starts_with("python") => {
            let is_django = first.ends_with("manage.py") && is_test_task(second);
            let is_inline =
                args.iter().take_while(|arg| arg.as_str().starts_with('-')).any(|arg| arg == "-c");
            !is_inline && (is_django || is_test_script(first) || runs_after("-m"))
        }
        _ => is_test_script(program),
    }
}

/// Accepts `test`, `test:unit` and Gradle's `:app:test`, but not `lint:fix`.
fn is_test_task(task: &str) -> bool {
    let task = if task.starts_with(':') { task.rsplit(':').next().unwrap_or(task) } else { task };
    let verb = task.split([':', '-', '_']).next().unwrap_or_default();
    among(verb, "test tests check lint typecheck verify")
        && !task.split([':', '-', '_']).any(|part| among(part, "fix update write"))
}

/// Accepts `tests/run.sh`, `run_tests.sh` and `test_calc.py`.
fn is_test_script(path: &str) -> bool {
    path.rsplit_once('.').is_some_and(|(stem, extension)| {
        among(extension, "js mjs py sh")
            && stem.split(['/', '-', '_', '.']).any(|word| among(word, "test tests"))
    })
}
