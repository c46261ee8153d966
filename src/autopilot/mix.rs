//! What the latest input is made of, from a sample: how its load falls over the buckets, and how much has low priority.

use std::collections::VecDeque;
use std::sync::Arc;

use super::seconds;
use crate::model::{Buckets, Time};

/// A bucket with this part of the load is moved for its own sake, and not along with its neighbours.
const HOT: f64 = 0.04;

/// The latest samples. At a low rate, chance would make one alone show a lane's load a tenth too high or low.
#[derive(Debug, Default)]
pub struct Samples(VecDeque<(Time, Vec<(i32, bool)>)>);

impl Samples {
    /// The most that one should have. Earlier ones make a smaller up to half of that, from the last `SPAN` seconds.
    pub const RECORDS: usize = 2000;
    const SPAN: f64 = 20.0;

    /// Each record gives its bucket, and whether its priority is low.
    pub fn handle_sample(&mut self, now: Time, records: Vec<(i32, bool)>) -> Mix {
        if Mix::of(&records).differs_from(&self.pooled()) {
            self.0.clear();
        }
        self.0.push_front((now, records));
        let mut newer = 0;
        self.0.retain(|(at, records)| {
            let needed = newer < Self::RECORDS / 2 && seconds(*at, now) <= Self::SPAN;
            newer += records.len();
            needed
        });
        self.pooled()
    }

    fn pooled(&self) -> Mix {
        Mix::of(&self.0.iter().flat_map(|(_, records)| records).copied().collect::<Vec<_>>())
    }
}

/// Without a sample the load is taken to be even, and any record to have low priority.
#[derive(Clone, Debug, Default)]
pub struct Mix {
    /// In order.
    sample: Arc<[i32]>,
    low: usize,
    even: bool,
}

impl Mix {
    fn of(records: &[(i32, bool)]) -> Self {
        let mut sample: Vec<_> = records.iter().map(|&(bucket, _)| bucket).collect();
        sample.sort_unstable();
        Mix { sample: sample.into(), low: records.iter().filter(|(_, low)| *low).count(), even: false }
    }

    /// By the Kolmogorov-Smirnov test, which chance alone passes once in a thousand times.
    fn differs_from(&self, other: &Mix) -> bool {
        let (own, others) = (self.sample.len() as f64, other.sample.len() as f64);
        let up_to = |mix: &Mix, edge: &i32| mix.sample.partition_point(|bucket| bucket <= edge) as f64;
        let chance = 1.95 * (1.0 / own + 1.0 / others).sqrt();
        let mut edges = self.sample.iter().chain(other.sample.iter());
        own * others > 0.0 && edges.any(|edge| (up_to(self, edge) / own - up_to(other, edge) / others).abs() > chance)
    }

    /// For a load that is known to be even.
    pub(super) fn even() -> Self {
        Mix { even: true, ..Mix::default() }
    }

    pub(super) fn is_known(&self) -> bool {
        self.even || !self.sample.is_empty()
    }

    pub(super) fn low(&self) -> f64 {
        if self.sample.is_empty() { 1.0 } else { self.low as f64 / self.sample.len() as f64 }
    }

    /// The part of the records that these get, of `all` buckets.
    pub(super) fn load(&self, buckets: &Buckets, all: i32) -> f64 {
        buckets.runs().map(|run| self.between(run.start, run.end, all)).sum()
    }

    fn between(&self, from: i32, to: i32, all: i32) -> f64 {
        let below = |edge| self.sample.partition_point(|&bucket| bucket < edge);
        match self.sample.len() {
            0 => f64::from(to - from) / f64::from(all),
            records => (below(to) - below(from)) as f64 / records as f64,
        }
    }

    /// Ways to take about this `part` of the load from `buckets`, in their order, and to leave some. The first moves a
    /// hot one only where the others are too few.
    pub(super) fn picks(&self, buckets: impl Iterator<Item = i32>, all: i32, part: f64) -> Vec<Buckets> {
        let weighed = buckets.map(|bucket| (bucket, self.between(bucket, bucket + 1, all)));
        let (mut hot, cold): (Vec<_>, Vec<_>) = weighed.partition(|&(_, load)| load >= HOT);
        hot.sort_by(|a, b| b.1.total_cmp(&a.1));
        let pick = |(hot_first, overshoots): (bool, bool)| {
            let (mut picked, mut left) = (Vec::new(), part);
            for takes_hot in [hot_first, !hot_first] {
                for &(bucket, load) in if takes_hot { &hot } else { &cold } {
                    if left >= if takes_hot { load } else { f64::EPSILON } {
                        picked.push(bucket);
                        left -= load;
                    }
                }
            }
            let rest = hot.iter().rev().map(|&(bucket, _)| bucket).find(|bucket| !picked.contains(bucket));
            picked.extend(rest.filter(|_| overshoots));
            picked.truncate((hot.len() + cold.len()).saturating_sub(1));
            Buckets::from_iter(picked)
        };
        let ways = [(false, false), (true, false), (false, true)].map(pick);
        let hottest = Buckets::from_iter(hot.first().filter(|_| hot.len() + cold.len() > 1).map(|&(bucket, _)| bucket));
        ways.into_iter().chain([hottest]).filter(|picked| !picked.is_empty()).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn picks(counts: &[usize], part: f64) -> Vec<Vec<i32>> {
        let records: Vec<_> = (0..).zip(counts).flat_map(|(bucket, &count)| vec![(bucket, false); count]).collect();
        let all = counts.len() as i32;
        Mix::of(&records).picks(0..all, all, part).iter().map(|picked| picked.runs().flatten().collect()).collect()
    }

    #[test]
    fn small_samples_are_pooled_until_they_are_old_or_there_are_enough_newer_records() {
        let mut samples = Samples::default();
        let mut low = |second: i64, count, low| samples.handle_sample(Time(second * 1000), vec![(0, low); count]).low();
        assert_eq!(
            [low(0, 300, true), low(4, 100, false), low(22, 100, true), low(24, 1000, false)],
            [1.0, 0.75, 0.5, 0.0]
        );
    }

    #[test]
    fn a_shift_of_the_keys_shows_at_once_and_a_small_difference_is_pooled() {
        let load_of_first = |hot: i32| {
            let sample = |hot| (0..200).map(|index| (if index < hot { 0 } else { index % 2 }, false)).collect();
            let mut samples = Samples::default();
            (0..4).for_each(|turn| drop(samples.handle_sample(Time(turn * 2000), sample(0))));
            samples.handle_sample(Time(8000), sample(hot)).load(&Buckets::first(1), 2)
        };
        assert_eq!([load_of_first(160), load_of_first(20)], [0.9, 0.51]);
    }

    #[test]
    fn hot_buckets_stay_while_the_others_are_enough() {
        let counts = [&[1, 30, 1, 30][..], &[1; 38]].concat();
        let ways = picks(&counts, 0.345);
        assert_eq!(ways[0], [0, 2].into_iter().chain(4..37).collect::<Vec<_>>());
        assert_eq!(ways[1], [0, 1, 2, 4, 5, 6]);
    }

    #[test]
    fn partitions_are_packed_by_their_loads_and_one_is_always_left() {
        assert_eq!(picks(&[50, 10, 25, 15], 0.41)[0], [2, 3]);
        assert!(picks(&[50, 50], 1.0).iter().all(|way| way.len() == 1));
        assert!(picks(&[100], 0.5).is_empty());
    }
}
