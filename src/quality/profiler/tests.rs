use super::*;
use crate::model::{Attempt, Epoch, LaneAck, Match, SourceOffset, Stage, Tenure, Terms, Variant};

fn lanes() -> Vec<Lane> {
    ["blue", "green"].map(|name| Lane::sample(name, Match::None)).into()
}

/// A job on one partition that gets 1,000 inputs a second from `fed_from`, and commits on a timer.
#[derive(Clone, Copy)]
struct Job {
    fed_from: i64,
    commit_ms: i64,
    /// Inputs a second.
    capacity: i64,
    transactional: bool,
    /// It does nothing in this stretch.
    down: (i64, i64),
    /// Markers a second in the source.
    markers: i64,
}

const JOB: Job = Job { fed_from: 0, commit_ms: 500, capacity: 100_000, transactional: true, down: (0, 0), markers: 0 };

impl Job {
    fn fed(&self, ms: i64) -> i64 {
        (ms - self.fed_from).max(0)
    }

    fn done(&self, ms: i64) -> i64 {
        let worked = self.fed(ms) - (ms.min(self.down.1) - self.down.0).max(0);
        if (self.down.0..self.down.1).contains(&ms) {
            return self.fed(self.down.0).min(worked * self.capacity / 1000);
        }
        self.fed(ms).min(worked * self.capacity / 1000)
    }

    fn committed(&self, ms: i64) -> i64 {
        self.done(ms / self.commit_ms * self.commit_ms)
    }

    /// Drives the profiler over these milliseconds, with acknowledgements as late as they come. Counts the looks.
    fn run(&self, profiler: &mut Profiler, plan: &Plan, lane: &str, times: std::ops::Range<i64>) -> usize {
        let mut looks = 0;
        for ms in times {
            let (acked, now) = (ms / 250 * 250, Time(ms));
            let (fed, in_flight) = (self.fed(acked), self.fed(acked) - self.committed(acked / 200 * 200));
            let next = SourceOffset(fed + fed * self.markers / 1000);
            let own = LaneAck { lane: lane.into(), next, in_flight, ..LaneAck::default() };
            let ack = |lanes| FeedAck { sequence: plan.sequence, lanes, ..FeedAck::default() };
            profiler.handle_source(Time(ms / 200 * 200), self.fed(ms / 200 * 200));
            profiler.handle_job(lane, self.committed(ms / 200 * 200));
            profiler.handle_plan(now, plan, &lanes(), &[&ack(vec![own]), &ack(Vec::new())]);
            if let Some((_, due)) = profiler.next_look().filter(|&(at, _)| at <= now) {
                let (due, shown) =
                    (due.name.clone(), if self.transactional { self.committed(ms) } else { self.done(ms) });
                let [inputs, outputs, committed] = [self.fed(ms), shown, self.committed(ms)].map(|offset| vec![offset]);
                profiler.handle_probe(
                    now,
                    &due,
                    Some(&Probe { at: now, inputs, outputs, committed }).filter(|_| due == lane),
                );
                looks += 1;
            }
        }
        looks
    }

    fn learnt(&self, ms: i64) -> (Profiler, Profile) {
        let mut profiler = Profiler::new(Profiles::default());
        self.run(&mut profiler, &Plan::sample(), "blue", 0..ms);
        let profile = profiler.profiles.lanes[0].clone();
        (profiler, profile)
    }
}

#[track_caller]
fn assert_near(found: Option<f64>, wanted: f64, share: f64) {
    assert!(found.is_some_and(|found| (found - wanted).abs() <= wanted * share), "{found:?} is not near {wanted}");
}

#[test]
fn any_commit_interval_is_timed_to_a_tenth_with_few_looks() {
    for commit_ms in [50, 600, 10_000] {
        let (job, mut profiler) = (Job { commit_ms, ..JOB }, Profiler::new(Profiles::default()));
        let looks = job.run(&mut profiler, &Plan::sample(), "blue", 0..120_000);
        assert_near(profiler.profiles.lanes[0].commit_ms.median(), commit_ms as f64, 0.1);
        assert_near(Some(profiler.profiles.input_rate), 1000.0, 0.01);
        assert!(looks < 120 * 20, "{looks} looks");
    }
}

