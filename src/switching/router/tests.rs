//! The router, fed by hand.

use super::*;
use crate::model::{Hazard, Match, Pace, Range, Span, Stage, StampKind, Stretch};
use crate::switching::delivered::DeliveredSet;
use crate::switching::samples;

fn router(plan: &Plan) -> Router {
    let mut router = Router::resume([(0, FeedState::default())]);
    apply(&mut router, plan);
    router
}

fn apply(router: &mut Router, plan: &Plan) {
    router.apply(plan, None);
    (0..router.feeds().len()).for_each(|feed| router.allow(feed, 1000));
}

/// Its timestamp is a second for each offset.
pub(super) fn input(partition: Partition, offset: i64) -> Input {
    Input { partition, offset: SourceOffset(offset), timestamp: Time(offset * 1000) }
}

fn takes_missed(router: &mut Router, feed: usize, offset: i64) -> bool {
    matches!(router.handle_missed(feed, input(0, offset), Time(i64::MAX)), Missed::Taken(_))
}

/// Who got each record, as in `blue:0 green~0`, where `~` marks a shadow copy.
fn read(router: &mut Router, offsets: impl IntoIterator<Item = i64>) -> String {
    let (mut copies, mut got) = (Vec::new(), Vec::new());
    for offset in offsets {
        router.handle_record(input(0, offset), None, &mut copies);
        for (feed, stamp) in &copies {
            got.push(format!(
                "{}{}{offset}",
                router.feeds()[*feed].lane.name,
                if stamp.kind == StampKind::Shadow { '~' } else { ':' }
            ));
        }
    }
    got.join(" ")
}

#[test]
fn ownership_moves_at_the_owners_own_position_even_across_a_restart() {
    let prepare = samples::attempt("WDY", Match::Header, Stage::Prepare);
    let cut = prepare.advanced(Stage::Cut, |_, _| {});
    let mut router = router(&prepare);
    assert_eq!(read(&mut router, 0..2), "blue:0 green~0 blue:1 green~1");
    apply(&mut router, &cut);
    assert_eq!(read(&mut router, 2..4), "green:2 green:3");
    let mut router = Router::resume(router.checkpoint(true));
    apply(&mut router, &samples::committed(&cut, &[]));
    assert_eq!(read(&mut router, 2..5), "green:4");
    assert_eq!(router.checkpoint(false)[0].1.served, SourceOffset(5));
}

#[test]
fn an_abort_gives_the_old_lane_what_the_new_one_got_on_trial() {
    let cut = samples::attempt("DYW", Match::None, Stage::Cut);
    let mut router = router(&samples::plan());
    read(&mut router, 0..2);
    apply(&mut router, &cut);
    assert_eq!(read(&mut router, 2..4), "green:2 green:3");
    apply(&mut router, &cut.advanced(Stage::Abort, |_, _| {}));
    assert_eq!(router.heads(), [(0, SourceOffset(2))]);
    assert_eq!(read(&mut router, 2..4), "blue:2 blue:3");
}

#[test]
fn nobody_is_fed_while_both_lanes_are_fenced() {
    let mut router = router(&samples::attempt("WDY", Match::None, Stage::Cut));
    assert_eq!((router.room(0), read(&mut router, 0..2)), (0, String::new()));
    assert_eq!(router.heads(), [(0, SourceOffset(0))]);
}

#[test]
fn a_full_warming_lane_falls_behind_and_rejoins_by_replay_across_gaps() {
    let mut router = router(&samples::attempt("WDY", Match::None, Stage::Prepare));
    router.allow(1, 1);
    assert_eq!(read(&mut router, [0, 1, 4]), "blue:0 green~0 blue:1 blue:4");
    router.handle_end(0, SourceOffset(6));
    router.allow(1, 100);
    assert_eq!(router.behind(1), BTreeMap::from([(0, SourceOffset(1))]));
    let replayed = [1, 4, 7].map(|offset| takes_missed(&mut router, 1, offset));
    assert_eq!(replayed, [true, true, false]);
    assert!(router.behind(1).is_empty());
    assert_eq!(read(&mut router, [7]), "blue:7 green~7");
}

#[test]
fn room_comes_back_as_the_job_commits() {
    let plan = samples::plan();
    let mut router = router(&plan);
    router.allow(0, 3);
    read(&mut router, 0..3);
    assert_eq!(router.room(0), 0);
    router.handle_written(0, 0, LaneOffset(12));
    router.handle_finished(&plan.serving.lane, &[LaneOffset(12)]);
    router.allow(0, 3);
    assert_eq!(router.room(0), 2);
}

