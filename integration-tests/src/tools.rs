//! Other people's programs, which `scripts/tool` installs when they are first wanted.

use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

/// The root of the repository.
pub fn root() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR")).parent().unwrap()
}

pub fn path(name: &str) -> PathBuf {
    let found = Command::new(root().join("scripts/tool")).arg(name).stderr(Stdio::inherit()).output().unwrap();
    assert!(found.status.success(), "{name} cannot be installed");
    String::from_utf8(found.stdout).unwrap().trim_end().into()
}

/// It runs in the root of the repository.
pub fn command(name: &str) -> Command {
    let mut command = Command::new(path(name));
    command.current_dir(root());
    command
}
