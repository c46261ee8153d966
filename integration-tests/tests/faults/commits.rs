//! A commit is cut short, comes too late, or lacks a record.

use std::collections::BTreeSet;

use integration_tests::proxy::{Caught, Proxy};
use integration_tests::wire::{self, Api};
use integration_tests::{Job, Rig, Signal, eventually, id_of, kafka, plain, until};
use rdkafka::admin::{AdminClient, AdminOptions, AlterConfig, ResourceSpecifier};
use rdkafka::client::DefaultClientContext;
use serde_json::json;

use crate::start_stream;

/// Its last replica is behind the proxy.
fn proxied(partitions: i32, others: usize) -> (Rig, Proxy) {
    let (mut rig, proxy) = (crate::rig(partitions), Proxy::start());
    (0..others).for_each(|_| rig.add_replica());
    rig.add_replica_behind(&proxy);
    start_stream(&mut rig);
    (rig, proxy)
}

/// The end node comes first, since it has nothing to commit once PRE is held up.
fn catch_both_roles(rig: &Rig, proxy: &Proxy, api: Api) -> [Caught; 2] {
    ["end", "pre"].map(|role| proxy.catch(api, &rig.own_group(role)))
}

/// vectordotdev/vector#12084: a partition moves while its records are in flight.
#[test]
fn a_replica_that_froze_in_mid_batch_repeats_nothing_when_it_wakes() {
    let (mut rig, proxy) = proxied(2, 1);
    let written = catch_both_roles(&rig, &proxy, Api::AddOffsetsToTxn);
    let frozen = rig.replicas.remove(1);
    frozen.signal(Signal::STOP);
    written.into_iter().for_each(Caught::release);
    rig.await_sharing();
    rig.await_flow();
    frozen.signal(Signal::CONT);
    rig.replicas.push(frozen);
    rig.await_sharing();
    rig.require_clean(0);
}

/// It is still heard on the control topic, so only the group's generation stands in its way.
#[test]
#[ignore = "waits out a session"]
fn a_replica_that_its_group_has_dropped_cannot_commit_its_batch() {
    let (mut rig, proxy) = proxied(2, 1);
    let (group, source) = (rig.own_group("pre"), rig.named("source"));
    let heartbeat = proxy.catch(Api::Heartbeat, &group);
    let offsets = proxy.catch(Api::TxnOffsetCommit, &group);
    let before = kafka::committed(&group, &source);
    until("the other replica does not take over", || {
        kafka::committed(&group, &source).iter().zip(&before).all(|(now, before)| now > before)
    });
    [offsets, heartbeat].into_iter().for_each(Caught::release);
    rig.await_sharing();
    rig.require_clean(0);
}

/// Kills the only replica with both roles at this request, which may reach the broker all the same.
fn crash_at(rig: &mut Rig, proxy: &Proxy, api: Api, arrives: bool) {
    let caught = catch_both_roles(rig, proxy, api);
    rig.replicas.remove(0).end(Signal::KILL);
    caught.iter().filter(|_| arrives).for_each(|request| assert_eq!(wire::last_error(&request.deliver()), 0));
    rig.add_replica_behind(proxy);
    rig.await_sharing();
    rig.await_flow();
}

/// The offsets and both topics are held until the transactions are aborted, and Kafka would wait ten minutes for that.
#[test]
fn a_crash_with_offsets_in_open_transactions_is_clean_and_does_not_wait_for_their_timeout() {
    let (mut rig, proxy) = proxied(2, 0);
    crash_at(&mut rig, &proxy, Api::EndTxn, false);
    rig.require_clean(0);
}

/// MaterializeInc/materialize#6214: clean shutdowns hide a missing guarantee.
#[test]
#[ignore = "waits out five sessions"]
fn a_crash_at_any_other_step_of_a_commit_is_clean() {
    let (mut rig, proxy) = proxied(2, 0);
    for api in [Api::AddPartitionsToTxn, Api::Produce, Api::AddOffsetsToTxn, Api::TxnOffsetCommit] {
        crash_at(&mut rig, &proxy, api, false);
    }
    crash_at(&mut rig, &proxy, Api::EndTxn, true);
    rig.require_clean(0);
}

