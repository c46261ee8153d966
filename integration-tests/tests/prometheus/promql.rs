//! Finds the selectors in a query.

const OPERATORS: [&str; 7] = ["and", "or", "unless", "offset", "bool", "group_left", "group_right"];
const AGGREGATIONS: [&str; 6] = ["avg", "count", "group", "max", "min", "sum"];
const TAKE_LABELS: [&str; 4] = ["by", "without", "on", "ignoring"];

/// Each metric's name, with what stands between its braces. An unknown word counts as a metric, and so fails a test.
pub fn selectors(query: &str) -> Vec<(&str, &str)> {
    let in_word = |c: char| c.is_ascii_alphanumeric() || "_$".contains(c);
    let (mut rest, mut found) = (query, Vec::new());
    while let Some(start) = rest.find(|c| in_word(c) || c == '{') {
        rest = &rest[start..];
        let (word, after) = rest.split_at(rest.find(|c| !in_word(c)).unwrap_or(rest.len()));
        rest = after.trim_start();
        if let Some(braced) = rest.strip_prefix('{').filter(|_| !OPERATORS.contains(&word)) {
            let (matchers, after) = braced.split_once('}').unwrap();
            found.push((word, matchers));
            rest = after;
        } else if TAKE_LABELS.contains(&word) {
            rest = rest.split_once(')').unwrap().1;
        } else if word.starts_with(char::is_alphabetic)
            && !(rest.starts_with('(') || OPERATORS.contains(&word) || AGGREGATIONS.contains(&word))
        {
            found.push((word, ""));
        }
    }
    found
}

#[test]
fn selectors_are_found_with_or_without_a_name_or_matchers() {
    let query = r#"sum by (a, b) (rate(x{c="d"}[5m] offset 1m)) > 0.5 unless on (a) up or {e="f"} * $__from"#;
    assert_eq!(selectors(query), [("x", r#"c="d""#), ("up", ""), ("", r#"e="f""#)]);
}
