use super::*;

/// Each step is a lane's result: its side, its group, its value and its round. A round below 0 is the lead-in.
type Step = (usize, u64, u64, i64);

fn result(value: u64, round: i64) -> Output {
    let print = Print { digest: value, ..Print::default() };
    Output { offset: value as i64, print, round: round.max(0), doubtful: round < 0, ..Output::default() }
}

fn feed(matcher: &mut Matcher, steps: &[Step]) {
    steps.iter().for_each(|&(side, group, value, round)| matcher.handle_result(side, group, result(value, round)));
}

fn fed(matching: Matching, steps: &[Step]) -> Matcher {
    let mut matcher = Matcher::new(matching, 0.0, usize::MAX);
    feed(&mut matcher, steps);
    matcher
}

/// The equal pairs, the values of each fault in order, and what is undecided.
fn settle(matcher: &mut Matcher, round: i64) -> (i64, Vec<[Option<i64>; 2]>, i64) {
    let Settled { equal, faults, undecided } = matcher.settle(round);
    let mut faults: Vec<_> = faults.into_iter().map(|fault| fault.map(|result| Some(result?.offset))).collect();
    faults.sort();
    (equal, faults, undecided)
}

#[test]
fn nothing_is_counted_until_both_lanes_have_finished_its_round() {
    let mut matcher = fed(
        Matching::Stamp,
        &[(0, 1, 10, 1), (1, 1, 10, 3), (0, 2, 20, 1), (0, 3, 30, 1), (1, 3, 31, 3), (1, 4, 40, 3)],
    );
    assert_eq!(settle(&mut matcher, 0), (0, vec![], 0));
    assert_eq!(settle(&mut matcher, 1), (0, vec![[Some(20), None]], 0));
    assert_eq!(settle(&mut matcher, 3), (1, vec![[None, Some(40)], [Some(30), Some(31)]], 0));
    assert_eq!((matcher.groups.len(), matcher.bytes), (0, [0, 0]));
}

#[test]
fn the_results_of_one_input_may_come_in_any_order_but_not_twice() {
    let mut matcher =
        fed(Matching::Stamp, &[(0, 1, 10, 0), (0, 1, 11, 0), (1, 1, 11, 0), (1, 1, 10, 0), (1, 1, 10, 0)]);
    assert_eq!(settle(&mut matcher, 0), (2, vec![[None, Some(10)]], 0));
}

#[test]
fn numbers_within_the_tolerance_are_equal() {
    let mut matcher = Matcher::new(Matching::Key, 0.5, usize::MAX);
    for (side, number) in [(0, 1.0), (0, 5.0), (1, 5.5), (1, 1.6)] {
        let print = Print { digest: 0, numbers: [number].into() };
        matcher.handle_result(side, 1, Output { print, ..result(number as u64, 0) });
    }
    assert_eq!(settle(&mut matcher, 0), (1, vec![[Some(1), Some(1)]], 0));
}

#[test]
fn the_lead_in_counts_for_nothing() {
    for matching in Matching::ALL {
        let mut matcher = fed(matching, &[(0, 1, 10, -1), (1, 2, 20, -1), (0, 3, 30, -1), (1, 3, 30, 1)]);
        assert_eq!(settle(&mut matcher, 1), (0, vec![], 0), "{matching:?}");
    }
}

#[test]
fn by_key_a_result_whose_partner_was_taken_in_the_lead_in_is_excused_once() {
    let mut matcher = fed(Matching::Key, &[(0, 1, 7, -1), (0, 1, 7, 1), (1, 1, 7, 1), (0, 1, 7, 1)]);
    assert_eq!(settle(&mut matcher, 1), (0, vec![[Some(7), None]], 0));
}

#[test]
fn by_key_an_excuse_ends_with_its_chain_and_covers_no_other_numbers() {
    let mut matcher = fed(Matching::Key, &[(0, 1, 7, -1), (1, 1, 7, -1)]);
    assert_eq!(settle(&mut matcher, 0), (0, vec![], 0));
    feed(&mut matcher, &[(0, 1, 7, 1)]);
    assert_eq!(settle(&mut matcher, 1), (0, vec![[Some(7), None]], 0));

    let mut matcher = Matcher::new(Matching::Key, 0.5, usize::MAX);
    for (side, number, round) in [(0, 1, -1), (1, 1, -1), (0, 5, 1), (1, 6, 1)] {
        let print = Print { digest: 0, numbers: [number as f64].into() };
        matcher.handle_result(side, 1, Output { print, ..result(number, round) });
    }
    assert_eq!(settle(&mut matcher, 1), (0, vec![[Some(5), Some(6)]], 0));
}

