//! The gate, given results by hand. Blue is pass 0, and green is pass 1 and starts at 10.

use super::*;
use crate::model::{Breaches, Overlap, Stage, StampKind, Stop};
use crate::switching::samples::{self, stamp};

fn gate(plan: &Plan) -> Gate {
    let mut gate = Gate::resume(Delivery::ExactlyOnce, [GateState::default()]);
    gate.apply(plan).unwrap();
    gate
}

/// Blue ends at 4.
fn drained(green: Match) -> Gate {
    gate(&samples::committed(&samples::attempt("WDY", green, Stage::Cut), &[4, 4]))
}

fn judge(gate: &mut Gate, pass: usize, offset: i64, stamp: Option<Stamp>) -> Option<Verdict> {
    gate.handle_result(pass, 0, LaneOffset(offset), || stamp)
}

/// Where each pass is read, if it is open.
fn open(gate: &Gate) -> Vec<Option<i64>> {
    (0..gate.passes().len()).map(|pass| gate.readings(pass).get(&0).map(|offset| offset.0)).collect()
}

#[test]
fn the_new_lane_opens_only_once_the_position_has_reached_the_old_ones_end() {
    let mut gate = drained(Match::None);
    assert_eq!(judge(&mut gate, 0, 2, None), Some(Verdict::Pass));
    assert_eq!(open(&gate), [Some(3), None]);
    gate.handle_end(0, 0, LaneOffset(4));
    assert_eq!(open(&gate), [None, Some(10)]);
    let commits: Vec<_> = gate.checkpoint(false).into_iter().map(|(at, _)| (at.topic, at.offset.0)).collect();
    assert_eq!(commits, [("blue.out".into(), 4), ("green.out".into(), 10)]);
}

#[test]
fn an_immediate_start_passes_both_lanes_and_an_immediate_stop_holds_the_old_one_until_an_abort() {
    let overlapping = gate(&samples::committed(&samples::attempt("D", Match::None, Stage::Cut), &[]));
    assert_eq!(open(&overlapping), [Some(0), Some(10)]);

    let (mut gate, cut) = (gate(&samples::plan()), samples::attempt("IS", Match::None, Stage::Cut));
    judge(&mut gate, 0, 6, None);
    gate.apply(&cut).unwrap();
    assert_eq!(open(&gate), [None]);
    gate.apply(&cut.advanced(Stage::Abort, |_, _| {})).unwrap();
    assert_eq!(open(&gate), [Some(7)]);
}

#[test]
fn a_stray_is_not_passed_and_the_seal_stays_below_it() {
    let mut gate = drained(Match::None);
    assert_eq!(judge(&mut gate, 0, 5, None), None);
    gate.handle_end(0, 0, LaneOffset(7));
    assert_eq!(gate.acknowledgements()[0].passages[0].position, LaneOffset(4));
}

#[test]
fn of_stamped_results_only_the_live_ones_of_this_epoch_pass() {
    let mut gate = drained(Match::Header);
    assert_eq!(judge(&mut gate, 1, 10, Some(stamp(StampKind::Shadow, 2, 0))), Some(Verdict::Discard));
    assert_eq!(judge(&mut gate, 1, 11, Some(stamp(StampKind::Live, 1, 0))), Some(Verdict::Discard));
    assert_eq!(judge(&mut gate, 1, 12, Some(stamp(StampKind::Live, 2, 0))), Some(Verdict::Pass));
    assert_eq!(judge(&mut gate, 1, 13, Some(stamp(StampKind::Replayed, 2, 0))), Some(Verdict::Pass));
    assert_eq!(judge(&mut gate, 1, 14, None), Some(Verdict::PassUnstamped));
}

#[test]
fn each_broken_declaration_is_counted_but_a_replays_order_breaks_none() {
    let mut plan = samples::stamped_plan();
    (plan.serving.lane.results.ordered, plan.serving.lane.results.same_partition) = (true, true);
    let (mut gate, live) = (gate(&plan), |offset| Some(stamp(StampKind::Live, 1, offset)));
    let elsewhere = live(9).map(|stamp| Stamp { partition: 1, ..stamp });
    let results =
        [live(5), Some(stamp(StampKind::Replayed, 1, 2)), live(6), live(6), live(6), live(4), elsewhere, None];
    (0..).zip(results).for_each(|(offset, stamp)| assert!(judge(&mut gate, 0, offset, stamp).is_some()));
    let expected = Breaches { unstamped: 1, repeated: 2, reordered: 1, moved: 1 };
    assert_eq!(gate.acknowledgements()[0].passages[0].breaches, expected);
}

#[test]
fn the_gap_runs_from_the_last_old_commit_to_the_first_new_one() {
    let mut gate = drained(Match::None);
    judge(&mut gate, 0, 3, None);
    assert_eq!(gate.handle_committed(Time(100)), []);
    assert_eq!(gate.handle_committed(Time(110)), []);
    judge(&mut gate, 1, 10, None);
    assert_eq!(gate.handle_committed(Time(140)), [Duration::from_millis(40)]);
}

