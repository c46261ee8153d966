//! Files as people write them.

use super::variables::Environment;
use super::*;
use crate::model::{Match, Windows};

const FILE: &str = "\
kafka:
  brokers: ${BROKERS:-localhost:9092}
pipelines:
  orders:
    source: orders
    sink: scored
    initial_lane: blue
    lanes:
      blue: { group: v1 }
      green:
        group: v2
        revision: 2.10
        results: { match: header }
";

struct Fixed;

impl Environment for Fixed {
    fn variable(&self, name: &str) -> Option<String> {
        (name == "SECRET").then(|| "hunter2: [x]".into())
    }

    fn file(&self, path: &str) -> Result<String, String> {
        Ok(format!("from {path}\n"))
    }
}

fn problems(text: &str) -> Vec<String> {
    compile::settings(text, &Fixed).err().unwrap_or_default().iter().map(Problem::to_string).collect()
}

fn with_properties(properties: &str) -> String {
    FILE.replace("pipelines:", &format!("  properties:\n    {}\npipelines:", properties.replace('\n', "\n    ")))
}

fn load_bytes(bytes: impl AsRef<[u8]>) -> Result<Settings, Vec<Problem>> {
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, bytes).unwrap();
    load(file.path())
}

#[test]
fn defaults_fill_in_what_is_left_out_and_a_revision_stays_text() {
    let settings = compile::settings(FILE, &Fixed).unwrap();
    let green = &settings.pipelines["orders"].lane("green").unwrap().lane;
    assert_eq!((green.input.as_str(), green.output.as_str()), ("orders.green.in", "orders.green.out"));
    assert_eq!((green.revision.as_deref(), green.results.matching), (Some("2.10"), Match::Header));
    assert_eq!(settings.kafka.connection.brokers, "localhost:9092");
    assert_eq!(settings.pipelines["orders"].lanes[0].max_in_flight, LaneSettings::DEFAULT_MAX_IN_FLIGHT);
    assert_eq!(settings.kafka.control_topic(), "laneswitch.control");
}

#[test]
fn windows_line_ends_and_byte_order_marks_change_nothing() {
    let windows = format!("\u{feff}{}", FILE.replace('\n', "\r\n"));
    let utf16: Vec<u8> = windows.encode_utf16().flat_map(u16::to_le_bytes).collect();
    let expected = load_bytes(FILE).unwrap();
    assert!(load_bytes(&windows).unwrap() == expected && load_bytes(utf16).unwrap() == expected);
    assert!(load_bytes(b"# caf\xe9\n").err().unwrap()[0].detail.contains("not UTF-8"));
}

#[test]
fn several_sources_and_sinks_give_each_lane_a_topic_for_each() {
    let file =
        FILE.replace("source: orders", "source: [orders, rates]").replace("sink: scored", "sink: [scored, alerts]");
    let settings = compile::settings(&file, &Fixed).unwrap();
    let blue = &settings.pipelines["orders"].lanes[0].lane;
    assert_eq!(blue.input, "orders.blue.in.orders,orders.blue.in.rates");
    assert_eq!(blue.output, "orders.blue.out.scored,orders.blue.out.alerts");
    for (right, wrong, problem) in [
        ("group: v1", "group: v1, input: own", "blue.input: must have 2 topics, as the source has"),
        ("group: v1", "group: v1, input: [own, rates]", "blue.input: is also pipelines.orders.source"),
        ("group: v1", "group: v1, output: [own, alerts]", "blue.output: is also pipelines.orders.sink"),
        ("rates]", "orders]", "source: has a topic twice"),
        ("rates]", "a, b, c, d, e, f, g, h]", "source: has 9 topics, and the limit is 8"),
        ("alerts]", "rates]", "sink: is also the source"),
    ] {
        let found = problems(&file.replace(right, wrong));
        assert!(found[0].contains(problem), "{found:?}");
    }
}

