//! Measures a copier from outside: by its group's committed offsets, and by `/proc`.

use std::fmt;
use std::time::{Duration, Instant};

use laneswitch::testing::Consumer;

use crate::{Message, eventually, kafka};

pub const VALUE_BYTES: usize = 100;
pub const PARTITIONS: i32 = 8;

pub struct Figures {
    /// Records a second.
    pub rate: f64,
    cpu_us: f64,
    peak_mib: f64,
}

impl Figures {
    pub fn summary(rounds: &[Figures]) -> Figures {
        Figures {
            rate: median(rounds.iter().map(|round| round.rate)),
            cpu_us: median(rounds.iter().map(|round| round.cpu_us)),
            peak_mib: rounds.iter().map(|round| round.peak_mib).fold(0.0, f64::max),
        }
    }
}

impl fmt::Display for Figures {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Figures { rate, cpu_us, peak_mib } = self;
        write!(f, "{rate:7.0} records/s, {cpu_us:.2} µs of CPU each, {peak_mib:3.0} MiB")
    }
}

/// Whether the command line names this part of a benchmark, or none.
pub fn is_wanted(part: &str) -> bool {
    let named: Vec<_> = std::env::args().skip(1).filter(|word| !word.starts_with('-')).collect();
    named.is_empty() || named.iter().any(|name| name == part)
}

pub fn median(figures: impl Iterator<Item = f64>) -> f64 {
    let mut all: Vec<_> = figures.collect();
    all.sort_by(f64::total_cmp);
    all[all.len() / 2]
}

/// Each partition's values rise.
pub fn fill(topic: &str, records: i64) {
    let record = |n: i64| Message {
        partition: (n / 1000) as i32 % PARTITIONS,
        value: Some(format!("{n:0VALUE_BYTES$}").into()),
        ..Message::default()
    };
    kafka::write(topic, (0..records).map(record));
}

pub fn copied(group: &str, from: &str) -> i64 {
    kafka::committed(group, from).into_iter().flatten().sum()
}

/// The rate runs from the first commit seen to the last. CPU and memory are the whole process's, start-up included.
pub fn hop(pid: u32, group: &str, from: &str, to: &str, records: i64) -> Figures {
    let committed_beyond = |before: i64| {
        eventually(|| match copied(group, from) {
            copied if copied > before => Ok((Instant::now(), copied)),
            _ => Err(format!("the copy has stopped at {before} records")),
        })
    };
    let first = committed_beyond(0);
    let mut last = first;
    while last.1 < records {
        last = committed_beyond(last.1);
    }
    let figures = Figures {
        rate: (last.1 - first.1) as f64 / (last.0 - first.0).as_secs_f64(),
        cpu_us: cpu_seconds(pid) * 1e6 / records as f64,
        peak_mib: peak_mib(pid),
    };
    require_whole(to, records);
    figures
}

/// Each record must be there once, and in order.
pub fn require_whole(topic: &str, records: i64) {
    let mut consumer = Consumer::new(kafka::connection(), "audit", topic, PARTITIONS).unwrap();
    let (mut latest, mut count) = (vec![None; PARTITIONS as usize], 0);
    while let Some(record) = consumer.poll(Duration::from_secs(if count < records { 30 } else { 1 })) {
        let latest = &mut latest[record.partition as usize];
        assert!(record.value > *latest, "{topic} has a record that is repeated or out of order");
        (*latest, count) = (record.value, count + 1);
    }
    assert_eq!(count, records, "records in {topic}");
}

fn cpu_seconds(pid: u32) -> f64 {
    let stat = std::fs::read_to_string(format!("/proc/{pid}/stat")).unwrap();
    let user_and_system = stat.rsplit_once(") ").unwrap().1.split(' ').skip(11).take(2);
    user_and_system.map(|ticks| ticks.parse::<f64>().unwrap()).sum::<f64>()
        / rustix::param::clock_ticks_per_second() as f64
}

pub fn peak_mib(pid: u32) -> f64 {
    status(pid, "VmHWM:") / 1024.0
}

pub fn resident_mib(pid: u32) -> f64 {
    status(pid, "VmRSS:") / 1024.0
}

pub fn threads(pid: u32) -> f64 {
    status(pid, "Threads:")
}

fn status(pid: u32, field: &str) -> f64 {
    let status = std::fs::read_to_string(format!("/proc/{pid}/status")).unwrap();
    status.split_once(field).unwrap().1.split_whitespace().next().unwrap().parse().unwrap()
}

/// The number at this place on the command line, leaving out the flags that cargo adds.
pub fn argument<T: std::str::FromStr>(place: usize) -> Option<T> {
    let word = std::env::args().skip(1).filter(|word| !word.starts_with('-')).nth(place)?;
    Some(word.parse().unwrap_or_else(|_| panic!("{word:?} is not the kind of number that belongs there")))
}
