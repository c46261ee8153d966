//! The `unsafe` in `kafka`, under valgrind's memcheck.

use integration_tests::{Message, Replica, Rig, Signal, kafka, plain, stamped, tools, until};
use serde_json::json;

const SUPPRESSIONS: &str = concat!("--suppressions=", env!("CARGO_MANIFEST_DIR"), "/tests/kafka/valgrind.supp");

#[test]
#[ignore = "a replica is very slow under valgrind"]
fn a_replica_that_drains_overlaps_replays_and_meets_a_refusal_misuses_and_leaks_no_memory() {
    let mut rig = Rig::new(2, stamped(), stamped());
    rig.add_lane("red", plain());
    rig.pipeline()["on_bad_record"] = json!("dead-letter");
    kafka::create(&rig.named("blue.in"), 2, &[("max.message.bytes", "10000")]);
    let report = tempfile::NamedTempFile::new().unwrap();
    let mut valgrind = tools::command("valgrind");
    valgrind.args(["--error-exitcode=99", "--leak-check=full", "--errors-for-leak-kinds=definite", "--fair-sched=yes"]);
    valgrind.args(["--show-leak-kinds=definite", SUPPRESSIONS]);
    valgrind.arg(format!("--log-file={}", report.path().display())).arg(env!("CARGO_BIN_EXE_on_system_malloc"));
    rig.replicas.push(Replica::start_by(valgrind, &rig.save()));
    until("the replica is not ready", || rig.replicas[0].get("/readyz").status == 200);
    rig.start_jobs();
    rig.start_load(2, 20);
    rig.await_results_of("blue");

    for (lane, variant) in [("green", "WS"), ("blue", "IS"), ("red", "WDY"), ("blue", "DY")] {
        rig.switch(json!({ "to": lane, "variant": variant }));
        rig.await_results_of(lane);
    }
    rig.require_clean(4);
    kafka::write(&rig.named("source"), [Message { value: Some(vec![0; 20_000]), ..Message::default() }]);
    until("there is no dead letter", || rig.replicas[0].metric("laneswitch_dead_letters_total", &[]) == 1.0);

    let status = rig.replicas.remove(0).end(Signal::TERM);
    let report = std::fs::read_to_string(report).unwrap();
    assert!(status.success(), "{report}");
    assert!(report.contains("total heap usage") && !report.contains("usage: 0 allocs"), "{report}");
}