#[test]
fn a_sink_that_two_pipelines_write_is_known_to_be_shared() {
    let other = "  other: { source: more, sink: [own, scored], initial_lane: a, lanes: { a: { group: a } } }";
    let shares = |file: &str| compile::settings(file, &Fixed).unwrap().pipelines["orders"].policy().shares_sink;
    assert_eq!([shares(FILE), shares(&format!("{FILE}{other}"))], [false, true]);
}

#[test]
fn every_problem_is_listed_at_once_with_its_line_key_and_remedy() {
    let text = FILE
        .replace("sink:", "snik:")
        .replace("initial_lane: blue", "initial_lane: red\n    delivery: twice")
        .replace("{ group: v1 }", "{ output: orders }")
        .replace("group: v2", "group: ${GROUP}\n        max_in_flight: 0\n        max_in_flight: 1");
    assert_eq!(
        problems(&text),
        [
            "line 6: pipelines.orders.snik: is not a known key. Did you mean `sink`?",
            "line 7: pipelines.orders.initial_lane: names no lane. The lanes are blue and green",
            "line 8: pipelines.orders.delivery: must be exactly-once or at-least-once",
            "line 10: pipelines.orders.lanes.blue.group: is missing. Give the consumer group of the lane's job",
            "line 12: pipelines.orders.lanes.green.group: needs the environment variable GROUP. Set it, or give a default as in ${GROUP:-value}",
            "line 13: pipelines.orders.lanes.green.max_in_flight: must be a whole number from 1 to 1000000000000",
            "line 14: pipelines.orders.lanes.green.max_in_flight: is given twice. Keep one",
            "pipelines.orders.lanes.blue.output: is also pipelines.orders.source. A lane needs topics of its own",
        ]
    );
}

#[test]
fn variables_and_files_fill_values_and_cannot_change_the_structure() {
    let text = with_properties("sasl.password: ${SECRET}\nsasl.username: ${file:/run/user}\nclient.id: a$${b}");
    let properties = compile::settings(&text, &Fixed).unwrap().kafka.connection.properties;
    assert_eq!(properties.into_values().collect::<Vec<_>>(), ["a${b}", "hunter2: [x]", "from /run/user"]);
}

#[test]
fn properties_that_would_break_a_guarantee_are_refused_under_any_name() {
    for property in ["acks: 1", "request.required.acks: 0", "topic.auto.offset.reset: latest", "transactional.id: x"] {
        let found = problems(&with_properties(property));
        assert!(found.len() == 1 && found[0].contains(property.split(':').next().unwrap()), "{found:?}");
        assert!(found[0].contains("is refused"), "{found:?}");
    }
    assert_eq!(problems(&with_properties("acks: all\nlinger.ms: 5")), [""; 0]);
}

#[test]
fn no_problem_repeats_a_secret() {
    let text = with_properties("sasl.pasword: ${SECRET}\nsecurity.protocol: ${SECRET}\nlinger.ms: ${SECRET}");
    let found = problems(&text.replace("source: orders", "source: ${SECRET}"));
    assert!(found.len() == 4 && !found.concat().contains("hunter2"), "{found:?}");
}

#[test]
fn an_open_port_must_be_asked_for() {
    assert!(problems(&format!("{FILE}http: {{ listen: '0.0.0.0:80' }}"))[0].contains("http.insecure: true"));
    assert_eq!(problems(&format!("{FILE}http: {{ listen: '0.0.0.0:80', insecure: true }}")), [""; 0]);
}

fn with_tokens(tokens: &str) -> String {
    format!("{FILE}http:\n  listen: 0.0.0.0:80\n  tokens: {tokens}")
}