#[test]
fn a_window_is_missing_only_once_the_lane_has_written_a_later_one() {
    let mut matcher = Matcher::new(Matching::Window, 0.0, usize::MAX);
    let window = |end: u64, round| Output { window: Some(Time(end as i64)), ..result(end, round) };
    matcher.handle_result(0, 1, window(1000, 0));
    assert_eq!(settle(&mut matcher, 0), (0, vec![], 1));
    matcher.handle_result(1, 2, window(2000, 2));
    assert_eq!(settle(&mut matcher, 1), (0, vec![[Some(1000), None]], 0));
}

#[test]
fn halving_the_sample_drops_equal_pairs_as_it_does_faults() {
    let mut matcher = Matcher::new(Matching::Stamp, 0.0, 10 * OVERHEAD_BYTES);
    feed(&mut matcher, &Vec::from_iter((0..200).map(|step| (step % 2, step as u64 / 2, 1, 0))));
    feed(&mut matcher, &Vec::from_iter((100..120).map(|group| (0, group, 1, 0))));
    let (equal, faults, _) = settle(&mut matcher, 0);
    assert_eq!((matcher.one_in(), equal, faults.len()), (2, 50, 10));
}

#[test]
fn by_key_a_result_without_an_equal_waits_to_see_whether_it_is_different_or_missing() {
    let steps = [(0, 1, 10, 1), (1, 1, 11, 2)];
    let [mut different, mut missing] = [(); 2].map(|()| fed(Matching::Key, &steps));
    assert_eq!([&mut different, &mut missing].map(|matcher| settle(matcher, 1)), [(0, vec![], 1), (0, vec![], 1)]);
    assert_eq!(settle(&mut different, 2), (0, vec![[Some(10), Some(11)]], 0));
    feed(&mut missing, &[(0, 1, 11, 2)]);
    assert_eq!(settle(&mut missing, 2), (1, vec![[Some(10), None]], 0));
}

#[test]
fn an_aggregate_may_skip_updates_if_it_ends_at_the_same_value() {
    let mut matcher = fed(
        Matching::Latest,
        &[
            (0, 1, 1, 1),
            (0, 1, 2, 1),
            (0, 1, 3, 1),
            (1, 1, 3, 1),
            (0, 2, 1, 1),
            (0, 2, 2, 1),
            (0, 2, 1, 1),
            (1, 2, 1, 1),
        ],
    );
    assert_eq!(settle(&mut matcher, 1), (3, vec![], 0));
}

#[test]
fn an_aggregate_that_strays_is_undecided_while_its_key_is_busy_and_different_once_it_rests() {
    let mut matcher = fed(Matching::Latest, &[(0, 1, 1, 1), (1, 1, 101, 1), (0, 1, 2, 2), (1, 1, 102, 2)]);
    assert_eq!(settle(&mut matcher, 1), (0, vec![], 1));
    assert_eq!(settle(&mut matcher, 2), (0, vec![[Some(2), Some(102)]], 0));
}

#[test]
fn a_lane_that_is_ahead_is_held_back_and_what_still_does_not_fit_is_sampled() {
    let mut matcher = Matcher::new(Matching::Stamp, 0.0, 100 * OVERHEAD_BYTES);
    feed(&mut matcher, &Vec::from_iter((0..50).map(|group| (0, group, group, 0))));
    assert_eq!([[Some(1), None], [None, None]].map(|finished| matcher.holds_back(0, finished)), [true, false]);
    assert_eq!((matcher.holds_back(1, [None, Some(1)]), matcher.one_in()), (false, 1));

    feed(&mut matcher, &Vec::from_iter((50..800).map(|group| (0, group, group, 0))));
    assert_eq!((matcher.one_in(), matcher.bytes), (8, [100 * OVERHEAD_BYTES, 0]));
    feed(&mut matcher, &Vec::from_iter((0..800).map(|group| (1, group, group, 0))));
    assert_eq!(settle(&mut matcher, 0), (100, vec![], 0));
}
