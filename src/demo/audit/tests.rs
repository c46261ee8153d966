use serde_json::json;

use super::*;
use crate::demo::work::Worker;
use crate::demo::{Clock, input};

/// As an engine would write it, with no key or timestamp to go by.
fn bare(mut value: Value) -> Message {
    value["lane"] = json!("blue");
    value["window_end"] = json!("1970-01-01 00:00:00");
    let headers = vec![("laneswitch-lane".into(), Some("blue".into()))];
    Message { value: Some(value.to_string().into()), headers, ..Message::default() }
}

/// How many are lost, repeated, reordered and wrong.
fn harms(job: &Job, source: &[Message], sink: impl IntoIterator<Item = Value>) -> [usize; 4] {
    let found = audit(job, source, &sink.into_iter().map(bare).collect::<Vec<_>>());
    [found.lost, found.repeated, found.reordered, found.wrong]
}

fn count_harms(source: &[Message], sink: &[(u64, u64)]) -> [usize; 4] {
    let sink = sink.iter().map(|(id, count)| json!({ "id": id, "key": id % 64, "count": count }));
    harms(&Job { work: Work::Count, ..Job::default() }, source, sink)
}

/// Inputs are a key and a time, and keys 0 and 1 have a partition each. Results are key 0's end and count.
fn window_harms(clock: Clock, source: &[(u64, i64)], sink: &[(i64, u64)]) -> [usize; 4] {
    let job = Job { work: Work::Window { size_ms: 100, slide_ms: 100, grace_ms: 20, clock }, ..Job::default() };
    let source: Vec<_> = source.iter().map(|&(key, time)| Message { timestamp: Some(time), ..input(key, 2) }).collect();
    harms(&job, &source, sink.iter().map(|(end, count)| json!({ "key": 0, "end": end, "count": count })))
}

#[test]
fn each_kind_of_harm_is_found() {
    let (job, source) = (Job::default(), [0, 64, 128].map(|id| input(id, 1)));
    let delivered = |job: &Job, index: usize, lane: &str| Message {
        headers: vec![("laneswitch-lane".into(), Some(lane.into()))],
        ..job.results(&source[index], lane, 1).remove(0)
    };
    let [a, b, c] = [(0, "blue"), (1, "blue"), (2, "green")].map(|(index, lane)| delivered(&job, index, lane));
    let harms = |sink: &[&Message]| {
        let found = audit(&job, &source, &sink.iter().copied().cloned().collect::<Vec<_>>());
        [found.lost, found.repeated, found.reordered, found.wrong, found.lane_changes]
    };
    assert_eq!(harms(&[&a, &b, &c]), [0, 0, 0, 0, 1]);
    assert_eq!(harms(&[&a, &c]), [1, 0, 0, 0, 1]);
    assert_eq!(harms(&[&a, &b, &delivered(&job, 1, "green"), &c]), [0, 1, 0, 0, 1]);
    assert_eq!(harms(&[&a, &c, &b]), [0, 0, 1, 0, 2]);
    assert_eq!(harms(&[&a, &b, &delivered(&Job { faulty: true, ..job.clone() }, 2, "green")]), [1, 0, 0, 1, 1]);
    assert_eq!(harms(&[&a, &b, &Message { headers: vec![], ..c.clone() }]), [1, 0, 0, 1, 1]);
}

#[test]
fn a_map_is_judged_by_its_values_alone_only_if_the_job_says_so() {
    let (source, job) = ([0, 64].map(|id| input(id, 1)), Job { judged_by_value: true, ..Job::default() });
    let sink = |ids: [u64; 2]| ids.map(|id| json!({ "id": id, "copy": 0, "score": id + 1 }));
    assert_eq!(harms(&Job::default(), &source, sink([0, 64])), [2, 0, 0, 2]);
    assert_eq!(harms(&job, &source, sink([0, 64])), [0, 0, 0, 0]);
    assert_eq!(harms(&job, &source, sink([64, 0])), [0, 0, 1, 0]);
}

#[test]
fn each_kind_of_harm_to_a_running_count_is_found() {
    let source = [0, 1, 64, 128].map(|id| input(id, 1));
    assert_eq!(count_harms(&source, &[(0, 1), (64, 2), (128, 3), (1, 1)]), [0, 0, 0, 0]);
    assert_eq!(count_harms(&source, &[(0, 1), (128, 3), (1, 1)]), [1, 0, 0, 0]);
    assert_eq!(count_harms(&source, &[(0, 1), (64, 2), (64, 2), (128, 3), (1, 1)]), [0, 1, 0, 0]);
    assert_eq!(count_harms(&source, &[(0, 1), (128, 3), (64, 2), (1, 1)]), [0, 0, 1, 0]);
    assert_eq!(count_harms(&source, &[(0, 1), (64, 2), (128, 1), (1, 1)]), [1, 0, 0, 1], "the state was lost");
    assert_eq!(count_harms(&source, &[(0, 1), (64, 2), (128, 4), (1, 1)]), [1, 0, 0, 1], "an input was fed twice");
}

