//! How a hop's cost grows with its partitions, its records, its backlog and its replicas.

use integration_tests::measure::{self, Figures, Stock};
use integration_tests::report::{Report, Spread};
use integration_tests::{Rig, stamped, until};
use serde_json::json;

use crate::flood::{self, COLUMNS, row};

const RECORDS: i64 = 2_000_000;

pub fn partitions() -> Report {
    let stocks = [10, 100, 1000].map(|partitions| Stock::new(RECORDS, partitions, 100).fill());
    Report::new("One exactly-once hop, by partitions", &COLUMNS).repeat(|report| {
        for stock in &stocks {
            report.add(&format!("bare copy, {}", stock.partitions), &row(flood::bare(stock)));
            report.add(&format!("PRE, {}", stock.partitions), &row(flood::pre(stock)));
        }
    })
}

pub fn records() -> Report {
    let stocks = [
        ("100 B", Stock::usual(RECORDS).fill()),
        ("10 kB", Stock::new(60_000, 8, 10_000).fill()),
        ("1 MB", Stock::new(800, 8, 1_000_000).fill()),
        ("100 B, lz4", Stock::usual(RECORDS).fill_compressed("lz4")),
        ("100 B, zstd", Stock::usual(RECORDS).fill_compressed("zstd")),
    ];
    Report::new("One exactly-once hop, by records", &["MB/s", "ms of CPU for each MB", "peak MiB"]).repeat(|report| {
        for (name, stock) in &stocks {
            let megabytes = stock.bytes as f64 / 1e6;
            let row = |Figures { rate, cpu_us, peak_mib }| [rate * megabytes, cpu_us / 1000.0 / megabytes, peak_mib];
            report.add(&format!("bare copy, {name}"), &row(flood::bare(stock)));
            report.add(&format!("PRE, {name}"), &row(flood::pre(stock)));
        }
    })
}

pub fn backlog() -> Report {
    let stocks = [RECORDS, RECORDS * 10].map(|records| Stock::usual(records).fill());
    Report::new("One exactly-once hop, by waiting records", &COLUMNS).repeat(|report| {
        for stock in &stocks {
            let millions = stock.records / 1_000_000;
            report.add(&format!("bare copy, {millions} million"), &row(flood::bare(stock)));
            report.add(&format!("PRE, {millions} million"), &row(flood::pre(stock)));
        }
    })
}

pub fn replicas() -> Report {
    let columns =
        ["least share of records, %", "most share of records, %", "least µs of CPU each", "most µs of CPU each"];
    Report::new("What each replica does of one hop over 8 partitions", &columns).repeat(|report| {
        for count in [1, 2, 4] {
            report.add(&format!("{count} at work"), &shares(count));
        }
    })
}

fn shares(count: usize) -> [f64; 4] {
    let mut rig = Rig::new(measure::PARTITIONS, stamped(), stamped());
    let stock = Stock::usual(RECORDS);
    (rig.pipeline()["source"], rig.lane("blue")["max_in_flight"]) = (json!(stock.topic), json!(RECORDS));
    (0..count).for_each(|_| rig.add_replica());
    rig.await_sharing();
    let cpu = || rig.replicas.iter().map(|replica| measure::cpu_seconds(replica.pid())).collect::<Vec<_>>();
    let (before, stock) = (cpu(), stock.fill());
    until("the copy does not end", || measure::copied(&rig.own_group("pre"), &stock.topic) == RECORDS);
    let spent = cpu();
    measure::require_whole(&rig.named("blue.in"), RECORDS);
    let fed: Vec<_> = rig.replicas.iter().map(|replica| replica.metric("laneswitch_inputs_total", &[])).collect();
    let shares: Vec<_> = fed.iter().map(|fed| fed * 100.0 / RECORDS as f64).collect();
    let costs: Vec<_> = (0..count).map(|index| (spent[index] - before[index]) * 1e6 / fed[index]).collect();
    rig.delete();
    let [shares, costs] = [shares, costs].map(|all| Spread::of(&all));
    [shares.least, shares.most, costs.least, costs.most]
}
