//! Kafka forgets offsets, commits and producers, or holds offset metadata that is not text.

use std::ops::Range;
use std::sync::LazyLock;

use integration_tests::brokers::Brokers;
use integration_tests::wire::{self, Api};
use integration_tests::{Rig, Signal, kafka, plain, until};
use rdkafka::admin::{AdminClient, AdminOptions};
use rdkafka::client::DefaultClientContext;
use serde_json::json;

/// It forgets an idle producer after three seconds, and offsets as soon as Kafka can.
static FORGETFUL: LazyLock<Brokers> = LazyLock::new(|| {
    let settings = [
        "group.initial.rebalance.delay.ms=0",
        "offsets.retention.minutes=1",
        "offsets.retention.check.interval.ms=1000",
        "transactional.id.expiration.ms=3000",
        "transaction.remove.expired.transaction.cleanup.interval.ms=500",
    ];
    Brokers::start(1, &settings.join("\n"))
});

/// Blue has delivered ten results, and green serves. The warm-up lasts until the plan knows that all have committed.
fn switched() -> Rig {
    let mut rig = Rig::new(1, plain(), plain());
    rig.add_replica();
    rig.start_jobs();
    rig.send(0..10);
    kafka::await_records(&rig.named("sink"), 10);
    rig.switch(json!({ "to": "green", "variant": "WDY", "warmup": "3s" }));
    rig
}

fn stop_replica(rig: &mut Rig) {
    assert!(rig.replicas.remove(0).end(Signal::TERM).success());
}

