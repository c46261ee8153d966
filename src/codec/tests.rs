//! Golden samples: what a release stored must open whole in every later one. Never change a file in `golden/`.

use std::fmt::Debug;

use super::{CodecError, control, metadata, stamp};
use crate::model::*;
use crate::switching::samples;

fn plan() -> Plan {
    let mut plan = samples::attempt("WDY", Match::Header, Stage::Cut).advanced(Stage::Commit, |attempt, switch| {
        attempt.end = vec![LaneOffset(41), LaneOffset(7)];
        attempt.new.lane.revision = Some("2.4.1".into());
        (switch.actor, switch.reason) = ("ci".into(), Some("release <2.4.1> ✓".into()));
        switch.idempotency = Some(Idempotency { key: "release-7".into(), body_digest: "00ff".into() });
        switch.hazards = vec![Hazard::Disorder];
        switch.note("a note");
    });
    let lane = Lane::sample("red", Match::None);
    plan.seals.push(Seal { lane, epoch: Epoch(1), offsets: vec![LaneOffset(3); 2], at: Time(1_700_000_000_000) });
    plan
}

fn fed() -> Option<Fed> {
    Some(Fed { offset: LaneOffset(77), epoch: Epoch(2) })
}

fn feed(lanes: usize, name: &str, number: i64) -> FeedState {
    let cursor = Cursor {
        lane: name.into(),
        input_digest: Lane::sample("green", Match::None).input_digest(),
        epoch: Epoch(number),
        feeding: Feeding::Trial,
        next: SourceOffset(number),
        last_fed: Some(Fed { offset: LaneOffset(number), epoch: Epoch(number) }),
    };
    FeedState {
        sequence: Sequence(number),
        commits: number,
        served: SourceOffset(number),
        cursors: vec![cursor; lanes],
    }
}

fn gate() -> GateState {
    let (sequence, epoch, position) = (Sequence(5), Epoch(2), LaneOffset(10));
    GateState { partition: 3, sequence, commits: 9, epoch, position, closed_at: Some(LaneOffset(41)) }
}

fn presence() -> Presence {
    let lanes = vec![LaneAck { lane: "green".into(), last_fed: fed(), in_flight: 12, behind: 3 }];
    Presence {
        sent_at: Time(1_700_000_000_000),
        lanes: samples::lanes(Match::Header),
        feeds: vec![FeedAck { partition: 1, sequence: Sequence(5), commits: 8, unread: 2, lanes }],
        gates: vec![gate()],
        cannot_feed: None,
        waiting_for: Some(Note { epoch: Epoch(2), text: "a reason".into() }),
        problems: vec!["a problem".into()],
    }
}

/// The sample opens as `value`, `value` survives a round trip, and no truncation of the sample is taken for whole.
fn assert_golden<T: Debug + PartialEq, B: AsRef<[u8]>>(
    name: &str,
    value: T,
    encode: fn(&T) -> Result<B, CodecError>,
    decode: fn(&[u8]) -> Result<T, CodecError>,
) {
    let path = format!("{}/src/codec/golden/{name}", env!("CARGO_MANIFEST_DIR"));
    let golden = std::fs::read(path).unwrap();
    assert_eq!(decode(&golden).unwrap(), value);
    assert_eq!(decode(encode(&value).unwrap().as_ref()).unwrap(), value);
    assert!((0..golden.len()).all(|length| decode(&golden[..length]).is_err()));
}

#[test]
fn version_1_of_each_record_opens_whole() {
    assert_golden("plan.v1.bin", plan(), control::encode_plan, control::decode_plan);
    assert_golden("presence.v1.bin", presence(), control::encode_presence, control::decode_presence);
    assert_golden("feed.v1.txt", feed(2, "green", 300), metadata::encode_feed, metadata::decode_feed);
    assert_golden("gate.v1.txt", gate(), metadata::encode_gate, metadata::decode_gate);
}

#[test]
fn version_1_of_the_stamp_opens_whole() {
    let (golden, mut written) = (include_bytes!("golden/stamp.v1.txt"), Vec::new());
    let value =
        Stamp { live: true, epoch: Epoch(3), run: Sequence(17), source: 0, partition: 2, offset: SourceOffset(8120) };
    stamp::encode(&value, &mut written);
    assert_eq!((stamp::decode(golden), &written[..]), (Some(value), &golden[..]));
    for other in ["", "1.L.3.17.0.2", "1.L.3.17.0.2.8120.1", "2.L.3.17.0.2.8120", "1.X.3.17.0.2.8120"] {
        assert_eq!(stamp::decode(other.as_bytes()), None);
    }
}

#[test]
fn version_1_of_the_control_keys_opens_whole() {
    let plan = control::Key::Plan { pipeline: "orders", sequence: Sequence(7), proposal: "a1" };
    let presence = control::Key::Presence { pipeline: "orders", replica: "b2" };
    for (key, golden) in [(plan, "orders/plan/7/a1"), (presence, "orders/presence/b2")] {
        assert_eq!((key.encode().as_str(), control::Key::decode(golden.as_bytes())), (golden, Some(key)));
    }
}

#[test]
fn a_newer_version_and_foreign_metadata_are_named() {
    assert!(matches!(control::decode_plan(&[2, 0, 0]), Err(CodecError::UnknownVersion(2))));
    assert!(metadata::decode_feed(b"\0\xff").unwrap_err().to_string().contains("another program"));
}

#[test]
fn the_largest_state_fits_in_kafkas_default_offset_metadata() {
    let largest = feed(MAX_LANES, &"x".repeat(crate::config::MAX_NAME_CHARS), i64::MAX);
    assert!(metadata::encode_feed(&largest).unwrap().len() <= 4096);
}
