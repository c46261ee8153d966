//! A switch's canary, for a person to read.

use std::time::Duration;

use serde_json::Value;

use super::terminal::{items, percent, text};
use crate::switching::words;

/// Whether the switch goes no further until it is promoted.
pub fn awaits_promotion(switch: &Value) -> bool {
    switch["state"] == "paused" && switch["promotable"] == true
}

/// `10% for 30s, 50% until promoted`.
pub fn steps(canary: &Value) -> String {
    let step = |step: &Value| match step["hold_ms"].as_u64() {
        Some(ms) => format!("{} for {}", percent(&step["share"]), words::duration(Duration::from_millis(ms))),
        None if canary["spreads"] == true => percent(&step["share"]),
        None => format!("{} until promoted", percent(&step["share"])),
    };
    items(&canary["steps"]).iter().map(step).collect::<Vec<_>>().join(", ")
}

/// `step 1/2 (10%), holding`. There is none before the first step, or without a canary.
pub fn place(switch: &Value) -> Option<String> {
    let canary = &switch["canary"];
    let step = canary["step"].as_u64().filter(|&step| step > 0)?;
    let doing = match () {
        () if canary["rolling_back"] == true => "rolling back".into(),
        () if switch["state"] == "paused" => "paused".into(),
        () if canary["holding"] == true => "holding".into(),
        () => text(&switch["phase"]),
    };
    Some(format!("step {step}/{} ({}), {doing}", items(&canary["steps"]).len(), percent(&canary["share"])))
}

/// Its steps, how far it has come, and its gates' latest readings.
pub fn lines(switch: &Value) -> Vec<String> {
    let canary = &switch["canary"];
    if canary.is_null() {
        return Vec::new();
    }
    let reached = match canary["step"].as_u64() {
        None | Some(0) => "no step".into(),
        Some(step) => format!("step {step} of {}", items(&canary["steps"]).len()),
    };
    let until = canary["hold_ends_at"].as_str().map(|end| format!(", and holds until {end}")).unwrap_or_default();
    let mut lines = vec![
        format!("canary: {}", steps(canary)),
        format!("reached {reached}; {} has {} of the keys{until}", text(&switch["to"]), percent(&canary["share"])),
    ];
    let past = if canary["holding"] == true { "" } else { " (at its last look)" };
    for gate in items(&canary["gates"]) {
        let [name, status, detail] = ["gate", "status", "detail"].map(|key| text(&gate[key]));
        lines.push(format!("gate {name}: {status}{past}; {detail}"));
    }
    lines
}

/// What to do at a manual hold.
pub fn advice(switch: &Value, pipeline: &str) -> Option<String> {
    let step = text(&switch["canary"]["step"]);
    awaits_promotion(switch).then(|| {
        format!("Go on with `laneswitch promote {pipeline} --step {step}`, or back with `laneswitch abort {pipeline}`")
    })
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn a_manual_hold_shows_its_step_its_gates_and_the_way_on() {
        let canary = json!({
            "steps": [{ "share": 0.5, "hold_ms": 30000 }, { "share": 50.0, "hold_ms": null }],
            "step": 2,
            "share": 50.0,
            "holding": true,
            "gates": [{ "gate": "backlog", "status": "pass", "detail": "3 inputs" }],
        });
        let mut switch = json!({ "to": "green", "state": "paused", "promotable": true, "canary": canary });
        assert_eq!(place(&switch).unwrap(), "step 2/2 (50%), paused");
        let expected = [
            "canary: 0.5% for 30s, 50% until promoted",
            "reached step 2 of 2; green has 50% of the keys",
            "gate backlog: pass; 3 inputs",
        ];
        assert_eq!(lines(&switch), expected);
        assert!(advice(&switch, "orders").unwrap().contains("laneswitch promote orders --step 2"));
        switch["canary"]["holding"] = json!(false);
        assert_eq!(lines(&switch)[2], "gate backlog: pass (at its last look); 3 inputs");
    }

    #[test]
    fn a_plain_switch_has_nothing_to_add() {
        let switch = json!({ "state": "running", "canary": null });
        assert!(lines(&switch).is_empty() && place(&switch).is_none() && advice(&switch, "orders").is_none());
    }
}
