//! Whatever is written reads back the same, and no bytes at all cause a panic.

use proptest::prelude::*;
use proptest::sample::{Index, select};

use super::control::{self, Key};
use super::{CodecError, metadata, stamp, streams};
use crate::model::*;

/// A stored sample with some of its bytes overwritten, inserted or removed.
fn damaged(samples: [&'static [u8]; 2]) -> impl Strategy<Value = Vec<u8>> {
    let edit = (any::<Index>(), 0..3_usize, prop::collection::vec(any::<u8>(), 0..3));
    (select(samples.to_vec()), prop::collection::vec(edit, 1..4)).prop_map(|(sample, edits)| {
        edits.into_iter().fold(sample.to_vec(), |mut bytes, (place, removed, inserted)| {
            let from = place.index(bytes.len());
            bytes.splice(from..bytes.len().min(from + removed), inserted);
            bytes
        })
    })
}

/// If the bytes can be read at all, what they hold survives being written again.
fn reads_stably<T: PartialEq, B: AsRef<[u8]>>(
    bytes: &[u8],
    encode: fn(&T) -> Result<B, CodecError>,
    decode: fn(&[u8]) -> Result<T, CodecError>,
) -> bool {
    decode(bytes).ok().is_none_or(|value| decode(encode(&value).unwrap().as_ref()).unwrap() == value)
}

proptest! {
    #[test]
    fn any_stamp_is_printable_and_reads_back(
        kind in select(vec![StampKind::Shadow, StampKind::Live, StampKind::Replayed]),
        (epoch, run, source, partition, offset) in any::<(i64, i64, u8, i32, i64)>(),
    ) {
        let value = Stamp { kind, epoch: Epoch(epoch), run: Sequence(run), source, partition, offset: SourceOffset(offset) };
        let mut bytes = b"what was there before".to_vec();
        stamp::encode(&value, &mut bytes);
        prop_assert!(bytes.iter().all(u8::is_ascii_graphic));
        prop_assert_eq!(stamp::decode(&bytes), Some(value));
    }

    #[test]
    fn only_seven_fields_make_a_stamp(text in "1\\.[LSRX](\\.-?[0-9]{0,20}){3,7}") {
        prop_assert!(stamp::decode(text.as_bytes()).is_none() || text.split('.').count() == 7);
    }

    #[test]
    fn any_progress_is_plain_text_and_reads_back(numbers in any::<[i64; 8]>(), lane in "\\PC{0,63}") {
        let [sequence, commits, served, input_digest, epoch, next, last, clock] = numbers;
        let (epoch, last_fed) = (Epoch(epoch), (last % 2 == 0).then_some(Fed { offset: LaneOffset(last), epoch: Epoch(next) }));
        let cursor = Cursor { lane, input_digest, epoch, feeding: Feeding::Live, next: SourceOffset(next), last_fed, clock: Time(clock) };
        let (sequence, served) = (Sequence(sequence), SourceOffset(served));
        let state = FeedState { sequence, commits, served, cursors: vec![cursor], replays: Vec::new() };
        let text = metadata::encode_feed(&state).unwrap();
        prop_assert!(text.bytes().all(|byte| byte.is_ascii_graphic()));
        prop_assert_eq!(metadata::decode_feed(text.as_bytes()).unwrap(), state);
    }

    #[test]
    fn damaged_offset_metadata_is_refused_or_read_stably(
        feed in damaged([include_bytes!("golden/feed.v1.txt"), include_bytes!("golden/feed.v2.txt")]),
        gate in damaged([include_bytes!("golden/gate.v1.txt"), include_bytes!("golden/gate.v2.txt")]),
    ) {
        prop_assert!(reads_stably(&feed, metadata::encode_feed, metadata::decode_feed));
        prop_assert!(reads_stably(&gate, metadata::encode_gate, metadata::decode_gate));
        prop_assert!(streams::stream_time(&feed[11..]).is_none_or(|time| time >= Time(0)));
    }

    #[test]
    fn a_damaged_control_record_is_refused_or_read_stably(
        plan in damaged([include_bytes!("golden/plan.v1.bin"), include_bytes!("golden/plan.v2.bin")]),
        presence in damaged([include_bytes!("golden/presence.v1.bin"), include_bytes!("golden/presence.v2.bin")]),
    ) {
        prop_assert!(reads_stably(&plan, control::encode_plan, control::decode_plan));
        prop_assert!(reads_stably(&presence, control::encode_presence, control::decode_presence));
    }

    /// A sweep writes its tombstone under the key as it is encoded again.
    #[test]
    fn a_control_key_that_is_known_is_written_back_the_same(key in "[a-z]{0,3}/(plan|presence|floors|x)(/[-+0-9]{0,3})?(/[a-z]{0,2})?") {
        prop_assert!(Key::decode(key.as_bytes()).is_none_or(|known| known.encode() == key));
    }
}
