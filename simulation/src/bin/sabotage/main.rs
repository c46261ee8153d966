//! Shows that the simulation can fail: plants each deliberate bug in a copy of the sources, and requires a failing seed.
//!
//! Any arguments are the numbers of the bugs to plant. Each takes a build of the simulation.

mod bugs;

use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode};
use std::{fs, io};

use bugs::{BUGS, Bug};

const ROOT: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/..");
/// They are tried in batches, up to the first that has a failure.
const SEEDS: usize = 30_000;
const BATCH: usize = 100;

fn main() -> io::Result<ExitCode> {
    let (wanted, copy) = (Vec::from_iter(std::env::args().skip(1)), Path::new(ROOT).join("target/sabotage"));
    for part in ["Cargo.toml", "Cargo.lock", "src", "fuzz", "simulation", "integration-tests"] {
        mirror(&Path::new(ROOT).join(part), &copy.join(part))?;
    }
    let (sound_build, mut missed) = (copy.join("target/sound"), 0);
    fs::copy(build(&copy)?, &sound_build)?;
    for (number, bug) in
        (1..).zip(&BUGS).filter(|(number, _)| wanted.is_empty() || wanted.contains(&number.to_string()))
    {
        let failure = try_with(bug, &copy, &sound_build)?;
        missed += usize::from(failure.is_none());
        println!("{number:2}. {}\n    {}", bug.name, failure.unwrap_or(format!("MISSED by the seeds 0..{SEEDS}")));
    }
    Ok(ExitCode::from(u8::from(missed > 0)))
}

/// Gives the first seed's failure, which must be the bug's doing.
fn try_with(bug: &Bug, copy: &Path, sound_build: &Path) -> io::Result<Option<String>> {
    let (path, sound) = (copy.join(bug.file), fs::read_to_string(copy.join(bug.file))?);
    fs::write(&path, sound.replace(bug.right, bug.wrong))?;
    let built = build(copy);
    fs::write(&path, sound)?;
    let built = built?;
    for seeds in (0..SEEDS).step_by(BATCH).map(|from| format!("{from}..{}", from + BATCH)) {
        let Some(failure) = first_failure(&built, &seeds)? else { continue };
        return match first_failure(sound_build, &seeds)? {
            Some(own) => Err(io::Error::other(format!("without any bug, {own}"))),
            None => Ok(Some(failure)),
        };
    }
    Ok(None)
}

fn build(copy: &Path) -> io::Result<PathBuf> {
    let mut cargo = Command::new(env!("CARGO"));
    cargo.args(["build", "--quiet", "--package", "simulation", "--bin", "simulation", "--target-dir", "target"]);
    let output = cargo.current_dir(copy).output()?;
    match output.status.success() {
        true => Ok(copy.join("target/debug/simulation")),
        false => Err(io::Error::other(String::from_utf8_lossy(&output.stderr))),
    }
}

fn first_failure(simulation: &Path, seeds: &str) -> io::Result<Option<String>> {
    let output = Command::new(simulation).arg(seeds).output()?;
    let said = String::from_utf8_lossy(&output.stdout);
    match said.lines().find(|line| line.starts_with("seed ")) {
        None if !output.status.success() => Err(io::Error::other(String::from_utf8_lossy(&output.stderr))),
        failure => Ok(failure.map(|line| line.chars().take(200).collect())),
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
