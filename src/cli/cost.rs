//! Predicted and measured figures, for a person to read.

use serde_json::Value;

use super::terminal::{items, text};
use crate::model::Quality;
use crate::switching::words;

/// `120 (90-1,400)`.
pub fn range(bounds: &Value) -> String {
    if bounds.is_null() {
        return "-".into();
    }
    let part = |key: &str| bounds[key].as_i64().map_or("never".into(), words::number);
    match ["expected", "low", "high"].map(part) {
        [expected, low, high] if low == high => expected,
        [expected, low, high] => format!("{expected} ({low}-{high})"),
    }
}

/// A line for each quality, with what was measured if that is known, and then the prediction's notes.
pub fn lines(predicted: &Value, measured: &Value) -> Vec<String> {
    let line = |quality: Quality| {
        let (name, key) = (quality.name(), quality.key());
        let so_far = if quality == Quality::Disturbance && measured["settled"] != true { " so far" } else { "" };
        let foreseen = predicted[key].is_object().then(|| range(&predicted[key]));
        let because = predicted["because"][key][0].as_str().map(|why| format!("; {why}")).unwrap_or_default();
        match (measured[key].as_i64().map(words::number), foreseen) {
            (Some(ms), Some(foreseen)) => Some(format!("{name} {ms} ms{so_far}, predicted {foreseen}")),
            (Some(ms), None) => Some(format!("{name} {ms} ms{so_far}")),
            (None, foreseen) => Some(format!("{name} in ms, predicted: {}{because}", foreseen?)),
        }
    };
    let at_risk = Some(&predicted["records_at_risk"]).filter(|bounds| bounds.is_object() && measured.is_null());
    let lines = Quality::ALL.into_iter().filter_map(line);
    let lines = lines.chain(at_risk.map(|bounds| format!("records at risk: {}", range(bounds))));
    lines.chain(items(&predicted["notes"]).iter().map(text).filter(|_| measured.is_null())).collect()
}