#[test]
fn tokens_open_a_port_and_are_found_by_their_whole_secret() {
    let text = with_tokens(
        "[{ name: ci, token: hunter2, role: operator, pipelines: [orders, sales] },\n    \
          { name: ci, token: hunter2-but-much-longer, role: viewer }]",
    );
    let settings = compile::settings(&text, &Fixed).unwrap();
    let found = |secret: &str| {
        Token::find(&settings.http.tokens, secret.as_bytes()).map(|token| (token.role, token.pipelines.is_some()))
    };
    let expected = [Some((Role::Operator, true)), Some((Role::Viewer, false)), None, None];
    assert_eq!(["hunter2", "hunter2-but-much-longer", "hunter", ""].map(found), expected);
    let doubted: Vec<_> = doubts(&settings).into_iter().map(|doubt| doubt.key).collect();
    assert_eq!(doubted, ["http.tls", "http.tokens[0].token", "http.tokens[0].pipelines"]);
}

#[test]
fn an_empty_list_of_tokens_is_refused_on_loopback_too() {
    for tokens in ["[]", ""] {
        let found = problems(&format!("{FILE}http:\n  tokens: {tokens}")).concat();
        assert!(found.contains("http.tokens: is empty"), "{found}");
    }
}

#[test]
fn a_login_that_cannot_work_is_doubted() {
    let doubted = |properties| {
        let settings = compile::settings(&with_properties(properties), &Fixed).unwrap();
        doubts(&settings).into_iter().map(|doubt| doubt.key).collect::<String>()
    };
    assert_eq!(doubted("sasl.username: ann"), "kafka.properties.security.protocol");
    assert_eq!(doubted("security.protocol: SASL_SSL\nsasl.mechanism: SCRAM-512"), "kafka.properties.sasl.mechanism");
    assert_eq!(doubted("security.protocol: sasl_ssl\nsasl.mechanisms: SCRAM-SHA-512"), "");
}

#[test]
fn two_lanes_with_one_group_are_doubted_once() {
    let settings = compile::settings(&FILE.replace("group: v2", "group: v1"), &Fixed).unwrap();
    let doubted: Vec<_> = doubts(&settings).into_iter().map(|doubt| doubt.key).collect();
    assert_eq!(doubted, ["pipelines.orders.lanes.green.group"]);
}

#[test]
fn a_mistake_in_a_token_opens_nothing_and_repeats_no_secret() {
    let ci = "{ name: ci, token: hunter2, role: viewer }";
    let changed = |from, to| format!("[{}]", ci.replace(from, to));
    for (tokens, expected) in [
        ("[]".into(), "Give `http.tokens`"),
        ("hunter2".into(), "http.tokens: must be a list"),
        ("[hunter2]".into(), "http.tokens[0]: must hold keys"),
        (format!("[{ci}, {ci}]"), "http.tokens[1].token: is the same as an earlier one"),
        (changed(", role: viewer", ""), "role: is missing"),
        (changed("viewer", "admin"), "must be operator or viewer"),
        (changed("ci", "autopilot"), "name: is reserved"),
        (changed("hunter2", "''"), "token: must be 1 to 4096"),
        (changed("hunter2", "Bearer hunter2"), "token: must be 1 to 4096"),
        (changed("token: ", "token:"), "http.tokens[0].token:...: is not a known key"),
        (changed(" }", ", pipelines: [] }"), "pipelines: is missing"),
        (changed(" }", ", pipelines: }"), "pipelines: is missing"),
        (changed(" }", ", pipelines: ['*'] }"), "pipelines: must be a name"),
        (changed(" }", ", pipeline: orders }"), "Did you mean `pipelines`?"),
    ] {
        let found = problems(&with_tokens(&tokens)).concat();
        assert!(found.contains(expected) && !found.contains("hunter2"), "{tokens}: {found}");
    }
}

