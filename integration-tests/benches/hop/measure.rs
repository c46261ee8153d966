//! Measures a copier from outside: by its group's committed offsets, and by `/proc`.

use std::fmt;
use std::time::{Duration, Instant};

use integration_tests::{eventually, kafka};
use laneswitch::testing::Consumer;

use crate::{PARTITIONS, RECORDS};

pub struct Figures {
    /// Records a second.
    pub rate: f64,
    cpu_us: f64,
    peak_mib: f64,
}

impl Figures {
    pub fn summary(rounds: &[Figures]) -> Figures {
        let ranked = |figure: fn(&Figures) -> f64, rank: usize| {
            let mut all: Vec<_> = rounds.iter().map(figure).collect();
            all.sort_by(f64::total_cmp);
            all[rank]
        };
        Figures {
            rate: ranked(|round| round.rate, rounds.len() / 2),
            cpu_us: ranked(|round| round.cpu_us, rounds.len() / 2),
            peak_mib: ranked(|round| round.peak_mib, rounds.len() - 1),
        }
    }
}

impl fmt::Display for Figures {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Figures { rate, cpu_us, peak_mib } = self;
        write!(f, "{rate:7.0} records/s, {cpu_us:.2} µs of CPU each, {peak_mib:3.0} MiB")
    }
}

/// The rate runs from the first commit seen to the last. CPU and memory are the whole process's, start-up included.
pub fn hop(pid: u32, group: &str, from: &str, to: &str) -> Figures {
    let committed_beyond = |before: i64| {
        eventually(|| match kafka::committed(group, from).into_iter().flatten().sum::<i64>() {
            copied if copied > before => Ok((Instant::now(), copied)),
            _ => Err(format!("the copy has stopped at {before} records")),
        })
    };
    let first = committed_beyond(0);
    let mut last = first;
    while last.1 < RECORDS {
        last = committed_beyond(last.1);
    }
    let figures = Figures {
        rate: (last.1 - first.1) as f64 / (last.0 - first.0).as_secs_f64(),
        cpu_us: cpu_seconds(pid) * 1e6 / RECORDS as f64,
        peak_mib: peak_kib(pid) / 1024.0,
    };
    require_whole(to);
    figures
}

/// Each record must be there once, and in order.
fn require_whole(topic: &str) {
    let mut consumer = Consumer::new(kafka::connection(), "audit", topic, PARTITIONS).unwrap();
    let (mut latest, mut count) = (vec![None; PARTITIONS as usize], 0);
    while let Some(record) = consumer.poll(Duration::from_secs(if count < RECORDS { 30 } else { 1 })) {
        let latest = &mut latest[record.partition as usize];
        assert!(record.value > *latest, "{topic} has a record that is repeated or out of order");
        (*latest, count) = (record.value, count + 1);
    }
    assert_eq!(count, RECORDS, "records in {topic}");
}

fn cpu_seconds(pid: u32) -> f64 {
    let stat = std::fs::read_to_string(format!("/proc/{pid}/stat")).unwrap();
    let user_and_system = stat.rsplit_once(") ").unwrap().1.split(' ').skip(11).take(2);
    user_and_system.map(|ticks| ticks.parse::<f64>().unwrap()).sum::<f64>()
        / rustix::param::clock_ticks_per_second() as f64
}

fn peak_kib(pid: u32) -> f64 {
    let status = std::fs::read_to_string(format!("/proc/{pid}/status")).unwrap();
    status.split_once("VmHWM:").unwrap().1.split_whitespace().next().unwrap().parse().unwrap()
}
