//! Declares every key of the file. The parser takes what is required and the defaults from here.

use super::autopilot::MOST_INSTANCES;
use super::shape::Absent::{Default, Means, Required};
use super::shape::Shape::{self, Boolean, Choice, FreeForm, Named, Number, Real, Section, Sections, Text, Texts};
use super::shape::{Key, key};
use crate::model::{Gates, Limits, MAX_LANES};

const TOPIC: Shape = Text("a topic");
const SEVERAL: Shape = Texts("a topic");
const DURATION: Shape = Text("a duration");
const MILLISECONDS: Shape = Number(0..=Limits::LONGEST_MS);
const PATH: Shape = Text("a path");
const URL: Shape = Text("a URL");
const TEXT: Shape = Text("text");

pub static FILE: Shape = Section(ROOT);

#[rustfmt::skip]
const ROOT: &[Key] = &[
    key("kafka", Section(KAFKA), Required("`brokers` under it"), "The cluster, and what laneswitch creates in it"),
    key("http", Section(HTTP), Means("its keys' defaults"), "The API, the console and the metrics"),
    key("schema_registry", Section(REGISTRY), Means("none"),
        "A registry with Confluent's API, needed to read a window end from [Avro](state.md#avro), or to compare Avro by field in a shadow run"),
    key("pipelines", Named(PIPELINE, 200), Required("at least one pipeline"),
        "The streams to serve. Each has a source, a sink, and lanes between them"),
];

#[rustfmt::skip]
const KAFKA: &[Key] = &[
    key("brokers", Texts("`HOST:PORT`"), Required("a broker's HOST:PORT"),
        "Where to connect first. One value may hold several, with commas between"),
    key("properties", FreeForm, Means("none"),
        "librdkafka properties for every client. Those that a guarantee rests on, such as `acks` and \
         `isolation.level`, are refused by name. See [logging in](security.md#logging-in-to-kafka)"),
    key("prefix", TEXT, Default("laneswitch"),
        "Starts the names of laneswitch's groups, transactional ids and control topic"),
    key("topics", Section(TOPICS), Means("its keys' defaults"),
        "The [topics that laneswitch creates](configuration.md#topics)"),
];

#[rustfmt::skip]
const TOPICS: &[Key] = &[
    key("create", Boolean, Default("true"), "Create missing lane, sink and control topics, and grow the lanes' topics"),
    key("replication_factor", Number(1..=100), Means("the broker's"), "For created topics"),
    key("config", FreeForm, Means("none"),
        "Settings for created lane and sink topics. `min.insync.replicas` applies to the control topic too"),
];

#[rustfmt::skip]
const HTTP: &[Key] = &[
    key("listen", Text("`IP:PORT`"), Default("127.0.0.1:8080"), "The address to serve on"),
    key("insecure", Boolean, Default("false"), "Must be `true` to listen beyond loopback, or under another name than `localhost`, with no tokens"),
    key("tokens", Sections(TOKEN, 1000), Means("anybody may do anything"),
        "[Bearer tokens](security.md#tokens) for the routes under `/v1`"),
    key("tls", Section(TLS), Means("no TLS"),
        "[TLS for the API](security.md#tls-for-the-api). Both files are reloaded when they change"),
];

#[rustfmt::skip]
const TOKEN: &[Key] = &[
    key("name", TEXT, Required("who uses the token, for the history"), "Recorded as the actor of what it asks for"),
    key("token", TEXT, Required("the secret, as in \"${CI_TOKEN}\""), "The secret"),
    key("role", Choice(&["operator", "viewer"]), Required("operator or viewer"),
        "An operator may do everything. A viewer may read, and ask for plans"),
    key("pipelines", Texts("a name"), Means("all"), "The pipelines that it is for"),
];

#[rustfmt::skip]
const TLS: &[Key] = &[
    key("certificate_file", PATH, Required("the path of a PEM certificate chain"),
        "The certificate in PEM, followed by any intermediates"),
    key("key_file", PATH, Required("the path of the certificate's PEM private key"), "Its unencrypted key in PEM"),
];

