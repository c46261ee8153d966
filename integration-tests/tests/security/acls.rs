//! `laneswitch acls`, and replicas that are granted what it prints and no more.

use std::process::Command;

use integration_tests::{Message, Rig, binary, kafka, plain, stamped, until, windowed};
use serde_json::{Value, json};

use crate::support::broker::{self, KAFKA};
use crate::support::{Vault, grants};

const REMEDY: &str = "Grant what `laneswitch acls` lists";

fn acls(file: &Value, options: &[&str]) -> binary::Ran {
    let vault = Vault::new();
    binary::run(binary::command().args(["acls", "--config", &vault.put("file", file.to_string())]).args(options))
}

fn file() -> Value {
    let lanes = json!({ "blue": { "group": "v1" } });
    let orders = json!({ "source": "in", "sink": "out", "initial_lane": "blue", "lanes": lanes });
    json!({ "kafka": { "brokers": "127.0.0.1:9092" }, "pipelines": { "orders": orders } })
}

fn listed(file: &Value, options: &[&str]) -> Vec<String> {
    let printed: Value = serde_json::from_str(&acls(file, &[options, &["--json"]].concat()).stdout).unwrap();
    let line = |acl: &Value| {
        let star = if acl["pattern_type"] == "Prefixed" { "*" } else { "" };
        format!("{} {}{star} {}", acl["resource_type"], acl["name"], acl["operations"]).replace(['"', '[', ']'], "")
    };
    printed["acls"].as_array().unwrap().iter().map(line).collect()
}

#[test]
fn a_file_that_asks_for_less_is_granted_less() {
    let mut file = file();
    assert_eq!(
        listed(&file, &[]),
        [
            "Topic in Read,DescribeConfigs",
            "Topic laneswitch.control Read,Write,Create,DescribeConfigs",
            "Topic orders.blue.in Read,Write,Create,Delete,Alter,DescribeConfigs",
            "Topic orders.blue.out Read,Create,Alter,DescribeConfigs",
            "Topic out Write,Create,DescribeConfigs",
            "Topic v1-* Read",
            "Group laneswitch.orders.end Read",
            "Group laneswitch.orders.pre Read",
            "Group v1 Describe",
            "TransactionalId laneswitch.orders.* Write",
        ]
    );
    file["kafka"]["topics"] = json!({ "create": false });
    file["pipelines"]["orders"]["delivery"] = json!("at-least-once");
    file["pipelines"]["orders"]["lanes"]["blue"] = json!({
        "group": "v1", "input": "in", "state": { "kind": "window", "size": "1s" },
        "results": { "match": "window", "window_end": "key" },
    });
    assert_eq!(
        listed(&file, &["--no-streams"]),
        [
            "Topic in Read,DescribeConfigs",
            "Topic laneswitch.control Read,Write,DescribeConfigs",
            "Topic orders.blue.out Read,DescribeConfigs",
            "Topic out Write,DescribeConfigs",
            "Group laneswitch.orders.end Read",
            "Group laneswitch.orders.pre Read",
            "Group v1 Describe",
            "TransactionalId laneswitch.orders.nudge.* Write",
        ]
    );
}

