//! The client against a real registry: Apicurio's, through its Confluent-compatible API. Maven fetches it.

use std::fs::{self, File};
use std::path::Path;
use std::process::{Child, Command};
use std::time::{Duration, Instant};

use serde_json::{Value, json};

use super::*;
use crate::http_client;

const PATIENCE: Duration = Duration::from_secs(120);

/// It keeps its schemas in memory, and ends when dropped.
struct Apicurio {
    process: Child,
    origin: String,
}

impl Apicurio {
    fn start() -> Self {
        let module = Path::new(env!("CARGO_MANIFEST_DIR")).join("integration-tests/java/avro");
        let mut maven = Command::new("mvn");
        maven.args(["--batch-mode", "--quiet", "dependency:unpack@apicurio"]).current_dir(&module);
        let fetched = maven.output().expect("Maven and a JDK should be installed");
        assert!(fetched.status.success(), "{}", String::from_utf8_lossy(&fetched.stdout));
        let mut files = fs::read_dir(module.join("target/apicurio")).unwrap().map(|entry| entry.unwrap().path());
        let jar = files.find(|file| file.extension().is_some_and(|extension| extension == "jar")).unwrap();

        let folder = tempfile::tempdir().unwrap();
        let log = folder.path().join("log");
        let mut java = Command::new("java");
        java.args(["-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC", "-XX:-UsePerfData", "-Xmx512m"]);
        java.args(["-Dquarkus.http.host=127.0.0.1", "-Dquarkus.http.port=0", "-jar"]).arg(jar);
        let process = java.stdout(File::create(&log).unwrap()).spawn().expect("java should start");
        let (mut registry, began) = (Apicurio { process, origin: String::new() }, Instant::now());
        loop {
            let said = fs::read_to_string(&log).unwrap();
            if let Some((line, _)) = said.split_once("Listening on: ").and_then(|(_, rest)| rest.split_once('\n')) {
                registry.origin = line.trim().into();
                return registry;
            }
            assert!(began.elapsed() < PATIENCE && registry.process.try_wait().unwrap().is_none(), "{said}");
            std::thread::sleep(Duration::from_millis(50));
        }
    }

    fn url(&self) -> String {
        format!("{}/apis/ccompat/v7", self.origin)
    }

    fn register(&self, subject: &str, schema: Value) -> u32 {
        let agent: ureq::Agent = http_client::builder().proxy(None).build().into();
        let mut reply = agent.post(format!("{}/subjects/{subject}/versions", self.url())).send_json(schema).unwrap();
        reply.body_mut().read_json::<Value>().unwrap()["id"].as_u64().unwrap().try_into().unwrap()
    }
}

impl Drop for Apicurio {
    fn drop(&mut self) {
        let _ = self.process.kill();
        let _ = self.process.wait();
    }
}

#[test]
fn a_real_registry_serves_versions_and_references_and_what_it_served_outlasts_it() {
    let apicurio = Apicurio::start();
    let first = apicurio.register("windows-value", json!({ "schema": WINDOW_V1 }));
    let second = apicurio.register("windows-value", json!({ "schema": WINDOW_V2 }));
    apicurio.register("shared.span", json!({ "schema": SPAN }));
    let references = json!([{ "name": "shared.Span", "subject": "shared.span", "version": 1 }]);
    let everything = apicurio.register("all-value", json!({ "schema": EVERYTHING, "references": references }));
    let object = json!({ "$schema": "http://json-schema.org/draft-07/schema#", "type": "object" }).to_string();
    let json = apicurio.register("json-value", json!({ "schema": object, "schemaType": "JSON" }));

    let registry = client(&apicurio.url());
    assert_eq!(registry.probe(), Ok(()));
    let read = |pointer, id, body: &[u8]| TimeField::new(pointer, Some(registry.clone())).read(Some(&framed(id, body)));
    assert_eq!(read("/end", first, &sample("window.v1")), Ok(END_MS));
    assert_eq!(read("/end", second, &sample("window.v2")), Ok(END_MS));
    assert_eq!(read("/spans/0/end", everything, &sample("everything")), Ok(END_MS));
    assert_eq!(read("/end", json, br#"{"end": 1}"#), Ok(1));
    assert_bad(read("/end", 999, &[]), "is unknown");

    let astray = client(&format!("{}/apis/ccompat", apicurio.origin));
    assert_unavailable(astray.probe(), "not as a registry does");
    assert_unavailable(TimeField::new("/end", Some(astray)).read(Some(&framed(first, &[]))), "not as a registry does");

    drop(apicurio);
    assert_eq!(read("/end", first, &sample("window.v1")), Ok(END_MS));
}
