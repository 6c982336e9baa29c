//! Claude Code's tool matchers, in Cursor's names.

use regex_lite::Regex;

use super::FileTool;

/// Each of Claude's tools, and the tools that do its job in Cursor.
const TOOLS: [(&str, &[&str]); 12] = [
    ("Bash", &["Shell"]),
    ("PowerShell", &["Shell"]),
    ("Write", &["Write", "Delete"]),
    ("Edit", &["Write", "StrReplace"]),
    ("MultiEdit", &["Write", "StrReplace"]),
    ("Read", &["Read"]),
    ("Grep", &["Grep"]),
    ("Glob", &["Grep", "List"]),
    ("WebFetch", &["Fetch", "WebFetch"]),
    ("WebSearch", &["WebSearch"]),
    ("Agent", &["Task", "Subagent", "mcp_task"]),
    ("Task", &["Task", "Subagent", "mcp_task"]),
];

/// A matcher, taken apart.
#[derive(Debug, Default, PartialEq, Eq)]
pub struct Tools {
    pub built_in: Vec<&'static str>,
    /// Which of `Edit` and `Write` it fits, since Cursor has one name for both.
    pub for_files: Vec<FileTool>,
    pub mcp: Vec<McpTools>,
    /// The alternatives that fit nothing in Cursor.
    pub lost: Vec<String>,
    /// The alternatives that look ahead or behind, which we cannot test against a name.
    pub untranslated: Vec<String>,
}

#[derive(Debug, PartialEq, Eq)]
pub struct McpTools {
    /// A glob; `None` for any.
    pub server: Option<String>,
    /// Cursor's matcher.
    pub matcher: String,
    /// The regex that Claude's name for the tool must fit, where the two above cannot say it.
    pub name: Option<String>,
}

pub fn fits_all(matcher: &str) -> bool {
    matches!(matcher.trim(), "" | "*" | ".*" | "^.*$" | ".+")
}

pub fn tools(matcher: &str) -> Tools {
    // Claude Code takes a list of plain names as exact, and anything else as an unanchored regex.
    let is_list = matcher.chars().all(|c| c.is_alphanumeric() || "_-|, ".contains(c));
    let spelt = matcher.replace("(?:", "(");
    let mut tools = Tools::default();
    // Only names, groups and `.*` can be taken apart.
    let bare = spelt.replace(".*", "").replace(".+", "");
    if !bare.chars().all(|c| c.is_alphanumeric() || "_-|, ()^$".contains(c)) {
        tools.add_regex(matcher);
        return tools;
    }
    for choice in choices(&spelt.replace([',', ' '], "|")) {
        let open = |anchored: bool| if is_list || anchored { "" } else { ".*" };
        let before = open(choice.starts_with('^'));
        let after = open(choice.ends_with('$'));
        let name = choice.trim_start_matches('^').trim_end_matches('$');
        if let Some(rest) = name.strip_prefix("mcp__") {
            tools.mcp.push(
                McpTools::of(rest, !after.is_empty()).unwrap_or_else(|| McpTools::named(&choice)),
            );
            continue;
        }
        let glob = format!("{before}{name}{after}").replace(".*", "*").replace("**", "*");
        if !tools.add_built_in(|claude| fast_glob::glob_match(&glob, claude)) {
            tools.lost.push(choice);
        }
    }
    tools
}

impl Tools {
    /// Returns whether any of Claude's tools fits.
    fn add_built_in(&mut self, fits: impl Fn(&str) -> bool) -> bool {
        let fitting: Vec<_> = TOOLS.iter().filter(|(claude, _)| fits(claude)).collect();
        for (claude, names) in &fitting {
            let tool = FileTool::ALL.into_iter().find(|tool| claude.ends_with(tool.name()));
            self.for_files.extend(tool.filter(|tool| !self.for_files.contains(tool)));
            for name in *names {
                if !self.built_in.contains(name) {
                    self.built_in.push(name);
                }
            }
        }
        !fitting.is_empty()
    }

