//! What a file means for a cluster: `check`, start-up, and where a pipeline begins.

use std::net::TcpListener;

use integration_tests::{Replica, Rig, Signal, kafka, plain, until};
use serde_json::json;

#[test]
fn check_lists_what_it_would_create_and_creates_nothing() {
    let rig = Rig::new(3, plain(), plain());
    rig.run("check").expect(0, &["fits the cluster", &format!("{} will be created, with 3", rig.named("green.in"))]);
    assert!(["green.in", "control"].iter().all(|topic| kafka::cluster().partitions(&rig.named(topic)).is_err()));
}

#[test]
fn check_and_run_list_all_that_is_wrong_with_the_cluster_at_once() {
    let mut rig = Rig::new(3, plain(), plain());
    rig.pipeline()["start_from"] = json!("group:nobody");
    kafka::create(&rig.named("blue.in"), 2, &[]);
    kafka::create(&rig.named("green.out"), 3, &[("cleanup.policy", "compact")]);
    let mut other = json!({ "source": "missing", "sink": "elsewhere", "initial_lane": "a" });
    other["lanes"] = json!({ "a": { "group": "a" } });
    rig.file["pipelines"]["other"] = other;
    let problems = [
        "has 4 problems",
        &format!("lanes.blue.input: {} has 2 partitions, and the source has 3", rig.named("blue.in")),
        &format!("lanes.green.output: {} is compacted", rig.named("green.out")),
        "start_from: group nobody has no offsets",
        "pipelines.other.source: topic missing does not exist",
    ];
    rig.run("check").expect(2, &problems);
    rig.run("run").expect(2, &problems);
}

#[test]
fn without_leave_to_create_topics_each_missing_one_is_named() {
    let mut rig = Rig::new(3, plain(), plain());
    rig.file["kafka"]["topics"] = json!({ "create": false });
    let control =
        format!("{} does not exist. Create it with 1 partition and cleanup.policy=compact", rig.named("control"));
    rig.run("check").expect(2, &["has 6 problems", &control]);
}

#[test]
fn check_finds_topic_settings_that_the_broker_would_refuse() {
    for (topics, key) in [
        (json!({ "replication_factor": 3 }), "replication_factor"),
        (json!({ "config": { "retention.mss": 5 } }), "config"),
    ] {
        let mut rig = Rig::new(1, plain(), plain());
        rig.file["kafka"]["topics"] = topics;
        rig.run("check").expect(2, &["cannot create topic", &format!("kafka.topics.{key}")]);
    }
}

#[test]
fn a_pipeline_begins_where_start_from_says_and_only_the_first_time() {
    for (start_from, fed) in [("earliest", 20), ("latest", 10), ("group:", 15)] {
        let mut rig = Rig::new(2, plain(), plain());
        let group = rig.named("earlier-job");
        rig.send(0..10);
        kafka::commit(&group, &rig.named("source"), &[1, 4]);
        rig.pipeline()["start_from"] = json!(start_from.replace(':', &format!(":{group}")));
        rig.add_replica();
        assert!(rig.replicas.remove(0).end(Signal::TERM).success());
        rig.send(10..20);
        rig.add_replica();
        until("PRE has not read it all", || {
            kafka::committed(&rig.own_group("pre"), &rig.named("source")) == [Some(10); 2]
        });
        assert_eq!(kafka::await_records(&rig.named("blue.in"), fed).len(), fed, "{start_from}");
    }
}

#[test]
fn a_pipeline_that_cannot_start_is_pending_and_holds_up_no_other() {
    let mut rig = Rig::new(1, plain(), plain());
    let (source, sink, late) = (rig.named("late"), rig.named("late-sink"), kafka::unique());
    rig.file["pipelines"][&late] =
        json!({ "source": source, "sink": sink, "initial_lane": "a", "lanes": { "a": { "group": "a" } } });
    rig.start(1);
    let status = || rig.replicas[0].get(&format!("/v1/pipelines/{late}")).body;
    assert_eq!(status()["state"], "pending");
    assert!(status()["problems"].to_string().contains("does not exist"), "{}", status());
    kafka::create(&source, 1, &[]);
    until("it does not start", || status()["state"] == "attached");
}

#[test]
fn without_kafka_a_replica_is_alive_but_not_ready_and_keeps_its_secrets() {
    let silent = TcpListener::bind("127.0.0.1:0").unwrap();
    let mut rig = Rig::new(1, plain(), plain());
    rig.file["kafka"]["brokers"] = json!(silent.local_addr().unwrap().to_string());
    rig.file["kafka"]["properties"] = json!({
        "security.protocol": "SASL_PLAINTEXT", "sasl.mechanism": "PLAIN", "sasl.username": "u", "sasl.password": "hunter2",
    });
    let replica = Replica::start(&rig.save());
    let checked = rig.run("check").expect(1, &["cannot reach Kafka at 127.0.0.1"]);
    until("it does not say why", || replica.get("/readyz").body.to_string().contains("cannot reach Kafka"));
    assert_eq!(replica.get("/healthz").status, 200);
    replica.get("/readyz").expect_problem(503, "cannot reach Kafka");
    replica.post(&rig.path("/switches"), &json!({ "to": "green" })).expect_problem(503, "Nothing was changed");
    for said in [checked.stderr, replica.log(), replica.get(&rig.path("")).body.to_string()] {
        assert!(said.contains("cannot reach Kafka") && !said.contains("hunter2"), "{said}");
    }
    assert!(replica.end(Signal::TERM).success());
}