#[test]
fn a_count_may_take_a_keys_partitions_in_any_one_order() {
    let source = [input(0, 1), input(64, 1), Message { partition: 1, ..input(128, 1) }];
    assert_eq!(count_harms(&source, &[(0, 1), (128, 2), (64, 3)]), [0, 0, 0, 0]);
    assert_eq!(count_harms(&source, &[(128, 1), (0, 2), (64, 3)]), [0, 0, 0, 0]);
    assert_ne!(count_harms(&source, &[(0, 1), (128, 1), (64, 3)]), [0, 0, 0, 0]);
    assert_ne!(count_harms(&source, &[(64, 1), (0, 2), (128, 3)]), [0, 0, 0, 0]);
}

#[test]
fn each_kind_of_harm_to_windows_is_found() {
    let harms = |sink| window_harms(Clock::Slowest, &[(0, 10), (0, 99), (0, 100), (0, 220)], sink);
    assert_eq!(harms(&[(100, 2), (200, 1)]), [0, 0, 0, 0]);
    assert_eq!(harms(&[(100, 2)]), [1, 0, 0, 0]);
    assert_eq!(harms(&[(100, 2), (100, 2), (200, 1)]), [0, 1, 0, 0]);
    assert_eq!(harms(&[(200, 1), (100, 2)]), [0, 0, 1, 0]);
    assert_eq!(harms(&[(100, 1), (200, 1)]), [1, 0, 0, 1], "a partial count");
    assert_eq!(harms(&[(100, 2), (150, 1), (200, 1)]), [0, 0, 0, 1], "no such window");
}

#[test]
fn a_window_may_be_absent_until_every_partition_has_passed_its_grace() {
    let harms = |other, sink| window_harms(Clock::Slowest, &[(0, 10), (0, 500), (1, other)], sink);
    assert_eq!(harms(119, &[]), [0, 0, 0, 0]);
    assert_eq!(harms(119, &[(100, 1)]), [0, 0, 0, 0]);
    assert_eq!(harms(120, &[]), [1, 0, 0, 0]);
}

#[test]
fn a_late_input_may_count_only_where_another_partition_can_hold_the_clock_back() {
    let source = [(0, 10), (0, 120), (0, 20), (1, 120)];
    let clean = |clock, source| [1, 2].map(|count| window_harms(clock, source, &[(100, count)]) == [0; 4]);
    assert_eq!(clean(Clock::Slowest, &source), [true, true]);
    assert_eq!(clean(Clock::Slowest, &source[..3]), [true, false]);
    assert_eq!(clean(Clock::PerPartition, &source), [true, false]);
}

#[test]
fn the_sample_job_agrees_with_the_reference() {
    let windows = [Clock::Slowest, Clock::PerPartition, Clock::Fastest].map(|clock| Work::Window {
        size_ms: 500,
        slide_ms: 200,
        grace_ms: 50,
        clock,
    });
    for work in windows.into_iter().chain([Work::Map, Work::Count]) {
        let job = Job { work, ..Job::default() };
        let timed = |id| Message { timestamp: Some((id * 3 + id * 7 % 40) as i64), ..input(id, 4) };
        let (mut source, mut worker): (Vec<_>, _) = ((0..1000).map(timed).collect(), Worker::new(&job, "blue", 4));
        let label = |result| Message { headers: vec![("laneswitch-lane".into(), Some("blue".into()))], ..result };
        let sink: Vec<_> = source.iter().flat_map(|input| worker.handle(input)).map(label).collect();
        source.sort_by_key(|input| input.partition);
        let found = audit(&job, &source, &sink);
        assert!(found.is_clean() && found.results > 500, "{work:?}: {found}");
    }
}

#[test]
fn an_input_that_the_source_has_twice_is_due_twice() {
    let (job, source) = (Job { judged_by_value: true, ..Job::default() }, [input(0, 1), input(0, 1)]);
    let delivered = |times| harms(&job, &source, vec![json!({ "id": 0, "copy": 0, "score": 1 }); times]);
    assert_eq!([1, 2, 3].map(delivered), [[1, 0, 0, 0], [0; 4], [0, 1, 0, 0]]);
}
