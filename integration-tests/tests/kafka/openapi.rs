//! The API against its own description, as judged by schemathesis.

use integration_tests::{Rig, binary, stamped, tools};
use serde_json::json;
use tempfile::TempDir;

const TOKEN: &str = "a-token-for-schemathesis";

#[test]
fn every_reply_fits_the_description_and_none_is_a_server_error() {
    let mut rig = Rig::new(2, stamped(), stamped());
    rig.file["http"]["tokens"] = json!([{ "name": "fuzzer", "token": TOKEN, "role": "operator" }]);
    rig.add_lane("red", stamped());
    rig.add_replica();
    rig.replicas[0].token = Some(TOKEN.into());
    rig.start(0);

    // Random ids name nothing, so the replies that have most to show need these.
    assert_eq!(rig.request_shadow(&json!({ "lane": "red" })).status, 200);
    rig.await_compared(1);
    rig.stop_job("blue");
    rig.await_status(|status| status["lanes"]["blue"]["in_flight"].as_i64() > Some(0));
    let lossy = rig.switch(json!({ "to": "green", "variant": "I", "accept": ["loss"] }));
    assert_ne!(lossy["incidents"], json!([]));
    let replay = rig.replay(&json!({ "switch": lossy["id"] }));
    rig.start_job("blue");
    let running = rig.request(json!({ "to": "blue", "warmup": "1h" }));

    let scratch = TempDir::new().unwrap();
    let mut command = tools::command("schemathesis");
    command.arg("--config-file").arg(tools::root().join("integration-tests/schemathesis.toml"));
    command.args(["run", &format!("{}/openapi.json", rig.replicas[0].url)]).current_dir(&scratch);
    command.envs([("TOKEN", TOKEN), ("PIPELINE", &rig.name), ("RUNNING", &running), ("NO_PROXY", "127.0.0.1")]);
    command.envs([("LOSSY", &lossy), ("REPLAY", &replay)].map(|(name, reply)| (name, reply["id"].as_str().unwrap())));
    println!("{}", binary::run(&mut command).expect(0, &["Coverage", "Fuzzing"]).stdout);
    assert_eq!(rig.report(&running)["state"], "aborted", "the requests never reached the pipeline");
}
