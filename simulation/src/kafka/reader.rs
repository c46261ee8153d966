//! A `read_committed` consumer of one topic. Like librdkafka, it tells of each end that it comes to only once.

use std::collections::BTreeMap;

use super::{Kafka, Record, Topic};
use crate::model::Partition;

#[derive(Clone)]
pub struct Reader {
    topic: Topic,
    places: BTreeMap<Partition, Place>,
}

#[derive(Clone)]
struct Place {
    next: i64,
    told_end: bool,
}

pub enum Event {
    Record(i64, Record),
    /// For now there are no more records below this offset.
    End(i64),
}

impl Reader {
    pub fn new(topic: Topic) -> Self {
        Reader { topic, places: BTreeMap::new() }
    }

    pub fn seek(&mut self, partition: Partition, next: i64) {
        self.places.insert(partition, Place { next, told_end: false });
    }

    /// Reads exactly these partitions. Those that it reads already go on from where they are.
    pub fn follow(&mut self, from: impl IntoIterator<Item = (Partition, i64)>) {
        let mut before = std::mem::take(&mut self.places);
        let place =
            |(partition, next)| (partition, before.remove(&partition).unwrap_or(Place { next, told_end: false }));
        self.places = from.into_iter().map(place).collect();
    }

    pub fn stop(&mut self, partition: Partition) {
        self.places.remove(&partition);
    }

    pub fn partitions(&self) -> Vec<Partition> {
        self.places.keys().copied().collect()
    }

    /// The partition's next event, which stays the next until [`Reader::advance`].
    pub fn peek(&mut self, kafka: &Kafka, partition: Partition) -> Option<Event> {
        let (place, log) = (self.places.get_mut(&partition)?, kafka.log(self.topic, partition));
        assert!(place.next >= log.start, "a read at offset {} finds the log truncated to {}", place.next, log.start);
        while place.next < log.stable() {
            if let Some(&record) = log.get(place.next, &kafka.transactions) {
                return Some(Event::Record(place.next, record));
            }
            (place.next, place.told_end) = (place.next + 1, false);
        }
        (place.next == log.stable() && !place.told_end).then_some(Event::End(place.next))
    }

    pub fn advance(&mut self, partition: Partition, event: &Event) {
        if let Some(place) = self.places.get_mut(&partition) {
            match event {
                Event::Record(offset, _) => (place.next, place.told_end) = (offset + 1, false),
                Event::End(_) => place.told_end = true,
            }
        }
    }
}