#[test]
fn under_at_least_once_such_a_crash_loses_nothing_and_the_audit_finds_its_repeats() {
    let job = Job { transactional: false, ..plain() };
    let (mut rig, proxy) = (Rig::new(1, job.clone(), job), Proxy::start());
    rig.pipeline()["delivery"] = json!("at-least-once");
    rig.add_replica_behind(&proxy);
    start_stream(&mut rig);
    let group = rig.own_group("end");
    // With no markers in either topic, the offsets count results.
    let (_commit, uncommitted) = eventually(|| {
        let commit = proxy.catch(Api::OffsetCommit, &group);
        match kafka::ends(&rig.named("sink"))[0] - kafka::committed(&group, &rig.named("blue.out"))[0].unwrap() {
            0 => {
                commit.release();
                Err("no commit follows a result".into())
            }
            uncommitted => Ok((commit, uncommitted as usize)),
        }
    });
    rig.replicas.remove(0).end(Signal::KILL);
    rig.add_replica();
    let audit = rig.audit();
    assert!(audit.repeated >= uncommitted, "{audit}");
    assert_eq!((audit.lost, audit.reordered, audit.wrong), (0, 0, 0), "{audit}");
}

/// Jepsen's finding: a commit that was sent again can arrive during a later transaction, and commit half of that.
fn deliver_a_commit_late(lose: fn(&Caught)) {
    let (mut rig, proxy) = proxied(2, 0);
    let group = rig.own_group("pre");
    let late = proxy.catch(Api::EndTxn, &group);
    lose(&late);
    let _written = proxy.catch(Api::AddOffsetsToTxn, &group);
    assert_ne!(wire::last_error(&late.deliver()), 0, "the broker has taken the late commit");
    rig.replicas.remove(0).end(Signal::KILL);
    rig.add_replica();
    rig.require_clean(0);
}

#[test]
fn a_commit_that_outlives_its_connection_cannot_land_on_a_later_transaction() {
    deliver_a_commit_late(Caught::disconnect);
}

#[test]
#[ignore = "waits out a commit and a session"]
fn a_commit_that_outlives_its_timeout_cannot_land_on_a_later_transaction() {
    deliver_a_commit_late(|_| {});
}

/// vectordotdev/vector#24543: the second of three writes is refused, and never tried again.
#[test]
fn the_position_never_passes_a_refused_result_and_all_arrive_in_order_once_the_sink_takes_it() {
    for delivery in ["exactly-once", "at-least-once"] {
        let mut rig = Rig::new(1, plain(), plain());
        rig.pipeline()["delivery"] = json!(delivery);
        let (sink, output, mut inputs) = (rig.named("sink"), rig.named("blue.out"), rig.inputs(1..4));
        kafka::create(&sink, 1, &[("cleanup.policy", "compact")]);
        inputs[1].key = None;
        kafka::write(&rig.named("source"), inputs);
        rig.add_replica();
        rig.do_by_hand("blue", 3);
        rig.await_problem(&format!("{sink} refuses the record at offset 1 of {output} partition 0"));
        until("the first result is not committed", || kafka::committed(&rig.own_group("end"), &output) == [Some(1)]);
        assert!(rig.replicas.remove(0).end(Signal::TERM).success());
        assert_eq!(kafka::committed(&rig.own_group("end"), &output), [Some(1)]);

        let admin: AdminClient<DefaultClientContext> = kafka::client().create().unwrap();
        let change = AlterConfig::new(ResourceSpecifier::Topic(&sink)).set("cleanup.policy", "delete");
        futures_executor::block_on(admin.alter_configs([&change], &AdminOptions::new())).unwrap().remove(0).unwrap();
        rig.add_replica();
        let mut ids: Vec<_> = eventually(|| match kafka::read(&sink).iter().map(id_of).collect::<Vec<_>>() {
            ids if ids.contains(&3) => Ok(ids),
            ids => Err(format!("the sink has {ids:?}")),
        });
        // Without transactions, a retry may repeat a result that the sink had taken.
        let mut seen = BTreeSet::new();
        ids.retain(|&id| seen.insert(id) || delivery == "exactly-once");
        assert_eq!(ids, [1, 2, 3], "{delivery}");
    }
}
