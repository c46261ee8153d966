//! The soak's operator: asks for one safe switch after another, and aborts some.

use std::collections::BTreeMap;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::mpsc::{Receiver, RecvTimeoutError};
use std::time::{Duration, Instant};

use integration_tests::Replica;
use integration_tests::dice::Dice;
use serde_json::{Value, json};

const LANES: [&str; 3] = ["blue", "green", "red"];
const DRAINS: [&str; 3] = ["DY", "DYW", "WDY"];
/// These are safe from any lane but red, which has no stamps.
const SYNCS: [&str; 4] = ["IS", "YS", "WS", "WYS"];
/// The soak fails if no switch completes for this long.
const PATIENCE: Duration = Duration::from_secs(300);
const POLL: Duration = Duration::from_millis(100);

/// Counts how its requests have ended. It goes on until `stop` has lost its sender.
pub fn run(
    replica: &Replica,
    pipeline: &str,
    mut dice: Dice,
    completed: &AtomicUsize,
    stop: &Receiver<()>,
) -> BTreeMap<String, usize> {
    let (mut outcomes, mut operator) = (BTreeMap::new(), Operator { replica, pipeline, completed_at: Instant::now() });
    while stop.recv_timeout(dice.millis(100, 1000)) == Err(RecvTimeoutError::Timeout) {
        let outcome = operator.switch(&mut dice);
        if outcome == "completed" {
            operator.completed_at = Instant::now();
            completed.fetch_add(1, Ordering::Relaxed);
        }
        *outcomes.entry(outcome).or_default() += 1;
    }
    outcomes
}

struct Operator<'a> {
    replica: &'a Replica,
    pipeline: &'a str,
    completed_at: Instant,
}

impl Operator<'_> {
    fn switch(&self, dice: &mut Dice) -> String {
        // A request that got 503 may have been granted all the same.
        let active = self.await_body("", |status| status["switch"].is_null())["active"].take();
        let to = dice.pick(&LANES.into_iter().filter(|&lane| active != lane).collect::<Vec<_>>());
        let variant = dice.pick(&[&DRAINS[..], if active == "red" { &[] } else { &SYNCS[..] }].concat());
        let request = json!({ "to": to, "variant": variant, "if_active": active });
        let reply = self.replica.post(&format!("{}/switches", self.pipeline), &request);
        if reply.status != 202 {
            assert!([409, 503].contains(&reply.status), "{request} got {reply:?}");
            return reply.status.to_string();
        }
        let switch = format!("/switches/{}", reply.body["id"].as_str().unwrap());
        let aborts = dice.below(10) == 0;
        if aborts {
            std::thread::sleep(dice.millis(0, 300));
            self.replica.post(&format!("{}{switch}/abort", self.pipeline), &json!({}));
        }
        let report = self.await_body(&switch, |report| report["finished_at"].is_string());
        assert_eq!(report["incidents"], json!([]), "{report}");
        if report["state"] != "completed" && !aborts {
            println!("{variant} to {to} was {}: {}", report["state"], report["notes"]);
        }
        report["state"].as_str().unwrap().into()
    }

    fn await_body(&self, path: &str, wanted: fn(&Value) -> bool) -> Value {
        loop {
            let reply = self.replica.get(&format!("{}{path}", self.pipeline));
            assert!(self.completed_at.elapsed() < PATIENCE, "no switch has completed for {PATIENCE:?}: {reply:?}");
            if reply.status == 200 && wanted(&reply.body) {
                return reply.body;
            }
            std::thread::sleep(POLL);
        }
    }
}
