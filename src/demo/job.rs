//! A sample stream job. It knows nothing of laneswitch.

use std::cmp::Reverse;
use std::time::{Duration, Instant};

use serde_json::{Value, json};

use super::task::Task;
use crate::kafka::Connection;
use crate::kafka::plain::{Consumer, Message, Producer};

#[derive(Clone, Debug)]
pub struct Job {
    /// The time that it spends on each input.
    pub cost: Duration,
    pub commit_interval: Duration,
    /// Otherwise it commits its offsets once its output is flushed.
    pub transactional: bool,
    pub copies_headers: bool,
    /// Sends an input partition's results to several output partitions, and lets keys overtake each other.
    pub shuffles: bool,
    /// Drops the inputs whose id is a multiple of this.
    pub drops_every: Option<u64>,
    /// Results for each input.
    pub copies: u64,
    /// Makes every result wrong.
    pub faulty: bool,
}

/// Dropping it stops the job, after a last commit.
pub struct RunningJob {
    _task: Task<()>,
}

impl Default for Job {
    fn default() -> Self {
        Job {
            cost: Duration::ZERO,
            commit_interval: Duration::from_millis(20),
            transactional: true,
            copies_headers: false,
            shuffles: false,
            drops_every: None,
            copies: 1,
            faulty: false,
        }
    }
}

impl Job {
    /// Reads `STEM.in` as group `STEM.job`, and writes `STEM.out`. Each result says that it came from `lane`.
    pub fn start(
        &self,
        connection: &Connection,
        lane: &str,
        stem: &str,
        partitions: i32,
    ) -> anyhow::Result<RunningJob> {
        let (job, lane, group, output) = (self.clone(), lane.to_string(), format!("{stem}.job"), format!("{stem}.out"));
        let producer = Producer::new(connection, job.transactional.then_some(&group))?;
        let mut consumer = Consumer::new(connection, &group, &format!("{stem}.in"), partitions)?;
        let task = Task::start("sample job", move |stop| {
            while !stop.is_raised() {
                let Some(mut results) = job.batch(&mut consumer, &lane, partitions) else { continue };
                if job.shuffles {
                    results.sort_by_key(|result| Reverse(result.key.clone()));
                }
                if job.transactional {
                    producer.begin()?;
                }
                results.iter().try_for_each(|result| producer.send(&output, result))?;
                if job.transactional {
                    producer.commit(Some(&consumer))?;
                } else {
                    producer.flush(Duration::from_secs(30))?;
                    consumer.commit()?;
                }
            }
            Ok(())
        });
        Ok(RunningJob { _task: task })
    }

    /// The results of one commit interval's inputs, or `None` if no input comes.
    fn batch(&self, consumer: &mut Consumer, lane: &str, partitions: i32) -> Option<Vec<Message>> {
        let mut next = Some(consumer.poll(Duration::from_millis(50))?);
        let (began, mut results, mut busy) = (Instant::now(), Vec::new(), Duration::ZERO);
        loop {
            if let Some(input) = next {
                busy += self.cost;
                std::thread::sleep(busy.saturating_sub(began.elapsed()));
                results.extend(self.results(&input, lane, partitions));
            }
            let Some(left) = self.commit_interval.checked_sub(began.elapsed()) else { return Some(results) };
            next = consumer.poll(left.max(Duration::from_millis(1)));
        }
    }

    pub fn results(&self, input: &Message, lane: &str, partitions: i32) -> Vec<Message> {
        let value: Value = serde_json::from_slice(input.value.as_deref().unwrap_or_default()).unwrap_or_default();
        let (Some(id), Some(key)) = (value["id"].as_u64(), value["key"].as_u64()) else { return Vec::new() };
        let copies = if self.drops_every.is_some_and(|every| id.is_multiple_of(every)) { 0 } else { self.copies };
        let result = |copy| Message {
            partition: if self.shuffles {
                (key / partitions as u64 % partitions as u64) as i32
            } else {
                input.partition
            },
            value: Some(
                json!({ "id": id, "copy": copy, "score": if self.faulty { 0 } else { id + 1 }, "lane": lane })
                    .to_string()
                    .into(),
            ),
            headers: if self.copies_headers { input.headers.clone() } else { Vec::new() },
            ..input.clone()
        };
        (0..copies).map(result).collect()
    }
}
