//! Profiles, predictions and limits. How accurate the predictions are is for the benchmark of that name.

use std::time::Duration;

use integration_tests::{Job, Rig, Signal, eventually, plain, stamped};
use serde_json::{Value, json};

fn committing_every(ms: u64) -> Job {
    Job { commit_interval: Duration::from_millis(ms), ..stamped() }
}

fn plan(rig: &Rig, request: &Value) -> Value {
    let reply = rig.replicas[0].post(&rig.path("/plans"), request);
    assert_eq!(reply.status, 200, "{reply:?}");
    reply.body
}

fn await_profile(rig: &Rig, lane: &str, known: bool) -> Value {
    rig.await_status(|status| status["lanes"][lane]["profile"].is_object() == known)["lanes"][lane]["profile"].clone()
}

#[test]
fn a_prediction_is_wide_for_a_new_lane_narrows_after_a_warm_up_and_is_scored() {
    let mut rig = Rig::new(2, committing_every(20), committing_every(700));
    rig.start(1);
    await_profile(&rig, "blue", true);
    let cold = json!({ "to": "green", "variant": "DY" });
    let wide = plan(&rig, &cold)["predicted"].clone();
    assert!(wide["notes"].to_string().contains("green has not been seen at work"), "{wide}");

    let id = rig.request(json!({ "to": "green", "warmup": "1h" }));
    await_profile(&rig, "green", true);
    rig.abort(&id);
    let narrow = plan(&rig, &cold)["predicted"].clone();
    assert!(narrow["gap_ms"]["high"].as_f64() < wide["gap_ms"]["high"].as_f64().map(|high| high / 5.0), "{narrow}");
    assert!(narrow["because"]["gap_ms"][0].as_str().unwrap().ends_with("is green's commit interval"), "{narrow}");
    assert_eq!([&narrow["notes"], &narrow["records_at_risk"]], [&json!([]), &Value::Null]);
    let risky = plan(&rig, &json!({ "to": "green", "variant": "I" }));
    assert!(risky["predicted"]["records_at_risk"]["expected"].as_u64() > Some(0), "{risky}");

    let begun = rig.report(&rig.request(cold));
    let ended = rig.await_settled(&begun);
    assert!(begun["predicted"].is_object() && begun["predicted"] == ended["predicted"], "{begun} {ended}");
    eventually(|| {
        match ["predictions_total", "prediction_error_ratio_count"]
            .map(|name| rig.replicas[0].metric(&format!("laneswitch_{name}"), &[]))
        {
            [3.0, 3.0] => Ok(()),
            counts => Err(format!("{counts:?} figures are scored")),
        }
    });
    rig.require_clean(1);
}

#[test]
fn profiles_are_shared_and_outlast_a_restart_but_not_a_new_revision_or_a_reset() {
    let mut rig = Rig::new(2, plain(), plain());
    rig.add_lane("red", plain());
    rig.start(1);
    for lane in ["green", "red", "blue"] {
        rig.switch(json!({ "to": lane }));
    }
    let profiles = |rig: &Rig| ["green", "red"].map(|lane| await_profile(rig, lane, true));
    let before = eventually(|| {
        let first = profiles(&rig);
        // They are stored once a second, so the last may be yet to come.
        let stored = rig.status()["profile"].clone();
        rig.await_status(|status| status["profile"] != stored);
        Some(profiles(&rig)).filter(|again| *again == first).ok_or("they still change".into())
    });
    rig.replicas.remove(0).end(Signal::TERM);
    (0..2).for_each(|_| rig.add_replica());
    for _ in 0..2 {
        rig.replicas.swap(0, 1);
        assert_eq!(profiles(&rig), before);
    }

    assert_eq!(rig.replicas[0].post(&rig.path("/lanes/red/reset"), &json!({})).status / 100, 2);
    await_profile(&rig, "red", false);
    await_profile(&rig, "green", true);
    rig.lane("green")["revision"] = json!("2");
    rig.save();
    await_profile(&rig, "green", false);
    rig.require_clean(3);
}

#[test]
fn limits_refuse_a_switch_at_once_or_when_the_warm_up_has_shown_the_new_lane() {
    let mut rig = Rig::new(2, committing_every(20), committing_every(2500));
    rig.pipeline()["limits"] = json!({ "gap_ms": 0 });
    rig.start(1);
    await_profile(&rig, "blue", true);
    let refused = rig.replicas[0].post(&rig.path("/switches"), &json!({ "to": "green" }));
    assert!(refused.status == 422 && refused.body["detail"].to_string().contains("The nearest, W"), "{refused:?}");

    for bad in [json!([1, 2, 3]), json!("none"), json!({ "gap_ms": "200ms" })] {
        let refused = rig.replicas[0].post(&rig.path("/switches"), &json!({ "to": "green", "limits": bad }));
        assert!(
            refused.status == 422 && refused.body["detail"].to_string().contains("whole milliseconds"),
            "{refused:?}"
        );
    }

    let limited = json!({ "to": "green", "limits": { "gap_ms": 1500 } });
    let report = rig.await_end(&rig.request(limited.clone()), "aborted");
    assert!(report["notes"].to_string().contains("the warm-up has shown that"), "{report}");
    assert!(plan(&rig, &limited)["refused"].to_string().contains("against a limit of 1,500"));
    rig.switch(json!({ "to": "green", "limits": {} }));
    rig.require_clean(1);
}

#[test]
fn auto_does_not_cut_over_to_a_lane_that_can_never_catch_up_until_it_is_faster() {
    // It does 270 of the 300 inputs that come in a second, which a short trial would not show.
    let mut rig = Rig::new(2, stamped(), Job { cost: Duration::from_micros(3700), ..stamped() });
    rig.start(1);
    let (auto, too_slow) = (json!({ "to": "green" }), "green can never catch up");
    let id = rig.request(json!({ "to": "green", "warmup": "1h" }));
    let said =
        |plan: Value| if plan["notes"].to_string().contains(too_slow) { Ok(plan) } else { Err(plan.to_string()) };
    // It is first found too slow at 291 a second, where the least change in the input undoes that.
    rig.await_status(|status| {
        status["lanes"]["green"]["profile"]["capacity"]["high"].as_f64().is_some_and(|most| most <= 284.0)
    });
    rig.abort(&id);
    rig.await_status(|status| status["lanes"]["green"]["in_flight"] == 0);

    let predicted = eventually(|| said(plan(&rig, &auto)))["predicted"].clone();
    assert!(predicted["switching_ms"]["expected"].is_null(), "{predicted}");
    let id = rig.request(auto);
    rig.await_reason(&id, too_slow);
    rig.jobs.insert("green".into(), stamped());
    rig.start_job("green");
    rig.await_end(&id, "completed");
    rig.require_clean(1);
}