#[test]
fn a_shell_hands_on_each_name_in_the_script_as_it_is() {
    let (mut file, group, principal) = (file(), r#"it's "$HOME" `echo` \ ; #"#, "User:CN=O'Neil, OU=*");
    file["pipelines"]["orders"]["lanes"]["blue"]["group"] = json!(group);
    let script = acls(&file, &["--principal", principal]).expect(0, &[]).stdout;
    let script = script.replace("\nkafka-acls.sh ", "\nprintf '<%s>' ");
    let words = binary::run(Command::new("sh").args(["-c", &script, "acls.sh", "--command-config", "a b"]));
    let start =
        format!("<--bootstrap-server><127.0.0.1:9092><--command-config><a b><--add><--allow-principal><{principal}>");
    let ids = "<--operation><Write><--transactional-id><laneswitch.orders.><--resource-pattern-type><prefixed>";
    words.expect(0, &[&format!("{start}<--operation><Describe><--group><{group}>{start}"), &format!("{start}{ids}")]);
    acls(&file, &["--principal", "laneswitch"]).expect(2, &["as in User:laneswitch"]);
}

#[track_caller]
fn require_check_to_pass(rig: &Rig) {
    assert_eq!(rig.run("check").expect(0, &["fits the cluster"]).stderr, "");
}

#[track_caller]
fn require_no_denial(rig: &Rig) {
    let log = rig.replicas[0].log();
    assert!(!log.contains("uthoriz") && !log.contains("DescribeConfigs"), "{log}");
}

#[test]
fn what_it_prints_is_enough_to_drain_fail_over_replay_reset_and_grow() {
    let (mut rig, vault) = (broker::rig(2, stamped(), stamped()), Vault::new());
    grants::allow(&KAFKA.certify(&mut rig, &vault), &grants::needed(&rig));
    require_check_to_pass(&rig);
    rig.start(1);

    // Blue is left with unfinished input, which draws nudges, and with a record in a topic as Kafka Streams has.
    let (job, repartition) = (rig.named("blue.job"), rig.named("blue.job-by-key-repartition"));
    kafka::create(&repartition, 1, &[]);
    kafka::write(&repartition, [Message::default()]);
    kafka::commit(&job, &repartition, &[0]);
    rig.stop_job("blue");
    rig.await_status(|status| status["lanes"]["blue"]["in_flight"].as_i64() > Some(10));
    let id = rig.request(json!({ "to": "green", "variant": "DY" }));
    rig.await_reason(&id, "to go on");
    let ends = kafka::ends(&rig.named("blue.in"));
    until("there are no nudges", || kafka::ends(&rig.named("blue.in"))[0] > ends[0] + 3);
    rig.start_job("blue");
    rig.await_reason(&id, &format!("of {repartition}"));
    kafka::commit(&job, &repartition, &[1]);
    rig.await_end(&id, "completed");

    rig.stop_job("green");
    rig.await_status(|status| status["lanes"]["green"]["in_flight"].as_i64() > Some(50));
    rig.switch(json!({ "to": "blue", "variant": "IS" }));
    rig.require_clean(2);

    let range = json!({ "partition": 0, "from_offset": 0, "to_offset": 5, "accept": ["duplicates", "disorder"] });
    assert_eq!(rig.replay(&range)["inputs"], 5);
    assert_eq!(rig.replicas[0].post(&rig.path("/lanes/green/reset"), &json!({})).status, 200);
    assert_eq!(kafka::read(&rig.named("green.in")), []);

    for topic in ["source", "sink"] {
        kafka::cluster().grow(&rig.named(topic), 3).unwrap();
    }
    for topic in ["blue.in", "blue.out", "green.in", "green.out"] {
        until("a lane has not grown", || kafka::cluster().partitions(&rig.named(topic)).unwrap() == 3);
    }
    kafka::write(&rig.named("source"), [Message { partition: 2, ..Message::default() }]);
    until("the new partition is not fed", || kafka::ends(&rig.named("blue.in"))[2] > 0);
    rig.run("check").expect(0, &["fits the cluster"]);
    require_no_denial(&rig);
}

#[test]
fn it_is_enough_for_given_topics_a_direct_lane_dead_letters_and_no_transactions() {
    let (mut rig, vault) = (broker::rig(1, windowed(500, 500), windowed(500, 500)), Vault::new());
    rig.make_direct("blue");
    rig.file["kafka"]["topics"] = json!({ "create": false });
    rig.pipeline()["delivery"] = json!("at-least-once");
    rig.pipeline()["on_bad_record"] = json!("dead-letter");
    rig.pipeline()["start_from"] = json!(format!("group:{}", rig.named("earlier")));
    kafka::commit(&rig.named("earlier"), &rig.named("source"), &[0]);
    kafka::create(&rig.named("control"), 1, &[("cleanup.policy", "compact")]);
    for topic in ["sink", "dead-letters", "blue.out", "green.in", "green.out"] {
        kafka::create(&rig.named(topic), 1, &[]);
    }
    grants::allow(&KAFKA.certify(&mut rig, &vault), &grants::needed(&rig));
    rig.run("check").expect(0, &["fits the cluster"]);
    rig.start(1);
    rig.switch(json!({ "to": "green" }));
    rig.require_clean(1);
    kafka::write(&rig.named("green.out"), [Message { value: Some("no window".into()), ..Message::default() }]);
    kafka::await_records(&rig.named("dead-letters"), 1);
    require_no_denial(&rig);
}

/// Grants all but one operation on the resource whose name ends so. Gives a way to grant that too.
fn withhold(rig: &mut Rig, vault: &Vault, ending: &str, operation: &str) -> impl FnOnce() + use<> {
    let (principal, name) = (KAFKA.certify(rig, vault), rig.name.clone() + ending);
    let (withheld, others): (Vec<_>, Vec<_>) =
        grants::needed(rig).into_iter().partition(|acl| acl.name.ends_with(&name) && acl.operation == operation);
    assert_eq!(withheld.len(), 1, "{withheld:?}");
    grants::allow(&principal, &others);
    move || grants::allow(&principal, &withheld)
}

#[test]
fn check_names_what_it_is_denied() {
    for (ending, operation, code, phrases) in [
        (".source", "Read", 1, ["cannot look up topic", ".source: TopicAuthorizationFailed", REMEDY]),
        (".sink", "Create", 2, ["cannot create topic", ".sink: TopicAuthorizationFailed", REMEDY]),
        (".pre", "Read", 1, ["cannot read the offsets of group", ".pre", REMEDY]),
        (".source", "DescribeConfigs", 0, ["warning", ".source are hidden", "Grant DescribeConfigs"]),
    ] {
        let (mut rig, vault) = (broker::rig(1, plain(), plain()), Vault::new());
        let _ungranted = withhold(&mut rig, &vault, ending, operation);
        rig.run("check").expect(code, &phrases);
    }
}

/// Requires that a replica names what it is denied, and goes on unharmed once that is granted.
#[track_caller]
fn require_to_be_missed(ending: &str, operation: &str, cause: &str) {
    let (mut rig, vault) = (broker::rig(1, plain(), plain()), Vault::new());
    let grant = withhold(&mut rig, &vault, ending, operation);
    rig.send(0..20);
    rig.add_replica();
    let names =
        |problem: &Value| problem["detail"].as_str().is_some_and(|it| it.contains(cause) && it.contains(REMEDY));
    rig.await_status(|status| status["problems"].as_array().unwrap().iter().any(names));
    grant();
    rig.start_job("blue");
    rig.require_clean(0);
}

#[test]
fn a_replica_that_may_not_write_to_a_lane_says_so() {
    require_to_be_missed(".blue.in", "Write", ".blue.in");
}

#[test]
fn a_replica_that_may_not_read_a_lanes_output_says_so() {
    require_to_be_missed(".blue.out", "Read", ".blue.out");
}

#[test]
fn a_replica_that_may_not_join_its_group_says_so() {
    require_to_be_missed(".end", "Read", ".end");
}

#[test]
fn a_replica_that_may_not_use_transactions_says_so() {
    require_to_be_missed(".", "Write", "start transactions");
}

#[test]
fn a_reset_that_may_not_delete_says_so_and_can_be_repeated() {
    let (mut rig, vault) = (broker::rig(1, plain(), plain()), Vault::new());
    let grant = withhold(&mut rig, &vault, ".green.in", "Delete");
    rig.add_replica();
    let reset = || rig.replicas[0].post(&rig.path("/lanes/green/reset"), &json!({}));
    reset().expect_problem(503, REMEDY);
    grant();
    assert_eq!(reset().status, 200);
}
