//! A lane's intermediary: stamps and writes its input inside PRE's transaction, and replays what the lane has missed.

use std::time::Duration;

use prometheus::local::LocalIntCounter;

use super::PRE;
use super::pipeline::Pipeline;
use super::shift::{BATCH, Copier, LONG_POLL, Pumped};
use crate::codec::stamp;
use crate::kafka::{Event, KafkaError, Reader, Record, STAMP_HEADER, Target, Writer};
use crate::model::{Epoch, Feed, Feeding, Note, SourceOffset, Stamp};
use crate::switching::router::Router;

pub struct Intermediary {
    pub target: Target,
    /// Its place among the router's feeds.
    feed: usize,
    epoch: Epoch,
    source: String,
    replay: Replay,
    stamp: Vec<u8>,
    inputs: LocalIntCounter,
}

enum Replay {
    Unneeded,
    Reading(Box<Reader>),
    /// With the reason, until that is taken.
    Failed(Option<String>),
}

enum Fault {
    Read(KafkaError),
    /// The router is now ahead of the log, so the shift must end.
    Write(KafkaError),
}

impl Intermediary {
    pub fn new(
        pipeline: &Pipeline,
        source: &str,
        index: usize,
        feed: &Feed,
        writer: &mut Writer,
    ) -> Result<Self, KafkaError> {
        let copy = if feed.feeding == Feeding::Shadow { "shadow" } else { "live" };
        Ok(Intermediary {
            target: writer.target(&feed.lane.input)?,
            feed: index,
            epoch: feed.epoch,
            source: source.into(),
            replay: Replay::Unneeded,
            stamp: Vec::new(),
            inputs: pipeline
                .shared
                .metrics
                .inputs
                .with_label_values(&[pipeline.name.as_str(), &feed.lane.name, copy])
                .local(),
        })
    }

    pub fn write(&mut self, copier: &mut Copier, record: Record, stamp: &Stamp) -> Result<(), KafkaError> {
        stamp::encode(stamp, &mut self.stamp);
        self.inputs.inc();
        copier.copy(self.target, record, STAMP_HEADER, &self.stamp)
    }

    /// Feeds one batch of what the lane has missed, if it has room. It never waits, and a failure to read ends only
    /// this lane's replay, because the serving lane shares the thread.
    pub fn replay(
        &mut self,
        pipeline: &Pipeline,
        router: &mut Router,
        copier: &mut Copier,
    ) -> Result<Pumped, KafkaError> {
        let reader = match std::mem::replace(&mut self.replay, Replay::Unneeded) {
            Replay::Reading(reader) => Ok(reader),
            Replay::Unneeded if router.room(self.feed) > 0 && !router.behind(self.feed).is_empty() => {
                Reader::new(&pipeline.shared.kafka.connection, &pipeline.group(PRE), LONG_POLL).map(Box::new)
            }
            idle => {
                self.replay = idle;
                return Ok(Pumped::Drained);
            }
        };
        let copied = reader
            .map_err(Fault::Read)
            .and_then(|mut reader| Ok((self.copy_batch(&mut reader, router, copier)?, reader)));
        let pumped;
        (pumped, self.replay) = match copied {
            Ok((pumped, reader)) => (pumped, Replay::Reading(reader)),
            Err(Fault::Read(error)) => (Pumped::Drained, Replay::Failed(Some(error.to_string()))),
            Err(Fault::Write(error)) => return Err(error),
        };
        Ok(pumped)
    }

    fn copy_batch(&mut self, reader: &mut Reader, router: &mut Router, copier: &mut Copier) -> Result<Pumped, Fault> {
        let mut behind = router.behind(self.feed);
        reader.partitions().for_each(|reading| _ = behind.remove(&reading));
        reader
            .read(behind.into_iter().map(|(partition, next)| (self.source.as_str(), partition, Some(next.0))))
            .map_err(Fault::Read)?;
        reader.keep_house();
        let mut pumped = Pumped::More;
        for _ in 0..BATCH {
            match reader.peek(Duration::ZERO).map_err(Fault::Read)? {
                Some(Event::End { partition, offset }) => {
                    router.handle_replay_end(self.feed, partition, SourceOffset(offset))
                }
                Some(Event::Record(record)) if router.room(self.feed) > 0 && !copier.must_commit_before(record) => {
                    if let Some(stamp) =
                        router.handle_replayed(self.feed, record.partition(), SourceOffset(record.offset()))
                    {
                        self.write(copier, record, &stamp).map_err(Fault::Write)?;
                    }
                }
                Some(Event::Record(_)) | None => {
                    pumped = Pumped::Drained;
                    break;
                }
            }
            reader.advance();
        }
        // Records beyond the head were passed over, so a partition that has caught up cannot go on from where it is.
        let behind = router.behind(self.feed);
        reader
            .stop(reader.partitions().filter(|partition| !behind.contains_key(partition)).collect::<Vec<_>>())
            .map_err(Fault::Read)?;
        Ok(pumped)
    }

    pub fn take_failure(&mut self) -> Option<Note> {
        let Replay::Failed(text) = &mut self.replay else { return None };
        Some(Note { epoch: self.epoch, text: text.take()? })
    }

    pub fn handle_committed(&self) {
        self.inputs.flush();
    }
}

impl Drop for Intermediary {
    fn drop(&mut self) {
        if let Replay::Reading(reader) = std::mem::replace(&mut self.replay, Replay::Unneeded) {
            reader.retire();
        }
    }
}
