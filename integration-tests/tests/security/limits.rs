//! What a client meets at each limit of the API. Those of the file are tested beside its parser.

use std::io::{Read, Write};
use std::net::TcpStream;
use std::time::Duration;

use integration_tests::{Rig, plain, until};
use serde_json::{Value, json};

use crate::https::serve_with;
use crate::support::certificates::Identity;
use crate::support::{Vault, add_replica, broker};

fn started() -> Rig {
    let mut rig = broker::rig(1, plain(), plain());
    rig.add_replica();
    rig
}

fn send(rig: &Rig, text: &str) -> TcpStream {
    let mut stream = TcpStream::connect(rig.replicas[0].url.split_once("://").unwrap().1).unwrap();
    stream.set_read_timeout(Some(Duration::from_secs(30))).unwrap();
    stream.write_all(text.as_bytes()).unwrap();
    stream
}

/// All that comes until the replica hangs up.
fn rest(mut stream: TcpStream) -> String {
    let mut text = String::new();
    stream.read_to_string(&mut text).expect("the replica should hang up");
    text
}

#[test]
fn a_request_is_taken_up_to_each_limit_and_refused_beyond() {
    let rig = started();
    let post = |key: &str, body: &str| {
        let headers = [("Content-Type", "application/json"), ("Idempotency-Key", key)];
        rig.replicas[0].call("POST", &rig.path("/plans"), &headers, body)
    };
    let padded = |bytes: usize| format!("{:bytes$}", r#"{"to": "green"}"#);
    let reason = |bytes| json!({ "to": "green", "reason": "x".repeat(bytes) }).to_string();
    assert_eq!([post(&"k".repeat(255), &padded(16_384)), post("k", &reason(1000))].map(|reply| reply.status), [200; 2]);
    post("k", &padded(16_385)).expect_problem(413, "over 16384 bytes");
    post("k", &reason(1001)).expect_problem(422, "over 1000 bytes");
    post(&"k".repeat(256), &padded(0)).expect_problem(422, "1 to 255");
    post("k", &"[".repeat(16_000)).expect_problem(422, "nests deeper than 127 levels");
    let head = |bytes| rig.replicas[0].call("GET", "/healthz", &[("Cookie", &"x".repeat(bytes))], "").status;
    assert_eq!([head(32_000), head(33_000)], [200, 431]);
}

#[test]
fn the_history_keeps_the_latest_hundred_and_says_so_of_an_older_switch() {
    let rig = started();
    let ids: Vec<_> = (0..101).map(|_| rig.request(json!({ "to": "blue" }))).collect();
    let history = rig.replicas[0].get(&rig.path("/switches")).body;
    let kept: Vec<&Value> = history["switches"].as_array().unwrap().iter().rev().map(|switch| &switch["id"]).collect();
    assert_eq!(json!(kept), json!(ids[1..]));
    rig.replicas[0].get(&rig.path(&format!("/switches/{}", ids[0]))).expect_problem(404, "keeps the latest 100");
}

#[test]
fn a_client_that_stalls_in_its_handshake_head_or_body_is_let_go() {
    let (rig, mut secure, vault, authority) =
        (started(), broker::rig(1, plain(), plain()), Vault::new(), Identity::authority());
    let own = authority.issue("api");
    serve_with(&mut secure, &vault, &own.certificate_pem(), &own.key_pem());
    add_replica(&mut secure, None, Some(&authority.certificate_pem()));
    let head = format!("POST {} HTTP/1.1\r\nHost: localhost\r\nContent-Length: 9\r\n", rig.path("/plans"));
    let stalled = [send(&secure, ""), send(&rig, ""), send(&rig, &head), send(&rig, &format!("{head}\r\n{{"))];
    let [handshake, silence, head, body] = stalled.map(rest);
    assert_eq!([handshake, silence, head], [""; 3]);
    assert!(body.starts_with("HTTP/1.1 408") && body.contains("the body took over 10s"), "{body}");
}

#[test]
fn beyond_the_connection_limit_a_client_is_told_so_and_the_replica_still_shows_that_it_is_alive() {
    let rig = started();
    let crowd: Vec<_> = (0..256).map(|_| send(&rig, "")).collect();
    rig.replicas[0].get("/v1/pipelines").expect_problem(503, "256 connections are open");
    assert_eq!(rig.replicas[0].get("/healthz").status, 200);
    drop(crowd);
    until("the places are not freed", || rig.replicas[0].get("/v1/pipelines").status == 200);
}
