//! One replica's connections to Kafka are slow, cut, or silent.

use std::time::Duration;

use integration_tests::proxy::Proxy;
use integration_tests::{Rig, until};
use serde_json::json;

use crate::{hold_in_warm_up, start_stream};

/// The second replica is behind the proxy.
fn proxied() -> (Rig, Proxy) {
    let (mut rig, proxy) = (crate::rig(2), Proxy::start());
    rig.add_replica();
    rig.add_replica_behind(&proxy);
    start_stream(&mut rig);
    (rig, proxy)
}

#[test]
fn switches_are_clean_over_connections_that_are_slow_and_are_cut_in_each_phase() {
    let (mut rig, proxy) = proxied();
    proxy.delay(Duration::from_millis(20));
    for (lane, variant) in [("green", "WDY"), ("blue", "IS")] {
        let (id, mut cut_in) = (rig.request(json!({ "to": lane, "variant": variant })), json!(null));
        until("the switch does not end", || {
            let phase = rig.report(&id)["phase"].take();
            if std::mem::replace(&mut cut_in, phase.clone()) != phase {
                proxy.cut();
            }
            phase.is_null()
        });
        rig.await_end(&id, "completed");
        rig.await_results_of(lane);
    }
    rig.require_clean(2);
}

#[test]
#[ignore = "waits out a session"]
fn a_replica_that_is_cut_off_is_not_ready_and_comes_back_to_a_switch_that_went_on_without_it() {
    let (mut rig, proxy) = proxied();
    let id = hold_in_warm_up(&mut rig);
    proxy.stall();
    rig.replicas[1].await_readiness(503);
    assert_eq!(rig.replicas[0].get("/readyz").status, 200);
    rig.start_job("green");
    rig.await_end(&id, "completed");
    rig.await_flow();
    assert_eq!(rig.replicas[1].get("/readyz").status, 503);
    proxy.resume();
    rig.replicas[1].await_readiness(200);
    rig.await_sharing();
    rig.require_clean(1);
}