#[rustfmt::skip]
const REGISTRY: &[Key] = &[
    key("url", URL, Required("the registry's address, as in http://localhost:8081"), "Its address"),
    key("username", TEXT, Means("none"), "For basic authentication, with `password`"),
    key("password", TEXT, Means("none"), "For basic authentication, with `username`"),
    key("token", TEXT, Means("none"), "For bearer authentication instead"),
];

#[rustfmt::skip]
const PIPELINE: &[Key] = &[
    key("source", SEVERAL, Required("the topic to read"),
        "The topic to read, which must exist. For [a join](topics.md#joins), up to 8 with equal partition counts"),
    key("sink", SEVERAL, Required("the topic for the results"),
        "The topic for the results, or [up to 8](topics.md#several-sinks)"),
    key("initial_lane", Text("a name"), Required("the lane that serves first"),
        "The lane that serves at the first start. After that, which one serves is kept in Kafka"),
    key("start_from", TEXT, Default("earliest"),
        "Where the first start reads from: `earliest`, `latest`, `group:NAME` for a stopped group's offsets, or `manual` to wait for [an attach](adoption.md)"),
    key("delivery", Choice(&["exactly-once", "at-least-once"]), Default("exactly-once"),
        "Whether to use transactions. See [the guarantees](guarantees.md)"),
    key("commit_interval", DURATION, Means("5 ms under a trickle, and 100 ms under a flood or `at-least-once`"), "From `1ms` to `5s`"),
    key("on_bad_record", Choice(&["stop", "dead-letter"]), Default("stop"),
        "For [a record that Kafka refuses, or whose window end cannot be read](bad-records.md)"),
    key("dead_letter_topic", TOPIC, Means("`PIPELINE.dead-letters`"),
        "It needs as many partitions as the source or sink that has most"),
    key("limits", Section(LIMITS), Means("none"),
        "[What a switch may cost](predictions.md#choosing-by-requirement), unless its request has `limits` of its own"),
    key("gates", Section(GATES), Means("its keys' defaults"),
        "[What a release must show](canaries.md#gates). A request's `gates` replace the first six, one by one"),
    key("webhooks", Named(WEBHOOK, 8), Means("none"), "Where [events](events.md) go"),
    key("autopilot", Section(AUTOPILOT), Means("none"), "[Adapts the pipeline](autopilot.md) to its load, within a delay target"),
    key("lanes", Named(LANE, MAX_LANES), Required("at least one lane"),
        "The [jobs](lanes.md) that can serve it, each with an input and an output of its own"),
];

#[rustfmt::skip]
const AUTOPILOT: &[Key] = &[
    key("mode", Choice(&["advise", "act"]), Default("advise"), "`advise` only records what it would do"),
    key("prefer", Texts("a name"), Means("all, in the file's order"), "The lanes that it may use, best first"),
    key("max_delay", DURATION, Default("10s"), "The age that unfinished input should stay under. This and the next two are from `1s` to `1day`"),
    key("stalled_after", DURATION, Default("30s"), "No progress on waiting input for this long means [failover](autopilot/failover.md)"),
    key("min_stay", DURATION, Default("5m"), "How long there must have been room before it goes back or scales down"),
    key("headroom", Real, Default("1.25"), "Capacity is ample from this many times the input rate"),
    key("accept", Texts("a hazard"), Means("none"), "The hazards that a failover may have, where nothing is safe"),
    key("spread", Choice(&["none", "balance", "relieve"]), Default("none"), "Whether to [use several lanes at once](autopilot/spread.md)"),
    key("last_resort", Choice(&["none", "defer", "shed"]), Default("none"),
        "[What becomes of input](autopilot/last-resort.md) that no lane has room for"),
    key("priority", Section(PRIORITY), Means("any record may be set aside"), "Which records the last resort may take"),
    key("tune", Boolean, Default("false"), "Whether to [try other settings](autopilot/tune.md) under a backlog"),
];

