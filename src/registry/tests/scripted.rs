//! The client against scripted replies, for the faults that a real registry does not show on demand.

use std::io::{BufRead, BufReader, Write};
use std::net::TcpListener;
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use serde_json::{Value, json};

use super::*;
use crate::registry::cache::{MAX_BYTES, MAX_ENTRIES};

struct Scripted {
    url: String,
    /// Each request's line and headers.
    requests: Arc<Mutex<Vec<String>>>,
}

impl Scripted {
    /// `script` gets the path, and how many requests came before. The status 0 hangs up.
    fn start(script: impl Fn(&str, usize) -> (u16, Value) + Send + 'static) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let server = Scripted { url: format!("http://{}", listener.local_addr().unwrap()), requests: Arc::default() };
        let requests = server.requests.clone();
        std::thread::spawn(move || {
            for (before, mut stream) in listener.incoming().flatten().enumerate() {
                let lines = BufReader::new(&stream).lines().map_while(Result::ok);
                let head = lines.take_while(|line| !line.is_empty()).collect::<Vec<_>>().join("\n");
                let (status, body) = script(head.split(' ').nth(1).unwrap_or_default(), before);
                requests.lock().unwrap().push(head);
                if status != 0 {
                    let reply = format!("HTTP/1.1 {status} -\r\nLocation: /moved\r\nConnection: close\r\n\r\n{body}");
                    let _ = stream.write_all(reply.as_bytes());
                }
            }
        });
        server
    }

    fn field(&self) -> TimeField {
        TimeField::new("/end", Some(client(&self.url)))
    }

    fn count(&self) -> usize {
        self.requests.lock().unwrap().len()
    }
}

fn found(schema: &str) -> (u16, Value) {
    (200, json!({ "schema": schema }))
}

fn referring(schema: &str, subjects: &[&str]) -> (u16, Value) {
    let references = Value::from_iter(subjects.iter().map(|s| json!({ "name": s, "subject": s, "version": 1 })));
    (200, json!({ "schema": schema, "references": references }))
}

fn error(status: u16, code: u32) -> (u16, Value) {
    (status, json!({ "error_code": code, "message": "" }))
}

fn read_window(field: &TimeField) -> Result<i64, FieldError> {
    field.read(Some(&framed(1, &sample("window.v1"))))
}