#[test]
fn a_shadow_overtakes_a_stalled_lead_only_for_an_immediate_stop_and_starts_again_at_the_cut() {
    for (variant, overtakes) in [("WDY", false), ("WS", true)] {
        let prepare = samples::attempt(variant, Match::Header, Stage::Prepare);
        let mut router = router(&prepare);
        read(&mut router, 0..2);
        router.handle_lead_stalled();
        assert_eq!(takes_missed(&mut router, 1, 2), overtakes);
        apply(&mut router, &samples::committed(&prepare, &[]));
        assert_eq!(read(&mut router, 2..3), "green:2");
    }
}

/// Green serves, and is to get offsets 20 to 29 of blue's input.
fn handing_over(pace: Pace) -> Plan {
    let mut plan = samples::committed(&samples::attempt("IS", Match::Header, Stage::Cut), &[]);
    plan.replays.push(Replay {
        only: None,
        number: 1,
        cause: "s".into(),
        topic: "blue.in".into(),
        epoch: Some(Epoch(1)),
        ranges: vec![Range { partition: 0, from: 20, to: 30 }],
        wanted: Vec::new(),
        delivered: None,
        pace,
        hazards: vec![Hazard::Disorder],
        splits: false,
        expendable: false,
        inherited: None,
    });
    plan
}

/// Gives the source offset that green gets for the record at `offset`. Input 3 is delivered.
fn hand_over(router: &mut Router, offset: i64, kind: StampKind, input: i64) -> Option<i64> {
    let replay = router.replay().unwrap().clone();
    let stretch = Stretch { topic: "blue.out".into(), epoch: Epoch(1), ranges: replay.ranges.clone() };
    let mut delivered = DeliveredSet::new([0]);
    delivered.expect(stretch.epoch, stretch.ranges.clone());
    delivered.handle_result(0, 20, Some(samples::stamp(StampKind::Live, 1, 3)));
    let stamp =
        router.handle_replayed(&replay, replay.ranges[0], offset, Some(samples::stamp(kind, 1, input)), &delivered)?;
    assert_eq!((stamp.kind, stamp.epoch), (StampKind::Replayed, Epoch(2)));
    Some(stamp.offset.0)
}

#[test]
fn a_sync_feeds_the_undelivered_live_inputs_ahead_of_the_source_and_resumes_in_mid_range() {
    let plan = handing_over(Pace::Ahead);
    let mut router = router(&plan);
    assert_eq!(hand_over(&mut router, 20, StampKind::Shadow, 1), None);
    assert_eq!(hand_over(&mut router, 21, StampKind::Live, 2), Some(2));
    assert_eq!(hand_over(&mut router, 23, StampKind::Live, 3), None);

    let mut router = Router::resume(router.checkpoint(true));
    apply(&mut router, &plan);
    assert_eq!(router.rest(&plan.replays[0]), [Range { partition: 0, from: 24, to: 30 }]);
    assert_eq!(hand_over(&mut router, 21, StampKind::Live, 2), None);
    assert_eq!(hand_over(&mut router, 27, StampKind::Live, 7), Some(7));
    assert!(!router.takes_record());
    assert_eq!(hand_over(&mut router, 31, StampKind::Live, 8), None, "it lies beyond the range");
    assert!(router.takes_record() && router.replay().is_none());
    let replayed = router.acknowledgements(&[])[0].replays[0];
    assert_eq!((replayed.count, replayed.taken), (2, Some(Span { from: SourceOffset(2), to: SourceOffset(8) })));
}

#[test]
fn a_transfer_shares_the_room_with_live_input_and_a_tally_feeds_nothing() {
    let transfer = router(&handing_over(Pace::Beside));
    assert!(transfer.takes_record());
    assert_eq!(transfer.replay_room(transfer.replay().unwrap()), 500);

    let mut tally = router(&handing_over(Pace::Tally));
    assert_eq!(hand_over(&mut tally, 21, StampKind::Live, 2), None);
    assert_eq!((tally.acknowledgements(&[])[0].replays[0].count, tally.room(0)), (1, 1000));
}

#[test]
fn a_plan_is_halted_just_while_its_serving_lane_gets_no_input() {
    let at = |stage| samples::attempt("WDY", Match::Header, stage);
    let eased = samples::holding(Match::Header, None).advanced(Stage::Ease, |_, _| {});
    let flowing = [samples::plan(), at(Stage::Prepare), samples::holding(Match::Header, None)];
    assert_eq!(flowing.map(|plan| plan.is_halted()), [false; 3]);
    assert_eq!([at(Stage::Cut), eased].map(|plan| plan.is_halted()), [true; 2]);
}
