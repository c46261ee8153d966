//! Begins, follows and ends a shadow run.

use serde_json::{Value, json};

use super::Rig;
use crate::{Reply, eventually};

/// The counts of a report: equal, different, missing and extra.
pub fn counts(report: &Value) -> [i64; 4] {
    ["equal", "different", "missing", "extra"].map(|field| report[field].as_i64().unwrap())
}

impl Rig {
    pub fn request_shadow(&self, body: &Value) -> Reply {
        self.replicas[0].call("PUT", &self.path("/shadow"), &[("Content-Type", "application/json")], &body.to_string())
    }

    /// Each sample job names its lane in its results, so that field is ignored.
    #[track_caller]
    pub fn shadow(&self, lane: &str) {
        let reply = self.request_shadow(&json!({ "lane": lane, "ignore": ["/lane"] }));
        assert_eq!(reply.status, 200, "{reply:?}");
    }

    pub fn shadow_report(&self) -> Value {
        self.replicas[0].get(&self.path("/shadow")).body
    }

    #[track_caller]
    pub fn await_shadow(&self, wanted: impl Fn(&Value) -> bool) -> Value {
        eventually(|| {
            let report = self.shadow_report();
            if wanted(&report) { Ok(report) } else { Err(report.to_string()) }
        })
    }

    /// Gives the report once it has compared this many. Each step on the way has its own deadline.
    #[track_caller]
    pub fn await_compared(&self, least: i64) -> Value {
        let mut report = json!({ "compared": -1 });
        while report["compared"].as_i64() < Some(least) {
            report = self.await_shadow(|now| now["compared"].as_i64() > report["compared"].as_i64());
        }
        report
    }

    #[track_caller]
    pub fn end_shadow(&self) {
        let reply = self.replicas[0].call("DELETE", &self.path("/shadow"), &[], "");
        assert_eq!((reply.status, &reply.body["state"]), (200, &json!("ended")), "{reply:?}");
    }
}
