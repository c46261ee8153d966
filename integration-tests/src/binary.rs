//! Builds and runs the `laneswitch` binary. Cargo hands a binary only to the tests of its own package.

use std::path::PathBuf;
use std::process::{Command, Stdio};
use std::sync::LazyLock;

use serde_json::Value;

static BINARY: LazyLock<PathBuf> = LazyLock::new(|| {
    let mut cargo = Command::new(env!("CARGO"));
    cargo.args(["build", "--quiet", "--workspace", "--bin", "laneswitch", "--message-format=json-render-diagnostics"]);
    cargo.args((!cfg!(debug_assertions)).then_some("--release")).current_dir(env!("CARGO_MANIFEST_DIR"));
    let built = cargo.stderr(Stdio::inherit()).output().expect("cargo should run");
    assert!(built.status.success(), "laneswitch does not build");
    let executable = |line| Some(serde_json::from_str::<Value>(line).ok()?["executable"].as_str()?.into());
    String::from_utf8_lossy(&built.stdout).lines().find_map(executable).expect("cargo should name the binary")
});

/// The binary, without the settings that the developer's own environment may hold for it.
pub fn command() -> Command {
    let mut command = Command::new(&*BINARY);
    for setting in ["URL", "TOKEN", "CA_FILE", "CONFIG", "LOG", "LOG_FORMAT"] {
        command.env_remove(format!("LANESWITCH_{setting}"));
    }
    command
}

#[derive(Debug)]
pub struct Ran {
    pub code: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

/// Runs a command to its end.
pub fn run(command: &mut Command) -> Ran {
    let output = command.output().expect("the program should start");
    let text = |bytes| String::from_utf8(bytes).expect("the program should write UTF-8");
    Ran { code: output.status.code(), stdout: text(output.stdout), stderr: text(output.stderr) }
}

impl Ran {
    /// Requires this exit code, and each of these phrases in the output.
    #[track_caller]
    pub fn expect(self, code: i32, phrases: &[&str]) -> Self {
        let said = format!("{}{}", self.stdout, self.stderr);
        assert_eq!(self.code, Some(code), "{said}");
        for phrase in phrases {
            assert!(said.contains(phrase), "{phrase:?} is not in:\n{said}");
        }
        self
    }
}