#[test]
fn files_that_librdkafka_would_read_are_read_with_the_settings() {
    let text = with_properties("ssl.ca.location: probe\nssl.key.location: /run/key\nssl.crl.location: ''");
    let files = compile::settings(&text, &Fixed).unwrap().kafka.connection.files;
    assert!(files == [("ssl.key.location".into(), crate::kafka::Snapshot::of(b"from /run/key\n".to_vec()))].into());
    let found = load_bytes(with_properties("ssl.key.location: /no/such/key")).err().unwrap();
    assert!(found[0].to_string().contains("ssl.key.location: cannot read /no/such/key"), "{found:?}");
    let mut secret = tempfile::NamedTempFile::new().unwrap();
    std::io::Write::write_all(&mut secret, b"hunter2").unwrap();
    for key in ["hunter2".repeat(9), format!("${{file:{}}}", secret.path().display())] {
        let found = load_bytes(with_properties(&format!("ssl.key.location: '{key}'"))).err().unwrap();
        assert!(found[0].detail.starts_with("cannot read") && !found[0].detail.contains("hunter2"), "{found:?}");
    }
}

#[test]
fn a_mistake_in_the_oauth_properties_is_named_and_repeats_no_secret() {
    let whole = "security.protocol: sasl_ssl\nsasl.mechanisms: OAUTHBEARER\n~method: oidc\n~client.id: ann\n\
                 ~client.credentials.client.secret: hunter2\n~token.endpoint.url: https://host/token\n~scope: kafka";
    let found = |from, to| problems(&with_properties(&whole.replace(from, to).replace('~', "sasl.oauthbearer.")));
    assert_eq!(found("~scope: kafka", "~extensions: logicalCluster=lkc-1, identityPoolId=pool"), [""; 0]);
    for (from, to, expected) in [
        ("oidc", "default", "method: must be oidc"),
        ("ann", "''", "client.id: is missing"),
        ("//host", "//ann:hunter2@host", "url: must be an http:// or https:// address with no credentials"),
        ("https://", "", "url: must be an http"),
        ("~scope: kafka", "~extensions: hunter2", "extensions: must be NAME=VALUE"),
        ("~scope: kafka", "~grant.type: password", "must be client_credentials"),
        ("~scope: kafka", "~assertion.file: hunter2", "only by client credentials"),
        ("~scope: kafka", "https.ca.location: /run/ca", "https.ca.location: must give whole PEM certificates"),
    ] {
        let found = found(from, to);
        assert!(
            matches!(&found[..], [only] if only.contains(expected) && !only.contains("hunter2")),
            "{to}: {found:?}"
        );
    }
}

#[test]
fn each_count_is_taken_up_to_its_limit_and_refused_beyond() {
    let many = |count, each: fn(usize) -> String| (0..count).map(each).collect::<Vec<_>>().join(", ");
    let pipelines = |count| {
        let each = |n| format!("p{n}: {{ source: a, sink: b, initial_lane: l, lanes: {{ l: {{ group: g }} }} }}");
        format!("kafka: {{ brokers: host }}\npipelines: {{ {} }}", many(count, each))
    };
    let lanes = |count: usize| {
        FILE.to_string() + &(2..count).map(|n| format!("      l{n}: {{ group: g }}\n")).collect::<String>()
    };
    let tokens =
        |count| with_tokens(&format!("[{}]", many(count, |n| format!("{{ name: a, token: t{n}, role: viewer }}"))));
    let secret = |count| with_tokens(&format!("[{{ name: a, token: {}, role: viewer }}]", "x".repeat(count)));
    let keys = |count| format!("{FILE}x-own: {{ {} }}", many(count, |n| format!("k{n}: v")));
    let depth = |count| format!("{FILE}x-own: {}{}", "[".repeat(count), "]".repeat(count));
    let limits: [(&dyn Fn(usize) -> String, _, _); 6] = [
        (&pipelines, 200, "pipelines: has 201 entries, and the limit is 200"),
        (&lanes, 16, "lanes: has 17 entries, and the limit is 16"),
        (&tokens, 1000, "http.tokens: has 1001 entries, and the limit is 1000"),
        (&secret, 4096, "must be 1 to 4096"),
        (&keys, 1000, "more keys than the limit of 1000"),
        (&depth, 16, "nests deeper than 16 levels"),
    ];
    for (file, most, refusal) in limits {
        assert_eq!(problems(&file(most)), [""; 0]);
        let found = problems(&file(most + 1));
        assert!(matches!(&found[..], [only] if only.contains(refusal)), "{refusal}: {found:?}");
    }
}

