//! The configuration's JSON Schema and the example files, against `laneswitch check`.

use std::path::{Path, PathBuf};

use integration_tests::{binary, tools};
use serde_json::{Value, json};
use tempfile::TempDir;

/// Requires the same verdict from the program and from a validator with the program's schema.
fn require(valid: bool, files: &[PathBuf], scratch: &Path) {
    let schema = scratch.join("schema.json");
    std::fs::write(&schema, binary::run(binary::command().arg("schema")).expect(0, &[]).stdout).unwrap();
    let mut validator = tools::command("check-jsonschema");
    let validated = binary::run(validator.arg("--schemafile").arg(schema).args(files));
    let validated = validated.expect(i32::from(!valid), &[]);
    for file in files {
        assert_eq!(validated.stdout.contains(&format!("{}::", file.display())), !valid, "{file:?}: {validated:?}");
        let mut check = binary::command();
        check.env_clear().args(["check", "--offline", "--config"]).arg(file);
        binary::run(&mut check).expect(if valid { 0 } else { 2 }, &[]);
    }
}

#[test]
fn the_examples_pass_as_they_are_and_the_schema_agrees_with_the_program() {
    let scratch = TempDir::new().unwrap();
    let examples = tools::root().join("config").read_dir().unwrap().map(|entry| entry.unwrap().path());
    let mut good: Vec<_> = examples.filter(|path| path.extension().is_some_and(|end| end == "yaml")).collect();
    assert!(good.len() >= 2, "{good:?}");
    let with_lane = |lane: Value| {
        let pipeline = json!({ "source": "a", "sink": "b", "initial_lane": "blue", "lanes": { "blue": lane } });
        let path = scratch.path().join(format!("{}.json", uuid::Uuid::new_v4()));
        let file = json!({ "kafka": { "brokers": ["a:1", "b:1"] }, "http": null, "pipelines": { "p": pipeline } });
        std::fs::write(&path, file.to_string()).unwrap();
        path
    };
    good.extend(
        [
            json!({ "group": 7, "revision": 2.1, "x-note": [] }),
            json!({ "group": "g", "max_in_flight": "${MOST:-5}", "side_effects": "${EFFECTS:-true}", "state": null }),
            json!({ "group": "g", "max_in_flight": "1_000", "results": { "match": "${MATCH:-header}" } }),
        ]
        .map(with_lane),
    );
    require(true, &good, scratch.path());
    let bad = [
        json!({}),
        json!({ "group": "g", "revison": "1" }),
        json!({ "group": ["g"] }),
        json!({ "group": "g", "max_in_flight": 0 }),
        json!({ "group": "g", "side_effects": "perhaps" }),
        json!({ "group": "g", "results": { "match": "stamp" } }),
        json!({ "group": "g", "state": { "kind": "aggregate" } }),
    ];
    require(false, &bad.map(with_lane), scratch.path());
}
