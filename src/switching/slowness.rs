//! Holds the finding that a warming lane can never catch up, until that has been untrue for a while.
//!
//! It compares two estimates, and so comes and goes for a lane that is only a little too slow. One look would let that in.

use crate::model::Time;

/// As long as the input rate is averaged over, so that one lull in the input lifts no finding.
const HOLD_MS: i64 = 5000;

#[derive(Debug, Default)]
pub struct Slowness(Option<Finding>);

#[derive(Debug)]
pub struct Finding {
    pub why: String,
    /// The warm-up's progress when it was first made. No later progress counts while it holds.
    pub strides: i64,
    last_made: Time,
}

impl Slowness {
    /// `too_slow` is what the lane's profile says now.
    pub fn handle_look(&mut self, now: Time, too_slow: Option<String>, strides: i64) {
        let strides = self.0.as_ref().map_or(strides, |held| held.strides);
        let held = self.0.take().filter(|held| now < held.last_made.plus(HOLD_MS));
        self.0 = too_slow.map(|why| Finding { why, strides, last_made: now }).or(held);
    }

    pub fn finding(&self) -> Option<&Finding> {
        self.0.as_ref()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_finding_that_comes_and_goes_holds_until_it_stays_away() {
        let mut slowness = Slowness::default();
        for second in 0..30 {
            slowness.handle_look(Time(second * 1000), (second % 3 == 0 && second <= 15).then(String::new), second);
            assert_eq!(slowness.finding().map(|held| held.strides), (second < 20).then_some(0), "at {second} s");
        }
    }
}