    fn add_regex(&mut self, matcher: &str) {
        let Ok(regex) = Regex::new(matcher) else { return self.untranslated.push(matcher.into()) };
        let is_for_mcp = matcher.contains("mcp") || regex.is_match("mcp__server__tool");
        self.mcp.extend(is_for_mcp.then(|| McpTools::named(matcher)));
        if !self.add_built_in(|claude| regex.is_match(claude)) && !is_for_mcp {
            self.lost.push(matcher.into());
        }
    }
}

impl McpTools {
    /// Splits what follows `mcp__`, unless a wildcard in it could span the server and the tool.
    fn of(rest: &str, is_open: bool) -> Option<Self> {
        let (server, tool) = match rest.split_once("__") {
            Some(parts) => parts,
            None if rest.trim_end_matches(".*").contains('.') => return None,
            None => (rest, ".*"),
        };
        let server = server.replace(".*", "*").replace(".+", "*");
        Some(Self {
            server: Some(server).filter(|server| !server.trim_matches('*').is_empty()),
            matcher: format!("^MCP:{tool}{}", if is_open { "" } else { "$" }),
            name: None,
        })
    }

    fn named(regex: &str) -> Self {
        Self { server: None, matcher: "^MCP:.*".into(), name: Some(regex.into()) }
    }
}

/// Multiplies out the alternatives of `regex`: `^(a|b)c|d` gives `^ac`, `^bc` and `d`.
fn choices(regex: &str) -> Vec<String> {
    /// Far more than any real matcher has.
    const MOST: usize = 1000;
    // For each open group: its finished alternatives, and the spellings of the current one.
    let mut groups = vec![(Vec::new(), vec![String::new()])];
    for c in regex.chars().chain(['|']) {
        let closed = if c == ')' && groups.len() > 1 { groups.pop() } else { None };
        let Some((done, current)) = groups.last_mut() else { break };
        match (c, closed) {
            (_, Some((inner, last))) => {
                let ends = [inner, last].concat();
                let joined = current
                    .iter()
                    .flat_map(|start| ends.iter().map(move |end| format!("{start}{end}")));
                *current = joined.take(MOST).collect();
            }
            ('(', None) => groups.push((Vec::new(), vec![String::new()])),
            ('|', None) => done.extend(std::mem::replace(current, vec![String::new()])),
            (c, None) => current.iter_mut().for_each(|choice| choice.push(c)),
        }
    }
    match groups.as_slice() {
        [(done, _)] => done.iter().filter(|choice| !choice.is_empty()).cloned().collect(),
        _ => vec![regex.into()],
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn lists_are_exact_and_regexes_are_not() {
        for (matcher, names) in [
            ("Bash", "Shell"),
            ("Edit|Write", "Write StrReplace Delete"),
            ("Read, Grep", "Read Grep"),
            ("^(Read|Bash)$", "Read Shell"),
            ("Web(?:Fetch|Search)", "Fetch WebFetch WebSearch"),
            (".*Edit", "Write StrReplace"),
            ("^(Multi)?Edit$", "Write StrReplace"),
            ("Web", ""),
            ("bash", ""),
            ("(Bash", ""),
        ] {
            let tools = tools(matcher);
            assert_eq!(tools.built_in.join(" "), names, "{matcher}");
            assert_eq!(tools.lost.is_empty(), !names.is_empty(), "{matcher}");
        }
    }

    #[test]
    fn an_mcp_matcher_splits_into_server_and_tool() {
        for (matcher, server, cursor) in [
            ("mcp__github__merge", Some("github"), "^MCP:merge$"),
            ("mcp__github__.*", Some("github"), "^MCP:.*"),
            ("mcp__.*__write.*", None, "^MCP:write.*"),
            ("mcp__.*", None, "^MCP:.*"),
            ("mcp__prod.*", Some("prod*"), "^MCP:.*"),
            ("mcp__.*prod.*__.*", Some("*prod*"), "^MCP:.*"),
        ] {
            let wanted =
                McpTools { server: server.map(Into::into), matcher: cursor.into(), name: None };
            assert_eq!(tools(matcher).mcp, [wanted], "{matcher}");
        }
    }
}
