//! The routes.

use std::collections::HashSet;

use serde_json::Value;

use crate::client::{Client, request};
use crate::server::{Served, create};
use crate::support::{Home, assert_rising};

#[test]
fn every_listed_kind_is_issued_and_reads_back() {
    let home = Home::new();
    let server = Served::start(&home, "");
    let kinds: Vec<String> =
        serde_json::from_value(server.get("/v1/kinds").json()["generate"].take()).unwrap();
    for expected in ["uuid1", "uuid4", "uuid6", "uuid7", "objectid", "snowflake", "sonyflake", "js53"] {
        assert!(kinds.iter().any(|kind| kind == expected), "{expected} is not in {kinds:?}");
    }
    for kind in kinds {
        let pin = if kind == "instagram" { "&field=shard=5" } else { "" };
        let ids = server.get(&format!("/v1/ids/{kind}?n=3{pin}")).ids();
        assert_eq!(ids.len(), 3);
        assert_eq!(
            server.get(&format!("/v1/inspect/{}?as={kind}", ids[0])).json()["readings"][0]["id"],
            ids[0]
        );
    }
}

#[test]
fn a_kind_that_is_only_read_is_inspected_and_not_issued() {
    let home = Home::new();
    let server = Served::start(&home, "");
    assert_eq!(server.get("/v1/inspect/-ORB73GTgypDliQyQjyo").json()["readings"][0]["kind"], "pushid");
    create(&home, "tid ticket");
    let refusal = server.get("/v1/ids/tid");
    refusal.assert_problem(400, "invalid_argument");
    assert!(refusal.json().to_string().contains("read but not generated"));
    assert_eq!(server.get("/v1/ids/pool:tid").numbers(), [1]);
}

