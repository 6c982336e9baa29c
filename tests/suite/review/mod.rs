//! `mergeseal review`, with stand-ins for the reviewers.

mod backends;
mod background;
mod backtest;
mod blocks;
mod budget;
mod checkout;
mod choice;
mod confined;
mod cost;
mod cursor;
mod delta;
mod index;
mod kinds;
mod limits;
mod models;
mod panel;
mod range;
mod receipts;
mod rigor;
mod second_opinions;
mod stacked;
mod standing;
mod uncommitted;
mod worker;

use serde_json::{Value, json};

use crate::support::{Answer, Ran, World};

/// Returns a reply with this JSON block and this tag.
fn reply(block: &Value, tag: &str) -> String {
    format!("My review.\n```json\n{block}\n```\n<verdict>{tag}</verdict>")
}

/// Returns a finding that blocks by default, with `fields` laid over it.
fn finding(title: &str, fields: &Value) -> Value {
    let mut finding = json!({
        "severity": "P1", "confidence": 100, "classification": "introduced",
        "file": "src/calc.py", "line": 5, "title": title,
    });
    finding.as_object_mut().unwrap().extend(fields.as_object().unwrap().clone());
    finding
}

/// Returns a reply that blocks with one finding for each of `titles`.
fn blocking(titles: &[&str]) -> String {
    let findings: Vec<_> = titles.iter().map(|title| finding(title, &json!({}))).collect();
    reply(&json!({"findings": findings}), "NEEDS_WORK")
}

/// Returns the field `key` of each object in `list`.
fn each(list: &Value, key: &str) -> Value {
    list.as_array().unwrap().iter().map(|item| item[key].clone()).collect()
}

trait Reviews {
    fn review(&self, args: &str) -> Ran;
    /// Reviews, with every model giving `reply`.
    fn review_with(&self, reply: &str, args: &str) -> Ran;
    /// Asks the hook whether `HEAD` may be pushed to `main`.
    fn gate(&self) -> Answer;
    fn calls(&self) -> usize;
    fn last_prompt(&self) -> String;
    /// Returns the model of each call so far.
    fn models_called(&self) -> Vec<String>;
    /// Commits one more line of code.
    fn edit(&self);
    /// Has someone else land a file on `origin/main`.
    fn main_gains(&self, path: &str, content: &str);
    fn user_config(&self, toml: &str);
    fn person_overrules(&self, args: &str) -> Ran;
}

impl Reviews for World {
    fn review(&self, args: &str) -> Ran {
        self.run(&format!("mergeseal review {args}"))
    }

    fn review_with(&self, reply: &str, args: &str) -> Ran {
        self.reviewer_replies(reply);
        self.review(args)
    }

    #[track_caller]
    fn gate(&self) -> Answer {
        self.ask("git push origin HEAD:main")
    }

    fn calls(&self) -> usize {
        self.reviewer_calls().len()
    }

    fn last_prompt(&self) -> String {
        self.reviewer_calls().pop().unwrap().prompt
    }

    fn models_called(&self) -> Vec<String> {
        let calls = self.reviewer_calls().into_iter();
        calls.map(|call| call.option("--model").unwrap().into()).collect()
    }

    fn edit(&self) {
        self.sh(
            r#"echo "step = $(git rev-list --count HEAD)" >> src/calc.py; git commit -qam Edit"#,
        );
    }

    fn main_gains(&self, path: &str, content: &str) {
        self.sh("git checkout -q main");
        self.commit(path, content);
        self.sh("git push -q origin main; git checkout -q -");
    }

    fn user_config(&self, toml: &str) {
        self.write(self.home.join(".config/mergeseal/config.toml"), toml);
    }

    fn person_overrules(&self, args: &str) -> Ran {
        self.at_terminal(&format!("mergeseal overrule {args} --reason accepted"))
    }
}
