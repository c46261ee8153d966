//! WS from a job that keeps up: both lanes get live copies for a moment, and nothing is replayed (invariants 1 and 2).

use std::collections::BTreeSet;
use std::time::Duration;

use integration_tests::{Job, Message, Rig, Signal, id_of, kafka, stamped, until};
use serde_json::json;

fn has(rig: &Rig, lane: &str, copy: char) -> bool {
    rig.stamps(lane).concat().contains(&copy)
}

/// With a commit each second, an overlap lasts about that long, and a busy machine cannot make it look slow.
fn steady(job: Job) -> Job {
    Job { commit_interval: Duration::from_secs(1), ..job }
}

/// Whether an input went to both lanes as a live copy, and none went to green again.
fn overlapped(rig: &Rig) -> bool {
    let live = |lane| rig.stamps(lane).concat().iter().filter(|&&copy| copy == 'L').count();
    live("blue") + live("green") > kafka::read(&rig.named("source")).len() && !has(rig, "green", 'R')
}

fn switch_by_overlap(replicas: usize, job: Job, change: impl FnOnce(&mut Rig)) {
    let mut rig = Rig::new(4, steady(job.clone()), job);
    change(&mut rig);
    rig.start(replicas);
    rig.await_sharing();
    let report = rig.switch(json!({ "to": "green", "variant": "WS", "warmup": "3s" }));
    assert_eq!((&report["incidents"], &report["notes"]), (&json!([]), &json!([])));
    rig.require_clean(1);
    assert!(overlapped(&rig));
}

#[test]
fn two_replicas_change_over_exactly_between_jobs_that_filter_and_shuffle() {
    switch_by_overlap(2, Job { drops_every: Some(3), shuffles: true, ..stamped() }, |_| {});
}

#[test]
fn so_does_one_replica_without_transactions() {
    let job = Job { transactional: false, shuffles: true, ..stamped() };
    switch_by_overlap(1, job, |rig| rig.pipeline()["delivery"] = json!("at-least-once"));
}

#[test]
fn so_do_two_that_need_not_wait_for_each_other() {
    switch_by_overlap(2, stamped(), |rig| rig.lane("blue")["results"]["same_partition"] = json!(true));
}

/// Has the test commit for a lane's job, under the group that the file names.
fn commit_by_hand(rig: &mut Rig, lane: &str) -> impl Fn(&[i64]) + use<> {
    let (group, input) = (rig.named(&format!("{lane}.by-hand")), rig.input_of(lane));
    rig.lane(lane)["group"] = json!(group);
    move |offsets| kafka::commit(&group, &input, offsets)
}

/// Green seems to keep up until it gets its first live copy, and then commits no more. The replica is stopped at the
/// end, so that the next has only the logs to go by. Gives the switch's id, and the way to commit for green.
fn leave_overlap_unfinished(rig: &mut Rig) -> (String, impl Fn(&[i64]) + use<>) {
    let commit = commit_by_hand(rig, "green");
    rig.start(1);
    let id = rig.request(json!({ "to": "green", "variant": "WS", "warmup": "3s" }));
    until("green gets no live copy", || {
        let ends = kafka::ends(&rig.input_of("green"));
        let live = has(rig, "green", 'L');
        if !live {
            commit(&ends);
        }
        live
    });
    rig.await_reason(&id, "the next commit of green");
    assert!(rig.replicas.remove(0).end(Signal::TERM).success());
    (id, commit)
}

#[test]
fn a_new_lane_that_stops_committing_can_be_left_and_neither_lanes_results_repeat() {
    let mut rig = Rig::new(2, steady(stamped()), stamped());
    rig.add_lane("red", stamped());
    let _ = leave_overlap_unfinished(&mut rig);
    rig.add_replica();
    rig.await_results_of("green");
    let mut request = json!({ "to": "red", "variant": "IS" });
    rig.replicas[0].post(&rig.path("/switches"), &request).expect_problem(409, "ask again with `supersede`");
    request["supersede"] = json!(true);
    rig.switch(request);
    rig.require_clean(2);
}

