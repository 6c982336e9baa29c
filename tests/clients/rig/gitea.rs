//! A real Gitea on loopback, which holds the world's repository and has pull request 1 open.

use std::net::{TcpListener, TcpStream};
use std::process::{Child, Stdio};

use super::clients_dir;
use crate::support::{Ran, World, wait_until};

pub struct Gitea {
    server: Child,
    /// The API's address of the repository, which is private.
    pub api: String,
}

impl Gitea {
    /// Moves `origin` there, logs git in, and puts `tea` on `PATH`. `GITEA_TOKEN` is set for curl.
    pub fn serve(world: &mut World) -> Self {
        let address = TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap();
        let (url, dir) = (format!("http://{address}"), world.root.join("gitea"));
        let config = format!(
            "[server]\nHTTP_ADDR = 127.0.0.1\nHTTP_PORT = {}\nROOT_URL = {url}/\nDISABLE_SSH = true\n\
             [database]\nDB_TYPE = sqlite3\n[security]\nINSTALL_LOCK = true\n[log]\nLEVEL = Fatal\n",
            address.port()
        );
        world.write(dir.join("custom/conf/app.ini"), config);
        let gitea = |args: &str| {
            // The suite is root in its namespace, and Gitea is meant to be run by a plain user.
            let mut gitea = world.command("unshare");
            gitea.args(["--map-user=1000", "--map-group=1000"]);
            gitea.arg(clients_dir().join("forges/bin/gitea")).args(args.split(' '));
            gitea
                .env("GITEA_WORK_DIR", &dir)
                .env("HOME", &dir)
                .env("USER", "git")
                .current_dir(&dir);
            gitea
        };
        let run = |args| Ran::of(gitea(args), b"").ok().stdout.trim().to_owned();
        run("migrate");
        run(
            "admin user create --username acme --random-password --email a@example.com --must-change-password=false",
        );
        let token = run("admin user generate-access-token --username acme --scopes all --raw");
        let server = gitea("web").stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap();
        let running = Self { server, api: format!("{url}/api/v1/repos/acme/widgets") };
        wait_until("Gitea listens", || TcpStream::connect(address).is_ok());

        world.link("tea", clients_dir().join("forges/bin/tea"));
        world.write("../home/.git-credentials", format!("http://acme:{token}@{address}\n"));
        world.env.insert("GITEA_TOKEN".into(), token);
        world.sh(&Self::curl(
            "POST",
            &format!("{url}/api/v1/user/repos"),
            r#"{"name":"widgets","private":true}"#,
        ));
        world.sh(&format!(
            "git config --global credential.helper store; git remote set-url origin {url}/acme/widgets.git
             git push -q origin main; git push -q origin feature"
        ));
        // Gitea takes a push in a moment after it has answered.
        let pull = r#"{"head":"feature","base":"main","title":"Add div"}"#;
        let open = Self::curl("POST", &format!("{}/pulls", running.api), pull);
        wait_until("the pull request is open", || {
            world.run(&format!("{open} >/dev/null && echo open")).stdout == "open\n"
        });
        running
    }

    pub fn curl(method: &str, url: &str, body: &str) -> String {
        let headers =
            r#"-H "Authorization: token $GITEA_TOKEN" -H 'Content-Type: application/json'"#;
        format!("curl -fsS -X {method} {headers} -d '{body}' {url}")
    }

    pub fn log_tea_in(&self, world: &World) {
        let url = self.api.split("/api/").next().unwrap();
        world.sh(&format!("tea login add --name local --url {url} --token \"$GITEA_TOKEN\""));
    }
}

impl Drop for Gitea {
    fn drop(&mut self) {
        let _ = self.server.kill();
        let _ = self.server.wait();
    }
}
