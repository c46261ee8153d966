//! Fills a delivered set from a lane's output.

use std::time::Duration;

use super::shift::{BATCH, Pumped};
use crate::codec::stamp;
use crate::kafka::{Event, KafkaError, Reader};
use crate::switching::delivered::DeliveredSet;

/// Reads one batch of what the set lacks, and never waits. `reader` must be reading nothing but `topic`.
pub fn learn(reader: &mut Reader, topic: &str, delivered: &mut DeliveredSet) -> Result<Pumped, KafkaError> {
    reader.follow(topic, delivered.readings())?;
    for _ in 0..BATCH {
        let (partition, done) = match reader.peek(Duration::ZERO)? {
            None if delivered.is_whole() => break,
            None => return Ok(Pumped::Drained),
            Some(Event::End { partition, offset }) => (partition, delivered.handle_end(partition, offset)),
            Some(Event::Record(record)) => {
                let (partition, stamp) = (record.partition(), record.stamp().and_then(stamp::decode));
                (partition, delivered.handle_result(partition, record.offset(), stamp))
            }
        };
        reader.advance();
        reader.stop(done.then_some(partition))?;
    }
    Ok(Pumped::More)
}