#[rustfmt::skip]
const PRIORITY: &[Key] = &[
    key("header", TEXT, Required("the name of a header of the source's records"), "The header that gives a record's priority"),
    key("low", Texts("text"), Required("the header's values that mean low priority"), "Up to 8 of its values"),
];

#[rustfmt::skip]
const SCALE: &[Key] = &[
    key("min", Number(0..=MOST_INSTANCES), Default("1"), "The fewest instances. With 0 the job is stopped while it is not needed"),
    key("max", Number(1..=MOST_INSTANCES), Default("1"), "The most"),
    key("initial", Number(1..=MOST_INSTANCES), Means("`min`, and at least 1"), "What the job is taken to run with until its hook is first called"),
    key("start_up", DURATION, Default("1m"), "From a call of the hook until the job works at its new size"),
    key("webhook", Section(GATE_WEBHOOK), Means("none"), "A service that is told the size wanted"),
    key("kubernetes", Section(KUBERNETES), Means("none"), "Or an object that is patched. One of the two is required"),
];

#[rustfmt::skip]
const KUBERNETES: &[Key] = &[
    key("kind", Choice(&["Deployment", "FlinkDeployment"]), Default("Deployment"), "An instance is a replica, or a unit of parallelism"),
    key("name", TEXT, Required("the object's name"), "The object's name"),
    key("namespace", TEXT, Means("the pod's own"), "Its namespace"),
    key("url", URL, Means("the pod's own cluster"), "The API server. It needs `token` and `namespace`"),
    key("token", TEXT, Means("the pod's service account's"), "For bearer authentication"),
    key("ca_file", PATH, Means("the pod's, or with `url` the system's"), "The certificates to trust, in PEM"),
];

#[rustfmt::skip]
const LIMITS: &[Key] = &[
    key("gap_ms", MILLISECONDS, Means("no limit"), "From the old lane's last result to the new lane's first"),
    key("switching_ms", MILLISECONDS, Means("no limit"), "From the request until the switch has ended"),
    key("disturbance_ms", MILLISECONDS, Means("no limit"), "From the switch point until the new lane has caught up"),
];

#[rustfmt::skip]
const GATES: &[Key] = &[
    key("shadow", Boolean, Default("false"), "Whether a switch needs a passed shadow verdict. An undo or a failover does not"),
    key("max_backlog", Number(Gates::BACKLOGS), Means("no limit"), "The inputs that a canary may have been fed and not finished"),
    key("max_latency", DURATION, Means("no limit"),
        "How long its oldest unfinished input may have waited. That includes the job's commit interval"),
    key("min_yield", Real, Means("no limit"), "The least of its results for each input, divided by the old lane's"),
    key("max_yield", Real, Means("no limit"), "The most of the same"),
    key("stalled_after", DURATION, Means("three of its usual waits for a commit, and at least 3 s"),
        "How long it may have input and finish none"),
    key("interval", DURATION, Default("5s"), "From one look at the gates to the next, and at least `100ms`"),
    key("failures", Number(1..=100), Default("3"), "How many failed looks in a row at one gate roll the canary back"),
    key("prometheus", Section(PROMETHEUS), Means("none"), "Queries that must stay within bounds during holds"),
    key("webhook", Section(GATE_WEBHOOK), Means("none"), "A service that is asked at each look"),
];

#[rustfmt::skip]
const PROMETHEUS: &[Key] = &[
    key("url", URL, Required("the address of Prometheus, as in http://prometheus:9090"), "Its address, without `/api/v1`"),
    BEARER,
    key("queries", Named(QUERY, 8), Required("at least one query, under a name"), "Each is a gate"),
];

#[rustfmt::skip]
const QUERY: &[Key] = &[
    key("query", TEXT, Required("the PromQL to run"),
        "An instant query. `$pipeline`, `$lane` and `$revision` are filled in, for use within double quotes"),
    key("min", Real, Means("no limit"), "The least that any series may be"),
    key("max", Real, Means("no limit"), "The most. One of the two is required"),
];