#[test]
fn equal_presets_share_a_generator_under_the_first_ones_name() {
    let home = Home::new();
    let server = Served::start(&home, "");
    let ids = ["hutool", "twitter", "mybatis-plus"]
        .map(|kind| server.get(&format!("/v1/ids/{kind}?n=9")).numbers());
    assert_rising(&ids.concat());
    assert_eq!(server.metric(r#"ready{kind="twitter"}"#), Some(1.0));
    assert_eq!(server.metric(r#"ready{kind="hutool"}"#), None);
}

#[test]
fn a_pool_created_after_the_start_is_served() {
    let home = Home::new();
    let server = Served::start(&home, "");
    server.get("/v1/ids/pool:late").assert_problem(404, "not_found");
    create(&home, "late ticket");
    assert_eq!(server.get("/v1/ids/pool:late?n=2").numbers(), [1, 2]);
    let posted = Client::to(server.http).send(&request("POST", "/v1/ids/pool%3Alate", "")).http().unwrap();
    assert_eq!((posted.numbers(), &*posted.headers["cache-control"]), (vec![3], "no-store"));
    assert_eq!(server.get("/v1/pools").json()["pools"][0]["name"], "late");
}

#[test]
fn text_is_sent_only_where_it_is_preferred() {
    let home = Home::new();
    let server = Served::start(&home, "");
    for (accept, is_text) in [
        ("text/plain", true),
        ("application/json;q=0.5, text/plain", true),
        ("application/json, text/plain, */*", false),
        ("text/plain;q=0", false),
        ("*/*", false),
    ] {
        let reply = Client::to(server.http).get("/v1/ids/uuid7?n=2", &format!("Accept: {accept}\r\n"));
        assert_eq!(reply.headers["content-type"].starts_with("text/plain"), is_text, "{accept}");
        assert_eq!(if is_text { reply.body.lines().count() } else { reply.ids().len() }, 2);
    }
}

#[test]
fn batches_are_whole_and_in_order_at_any_length() {
    let home = Home::new();
    let server = Served::start(&home, "");
    for count in [2, 1024, 1025, 2048, 100_000] {
        let numbers = server.get(&format!("/v1/ids/snowflake?n={count}")).numbers();
        let text =
            Client::to(server.http).get(&format!("/v1/ids/v7?n={count}"), "Accept: text/plain\r\n").body;
        assert_eq!((numbers.len(), text.len()), (count, 37 * count));
        assert_rising(&numbers);
        assert_rising(&text.lines().collect::<Vec<_>>());
    }
    assert_eq!(HashSet::<_>::from_iter(server.get("/v1/ids/uuid4?n=5k").ids()).len(), 5000);
}

#[test]
fn a_bad_request_gets_a_problem() {
    let home = Home::new();
    let server = Served::start(&home, "");
    for tail in [
        "v7?n=0",
        "v7?n=100001",
        "v7?n=-1",
        "v7?count=2",
        "v7?field=worker=1",
        "uuid5",
        "instagram",
        "twitter?field=worker=32",
        "twitter?field=colour=1",
        "time:41,node:10,sequence:12,epoch=2020-01-01",
    ] {
        server.get(&format!("/v1/ids/{tail}")).assert_problem(400, "invalid_argument");
    }
    for target in ["/v1/ids/nonesuch", "/v1/ids/%FF%0D%0A", "/v1/inspect/1?as=pool:absent", "/v2"] {
        server.get(target).assert_problem(404, "not_found");
    }
    let deletion = request("DELETE", "/v1/ids/v7", "");
    Client::to(server.http).send(&deletion).http().unwrap().assert_problem(405, "method");
}

#[test]
fn inspect_says_what_the_command_says() {
    let home = Home::new();
    let server = Served::start(&home, "");
    for id in ["175928847299117063", "urn:uuid:017f22e2-79b0-7cc3-98c4-dc0c0c07398f", "hello-world!"] {
        for (query, flag) in
            [("", ""), ("?as=discord", "--as discord"), ("?near=2016-01-01", "--near 2016-01-01")]
        {
            let printed = home.run(&format!("inspect {id} --json {flag}")).objects();
            assert_eq!(server.get(&format!("/v1/inspect/{id}{query}")).json(), printed[0]);
        }
    }
}

#[test]
fn explanations_and_shortfalls_are_those_of_the_command() {
    let home = Home::new();
    create(&home, "p sonyflake");
    let server = Served::start(&home, "");
    for (target, call) in [
        ("explain/v7?count=2%5E70", "explain v7 --count 2^70"),
        ("explain/pool:p", "explain pool:p"),
        ("explain/time:41,sequence:9,epoch=0", "explain time:41,sequence:9,epoch=0"),
        ("plan?nodes=200&rate=50k&years=30&js=true", "plan --nodes 200 --rate 50k --years 30 --js"),
    ] {
        assert_eq!(
            server.get(&format!("/v1/{target}")).json(),
            home.run(&format!("{call} --json")).objects()[0]
        );
    }
    server.get("/v1/explain/pool:absent").assert_problem(404, "not_found");
    for target in
        ["explain/v4?count=x", "explain/v4?n=1", "plan?nodes=1&rate=1", "plan?nodes=1&rate=1&years=1&js=0"]
    {
        server.get(&format!("/v1/{target}")).assert_problem(400, "invalid_argument");
    }
}

#[test]
fn metrics_count_ids_and_refusals_and_show_the_time_left() {
    let home = Home::new();
    create(&home, "p twitter --node-range 7-7");
    let server = Served::start(&home, "");
    for tail in ["v7?n=5", "uuid7", "pool:p?n=9", "pool:made-up", "v7?n=0"] {
        server.get(&format!("/v1/ids/{tail}"));
    }
    for (series, value) in [
        (r#"ids_issued_total{kind="uuid7"}"#, 6.0),
        (r#"ids_issued_total{kind="pool:p"}"#, 9.0),
        (r#"refusals_total{cause="not_found"}"#, 1.0),
        (r#"refusals_total{cause="invalid_argument"}"#, 1.0),
        (r#"ready{kind="pool:p"}"#, 1.0),
    ] {
        assert_eq!(server.metric(series), Some(value), "{series}");
    }
    for series in [r#"span_left_seconds{kind="pool:p",node="7"}"#, r#"layout_left_seconds{kind="pool:p"}"#] {
        assert!(server.metric(series) > Some(0.0), "{series}");
    }
    assert!(!server.get("/metrics").body.contains("made-up"));
}

#[test]
fn replies_have_the_shapes_that_the_api_document_gives() {
    let home = Home::new();
    create(&home, "flakes twitter");
    create(&home, "tickets ticket");
    create(&home, "invoices ticket --template {scope}-{n}");
    home.run("pool assign flakes backfill").lines();
    let server = Served::start(&home, "");
    let api = server.get("/openapi.json").json();
    for (route, target) in [
        ("/v1/ids/{kind}", "/v1/ids/pool:flakes?n=2"),
        ("/v1/ids/{kind}", "/v1/ids/pool:invoices?scope=acme"),
        ("/v1/ids/{kind}", "/v1/ids/sonyflake"),
        ("/v1/ids/{kind}", "/v1/ids/v7?count=1"),
        ("/v1/ids/{kind}", "/v1/ids/nonesuch"),
        ("/v1/inspect/{id}", "/v1/inspect/175928847299117063?bits=true"),
        ("/v1/inspect/{id}", "/v1/inspect/hello-world!"),
        ("/v1/explain/{kind}", "/v1/explain/pool:flakes?count=5M"),
        ("/v1/explain/{kind}", "/v1/explain/tiktok"),
        ("/v1/plan", "/v1/plan?nodes=200&rate=50k&years=30"),
        ("/v1/plan", "/v1/plan?nodes=200&rate=50k&years=30&js=true"),
        ("/v1/kinds", "/v1/kinds"),
        ("/v1/pools", "/v1/pools"),
    ] {
        let reply = server.get(target);
        let content = &api["paths"][route]["get"]["responses"][reply.status.to_string()]["content"];
        assert_fits(&api, &content[&reply.headers["content-type"]]["schema"], &reply.json());
    }
}

/// Stricter than JSON Schema: a member that is not described is a fault.
pub fn assert_fits(api: &Value, schema: &Value, value: &Value) {
    if let Some(reference) = schema["$ref"].as_str() {
        return assert_fits(api, api.pointer(&reference[1..]).expect(reference), value);
    }
    let name = match value {
        Value::Null => "null",
        Value::Bool(_) => "boolean",
        Value::Number(number) if number.is_f64() => "number",
        Value::Number(_) => "integer",
        Value::String(_) => "string",
        Value::Array(_) => "array",
        Value::Object(_) => "object",
    };
    assert!(schema["type"].to_string().contains(&format!("{name:?}")), "{value} does not fit {schema}");
    for required in schema["required"].as_array().into_iter().flatten() {
        assert!(value.get(required.as_str().unwrap()).is_some(), "{value} lacks {required}");
    }
    value.as_array().into_iter().flatten().for_each(|item| assert_fits(api, &schema["items"], item));
    for (name, member) in value.as_object().into_iter().flatten() {
        let described = schema["properties"].get(name).or(schema.get("additionalProperties"));
        assert_fits(api, described.expect(name), member);
    }
}

#[test]
fn a_body_or_a_loose_flag_is_refused_and_not_ignored() {
    let home = Home::new();
    let server = Served::start(&home, "");
    let post = |body: &str| {
        let head = request("POST", "/v1/ids/v7", &format!("Content-Length: {}\r\n", body.len()));
        Client::to(server.http).send(&(head + body)).http().unwrap()
    };
    post("n=3").assert_problem(400, "invalid_argument");
    assert_eq!(post("{}").ids().len(), 1);
    server.get("/v1/inspect/5?as=ticket&bits=0").assert_problem(400, "invalid_argument");
}