#[test]
fn each_record_is_read_by_its_own_schema_which_is_fetched_once() {
    let server = Scripted::start(|path, _| match path {
        "/schemas/ids/1" => found(WINDOW_V1),
        "/schemas/ids/2" => found(WINDOW_V2),
        _ => (200, json!({ "schema": "{}", "schemaType": "JSON" })),
    });
    let (field, json) = (server.field(), br#"{"end": 1767268800500}"#);
    let values = [framed(1, &sample("window.v1")), framed(2, &sample("window.v2")), framed(3, json), json.into()];
    for value in values.iter().cycle().take(12) {
        assert_eq!(field.read(Some(value)), Ok(END_MS));
    }
    assert_eq!(server.count(), 3);
}

#[test]
fn credentials_are_sent_and_a_refusal_is_not_the_records_fault() {
    let basic = Credentials::Basic { username: "user".into(), password: "secret".into() };
    for (credentials, header, status) in
        [(basic, "Basic dXNlcjpzZWNyZXQ=", 401), (Credentials::Bearer("secret".into()), "Bearer secret", 403)]
    {
        let server = Scripted::start(move |_, _| error(status, status.into()));
        let registry = Registry::new(&RegistrySettings { url: server.url.clone(), credentials: Some(credentials) });
        assert_unavailable(registry.probe(), "refuses access");
        assert_unavailable(read_window(&TimeField::new("/end", Some(Arc::new(registry)))), "refuses access");
        assert_eq!(server.requests.lock().unwrap().iter().filter(|head| head.contains(header)).count(), 2);
    }
}

#[test]
fn brief_faults_and_a_lagging_node_are_outlasted() {
    let faults = [(0, Value::Null), error(500, 50001), error(429, 429), error(404, 40403)];
    let server = Scripted::start(move |_, before| faults.get(before).cloned().unwrap_or(found(WINDOW_V1)));
    assert_eq!(read_window(&server.field()), Ok(END_MS));
}

#[test]
fn an_outage_ends_the_call_in_time_and_is_not_remembered() {
    let down = Arc::new(Mutex::new(true));
    let is_down = down.clone();
    let server = Scripted::start(move |_, _| if *is_down.lock().unwrap() { error(503, 503) } else { found(WINDOW_V1) });
    let (field, began) = (server.field(), Instant::now());
    assert_unavailable(read_window(&field), "status 503");
    assert!(began.elapsed() < Duration::from_secs(6) && server.count() <= 6);
    *down.lock().unwrap() = false;
    assert_eq!(read_window(&field), Ok(END_MS));
}

#[test]
fn a_registry_that_never_answers_ends_the_call_in_time() {
    let (silent, began) = (TcpListener::bind("127.0.0.1:0").unwrap(), Instant::now());
    assert_unavailable(client(&format!("http://{}", silent.local_addr().unwrap())).probe(), "timeout");
    assert!(began.elapsed() < Duration::from_secs(6));
}

#[test]
fn only_the_registrys_own_word_makes_a_record_bad() {
    for reply in [error(404, 404), (404, json!("<html>")), (200, json!("<html>")), (302, Value::Null)] {
        let server = Scripted::start(move |_, _| reply.clone());
        assert_unavailable(read_window(&server.field()), "not as a registry does");
        assert_unavailable(client(&server.url).probe(), "not as a registry does");
    }
    let server = Scripted::start(|_, _| found(&" ".repeat(MAX_SCHEMA_BYTES)));
    assert_unavailable(read_window(&server.field()), "limit of 4 MiB");
}

#[test]
fn an_unusable_schema_makes_its_records_bad_without_a_request_for_each() {
    for (reply, expected) in [
        (error(404, 40403), "number 1, is unknown"),
        (found("{}"), "is not valid Avro"),
        ((200, json!({ "schema": "", "schemaType": "PROTOBUF" })), "neither Avro nor JSON"),
        (referring(EVERYTHING, &["span"]), "version 1 of the subject span"),
    ] {
        let server =
            Scripted::start(move |path, _| if path == "/schemas/ids/1" { reply.clone() } else { error(404, 40401) });
        let field = server.field();
        (0..100).for_each(|_| assert_bad(read_window(&field), expected));
        assert_bad(field.read(Some(&framed(u32::MAX, &[]))), "is unknown");
        assert!(server.count() <= 4);
    }
}

#[test]
fn references_are_fetched_once_however_they_are_joined() {
    let server = Scripted::start(|path, _| match path {
        "/schemas/ids/1" | "/schemas/ids/2" => referring(r#""jobs.Everything""#, &["all", "a/span"]),
        "/subjects/all/versions/1?deleted=true" => referring(EVERYTHING, &["a/span"]),
        "/subjects/a%2Fspan/versions/1?deleted=true" => referring(SPAN, &["all"]),
        _ => error(404, 404),
    });
    let field = TimeField::new("/spans/0/end", Some(client(&server.url)));
    for id in [1, 2] {
        assert_eq!(field.read(Some(&framed(id, &sample("everything")))), Ok(END_MS));
    }
    assert_eq!(server.count(), 4);
}

#[test]
fn an_endless_chain_of_references_is_given_up() {
    let server = Scripted::start(|_, before| referring(SPAN, &[&before.to_string()]));
    assert_bad(read_window(&server.field()), &format!("over {MAX_REFERENCES} references"));
}

#[test]
fn the_cache_is_bounded_and_keeps_what_is_in_use() {
    let mut cache = Cache::new();
    for key in 0..=MAX_ENTRIES {
        cache.insert(key, (), 1);
        assert!(cache.get(&0).is_some());
    }
    assert_eq!((cache.get(&1), cache.get(&2)), (None, Some(())));
    cache.insert(1, (), MAX_BYTES);
    assert_eq!((cache.get(&0), cache.get(&1)), (None, Some(())));
}
