//! Samples the source's latest records for the autopilot, off the data path. It never waits.

use std::collections::BTreeMap;
use std::time::{Duration, Instant};

use super::intermediary;
use super::pipeline::Pipeline;
use super::shift::LONG_POLL;
use crate::autopilot::{Mix, Samples, Settings, Spread};
use crate::clock;
use crate::kafka::{Event, KafkaError, Reader};
use crate::model::{BucketHash, Partition, Plan, SourceOffset};
use crate::switching::router::bucket;

const EVERY: Duration = Duration::from_secs(2);
/// Fewer than this show nothing of the mix, so the next sample covers them too.
const FEWEST: i64 = 200;

#[derive(Default)]
pub(super) struct Sampler {
    mix: Mix,
    samples: Samples,
    reader: Option<Reader>,
    /// The source's ends when the last sample began.
    last: Option<(Instant, Vec<SourceOffset>)>,
    /// Where each partition's part of the one that is being read ends.
    reading: BTreeMap<Partition, i64>,
    records: Vec<(i32, bool)>,
}

impl Sampler {
    /// Gives the latest that is known.
    pub fn mix(&mut self, pipeline: &Pipeline, plan: &Plan, settings: &Settings, ends: &[SourceOffset]) -> &Mix {
        if settings.spread == Spread::None && settings.priority.is_none() {
            self.reader.take().into_iter().for_each(Reader::retire);
            *self = Sampler::default();
        } else if let Err(error) = self.step(pipeline, plan, settings, ends) {
            tracing::debug!("the source cannot be sampled just now: {error}");
            self.reader.take().into_iter().for_each(Reader::retire);
            self.reading.clear();
        }
        &self.mix
    }

    fn step(
        &mut self,
        pipeline: &Pipeline,
        plan: &Plan,
        settings: &Settings,
        ends: &[SourceOffset],
    ) -> Result<(), KafkaError> {
        let reader = match &mut self.reader {
            Some(reader) => reader,
            none => none.insert(Reader::new(&pipeline.shared.kafka.connection, LONG_POLL)?),
        };
        reader.keep_house();
        self.last.take_if(|(_, before)| before.len() != ends.len());
        let (began, before) = self.last.get_or_insert_with(|| (Instant::now(), ends.to_vec()));
        let new: Vec<_> = ends.iter().zip(before.iter()).map(|(end, before)| (end.0 - before.0).max(0)).collect();
        if began.elapsed() >= EVERY && new.iter().sum::<i64>() >= FEWEST {
            // Each partition gives its part of what has come since the last sample.
            let part = (Samples::RECORDS as f64 / new.iter().sum::<i64>() as f64).min(1.0);
            let spans = (0..)
                .zip(ends.iter().zip(new))
                .map(|(partition, (end, new))| (partition, end.0, (new as f64 * part).round() as i64));
            let spans: Vec<_> = spans.filter(|&(.., count)| count > 0).collect();
            (self.last, self.records) = (Some((Instant::now(), ends.to_vec())), Vec::new());
            self.reading = spans.iter().map(|&(partition, end, _)| (partition, end)).collect();
            reader.stop_all()?;
            reader.read(
                spans.iter().map(|&(partition, end, count)| (plan.source.topic.as_str(), partition, Some(end - count))),
            )?;
        }
        while !self.reading.is_empty() {
            let (partition, next) = match reader.peek(Duration::ZERO)? {
                None => break,
                Some(Event::End { partition, .. }) => (partition, i64::MAX),
                Some(Event::Record(record)) => {
                    let low =
                        settings.priority.as_ref().is_none_or(|priority| priority.is_low(|name| record.header(name)));
                    let bucket = match BucketHash::of(&plan.serving.lane) {
                        BucketHash::Xxh64 => bucket::by_key(record.key(), intermediary::input(record)),
                        BucketHash::Partition => plan.bucket_of(record.partition()),
                    };
                    self.records.push((bucket, low));
                    (record.partition(), record.offset() + 1)
                }
            };
            reader.advance();
            if self.reading.get(&partition).is_some_and(|&end| next >= end) {
                self.reading.remove(&partition);
                reader.stop([partition])?;
                if self.reading.is_empty() && !self.records.is_empty() {
                    self.mix = self.samples.handle_sample(clock::now(), std::mem::take(&mut self.records));
                }
            }
        }
        Ok(())
    }
}