/// Blue owns the windows up to 5,000, and green the rest.
fn cut_at_5000(change_over: &[i64]) -> Plan {
    let mut plan =
        samples::committed(&samples::attempt_on(&samples::window_plan(), "WDY", Match::Window, Stage::Cut), &[]);
    (plan.leaving[0].until, plan.serving.after) = (Some(Time(5000)), Time(5000));
    plan.leaving[0].change_over = change_over.iter().copied().map(LaneOffset).collect();
    plan
}

#[test]
fn each_lane_passes_its_own_windows_and_the_old_one_is_still_read_after_the_change_over() {
    let mut gate = gate(&cut_at_5000(&[]));
    let judge =
        |gate: &mut Gate, pass, offset, end| gate.handle_window(pass, 0, LaneOffset(offset), Some(Time(end))).unwrap();
    assert_eq!([judge(&mut gate, 0, 0, 6000), judge(&mut gate, 0, 1, 5000)], [Verdict::Discard, Verdict::Pass]);
    gate.apply(&cut_at_5000(&[3, 0])).unwrap();
    assert_eq!(open(&gate), [Some(2), None]);
    gate.take_turned();
    gate.handle_end(0, 0, LaneOffset(4));
    assert!(gate.take_turned());
    assert_eq!(open(&gate), [Some(4), Some(10)]);
    assert_eq!([judge(&mut gate, 1, 10, 5000), judge(&mut gate, 0, 4, 4000)], [Verdict::Discard, Verdict::Pass]);
    assert_eq!([judge(&mut gate, 1, 11, 6000), judge(&mut gate, 0, 7, 5000)], [Verdict::Pass, Verdict::PassLate]);
    assert_eq!(gate.acknowledgements()[0].passages[0].late, Some(Range { partition: 0, from: 7, to: 8 }));
}

/// In partition 0, blue has passed inputs 1 and 3, and made a dead letter of 6. Partition 1 is another replica's.
fn after_overlap(local: bool) -> (Gate, Plan) {
    let overlap = Some(Overlap { epoch: Epoch(1), from: vec![LaneOffset(0); 2], local });
    let plan = samples::attempt_on(&samples::stamped_plan(), "WS", Match::Header, Stage::Overlap);
    let plan = plan.amended(|attempt, _| attempt.new.overlap = overlap);
    let mut gate = gate(&plan);
    assert_eq!(judge(&mut gate, 0, 0, Some(stamp(StampKind::Live, 1, 1))), Some(Verdict::Pass));
    assert_eq!(judge(&mut gate, 0, 1, Some(stamp(StampKind::Live, 1, 3))), Some(Verdict::Pass));
    gate.handle_refused(0, 0, LaneOffset(2), Some(stamp(StampKind::Live, 1, 6)));
    assert_eq!([waits(&gate, 1), waits(&gate, 2)], [false, true], "blue may yet deliver input 2");
    let mut committed = samples::committed(&plan, &[]);
    committed.leaving[0].stop = Stop::Immediate;
    gate.apply(&committed).unwrap();
    assert_eq!(open(&gate), [None, Some(10)]);
    (gate, committed)
}

fn waits(gate: &Gate, input: i64) -> bool {
    gate.must_wait(1, || Some(stamp(StampKind::Live, 2, input)))
}

fn verdicts<const N: usize>(gate: &mut Gate, inputs: [i64; N]) -> [Option<Verdict>; N] {
    inputs.map(|input| judge(gate, 1, 10 + input, Some(stamp(StampKind::Live, 2, input))))
}

#[test]
fn after_an_overlap_the_new_lane_passes_only_what_the_old_one_delivered_in_no_partition() {
    let (mut gate, mut plan) = after_overlap(false);
    assert!(waits(&gate, 2));
    plan.leaving[0].end = vec![LaneOffset(3), LaneOffset(1)];
    gate.apply(&plan).unwrap();
    assert!(waits(&gate, 2), "partition 1 has yet to be read");
    gate.lesson().unwrap().2.handle_result(1, 0, Some(stamp(StampKind::Live, 1, 4)));
    assert!(!waits(&gate, 2));
    let [pass, discard] = [Verdict::Pass, Verdict::Discard].map(Some);
    assert_eq!(verdicts(&mut gate, [1, 2, 3, 4, 5, 6]), [discard, pass, discard, discard, pass, discard]);
}

#[test]
fn an_old_lane_that_keeps_to_its_inputs_partitions_spares_the_wait_for_other_replicas() {
    let (mut gate, _) = after_overlap(true);
    assert!(!waits(&gate, 2) && gate.must_wait(1, || None));
    assert_eq!(verdicts(&mut gate, [1, 2]), [Some(Verdict::Discard), Some(Verdict::Pass)]);
}