#[test]
fn a_partition_that_is_added_before_the_overlap_is_over_repeats_none_of_the_old_results() {
    let mut rig = Rig::new(2, steady(stamped()), stamped());
    let (id, commit) = leave_overlap_unfinished(&mut rig);
    let (sink, output) = (rig.named("sink"), rig.named("green.out"));
    for topic in [&sink, &output] {
        kafka::cluster().grow(topic, 3).unwrap();
        until("the topic has not grown", || kafka::cluster().partitions(topic).unwrap() == 3);
    }
    // Green's results for what blue has delivered, and then one without a stamp, which always passes.
    let by_blue = |result: &&Message| String::from_utf8_lossy(result.value.as_deref().unwrap()).contains("blue");
    let delivered: BTreeSet<_> = kafka::read(&sink).iter().filter(by_blue).map(id_of).collect();
    let twins = kafka::read(&output).into_iter().filter(|result| delivered.contains(&id_of(result)));
    let last = Message { value: Some("last".into()), ..Message::default() };
    kafka::write(&output, twins.chain([last.clone()]).map(|result| Message { partition: 2, ..result }));
    rig.add_replica();
    let added = || kafka::read(&sink).into_iter().filter(|result| result.partition == 2);
    until("the partition is not adopted during the overlap", || added().any(|result| result.value == last.value));
    assert_eq!(added().next().unwrap().value, last.value);
    until("the switch does not complete", || {
        commit(&kafka::ends(&rig.input_of("green")));
        rig.report(&id)["state"] == "completed"
    });
}

#[test]
fn when_retention_takes_the_old_results_of_an_overlap_a_skip_lets_the_stream_go_on() {
    let mut rig = Rig::new(1, steady(stamped()), stamped());
    let (id, commit) = leave_overlap_unfinished(&mut rig);
    let output = rig.named("blue.out");
    let end = kafka::ends(&output)[0];
    kafka::delete_records(&output, 0, end);
    rig.add_replica();
    rig.await_problem("retention has removed offsets");

    let skip = json!({ "topic": output, "partition": 0, "from_offset": 0, "to_offset": end });
    assert_eq!(rig.replicas[0].post(&rig.path("/skips"), &skip).status, 202);
    until("the switch does not complete", || {
        commit(&kafka::ends(&rig.input_of("green")));
        rig.report(&id)["state"] == "completed"
    });
    assert_eq!(rig.audit().lost, 0);
    assert!(rig.replicas[0].log().contains("the new lane may repeat them"));
}

/// Blue's job delivers, but stops committing once the overlap has begun.
#[test]
fn an_old_lane_that_does_not_get_through_the_overlap_is_left_by_a_replay() {
    let mut rig = Rig::new(2, stamped(), stamped());
    let commit = commit_by_hand(&mut rig, "blue");
    rig.start(1);
    let id = rig.request(json!({ "to": "green", "variant": "WS", "warmup": "1s" }));
    until("green gets no live copy", || {
        // It stays short of the last input, so the overlap cannot be through with this commit.
        let done = kafka::committed(&rig.named("blue.job"), &rig.input_of("blue"));
        let live = has(&rig, "green", 'L');
        if !live {
            commit(&done.iter().map(|offset| offset.unwrap_or(1) - 1).collect::<Vec<_>>());
        }
        live
    });
    rig.await_end(&id, "completed");
    rig.require_clean(1);
    let epoch = |input: &Message| input.headers.last().unwrap().1.as_ref().unwrap()[4];
    let epochs: BTreeSet<_> = kafka::read(&rig.input_of("green")).iter().map(epoch).collect();
    assert_eq!(epochs, [b'2', b'3'].into(), "the live copies of the overlap are of an epoch that never serves");
}
