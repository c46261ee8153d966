//! What a sample job makes of its inputs, and the state that it keeps in memory between them.

use std::collections::{BTreeMap, HashMap};

use serde_json::json;

use super::Job;
use super::load::id_and_key;
use crate::kafka::plain::Message;

/// Every result also has the field `lane`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Work {
    /// `id`, `copy` and `score`, for each input.
    #[default]
    Map,
    /// `id`, `key` and the key's running `count`, for each input.
    Count,
    /// `key`, `end` and `count`, for each window once the clock is `grace_ms` past its end. Windows start at multiples
    /// of `slide_ms`, in the time of the inputs' timestamps. An input does not count in a window that has closed.
    Window { size_ms: i64, slide_ms: i64, grace_ms: i64, clock: Clock },
}

/// How a job tells event time from the latest timestamp of each input partition.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Clock {
    /// The earliest of them, as in Flink. A partition without input stops it.
    Slowest,
    /// Each partition has its own clock and windows, as in Kafka Streams without a repartition.
    PerPartition,
    /// The latest of them, as in Kafka Streams after a repartition. A partition that lags loses its inputs.
    Fastest,
}

/// The Kafka key and the count of each open window, by its end and key.
type Open = BTreeMap<(i64, u64), (Option<Vec<u8>>, u64)>;

/// One run of a job.
pub struct Worker {
    job: Job,
    lane: String,
    partitions: i32,
    counts: HashMap<u64, u64>,
    /// The latest timestamp of each partition.
    latest: Vec<i64>,
    /// By partition. Those that share a clock share the first.
    open: HashMap<i32, Open>,
}

impl Worker {
    pub fn new(job: &Job, lane: &str, partitions: i32) -> Self {
        let (latest, counts, open) = (vec![i64::MIN; partitions as usize], HashMap::new(), HashMap::new());
        Worker { job: job.clone(), lane: lane.into(), partitions, counts, latest, open }
    }

    /// The results that this input brings about.
    pub fn handle(&mut self, input: &Message) -> Vec<Message> {
        let Some((id, key)) = id_and_key(input) else { return Vec::new() };
        match self.job.work {
            Work::Map => self.job.results(input, &self.lane, self.partitions),
            Work::Count => {
                let count = *self.counts.entry(key).and_modify(|count| *count += 1).or_insert(1);
                let value = json!({ "id": id, "key": key, "count": self.shown(count), "lane": self.lane });
                vec![self.job.result(input, key, &value, self.partitions)]
            }
            Work::Window { size_ms, slide_ms, grace_ms, clock } => {
                let time = input.timestamp.unwrap_or_default();
                let closed_to = self.advance(clock, input.partition, time).saturating_sub(grace_ms);
                let open = self.open.entry(if clock == Clock::PerPartition { input.partition } else { 0 }).or_default();
                let mut end = time - time.rem_euclid(slide_ms) + size_ms;
                while end > time.max(closed_to) {
                    open.entry((end, key)).or_insert((input.key.clone(), 0)).1 += 1;
                    end -= slide_ms;
                }
                let later = open.split_off(&(closed_to + 1, 0));
                let closed = std::mem::replace(open, later);
                closed.into_iter().map(|(window, held)| self.window_result(input, window, held)).collect()
            }
        }
    }

    /// Gives the clock's time for this partition.
    fn advance(&mut self, clock: Clock, partition: i32, time: i64) -> i64 {
        let own = time.max(self.latest[partition as usize]);
        self.latest[partition as usize] = own;
        match clock {
            Clock::Slowest => self.latest.iter().copied().fold(own, i64::min),
            Clock::PerPartition => own,
            Clock::Fastest => self.latest.iter().copied().fold(own, i64::max),
        }
    }

    /// As in Kafka Streams, any headers are those of the input that closed the window.
    fn window_result(&self, closer: &Message, (end, key): (i64, u64), held: (Option<Vec<u8>>, u64)) -> Message {
        let (kafka_key, count) = held;
        let value = json!({ "key": key, "end": end, "count": self.shown(count), "lane": self.lane });
        Message {
            partition: (key % self.partitions as u64) as i32,
            timestamp: Some(end - 1),
            key: kafka_key,
            ..self.job.result(closer, key, &value, self.partitions)
        }
    }

    fn shown(&self, count: u64) -> u64 {
        if self.job.faulty { 0 } else { count }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::demo::input;
    use crate::demo::reference::value_of;

    /// The key, end and count of each result, for inputs given by key and time. Keys 0 and 1 have a partition each.
    fn windows(size_ms: i64, clock: Clock, inputs: &[(u64, i64)]) -> Vec<[i64; 3]> {
        let job = Job { work: Work::Window { size_ms, slide_ms: 100, grace_ms: 20, clock }, ..Job::default() };
        let mut worker = Worker::new(&job, "blue", 2);
        let inputs = inputs.iter().map(|&(key, time)| Message { timestamp: Some(time), ..input(key, 2) });
        let fields = |result: Message| {
            let [key, end, count] = ["key", "end", "count"].map(|field| value_of(&result)[field].as_i64().unwrap());
            assert_eq!((result.partition, result.timestamp), (key as i32, Some(end - 1)));
            assert_eq!(result.key, input(key as u64, 2).key);
            [key, end, count]
        };
        inputs.flat_map(|input| worker.handle(&input)).map(fields).collect()
    }

    #[test]
    fn each_clock_treats_a_partition_that_lags_in_its_own_way() {
        let inputs = [(0, 10), (1, 10), (0, 120), (1, 20), (1, 119)];
        assert!(windows(100, Clock::Slowest, &inputs).is_empty());
        assert_eq!(windows(100, Clock::PerPartition, &inputs), [[0, 100, 1]]);
        assert_eq!(windows(100, Clock::Fastest, &inputs), [[0, 100, 1], [1, 100, 1]]);
        assert_eq!(windows(100, Clock::Slowest, &[&inputs[..], &[(1, 120)]].concat()), [[0, 100, 1], [1, 100, 2]]);
    }

    #[test]
    fn a_late_input_counts_only_in_the_windows_that_are_still_open() {
        let results = windows(200, Clock::Fastest, &[(0, 50), (0, 120), (0, 60), (0, 900)]);
        assert_eq!(results, [[0, 100, 1], [0, 200, 3], [0, 300, 1]]);
    }
}
