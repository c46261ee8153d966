//! Quotes the sink where it changes lane.

use super::reference::value_of;
use crate::kafka::plain::Message;

/// How many results to show on each side of a cut.
const AROUND: usize = 3;

/// The lines that show one key's results on either side of each cut.
pub fn around_cuts(sink: &[Message], key: u64) -> Vec<String> {
    let results: Vec<_> = sink.iter().map(value_of).filter(|value| value["key"] == key).collect();
    let runs: Vec<_> = results.chunk_by(|a, b| a["lane"] == b["lane"]).collect();
    let mut lines = Vec::new();
    for (index, run) in runs.iter().enumerate() {
        let (after_cut, before_cut) = (index > 0, index + 1 < runs.len());
        let (head, rest) = run.split_at(if after_cut { AROUND.min(run.len()) } else { 0 });
        let (skipped, tail) = rest.split_at(rest.len().saturating_sub(if before_cut { AROUND } else { 0 }));
        lines.extend(after_cut.then(|| format!("── {} takes over ──", run[0]["lane"].as_str().unwrap_or_default())));
        lines.extend(head.iter().map(ToString::to_string));
        lines.extend((!skipped.is_empty()).then(|| format!("… {} more", skipped.len())));
        lines.extend(tail.iter().map(ToString::to_string));
    }
    lines
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn only_the_results_next_to_a_cut_are_shown() {
        let value = |count| json!({ "count": count, "key": 7, "lane": if count <= 5 { "old" } else { "new" } });
        let result = |count| Message { value: Some(value(count).to_string().into()), ..Message::default() };
        let [a, b, c, d] = [3, 4, 5, 6].map(|count| value(count).to_string());
        let sink: Vec<_> = (1..=6).map(result).collect();
        assert_eq!(around_cuts(&sink, 7), ["… 2 more", &a, &b, &c, "── new takes over ──", &d]);
        assert!(around_cuts(&sink, 8).is_empty());
    }
}
