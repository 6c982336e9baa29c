//! The hosts that the user's own tools are set up for.

use std::path::PathBuf;

use super::{Location, aliases};
use crate::{env, file};

const GITEA_HOSTS: [&str; 6] = [
    "GITEA_SERVER_URL",
    "GITEA_INSTANCE_URL",
    "GITEA_URL",
    "GITEA_HOST",
    "FORGEJO_SERVER_URL",
    "FORGEJO_URL",
];
const GITEA_TOKENS: [&str; 4] =
    ["GITEA_TOKEN", "GITEA_SERVER_TOKEN", "GITEA_ACCESS_TOKEN", "FORGEJO_TOKEN"];
const GITLAB_HOSTS: [&str; 3] = ["GITLAB_HOST", "GITLAB_URI", "CI_SERVER_URL"];

/// A token is only ever paired with the server that it was made for.
pub struct Login {
    pub server: Location,
    pub token: Option<String>,
}

pub fn gh_knows(location: &Location) -> bool {
    named_by(&["GH_HOST"], location).is_some()
        || has_key(&read(aliases::config_dir().map(|dir| dir.join("hosts.yml"))), location)
}

pub fn glab_knows(location: &Location) -> bool {
    let moved = read(env::path("GLAB_CONFIG_DIR").map(|dir| dir.join("config.yml")));
    named_by(&GITLAB_HOSTS, location).is_some() || has_key(&(moved + &config("glab-cli")), location)
}

/// Returns `GITLAB_TOKEN`, if it is for this host. Like glab, we take it to be gitlab.com's by default.
pub fn gitlab_token(location: &Location) -> Option<String> {
    let is_moved = GITLAB_HOSTS.into_iter().any(|name| env::var(name).is_some());
    let is_for_it =
        named_by(&GITLAB_HOSTS, location).is_some() || (!is_moved && location.host == "gitlab.com");
    env::var("GITLAB_TOKEN").filter(|_| is_for_it)
}

/// Returns the login for this host that is in the environment, or in the config of `tea`.
pub fn gitea(location: &Location) -> Option<Login> {
    if let Some(server) = named_by(&GITEA_HOSTS, location) {
        return Some(Login { server, token: GITEA_TOKENS.into_iter().find_map(env::var) });
    }
    tea_login(&config("tea"), location)
}

fn tea_login(config: &str, location: &Location) -> Option<Login> {
    config.split("- name:").find_map(|entry| {
        let value = |key: &str| {
            let value = entry.lines().find_map(|line| line.trim().strip_prefix(key))?;
            Some(value.trim().trim_matches(['"', '\''])).filter(|value| !value.is_empty())
        };
        let server = Location::of_host(value("url:")?)?;
        let is_it = server.is_beside(location)
            || (server.host != location.host && value("ssh_host:") == Some(&location.host));
        is_it.then(|| Login { server, token: value("token:").map(Into::into) })
    })
}

fn named_by(variables: &[&str], location: &Location) -> Option<Location> {
    let mut servers = variables.iter().filter_map(|name| Location::of_host(&env::var(name)?));
    servers.find(|server| server.is_beside(location))
}

fn has_key(yaml: &str, location: &Location) -> bool {
    let keys = yaml.lines().filter_map(|line| line.trim().strip_suffix(':'));
    let mut hosts = keys.filter_map(|key| Location::of_host(key.trim_matches(['"', '\''])));
    hosts.any(|host| host.is_beside(location))
}

/// Returns a tool's `config.yml`, from each place where Go programs keep theirs.
fn config(tool: &str) -> String {
    let home = |dir| Some(env::home().ok()?.join(dir));
    let dirs = [
        env::path("XDG_CONFIG_HOME"),
        home(".config"),
        home("Library/Application Support"),
        env::path("LocalAppData"),
    ];
    dirs.map(|dir| read(dir.map(|dir| dir.join(tool).join("config.yml")))).concat()
}

fn read(path: Option<PathBuf>) -> String {
    path.and_then(|path| file::read_text(&path).ok()?).unwrap_or_default() + "\n"
}

#[test]
fn a_token_of_tea_goes_only_to_its_own_server() {
    let config = "logins:\r\n  - name: a\r\n    url: https://a.example\r\n    token: one\r\n    ssh_host: git.a.example\r\n  \
                  - name: b\r\n    url: \"http://b.example:3000\"\r\n    token: two\r\n";
    let token = |url| tea_login(config, &Location::of(url).unwrap()).and_then(|login| login.token);
    assert_eq!(token("git@git.a.example:o/n").as_deref(), Some("one"));
    assert_eq!(token("git@b.example:o/n").as_deref(), Some("two"));
    assert_eq!(token("http://b.example:4000/o/n"), None);
    assert_eq!(token("https://c.example/o/n"), None);
}
