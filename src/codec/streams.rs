//! Kafka Streams' own offset metadata: in Base64, a version byte and then the partition's stream time.

use base64::Engine;
use base64::engine::general_purpose::STANDARD;

use crate::model::Time;

/// `None` if it has none yet, or the metadata is of another kind.
pub fn stream_time(metadata: &[u8]) -> Option<Time> {
    let bytes = STANDARD.decode(metadata).ok()?;
    let (1 | 2, rest) = bytes.split_first()? else { return None };
    Some(Time(i64::from_be_bytes(*rest.first_chunk()?))).filter(|&time| time >= Time(0))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_known_time_in_a_known_version_is_read() {
        let read = |version: u8, time: i64| {
            stream_time(STANDARD.encode([&[version][..], &time.to_be_bytes()].concat()).as_bytes())
        };
        assert_eq!([read(1, 7), read(2, 9000), read(2, -1), read(3, 7)], [Some(Time(7)), Some(Time(9000)), None, None]);
        assert_eq!([b"".as_slice(), b"Ag==", b"\0\xff"].map(stream_time), [None; 3]);
    }
}
