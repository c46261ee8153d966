//! One `laneswitch run` process.

use std::path::Path;
use std::process::{Child, Command, ExitStatus};
use std::time::Duration;

use rustix::process::{Pid, Signal, kill_process};
use serde_json::Value;
use tempfile::NamedTempFile;
use ureq::http::{HeaderMap, Request};
use ureq::tls::{Certificate, TlsConfig, TlsProvider};

use crate::{binary, eventually};

/// Dropping it kills the process, and shows its log if the test has failed.
pub struct Replica {
    pub url: String,
    /// The bearer token that requests carry.
    pub token: Option<String>,
    /// In PEM, the authority that requests trust if the replica has TLS.
    pub authority: Option<String>,
    process: Child,
    log: NamedTempFile,
}

#[derive(Debug)]
pub struct Reply {
    pub status: u16,
    pub content_type: String,
    pub headers: HeaderMap,
    /// A string, unless it is JSON.
    pub body: Value,
}

impl Replica {
    /// Returns once it listens, which may be before it is ready.
    pub fn start(config: &Path) -> Self {
        Self::start_with(config, &[])
    }

    pub fn start_with(config: &Path, environment: &[(&str, &str)]) -> Self {
        let mut command = binary::command();
        command.envs(environment.iter().copied());
        Self::start_by(command, config)
    }

    /// `command` must end where laneswitch's arguments begin.
    pub fn start_by(mut command: Command, config: &Path) -> Self {
        let log = NamedTempFile::new().unwrap();
        command.args(["run", "--log-format", "json", "--config"]).arg(config).stderr(log.reopen().unwrap());
        let process = command.spawn().unwrap();
        let mut replica = Replica { url: String::new(), token: None, authority: None, process, log };
        let address = |line: &str| {
            let event: Value = serde_json::from_str(line).ok()?;
            Some(format!("{}://{}", if event["tls"] == true { "https" } else { "http" }, event["address"].as_str()?))
        };
        replica.url = eventually(|| {
            assert_eq!(replica.process.try_wait().unwrap(), None, "the replica has ended");
            replica.log().lines().find_map(address).ok_or("the replica does not listen".into())
        });
        replica
    }

    pub fn log(&self) -> String {
        std::fs::read_to_string(&self.log).unwrap()
    }

    pub fn pid(&self) -> u32 {
        self.process.id()
    }

    pub fn signal(&self, signal: Signal) {
        kill_process(Pid::from_child(&self.process), signal).unwrap();
    }

    /// Sends a signal, and waits for the process to end.
    pub fn end(mut self, signal: Signal) -> ExitStatus {
        self.signal(signal);
        eventually(|| self.process.try_wait().unwrap().ok_or("the replica is still running".into()))
    }

    pub fn get(&self, path: &str) -> Reply {
        self.call("GET", path, &[], "")
    }

    pub fn post(&self, path: &str, body: &Value) -> Reply {
        self.call("POST", path, &[("Content-Type", "application/json")], &body.to_string())
    }

    pub fn call(&self, method: &str, path: &str, headers: &[(&str, &str)], body: &str) -> Reply {
        let authority = self.authority.iter().map(|pem| Certificate::from_pem(pem.as_bytes()).unwrap());
        let tls = TlsConfig::builder().provider(TlsProvider::NativeTls).root_certs(authority.into()).build();
        let config = ureq::Agent::config_builder().http_status_as_error(false).proxy(None).tls_config(tls);
        let agent: ureq::Agent = config.timeout_global(Some(Duration::from_secs(60))).build().into();
        let request = Request::builder().method(method).uri(format!("{}{path}", self.url));
        let request = headers.iter().fold(request, |request, &(name, value)| request.header(name, value));
        let request = self
            .token
            .iter()
            .fold(request, |request, token| request.header("Authorization", format!("Bearer {token}")));
        let mut response = agent.run(request.body(body).unwrap()).unwrap();
        let text = response.body_mut().read_to_string().unwrap();
        Reply {
            status: response.status().as_u16(),
            content_type: response.body().mime_type().unwrap_or_default().into(),
            headers: response.headers().clone(),
            body: serde_json::from_str(&text).unwrap_or(text.into()),
        }
    }

    /// The sum of a metric's series that have all of these labels, each written as `name="value"`.
    pub fn metric(&self, name: &str, labels: &[&str]) -> f64 {
        let text = self.get("/metrics").body;
        let series = text.as_str().unwrap().lines().filter(|line| line.starts_with(&format!("{name}{{")));
        let wanted = series.filter(|line| labels.iter().all(|label| line.contains(label)));
        wanted.map(|line| line.rsplit(' ').next().unwrap().parse::<f64>().unwrap()).sum()
    }
}

impl Drop for Replica {
    fn drop(&mut self) {
        let _ = self.process.kill();
        let _ = self.process.wait();
        if std::thread::panicking() {
            eprintln!("--- the log of the replica at {}\n{}", self.url, self.log());
        }
    }
}

impl Reply {
    /// Requires an error with this status, and this phrase in its detail.
    #[track_caller]
    pub fn expect_problem(&self, status: u16, phrase: &str) {
        assert_eq!((self.status, self.content_type.as_str()), (status, "application/problem+json"), "{self:?}");
        assert!(self.body["detail"].as_str().unwrap().contains(phrase), "{phrase:?} is not in {self:?}");
    }
}