#[test]
fn each_kind_of_file_is_read_up_to_its_limit_and_refused_beyond() {
    let padded = |bytes: usize| format!("{FILE}#{}", "x".repeat(bytes - FILE.len() - 1));
    assert!(load_bytes(padded(1 << 20)).is_ok());
    assert!(load_bytes(padded((1 << 20) + 1)).err().unwrap()[0].detail.contains("limit of 1024 KiB"));
    for (property, kib) in [("sasl.password: ${file:PATH}", 256), ("ssl.ca.location: PATH", 4096)] {
        let named = tempfile::NamedTempFile::new().unwrap();
        let with_size = |bytes| {
            std::fs::write(&named, "x".repeat(bytes)).unwrap();
            load_bytes(with_properties(&property.replace("PATH", named.path().to_str().unwrap())))
        };
        assert!(with_size(kib << 10).is_ok());
        assert!(with_size((kib << 10) + 1).err().unwrap()[0].detail.contains(&format!("limit of {kib} KiB")));
    }
}

#[test]
fn anchors_work_but_cannot_blow_the_file_up() {
    let merged = format!("x-lane: &lane {{ max_in_flight: 7 }}\n{}", FILE.replace("group: v1", "group: v1, <<: *lane"));
    assert_eq!(compile::settings(&merged, &Fixed).unwrap().pipelines["orders"].lanes[0].max_in_flight, 7);
    let bomb: String = (1..12).map(|n| format!("x-{n}: &a{n} [{}]\n", format!("*a{}, ", n - 1).repeat(9))).collect();
    assert!(problems(&format!("x-0: &a0 x\n{bomb}"))[0].contains("over 200000 values"));
}

#[test]
fn a_file_that_is_no_configuration_gets_a_reason() {
    assert!(problems("").concat().contains("pipelines: is missing"));
    assert_eq!(problems("just words"), ["line 1: the file must hold keys with values, each written as `key: value`"]);
    assert!(problems(&FILE.replace("    sink", "\tsink"))[0].contains("not tabs"));
}

fn with_green(keys: &str) -> String {
    FILE.replace("results: { match: header }", &keys.replace('\n', "\n        "))
}

#[test]
fn a_window_slides_by_its_size_unless_told_otherwise_and_a_lane_on_the_source_is_direct() {
    let file =
        with_green("input: orders\nstate: { kind: window, size: 1m }\nresults: { match: window, window_end: key }");
    let green = compile::settings(&file, &Fixed).unwrap().pipelines["orders"].lane("green").unwrap().lane.clone();
    let windows = Windows { size_ms: 60_000, slide_ms: 60_000, grace_ms: 0, end: "key".into() };
    assert_eq!((green.windows, green.direct), (Some(windows), true));
}

