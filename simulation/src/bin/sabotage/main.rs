//! Shows that the simulation can fail: plants each deliberate bug in a copy of the sources, and requires a failing seed.
//!
//! Any arguments are the numbers of the bugs to plant. Each takes a build of the simulation.

mod bugs;

use std::path::Path;
use std::process::{Command, ExitCode, Stdio};
use std::{fs, io};

use bugs::{BUGS, Bug};

const ROOT: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/..");
const SEEDS: &str = "0..5000";

fn main() -> io::Result<ExitCode> {
    let (wanted, copy) = (Vec::from_iter(std::env::args().skip(1)), Path::new(ROOT).join("target/sabotage"));
    for part in ["Cargo.toml", "Cargo.lock", "src", "fuzz", "simulation", "integration-tests"] {
        mirror(&Path::new(ROOT).join(part), &copy.join(part))?;
    }
    let mut missed = 0;
    for (number, bug) in
        (1..).zip(&BUGS).filter(|(number, _)| wanted.is_empty() || wanted.contains(&number.to_string()))
    {
        let failure = try_with(bug, &copy)?;
        missed += usize::from(failure.is_none());
        println!("{number:2}. {}\n    {}", bug.name, failure.unwrap_or(format!("MISSED by the seeds {SEEDS}")));
    }
    Ok(ExitCode::from(u8::from(missed > 0)))
}

/// Gives the first seed's failure.
fn try_with(bug: &Bug, copy: &Path) -> io::Result<Option<String>> {
    let (path, sound) = (copy.join(bug.file), fs::read_to_string(copy.join(bug.file))?);
    fs::write(&path, sound.replace(bug.right, bug.wrong))?;
    let mut cargo = Command::new(env!("CARGO"));
    cargo.args(["run", "--quiet", "--package", "simulation", "--target-dir", "target", "--", SEEDS]);
    let output = cargo.current_dir(copy).stderr(Stdio::piped()).output()?;
    fs::write(&path, sound)?;
    let said = String::from_utf8_lossy(&output.stdout);
    let failure = said.lines().find(|line| line.starts_with("seed ")).map(|line| line.chars().take(200).collect());
    match failure {
        None if !output.status.success() => Err(io::Error::other(String::from_utf8_lossy(&output.stderr))),
        failure => Ok(failure),
    }
}

fn mirror(from: &Path, to: &Path) -> io::Result<()> {
    if from.is_file() {
        to.parent().map(fs::create_dir_all).transpose()?;
        return fs::copy(from, to).map(drop);
    }
    for entry in fs::read_dir(from)? {
        let name = entry?.file_name();
        if name != "target" {
            mirror(&from.join(&name), &to.join(&name))?;
        }
    }
    Ok(())
}

#[test]
fn each_bug_still_has_exactly_one_place() {
    for Bug { name, file, right, .. } in BUGS {
        assert_eq!(fs::read_to_string(Path::new(ROOT).join(file)).unwrap().matches(right).count(), 1, "{name}");
    }
}
