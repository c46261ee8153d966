//! How long a fixed backlog takes to reach the sink with the tuner, beside the same without it and a grid search.
//!
//! `cargo bench --workspace --bench tuner [-- poor|defaults]`. The job is a bare copy.

use std::thread::sleep;
use std::time::{Duration, Instant};

use integration_tests::measure::{self, PARTITIONS, Stock};
use integration_tests::report::Report;
use integration_tests::{Rig, bare, kafka, plain};
// The bare copy is this program, and has laneswitch's allocator.
use mimalloc as _;
use serde_json::{Value, json};

const RECORDS: i64 = 8_000_000;
/// Long enough for the tuner to search from the defaults.
const LONG_RECORDS: i64 = RECORDS * 3;
/// The grid has this part of the backlog.
const GRID_RECORDS: i64 = RECORDS / 5;

/// The bytes of a read and of a batch, the commit interval, and `max_in_flight`.
type Settings = [i64; 4];
const POOR: Settings = [16 << 10, 4 << 10, 5, 10_000];
const GRID: [&[i64]; 4] = [&[128 << 10, 2 << 20], &[64 << 10, 512 << 10], &[25, 100, 400], &[60_000, 1_000_000]];

const COLUMNS: [&str; 2] = ["s to clear it", "trials"];

fn main() {
    bare::run_if_asked();
    if measure::is_wanted("poor") {
        from_poor_settings().publish("tuner");
    }
    if measure::is_wanted("defaults") {
        from_the_defaults().publish("tuner-defaults");
    }
}

fn from_poor_settings() -> Report {
    let best = grid_search();
    let stock = Stock::usual(RECORDS).fill();
    let title = format!("A backlog of {RECORDS} records in {PARTITIONS} partitions, through both hops");
    Report::new(title, &COLUMNS).repeat(|report| {
        add(report, "poor settings", clear(&stock, Some(POOR), false));
        let found = kept(&add(report, "the tuner, from those", clear(&stock, Some(POOR), true)));
        eprintln!("  it kept {found:?}");
        add(report, "what it kept", clear(&stock, Some(found), false));
        add(report, "the grid's best", clear(&stock, Some(best), false));
    })
}

fn from_the_defaults() -> Report {
    let stocks = [("short", RECORDS), ("long", LONG_RECORDS)].map(|(name, size)| (name, Stock::usual(size).fill()));
    Report::new(format!("Backlogs of {RECORDS} and {LONG_RECORDS} records, from the defaults"), &COLUMNS).repeat(
        |report| {
            for (name, stock) in &stocks {
                add(report, &format!("{name}, without the tuner"), clear(stock, None, false));
                add(report, &format!("{name}, with it"), clear(stock, None, true));
            }
        },
    )
}

fn add(report: &mut Report, name: &str, (seconds, autopilot): (f64, Value)) -> Value {
    report.add(name, &[seconds, autopilot["trials"].as_array().unwrap().len() as f64]);
    autopilot
}

fn grid_search() -> Settings {
    let stock = Stock::usual(GRID_RECORDS).fill();
    let grow = |points: Vec<Vec<i64>>, values: &[i64]| {
        points.iter().flat_map(|point| values.iter().map(move |&value| [&point[..], &[value]].concat())).collect()
    };
    let timed = GRID.into_iter().fold(vec![Vec::new()], grow).into_iter().map(|point| {
        let point = Settings::try_from(point).unwrap();
        let (seconds, _) = clear(&stock, Some(point), false);
        eprintln!("{point:?}: {seconds:.2} s");
        (seconds, point)
    });
    let (_, best) = timed.min_by(|a, b| a.0.total_cmp(&b.0)).unwrap();
    println!("The grid's best is {best:?}.");
    best
}

fn kept(autopilot: &Value) -> Settings {
    let trial = autopilot["trials"].as_array().unwrap().iter().find(|trial| trial["kept"] == true).unwrap();
    ["read_bytes", "batch_bytes", "commit_ms", "max_in_flight"].map(|key| trial["settings"][key].as_i64().unwrap())
}

/// The seconds from the first result in the sink to the last, and the autopilot's report.
fn clear(stock: &Stock, settings: Option<Settings>, tune: bool) -> (f64, Value) {
    let mut rig = Rig::piloted(plain(), plain(), &json!({ "prefer": "blue", "max_delay": "10s", "tune": tune }));
    rig.pipeline()["source"] = json!(stock.topic);
    if let Some([read, batch, commit_ms, max_in_flight]) = settings {
        rig.file["kafka"]["properties"] = json!({ "max.partition.fetch.bytes": read, "batch.size": batch });
        rig.pipeline()["commit_interval"] = json!(format!("{commit_ms}ms"));
        rig.lane("blue")["max_in_flight"] = json!(max_in_flight);
    }
    let [group, input, output] = ["job", "in", "out"].map(|part| rig.named(&format!("blue.{part}")));
    [&input, &output].into_iter().for_each(|topic| kafka::create(topic, PARTITIONS, &[]));
    let job = bare::Hop::new(&group, &input, &output).start();
    rig.add_replica();
    let reach = |records: i64| {
        while rig.replicas[0].metric("laneswitch_results_total", &["passed"]) < records as f64 {
            sleep(Duration::from_millis(50));
        }
        Instant::now()
    };
    let began = reach(1);
    let figures = ((reach(stock.records) - began).as_secs_f64(), rig.autopilot());
    drop(job);
    if tune {
        measure::require_whole(&rig.named("sink"), stock.records);
    }
    rig.delete();
    figures
}
