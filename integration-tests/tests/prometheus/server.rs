//! A Prometheus on loopback that has loaded the alert rules.

use std::fs::File;
use std::process::Child;
use std::time::SystemTime;

use integration_tests::{Replica, eventually, tools};
use serde_json::{Value, json};
use tempfile::TempDir;

/// Each replica is scraped as part of both, so a query that mixes installations up gives a wrong answer.
/// They are pairs of job and namespace, and the first has no such label.
pub const INSTALLATIONS: [(&str, &str); 2] = [("bare", ""), ("release", "streams")];

/// Dropping it kills the process, and shows its log if the test has failed.
pub struct Prometheus {
    url: String,
    process: Child,
    folder: TempDir,
}

#[derive(Debug)]
pub struct Series {
    pub labels: Value,
    pub values: Vec<f64>,
}

/// In seconds since the epoch.
pub fn now() -> f64 {
    SystemTime::UNIX_EPOCH.elapsed().unwrap().as_secs_f64()
}

impl Prometheus {
    /// Returns once it answers. Its first scrape comes about 5 s later.
    pub fn start(replicas: &[Replica]) -> Self {
        let folder = TempDir::new().unwrap();
        let targets: Vec<_> = replicas.iter().map(|replica| replica.url.trim_start_matches("http://")).collect();
        let jobs = INSTALLATIONS.map(|(job, namespace)| {
            json!({ "job_name": job, "static_configs": [{ "targets": targets, "labels": { "namespace": namespace } }] })
        });
        let config = json!({
            "global": { "scrape_interval": "500ms", "evaluation_interval": "1s" },
            "rule_files": [crate::shipped("alerts.yaml")],
            "scrape_configs": jobs,
        });
        std::fs::write(folder.path().join("config"), config.to_string()).unwrap();
        let mut command = tools::command("prometheus");
        command.args(["--config.file=config", "--storage.tsdb.path=data", "--web.listen-address=127.0.0.1:0"]);
        command.arg("--log.format=json").current_dir(&folder).stderr(File::create(folder.path().join("log")).unwrap());
        let mut server = Prometheus { url: String::new(), process: command.spawn().unwrap(), folder };
        let address = |line: &str| {
            let event: Value = serde_json::from_str(line).ok()?;
            event["address"].as_str().filter(|_| event["msg"] == "Listening on").map(|at| format!("http://{at}"))
        };
        server.url = eventually(|| {
            assert_eq!(server.process.try_wait().unwrap(), None, "Prometheus has ended");
            let log = server.log();
            log.lines().find_map(address).filter(|_| log.contains("Server is ready")).ok_or("it is not ready".into())
        });
        server
    }

    /// Returns once every replica has been scraped twice, so that a rate counts all that follows.
    pub fn watch(replicas: &[Replica]) -> Self {
        let server = Self::start(replicas);
        eventually(|| match server.query("count_over_time(laneswitch_build_info[1m]) >= 2") {
            scraped if scraped.len() == replicas.len() * INSTALLATIONS.len() => Ok(()),
            scraped => Err(format!("only these are scraped: {scraped:?}")),
        });
        server
    }

    fn log(&self) -> String {
        std::fs::read_to_string(self.folder.path().join("log")).unwrap()
    }

    /// The `data` of a reply, which must be a success.
    pub fn get(&self, path: &str, parameters: &[(&str, &str)]) -> Value {
        let agent: ureq::Agent = ureq::Agent::config_builder().http_status_as_error(false).proxy(None).build().into();
        let request = agent.get(format!("{}/api/v1/{path}", self.url)).query_pairs(parameters.iter().copied());
        let mut reply: Value = request.call().unwrap().body_mut().read_json().unwrap();
        assert_eq!(reply["status"], "success", "{parameters:?} gives {reply}");
        reply["data"].take()
    }

    pub fn query(&self, query: &str) -> Vec<Series> {
        series(&self.get("query", &[("query", query)]))
    }

    /// From `start` until now, twice a second.
    pub fn query_since(&self, start: f64, query: &str) -> Vec<Series> {
        let [start, end] = [start, now()].map(|time| format!("{time:.3}"));
        series(&self.get("query_range", &[("query", query), ("start", &start), ("end", &end), ("step", "0.5")]))
    }

    pub fn rules(&self) -> Vec<Value> {
        let groups = self.get("rules", &[])["groups"].take();
        groups.as_array().unwrap().iter().flat_map(|group| group["rules"].as_array().unwrap().clone()).collect()
    }

    /// Waits until exactly these alerts are pending or firing, each once for each installation.
    #[track_caller]
    pub fn await_only(&self, alerts: &[&str]) {
        let in_each = |alert| INSTALLATIONS.map(|(job, namespace)| format!("Laneswitch{alert} {job} {namespace}"));
        let mut wanted: Vec<_> = alerts.iter().flat_map(in_each).collect();
        wanted.sort();
        eventually(|| {
            let describe = |alert: &Series| {
                ["alertname", "job", "namespace"].map(|key| alert.labels[key].as_str().unwrap_or_default()).join(" ")
            };
            let mut active: Vec<_> = self.query("ALERTS").iter().map(describe).collect();
            active.sort();
            (active == wanted).then_some(()).ok_or(format!("the alerts are {active:?}, and not {wanted:?}"))
        });
    }
}

fn series(data: &Value) -> Vec<Series> {
    let one = |found: &Value| {
        let points = found["values"].as_array().cloned().unwrap_or_else(|| vec![found["value"].clone()]);
        let values = points.iter().map(|point| point[1].as_str().unwrap().parse().unwrap()).collect();
        Series { labels: found["metric"].clone(), values }
    };
    data["result"].as_array().unwrap().iter().map(one).collect()
}

impl Drop for Prometheus {
    fn drop(&mut self) {
        let _ = self.process.kill();
        let _ = self.process.wait();
        if std::thread::panicking() {
            eprintln!("--- the log of Prometheus\n{}", self.log());
        }
    }
}