const BEARER: Key = key("token", TEXT, Means("none"), "For bearer authentication");
const HOOK_URL: Key = key("url", URL, Required("the address to post to"), "Where to post. It is treated as a secret");
const GATE_WEBHOOK: &[Key] = &[HOOK_URL, BEARER];
const WEBHOOK: &[Key] = &[HOOK_URL, BEARER, key("events", Texts("an event"), Means("all"), "Those that it gets")];

#[rustfmt::skip]
const LANE: &[Key] = &[
    key("group", TEXT, Required("the consumer group of the lane's job"), "The job's consumer group"),
    key("input", SEVERAL, Means("`PIPELINE.LANE.in`, or for each of several sources `PIPELINE.LANE.in.SOURCE`"),
        "What the job reads, in the order of the sources. The source itself makes the lane [direct](state.md#direct-lanes)"),
    key("output", SEVERAL, Means("`PIPELINE.LANE.out`, or for each of several sinks `PIPELINE.LANE.out.SINK`"),
        "What the job writes, in the order of the sinks"),
    key("revision", TEXT, Means("none"), "A label for what runs in the lane, recorded in each switch"),
    key("side_effects", Boolean, Default("false"),
        "`true` rules out whatever could feed an input to this lane and another"),
    key("max_in_flight", Number(1..=1_000_000_000_000), Default("1000000"),
        "Inputs fed and not yet committed by the job. Replicas share it by the partitions that they own, and each may \
         have at least 1"),
    key("max_skew", DURATION, Means("see [windows](state.md#windows)"),
        "The most event time that a replay feeds before the job has committed it. Only for a lane with `state`"),
    key("keep_warm", DURATION, Default("0s"),
        "How long it is fed after a switch away from it, for [a quick undo](canaries.md#keeping-a-lane-warm)"),
    key("cost", Real, Default("0"), "What one instance of its job costs an hour, in any unit"),
    key("capacity", Real, Means("it is measured"), "The records a second that the autopilot takes one instance to do, until it has measured that"),
    key("scale", Section(SCALE), Means("none"), "[A hook](autopilot/scale.md) by which the autopilot starts, resizes and stops its job"),
    key("state", Section(STATE), Means("no state"), "[What the job remembers](state.md)"),
    key("results", Section(RESULTS), Means("its keys' defaults"),
        "[What the job's results reveal](lanes.md#declarations)"),
];

#[rustfmt::skip]
const STATE: &[Key] = &[
    key("kind", Choice(&["aggregate", "window"]), Required("aggregate or window"),
        "Running results, or one final result for each window"),
    key("history", Text("`all` or a duration"), Required("`all`, or how far back the results depend on input, as in 24h"),
        "How far back the results depend on input").for_kind("aggregate"),
    key("by_key", Boolean, Default("false"),
        "A result depends only on inputs with one record key, so [lanes can share the partitions](state.md#sharing-the-partitions)").for_kind("aggregate"),
    key("size", DURATION, Required("the length of a window, as in 1m"),
        "The length of a window, up to ten years").for_kind("window"),
    key("slide", DURATION, Means("`size`"),
        "From one window's start to the next. It may not exceed `size`").for_kind("window"),
    key("grace", DURATION, Default("0s"), "How long after its end a window stays open").for_kind("window"),
];

#[rustfmt::skip]
const RESULTS: &[Key] = &[
    key("match", Choice(&["none", "header", "window"]), Default("none"),
        "`header` if the job copies the `laneswitch-id` header to its results. `window` goes with `state.kind: window`"),
    key("per_input", Choice(&["one", "many"]), Default("many"), "`one` if an input has at most one result"),
    key("ordered", Boolean, Default("false"), "An input partition's order survives in each output partition"),
    key("same_partition", Boolean, Default("false"), "A result goes to its input's partition number. With several sources or sinks it has no effect"),
    key("window_end", TEXT, Means("none"),
        "Where a result shows its window's end: a JSON pointer, `timestamp` or `key`. Required for `match: window`"),
];
