//! A lane's intermediary: stamps and writes its input inside PRE's transaction, and feeds what the lane has missed.

use std::time::Duration;

use prometheus::local::LocalIntCounter;

use super::pipeline::Pipeline;
use super::shift::{BATCH, Copier, LONG_POLL, Pumped};
use crate::codec::stamp;
use crate::kafka::{Event, KafkaError, Reader, Record, STAMP_HEADER, Target, Writer};
use crate::model::{Epoch, Feed, Feeding, Note, SourceOffset, Stamp, StampKind};
use crate::switching::router::Router;

pub struct Intermediary {
    pub target: Target,
    /// Its place among the router's feeds.
    feed: usize,
    epoch: Epoch,
    source: String,
    own_read: OwnRead,
    stamp: Vec<u8>,
    /// Those that the router names, and those of replays.
    inputs: [LocalIntCounter; 2],
}

enum OwnRead {
    Unneeded,
    Reading(Box<Reader>),
    /// With the reason, until that is taken.
    Failed(Option<String>),
}

pub enum Fault {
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
        let counter = |copy| {
            pipeline.shared.metrics.inputs.with_label_values(&[pipeline.name.as_str(), &feed.lane.name, copy]).local()
        };
        Ok(Intermediary {
            target: writer.target(&feed.lane.input)?,
            feed: index,
            epoch: feed.epoch,
            source: source.into(),
            own_read: OwnRead::Unneeded,
            stamp: Vec::new(),
            inputs: [copy, "replayed"].map(counter),
        })
    }

    pub fn write(&mut self, copier: &mut Copier, record: Record, stamp: &Stamp) -> Result<(), KafkaError> {
        stamp::encode(stamp, &mut self.stamp);
        self.inputs[usize::from(stamp.kind == StampKind::Replayed)].inc();
        copier.copy(self.target, record, STAMP_HEADER, &self.stamp)
    }

    /// Feeds one batch of what the lane has missed, if it has room. It never waits, and a failure to read ends only
    /// this lane's catching up, because the serving lane shares the thread.
    pub fn catch_up(
        &mut self,
        pipeline: &Pipeline,
        router: &mut Router,
        copier: &mut Copier,
    ) -> Result<Pumped, KafkaError> {
        let reader = match std::mem::replace(&mut self.own_read, OwnRead::Unneeded) {
            OwnRead::Reading(reader) => Ok(reader),
            OwnRead::Unneeded if router.room(self.feed) > 0 && !router.behind(self.feed).is_empty() => {
                Reader::new(&pipeline.shared.kafka.connection, LONG_POLL).map(Box::new)
            }
            idle => {
                self.own_read = idle;
                return Ok(Pumped::Drained);
            }
        };
        let copied = reader
            .map_err(Fault::Read)
            .and_then(|mut reader| Ok((self.copy_batch(&mut reader, router, copier)?, reader)));
        let pumped;
        (pumped, self.own_read) = match copied {
            Ok((pumped, reader)) => (pumped, OwnRead::Reading(reader)),
            Err(Fault::Read(error)) => (Pumped::Drained, OwnRead::Failed(Some(error.to_string()))),
            Err(Fault::Write(error)) => return Err(error),
        };
        Ok(pumped)
    }

    fn copy_batch(&mut self, reader: &mut Reader, router: &mut Router, copier: &mut Copier) -> Result<Pumped, Fault> {
        self.follow(reader, router)?;
        reader.keep_house();
        let mut pumped = Pumped::More;
        for _ in 0..BATCH {
            match reader.peek(Duration::ZERO).map_err(Fault::Read)? {
                Some(Event::End { partition, offset }) => {
                    router.handle_missed_end(self.feed, partition, SourceOffset(offset))
                }
                Some(Event::Record(record)) if router.room(self.feed) > 0 && !copier.must_commit_before(record) => {
                    if let Some(stamp) =
                        router.handle_missed(self.feed, record.partition(), SourceOffset(record.offset()))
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
        self.follow(reader, router)?;
        Ok(pumped)
    }

    fn follow(&self, reader: &mut Reader, router: &Router) -> Result<(), Fault> {
        let behind = router.behind(self.feed).into_iter().map(|(partition, next)| (partition, next.0));
        reader.follow(&self.source, behind.collect()).map_err(Fault::Read)
    }

    pub fn take_failure(&mut self) -> Option<Note> {
        let OwnRead::Failed(text) = &mut self.own_read else { return None };
        Some(Note { epoch: self.epoch, text: text.take()? })
    }

    pub fn handle_committed(&self) {
        self.inputs.iter().for_each(LocalIntCounter::flush);
    }
}

impl Drop for Intermediary {
    fn drop(&mut self) {
        if let OwnRead::Reading(reader) = std::mem::replace(&mut self.own_read, OwnRead::Unneeded) {
            reader.retire();
        }
    }
}
