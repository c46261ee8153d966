//! The fixed batch of seeds, and what it must reach to be worth running.

use std::process::Command;

fn simulate(argument: &str) -> String {
    let output = Command::new(env!("CARGO_BIN_EXE_simulation")).arg(argument).output().unwrap();
    let said = String::from_utf8(output.stdout).unwrap();
    assert!(output.status.success(), "{said}");
    said
}

#[test]
fn the_first_seeds_keep_every_invariant_and_reach_every_variant_and_fault() {
    let report = simulate("0..4000");
    let counted = |heading: &str| {
        let line = report.lines().find_map(|line| line.strip_prefix(heading)?.strip_prefix(": "));
        line.map_or(0, |line| line.split(", ").count())
    };
    for (heading, kinds) in [
        ("commits to a stateless lane", 18),
        ("commits to windows", 12),
        ("commits to an aggregate", 3),
        ("commits to a direct lane", 2),
        ("canaries", 5),
        ("holds", 7),
        ("spreads", 5),
        ("spreads with state", 11),
        ("sheddings", 2),
        ("undos", 2),
        ("kept warm", 3),
        ("detaches", 6),
        ("joins", 2),
        ("repairs", 2),
        ("faults", 13),
        ("incidents", 3),
        ("rounds with equal results", 4),
        ("faults found", 4),
    ] {
        assert_eq!(counted(heading), kinds, "{heading}, in\n{report}");
    }
}

#[test]
fn a_seed_gives_the_same_transcript_each_time() {
    assert_eq!(simulate("7"), simulate("7"));
    assert_ne!(simulate("7").lines().nth(20), simulate("8").lines().nth(20));
}
