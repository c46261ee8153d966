//! What the tests are run against.

pub mod broker;
pub mod certificates;
#[allow(unsafe_code)]
pub mod grants;
pub mod issuer;

use integration_tests::binary::{self, Ran};
use integration_tests::{Replica, Rig, until};
use serde_json::{Value, json};
use tempfile::TempDir;

/// A folder of secrets.
pub struct Vault(TempDir);

impl Vault {
    pub fn new() -> Self {
        Vault(TempDir::new().unwrap())
    }

    /// Replaces a file in one step, and gives its path.
    pub fn put(&self, name: &str, contents: impl AsRef<[u8]>) -> String {
        let (draft, path) = (self.0.path().join("draft"), self.0.path().join(name));
        std::fs::write(&draft, contents).unwrap();
        std::fs::rename(draft, &path).unwrap();
        path.to_str().unwrap().into()
    }

    /// The same, but gives a `${file:...}`.
    pub fn refer(&self, name: &str, contents: &str) -> String {
        format!("${{file:{}}}", self.put(name, format!("{contents}\n")))
    }
}

/// Text that occurs nowhere else.
pub fn secret() -> String {
    uuid::Uuid::new_v4().simple().to_string()
}

/// Adds to the rig's `kafka.properties`.
pub fn set_properties(rig: &mut Rig, properties: Value) {
    for (key, value) in properties.as_object().unwrap() {
        rig.file["kafka"]["properties"][key] = value.clone();
    }
}

/// Starts a replica that the rig's requests can reach with this token and authority.
pub fn add_replica(rig: &mut Rig, token: Option<&str>, authority: Option<&str>) {
    let mut replica = Replica::start(&rig.save());
    (replica.token, replica.authority) = (token.map(String::from), authority.map(String::from));
    until("the replica is not ready", || replica.get("/readyz").status == 200);
    rig.replicas.push(replica);
}

/// Makes a change to the file or to one that it names, and waits until the replica has taken it.
#[track_caller]
pub fn apply(rig: &mut Rig, change: impl FnOnce(&mut Rig)) {
    let applied = |rig: &Rig| rig.replicas[0].metric("laneswitch_reloads_total", &["applied"]);
    let before = applied(rig);
    change(rig);
    rig.save();
    until("the change is not applied", || applied(rig) > before);
    rig.await_status(|status| status["problems"] == json!([]));
}

/// Runs a command against the rig's first replica.
pub fn ask(rig: &Rig, arguments: &[&str], environment: &[(&str, &str)]) -> Ran {
    let mut command = binary::command();
    binary::run(command.args(arguments).env("LANESWITCH_URL", &rig.replicas[0].url).envs(environment.iter().copied()))
}