#[test]
fn results_that_show_only_at_commits_are_told_from_those_that_stream() {
    assert_near(JOB.learnt(5000).1.output_ms.median(), 500.0, 0.1);
    assert!(Job { transactional: false, ..JOB }.learnt(5000).1.output_ms.median() < Some(20.0));
}

#[test]
fn a_pipeline_without_input_is_not_looked_at() {
    let job = Job { fed_from: i64::MAX, ..JOB };
    assert_eq!(job.run(&mut Profiler::new(Profiles::default()), &Plan::sample(), "blue", 0..30_000), 0);
}

#[test]
fn a_job_that_keeps_up_has_only_a_least_capacity_even_after_an_outage() {
    for down in [(0, 0), (20_000, 30_000)] {
        let capacity = Job { down, ..JOB }.learnt(60_000).1.capacity;
        assert!(capacity.at_least > 950.0 && capacity.at_most.is_none(), "{capacity:?}");
    }
}

#[test]
fn markers_in_the_source_do_not_make_a_dead_job_look_slow() {
    let capacity = Job { down: (20_000, i64::MAX), markers: 40, ..JOB }.learnt(60_000).1.capacity;
    assert!(capacity.at_least > 950.0 && capacity.at_most.is_none(), "{capacity:?}");
}

#[test]
fn a_job_with_a_backlog_has_its_capacity_bounded_until_it_does_better() {
    let (mut profiler, profile) = Job { capacity: 800, ..JOB }.learnt(40_000);
    let capacity = profile.capacity;
    assert!((760.0..=800.0).contains(&capacity.at_least), "{capacity:?}");
    assert!(capacity.at_most >= Some(800.0) && capacity.falls_short_of(1000.0), "{capacity:?}");
    JOB.run(&mut profiler, &Plan::sample().successor(), "blue", 40_000..50_000);
    assert!(!profiler.profiles.lanes[0].capacity.falls_short_of(1000.0));
}

#[test]
fn a_new_backlog_does_not_loosen_the_bound_that_an_earlier_one_gave() {
    let slow = Job { capacity: 900, ..JOB };
    let ((mut profiler, _), plan) = (slow.learnt(60_000), Plan::sample().successor());
    for ms in (60_000..80_000).step_by(100) {
        slow.run(&mut profiler, &plan, "blue", ms..ms + 100);
        let capacity = profiler.profiles.lanes[0].capacity;
        assert!(capacity.falls_short_of(1000.0), "{capacity:?} at {ms} ms");
    }
}

#[test]
fn a_lane_that_comes_into_use_has_its_first_commit_timed_apart() {
    let (mut profiler, _) = JOB.learnt(1000);
    let mut plan = Plan::sample().successor();
    let (new, variant) = (Tenure::new(lanes().remove(1), Epoch(2)), Variant::named("WDY").unwrap());
    plan.attempt = Some(Attempt::new(Stage::Prepare, plan.sequence, variant, Terms::default(), new));
    Job { fed_from: 1300, ..JOB }.run(&mut profiler, &plan, "green", 1000..4000);
    let green = &profiler.profiles.lanes[1];
    assert_near(green.first_ms.median(), 200.0, 0.2);
    assert_near(green.commit_ms.quantile(0.0), 500.0, 0.1);
}

#[test]
fn a_new_revision_or_a_reset_clears_a_profile() {
    let (plan, lanes) = (Plan::sample(), lanes());
    let (mut revised, mut reset) = (lanes.clone(), plan.successor());
    revised[0].revision = Some("2".into());
    reset.note_reset("blue");
    for (plan, lanes, kept) in [(&plan, &lanes, true), (&plan, &revised, false), (&reset, &lanes, false)] {
        let (mut profiler, _) = JOB.learnt(3000);
        assert_eq!(profiler.profiles.of(&lanes[0], plan).is_some(), kept);
        profiler.handle_plan(Time(3000), plan, lanes, &[]);
        assert_eq!(profiler.profiles.lanes[0].is_seen(), kept);
    }
}
