//! How fast counts rise, and so how long a backlog will last.

use std::collections::VecDeque;

use crate::autopilot::seconds;
use crate::model::Time;

/// The latest sizes of one backlog.
#[derive(Debug, Default)]
pub(super) struct Drain {
    sizes: VecDeque<(Time, f64)>,
    from: Time,
}

impl Drain {
    /// One that takes no notice of the backlog before that moment.
    pub fn beginning_at(from: Time) -> Self {
        Drain { sizes: VecDeque::new(), from }
    }

    /// The seconds until it is gone, at the pace of the last `span`. That is 0 until it has been watched for so long.
    pub fn handle_backlog(&mut self, now: Time, backlog: f64, span: f64) -> f64 {
        self.sizes.extend((now >= self.from).then_some((now, backlog)));
        while self.sizes.get(1).is_some_and(|&(second, _)| seconds(second, now) >= span) {
            self.sizes.pop_front();
        }
        if self.sizes.front().is_none_or(|&(first, _)| seconds(first, now) < span) {
            return 0.0;
        }
        let pace = slope(self.sizes.iter().map(|&(at, backlog)| (-seconds(at, now), -backlog)));
        if pace > 0.0 { backlog / pace } else { f64::INFINITY }
    }
}

/// By least squares. A count rises in steps, one for each commit, so its first and last values alone say little.
pub(super) fn slope(points: impl ExactSizeIterator<Item = (f64, f64)> + Clone) -> f64 {
    let (middle, first) = (points.clone().map(|(at, _)| at).sum::<f64>() / points.len() as f64, points.clone().next());
    let rise: f64 = points.clone().map(|(at, count)| (at - middle) * (count - first.unwrap_or_default().1)).sum();
    (rise / points.map(|(at, _)| (at - middle).powi(2)).sum::<f64>()).max(0.0)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_backlog_lasts_by_its_latest_pace_and_for_ever_if_it_grows() {
        let (mut drain, mut backlog, mut now) = (Drain::default(), 100_000.0, Time(0));
        let mut watch = |ticks: usize, pace: f64| {
            let tick = |_| {
                (now, backlog) = (now.plus(250), backlog - pace / 4.0);
                drain.handle_backlog(now, backlog, 3.0)
            };
            (0..ticks).map(tick).collect::<Vec<_>>()[ticks - 1].round()
        };
        assert_eq!(watch(8, 1000.0), 0.0);
        assert_eq!(watch(32, 1000.0), 90.0);
        assert_eq!(watch(16, 10_000.0), 5.0);
        assert_eq!(watch(16, -100.0), f64::INFINITY);
    }

    #[test]
    fn a_pause_before_its_beginning_does_not_make_a_backlog_look_longer() {
        let longest = |mut drain: Drain| {
            let backlog = |ms: i64| (60_000 - (ms - 1000).max(0)) as f64;
            (0..40).map(|tick| drain.handle_backlog(Time(tick * 250), backlog(tick * 250), 3.0)).fold(0.0, f64::max)
        };
        assert!(longest(Drain::default()) > 70.0);
        assert_eq!(longest(Drain::beginning_at(Time(1000))).round(), 57.0);
    }
}
