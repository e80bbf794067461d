//! What the Kubernetes manifest would do to a real server.

use std::process::Command;

use idwell_testkit::{PASSWORD, Postgres, Server, USER};

use crate::server::{SERVE, Served, create};
use crate::support::Home;

const MANIFEST: &str = include_str!("../../../../deploy/kubernetes.yaml");

/// The manifest's text from the first `start` to the next `end`.
fn between(start: &str, end: char) -> &'static str {
    MANIFEST.split_once(start).unwrap().1.split_once(end).unwrap().0
}

fn probe(server: &Served, name: &str) -> u16 {
    let path = between(&format!("{name}Probe:\n            httpGet: {{path: "), ',');
    server.get(path).status
}

#[test]
fn an_outage_keeps_a_new_pod_waiting_and_a_running_one_in_service() {
    let home = Home::new();
    let server = Served::start(&home, "--store sqlite:. --wait 0s");
    assert_eq!(["startup", "liveness", "readiness"].map(|name| probe(&server, name)), [503, 200, 200]);
    server.get("/v1/ids/uuid7").ids();
}

#[test]
fn the_secret_and_the_schema_that_the_manifest_advises_reach_the_store() {
    let (home, database) = (Home::new(), Postgres::start());
    std::fs::write(home.path("store-password"), format!("{PASSWORD}\n")).unwrap();
    // In kubectl's place, this prints the file that the last argument puts in the Secret.
    let kubectl = r#"kubectl() { for last; do :; done; cat "${last##*=}"; }"#;
    let script = format!("{kubectl}\n{}", between("\n#   ", '\n'));
    let secret = Command::new("sh").args(["-c", &script]).current_dir(home.path("")).output().unwrap().stdout;

    database.sql(&format!("CREATE SCHEMA {} AUTHORIZATION {USER}", between("CREATE SCHEMA ", ' ')));
    let url = format!("{}?{}", database.url(), between("db.example.com/ids?", '&'));
    create(&home, &format!("p ticket --store {url}"));
    assert_eq!(database.sql("SELECT schemaname FROM pg_tables WHERE tablename = 'idwell'").trim(), "idwell");

    let mut pod = home.command(SERVE);
    pod.env("IDWELL_STORE", url.replace(&format!(":{PASSWORD}@"), "@"));
    let server = Served::spawn(pod.env("PGPASSWORD", String::from_utf8(secret).unwrap()));
    assert_eq!(probe(&server, "startup"), 200);
    assert_eq!(server.get("/v1/ids/pool:p").numbers(), [1]);
}