#[test]
fn declarations_of_state_that_do_not_go_together_are_named_once() {
    let window = "state: { kind: window, size: 1s }";
    for (keys, expected) in [
        (window.into(), "results.match: must be `window`"),
        (format!("{window}\nresults: {{ match: window }}"), "window_end: is missing"),
        (format!("{window}\nresults: {{ match: window, window_end: end }}"), "or a JSON pointer"),
        ("results: { match: window, window_end: /end }".into(), "only with `state.kind: window`"),
        ("results: { window_end: /end }".into(), "is only for `match: window`"),
        (
            "state: { kind: window, size: 1s, slide: 2s }\nresults: { match: window, window_end: key }".into(),
            "longer than `size`",
        ),
        ("state: { kind: aggregate }".into(), "history: is missing"),
        ("state: { kind: aggregate, history: forever }".into(), "or `all`"),
        ("state: { kind: aggregate, history: all, size: 1s }".into(), "size: is not a known key"),
        ("state: { kind: session, size: 1s }".into(), "must be aggregate or window"),
        ("state: { kind: aggregate, history: all }\nside_effects: true".into(), "cannot go with `state`"),
        ("state: { kind: aggregate, history: all, by_key: true }".into(), "must be `header` with `state.by_key`"),
        ("input: orders".into(), "makes the lane direct"),
        ("max_skew: 1s".into(), "only for a lane that has `state`"),
    ] {
        let found = problems(&with_green(&keys));
        assert!(matches!(&found[..], [only] if only.contains(expected)), "{keys}: {found:?}");
    }
}

#[test]
fn a_spread_takes_lanes_with_state_only_if_all_keep_it_by_key() {
    let state = "state: { kind: aggregate, history: all, by_key: true }";
    let one = with_green(&format!("{state}\nresults: {{ match: header }}"))
        .replace("    lanes:", "    autopilot: { max_delay: 2s, spread: balance }\n    lanes:");
    assert!(matches!(&problems(&one)[..], [only] if only.contains("cannot go with lane blue")), "{:?}", problems(&one));
    let both = one.replace("group: v1", &format!("group: v1, {state}, results: {{ match: header }}"));
    assert!(
        compile::settings(&both, &Fixed).unwrap().pipelines["orders"].lanes.iter().all(|own| own.lane.is_divisible())
    );
    let unstamped = problems(&both.replacen("match: header", "match: none", 1));
    assert!(matches!(&unstamped[..], [only] if only.contains("must be `header`")), "{unstamped:?}");
}

#[test]
fn each_mistake_in_gates_and_webhooks_is_named_once_and_no_address_is_repeated() {
    let query = |query| format!("gates: {{ prometheus: {{ url: 'http://p', queries: {{ q: {{ {query} }} }} }} }}");
    let with = |keys: &str| FILE.replace("    lanes:", &format!("    {keys}\n    lanes:"));
    for (keys, expected) in [
        ("gates: { min_yield: 90% }".into(), "min_yield: must be a number"),
        ("gates: { min_yield: 2, max_yield: 1 }".into(), "min_yield: is above"),
        ("gates: { interval: 1ms }".into(), "interval: must be between"),
        ("gates: { prometheus: { url: 'http://hunter2' } }".into(), "queries: is missing"),
        (query("query: up, max: 1").replace("//p", "//hunter2/api/v1/query"), "url: must end before /api/v1"),
        (query("query: up"), "q.max: is missing. Give `min`, `max` or both"),
        (query("query: up, min: nan"), "q.min: must be a number"),
        ("gates: { webhook: { url: 'ftp://hunter2' } }".into(), "webhook.url: must be one http"),
        ("webhooks: { a: { url: 'http://ann:hunter2@h', token: x } }".into(), "url: holds credentials"),
        ("webhooks: { a: { url: 'http://h', events: [done] } }".into(), "events: must be events from this list"),
        ("webhooks: { a: { token: hunter2 } }".into(), "url: is missing"),
    ] {
        let found = problems(&with(&keys));
        assert!(matches!(&found[..], [only] if only.contains(expected) && !only.contains("hunter2")), "{found:?}");
    }
    let settings = compile::settings(&with("webhooks: { a: { url: 'https://h/hunter2?x=1' } }"), &Fixed).unwrap();
    let shown = format!("{:?}", settings.pipelines);
    assert!(shown.contains("ShadowEnded") && !shown.contains("hunter2"));
    let guarded = FILE.replace("{ group: v1 }", "{ group: v1, side_effects: true, keep_warm: 1h }");
    assert!(problems(&guarded)[0].contains("keep_warm: cannot go with `side_effects`"));
}