/// Starts a replica, which must name the group and pass nothing more to `topic`.
fn require_stop(rig: &mut Rig, role: &str, phrase: &str, topic: &str, inputs: Range<u64>) {
    let (topic, group) = (rig.named(topic), rig.own_group(role));
    let before = kafka::ends(&topic);
    rig.send(inputs);
    rig.add_replica();
    rig.await_status(|status| {
        let mut details = status["problems"].as_array().unwrap().iter().map(|problem| problem["detail"].to_string());
        details.any(|detail| detail.contains(&group) && detail.contains(phrase))
    });
    let failures = || rig.replicas[0].metric("laneswitch_failures_total", &[&format!(r#"role="{role}""#)]);
    until("it does not try again", || failures() >= 3.0);
    assert_eq!(kafka::ends(&topic), before);
}

#[test]
fn a_role_whose_group_was_deleted_stops_and_says_so() {
    for (role, topic) in [("pre", "green.in"), ("end", "sink")] {
        let mut rig = switched();
        stop_replica(&mut rig);
        let admin: AdminClient<DefaultClientContext> = kafka::client().create().unwrap();
        let deleted = futures_executor::block_on(admin.delete_groups(&[&rig.own_group(role)], &AdminOptions::new()));
        deleted.unwrap().remove(0).unwrap();
        require_stop(&mut rig, role, "have vanished", topic, 10..20);
    }
}

/// Leaves only the last record of each key in the control topic, as compaction does in time.
fn compact_control(rig: &Rig) {
    let topic = rig.named("control");
    let (end, mut kept) = (kafka::ends(&topic)[0], kafka::read(&topic));
    let all = kept.clone();
    kept.retain(|record| !all.iter().any(|later| later.key == record.key && later.offset > record.offset));
    kafka::recreate(&topic, 1, &[("cleanup.policy", "compact")]);
    kafka::write(&topic, kept);
    assert!(kafka::ends(&topic)[0] < end);
}

/// A group's coordinator that has loaded only a part of its log answers with such offsets, until it is replaced.
#[test]
fn a_role_whose_offsets_have_gone_back_stops_and_goes_on_once_they_are_whole() {
    for (role, read, written) in [("pre", "source", "green.in"), ("end", "green.out", "sink")] {
        let mut rig = switched();
        let (group, read) = (rig.own_group(role), rig.named(read));
        let (control, key) = (rig.named("control"), rig.name.clone() + "/acknowledged");
        let early = kafka::first_commit(&group, &read);
        rig.send(10..20);
        kafka::await_records(&rig.named("sink"), 20);
        // No switch completes until both roles have acknowledged later commits.
        for lane in ["blue", "green"] {
            rig.switch(json!({ "to": lane, "variant": "DY" }));
        }
        stop_replica(&mut rig);
        let latest = kafka::first_commit(&group, &read);

        kafka::commit_list(&group, &early);
        let stored =
            || kafka::read(&control).into_iter().filter(|record| record.key == Some(key.clone().into())).count();
        let before = stored();
        require_stop(&mut rig, role, "have gone back", written, 20..30);
        until("what was acknowledged is not stored", || stored() > before);
        stop_replica(&mut rig);
        assert_eq!(kafka::first_commit(&group, &read), early, "it has committed over what Kafka may yet bring back");
        compact_control(&rig);
        require_stop(&mut rig, role, "have gone back", written, 30..40);
        stop_replica(&mut rig);

        kafka::commit_list(&group, &latest);
        rig.add_replica();
        rig.require_clean(1);
    }
}

#[test]
#[ignore = "offsets take a minute to expire"]
fn offsets_that_expired_while_no_replica_ran_stop_the_pipeline() {
    let (_visit, mut rig) = (FORGETFUL.visit(), switched());
    stop_replica(&mut rig);
    until("the offsets do not expire", || kafka::committed(&rig.own_group("pre"), &rig.named("source")) == [None]);
    require_stop(&mut rig, "pre", "have vanished", "green.in", 10..20);
}

/// The end node's group is not subscribed to the topics that it has offsets on, so having members does not keep them.
#[test]
#[ignore = "offsets take a minute to expire"]
fn an_idle_pipeline_keeps_its_offsets_from_expiring() {
    let (_visit, mut rig) = (FORGETFUL.visit(), switched());
    await_expired_producers(&rig);
    let (witness, source) = (rig.named("witness"), rig.named("source"));
    kafka::commit(&witness, &source, &[0]);
    until("offsets do not expire", || kafka::committed(&witness, &source) == [None]);
    stop_replica(&mut rig);
    rig.add_replica();
    rig.require_clean(1);
}

fn await_expired_producers(rig: &Rig) {
    // No tagged fields in the header or the body, and neither of the two filters.
    let request = Api::ListTransactions.request(0, &[0, 1, 1, 0]);
    until("the producers do not expire", || !wire::mentions(&wire::ask(kafka::address(), &request), &rig.name));
}

/// micronaut-projects/micronaut-kafka#542: the broker forgets the transactional id of an idle producer.
#[test]
#[ignore = "starts a broker of its own"]
fn after_its_producers_have_expired_a_replica_goes_back_to_its_commits_and_passes_a_record_once() {
    let (_visit, mut rig) = (FORGETFUL.visit(), switched());
    await_expired_producers(&rig);
    rig.send(10..11);
    assert_eq!(kafka::await_records(&rig.named("sink"), 11).len(), 11);
    for role in [r#"role="pre""#, r#"role="end""#] {
        assert!(rig.replicas[0].metric("laneswitch_failures_total", &[role]) > 0.0, "{role} never noticed");
    }
    rig.require_clean(1);
}

/// Commits an offset on partition 0, with a zero byte and invalid UTF-8 in its metadata.
fn commit_binary_metadata(group: &str, topic: &str, offset: i64) {
    let (none, one) = ([0xff; 8], 1_i32.to_be_bytes());
    // No generation, member or retention; one topic, with one partition.
    let head = [&wire::string(group.as_bytes())[..], &none[..4], &[0; 2], &none, &one].concat();
    let entry = [&[0; 4][..], &offset.to_be_bytes(), &wire::string(b"\x02\0\xff\xfe\0 and more")].concat();
    let request = Api::OffsetCommit.request(2, &[&head[..], &wire::string(topic.as_bytes()), &one, &entry].concat());
    assert_eq!(wire::last_error(&wire::ask(kafka::address(), &request)), 0);
}

/// confluentinc/librdkafka#4649: binary offset metadata comes back corrupted, and the Rust wrapper panics on it.
#[test]
fn binary_metadata_is_ignored_in_a_jobs_group_and_stops_the_role_in_one_of_ours() {
    let mut rig = Rig::new(1, plain(), plain());
    rig.send(0..10);
    rig.add_replica();
    rig.start_job("green");
    kafka::write(&rig.named("blue.out"), rig.take_by_hand("blue", 10).0);
    let id = rig.request(json!({ "to": "green", "variant": "DY" }));
    rig.await_reason(&id, "blue has");
    let fed = kafka::read(&rig.named("blue.in")).pop().unwrap().offset + 1;
    commit_binary_metadata(&rig.named("blue.job"), &rig.named("blue.in"), fed);
    rig.await_end(&id, "completed");
    rig.run("check").expect(0, &[]);
    rig.require_clean(1);

    stop_replica(&mut rig);
    commit_binary_metadata(&rig.own_group("pre"), &rig.named("source"), 0);
    require_stop(&mut rig, "pre", "cannot be read", "green.in", 10..20);
}
