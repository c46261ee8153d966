//! Steadies the finding that a warming lane can never catch up.
//!
//! That compares two estimates, and so comes and goes for a lane that is only a little too slow. One look would let it in.

use crate::model::Time;

/// How long a finding outlasts its last look, while the margin is thin.
const HOLD_MS: i64 = 5000;

#[derive(Debug, Default)]
pub struct Slowness {
    /// The latest, and when it was made.
    finding: Option<(String, Time)>,
    /// The trial's strides when the finding first kept the lane out. A lane that is too slow makes no progress by more.
    pub strides: Option<i64>,
}

impl Slowness {
    /// `too_slow` is what the lane's profile says now. With `room` to spare a finding is lifted at once, so that a lane
    /// which is slower only than the bursts of its input gets in between two of them.
    pub fn handle_look(&mut self, now: Time, too_slow: Option<String>, room: bool) -> Option<String> {
        let held = self.finding.take().filter(|(_, made)| !room && now < made.plus(HOLD_MS));
        self.finding = too_slow.map(|why| (why, now)).or(held);
        self.strides.take_if(|_| self.finding.is_none());
        self.finding.as_ref().map(|(why, _)| why.clone())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_finding_that_comes_and_goes_holds_until_it_stays_away() {
        let mut slowness = Slowness::default();
        for second in 0..30 {
            let found = (second % 3 == 0 && second <= 15).then(String::new);
            assert_eq!(slowness.handle_look(Time(second * 1000), found, false).is_some(), second < 20, "at {second} s");
        }
    }

    #[test]
    fn room_to_spare_lifts_a_finding_at_once() {
        let mut slowness = Slowness::default();
        assert!(slowness.handle_look(Time(0), Some(String::new()), false).is_some());
        slowness.strides = Some(3);
        assert_eq!((slowness.handle_look(Time(1), None, true), slowness.strides), (None, None));
    }
}
