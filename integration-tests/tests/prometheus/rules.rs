//! The alert rules by themselves: their form, their runbook, and promtool's verdict on made-up series.

use std::path::PathBuf;

use integration_tests::{binary, tools};

use crate::promql::selectors;
use crate::server::Prometheus;

/// The chart replaces this text.
const ANY_JOB: &str = r#"job!="""#;

fn cases() -> PathBuf {
    tools::root().join("integration-tests/tests/prometheus/cases")
}

#[test]
fn each_alert_fires_and_stays_quiet_as_its_cases_say() {
    let rules = crate::shipped("alerts.yaml");
    binary::run(tools::command("promtool").args(["check", "rules", "--lint-fatal"]).arg(rules)).expect(0, &["SUCCESS"]);
    let files = cases().read_dir().unwrap().map(|entry| entry.unwrap().path());
    binary::run(tools::command("promtool").args(["test", "rules"]).args(files)).expect(0, &["SUCCESS"]);
}

#[test]
fn each_alert_has_a_severity_its_cases_and_an_entry_in_the_runbook() {
    let runbook = std::fs::read_to_string(tools::root().join("docs/runbook.md")).unwrap();
    let entries: Vec<_> = runbook.split("\n## ").filter(|entry| entry.starts_with("Laneswitch")).collect();
    let rules = Prometheus::start(&[]).rules();
    assert_eq!(entries.len(), rules.len());
    for (rule, entry) in rules.iter().zip(entries) {
        let (name, annotations) = (rule["name"].as_str().unwrap(), &rule["annotations"]);
        let severity = rule["labels"]["severity"].as_str().unwrap();
        assert!(["critical", "warning"].contains(&severity), "{rule}");
        assert!(annotations["summary"].is_string() && annotations["description"].is_string(), "{rule}");

        let anchor = name.to_lowercase();
        assert_eq!(annotations["runbook"], format!("docs/runbook.md#{anchor}"));
        assert_eq!(entry.lines().next(), Some(name));
        assert!(runbook.contains(&format!("| [{name}](#{anchor}) | {severity} |")), "the table lacks {name}");
        for part in ["**Confirm.**", "**Do.**", "**Clears**"] {
            assert!(entry.contains(part), "the entry for {name} lacks {part}");
        }

        let cases = std::fs::read_to_string(cases().join(format!("{name}.yaml"))).unwrap();
        for (kind, after_its_name) in [("fires", "\n        exp_alerts:\n"), ("stays quiet", ", exp_alerts: []")] {
            assert!(cases.contains(&format!("alertname: {name}{after_its_name}")), "no case in which {name} {kind}");
        }
    }
}

#[test]
fn every_selector_has_the_matcher_that_the_chart_replaces() {
    // Prometheus gives its queries back in a spelling of its own, so they only say how many there are to find.
    let rules = Prometheus::start(&[]).rules();
    let all = rules.iter().flat_map(|rule| selectors(rule["query"].as_str().unwrap()));
    // Alerts have lost most labels, so a user's matchers would not find them.
    let count = all.filter(|&(name, _)| name != "ALERTS").count();
    let file = std::fs::read_to_string(crate::shipped("alerts.yaml")).unwrap();
    assert_eq!((file.matches(&format!("{{{ANY_JOB}")).count(), file.matches(ANY_JOB).count()), (count, count));
}
