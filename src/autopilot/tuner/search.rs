//! Which settings to try next: a bounded search around the best so far, led by a Gaussian process.

use friedrich::gaussian_process::GaussianProcess;
use friedrich::kernel::SquaredExp;
use friedrich::prior::ConstantPrior;

use crate::autopilot::Sizes;
use crate::model::{Search, Setting, Trial, Tuning};

const MOST_TRIALS: usize = 24;
/// It ends after this many new settings in a row that were not kept.
const FRUITLESS: usize = 4;
/// Settings are kept if they are this much faster, both before and after another trial of those in force.
const MARGIN: f64 = 1.05;
/// What a trial costs in seconds, with the pause for new clients.
const TRIAL_COST: f64 = 1.0;
/// The seconds of backlog in which the least gain would repay a search that finds nothing.
const REPAYS: f64 = FRUITLESS as f64 * TRIAL_COST / (MARGIN - 1.0);
/// One trial is enough for this much, which no warming up would explain.
const PLAIN: f64 = 3.0;
/// Each setting moves by this factor, and is one unit of the model's distance.
const STEP: i64 = 4;
/// Read, batch, commit and `max_in_flight`: their defaults, and the least and the most that are tried.
const DEFAULTS: [i64; 4] = [512 << 10, 256 << 10, 100, 1_000_000];
const LEAST: [i64; 4] = [32 << 10, 16 << 10, 25, 15_000];
const MOST: [i64; 4] = [2 << 20, 512 << 10, 400, 1_000_000];

/// The file's settings, with the defaults for what it leaves out.
pub fn given_tuning(lane: &str, given: [Option<i64>; 4]) -> Tuning {
    tuning(lane, std::array::from_fn(|index| given[index].unwrap_or(DEFAULTS[index])))
}

fn tuning(lane: &str, [read_bytes, batch_bytes, commit_ms, max_in_flight]: [i64; 4]) -> Tuning {
    Tuning { read_bytes, batch_bytes, commit_ms, lane: lane.into(), max_in_flight }
}

fn values(own: &Tuning) -> [i64; 4] {
    [own.read_bytes, own.batch_bytes, own.commit_ms, own.max_in_flight]
}

/// That of its latest trial.
pub(super) fn rate_of(search: &Search, setting: &Setting) -> Option<f64> {
    search.trials.iter().rfind(|trial| trial.setting == *setting).map(|trial| trial.rate)
}

fn count(search: &Search, setting: &Setting) -> usize {
    search.trials.iter().filter(|trial| trial.setting == *setting).count()
}

pub(super) fn record(search: &mut Search, trial: Trial) {
    let margin = if count(search, &trial.setting) == 1 { MARGIN } else { PLAIN };
    if rate_of(search, &search.kept).is_some_and(|kept| trial.rate > kept * margin) {
        search.kept = trial.setting.clone();
    }
    search.trials.push(trial);
}

/// Whether trials beyond the defaults are paid for, by a gain so far or by a backlog that `lasts` so many seconds more.
pub(super) fn may_venture(search: &Search, lasts: f64) -> bool {
    search.kept != search.given || lasts >= REPAYS
}

pub(super) fn has_ended(search: &Search) -> bool {
    let since_kept = search.trials.iter().skip_while(|trial| trial.setting != search.kept);
    search.trials.len() >= MOST_TRIALS || since_kept.filter(|trial| trial.setting != search.kept).count() >= FRUITLESS
}

pub(super) fn next(search: &Search, max_delay: f64, sizes: Option<Sizes>, lasts: f64) -> Option<Setting> {
    let Some(kept) = rate_of(search, &search.kept) else { return Some(search.kept.clone()) };
    let contends = |trial: &Trial| trial.rate > kept * MARGIN && count(search, &trial.setting) == 1;
    match &search.trials[..] {
        all if all.len() >= MOST_TRIALS => None,
        // A job gets faster as it warms up, so the settings in force must have their chance at that too.
        [.., last] if contends(last) => Some(search.kept.clone()),
        [.., before, last] if last.setting == search.kept && contends(before) => Some(before.setting.clone()),
        _ if has_ended(search) => None,
        _ => propose(search, kept, max_delay, sizes, may_venture(search, lasts)),
    }
}

fn propose(search: &Search, kept: f64, max_delay: f64, sizes: Option<Sizes>, ventures: bool) -> Option<Setting> {
    let (lane, mut most) = (&search.given.tuning.lane, MOST);
    // A result waits for two commits.
    most[2] = most[2].min((max_delay * 1e3 / 8.0) as i64).max(1);
    let bounded =
        |values: [i64; 4]| tuning(lane, std::array::from_fn(|index| values[index].max(LEAST[index]).min(most[index])));
    // Larger settings each gain too little for a trial to show, so they are first tried together.
    let [defaults, largest] = [DEFAULTS, MOST].map(|own| {
        Some(Setting { tuning: bounded(own), size: search.kept.size }).filter(|own| count(search, own) == 0)
    });
    if defaults.is_some() || !ventures {
        return defaults;
    }
    if largest.is_some() {
        return largest;
    }
    let own = values(&search.kept.tuning);
    let neighbour = |number: i32| {
        let way = |index: usize| number / 3_i32.pow(index as u32) % 3;
        let moved =
            |index: usize| [own[index] / STEP, own[index], own[index].saturating_mul(STEP)][way(index) as usize];
        let resized = |(size, sizes): (i32, Sizes)| {
            [size / 2, size, size * 2][way(4) as usize].clamp(sizes.min.max(1), sizes.max)
        };
        Setting { tuning: bounded(std::array::from_fn(moved)), size: search.kept.size.zip(sizes).map(resized) }
    };
    let untried: Vec<_> = (0..3_i32.pow(5)).map(neighbour).filter(|setting| count(search, setting) == 0).collect();
    untried.first()?;
    let places: Vec<_> = search.trials.iter().map(|trial| place(&trial.setting)).collect();
    let gains = search.trials.iter().map(|trial| (trial.rate / kept.max(1.0)).max(0.1).ln()).collect();
    // What is far from every trial is taken to be a little worse than the best, which keeps the steps short.
    let model = GaussianProcess::builder(places, gains)
        .set_prior(ConstantPrior::new(-0.2))
        .set_kernel(SquaredExp::new(1.5, 0.1))
        .set_noise(0.05)
        .train();
    let (means, variances) = model.predict_mean_variance(&untried.iter().map(place).collect::<Vec<_>>());
    let hopes = means.into_iter().zip(variances).map(|(mean, variance)| mean + variance.max(0.0).sqrt());
    untried.into_iter().zip(hopes).max_by(|a, b| a.1.total_cmp(&b.1)).map(|(setting, _)| setting)
}

fn place(setting: &Setting) -> Vec<f64> {
    let size = setting.size.map_or(0.0, |size| f64::from(size.max(1)).log2());
    values(&setting.tuning).into_iter().map(|value| (value.max(1) as f64).log(STEP as f64)).chain([size]).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Searches until nothing is due, under a backlog that `lasts`. `rate` also gets the trial's number.
    fn searched(given: [i64; 4], sizes: Option<Sizes>, lasts: f64, rate: impl Fn(&Setting, usize) -> f64) -> Search {
        let given = Setting { tuning: tuning("blue", given), size: sizes.map(|sizes| sizes.initial) };
        let mut search = Search { given: given.clone(), kept: given, trials: Vec::new() };
        while let Some(setting) = next(&search, 10.0, sizes, lasts) {
            let rate = rate(&setting, search.trials.len());
            record(&mut search, Trial { setting, rate });
        }
        search
    }

    #[test]
    fn from_poor_settings_it_gets_past_the_defaults_to_the_best_with_the_size_too() {
        let sizes = Some(Sizes { min: 1, max: 8, initial: 4, start_up: 0.0 });
        let best = place(&Setting { tuning: tuning("blue", [512 << 10, 256 << 10, 400, 1_000_000]), size: Some(2) });
        let rate = |setting: &Setting, _| {
            let off = |index: usize| (place(setting)[index] - best[index]).abs();
            1e5 * (-0.3 * off(2) - 0.3 * off(4) - 0.02 * (off(0) + off(1) + off(3))).exp()
        };
        let search = searched([1024, 1024, 1, 100], sizes, 30.0, rate);
        assert!(rate(&search.kept, 0) >= 0.9e5, "{search:?}");
    }

    #[test]
    fn a_job_that_only_warms_up_leaves_the_settings_as_they_were() {
        let search = searched(DEFAULTS, None, 600.0, |_, trial| if trial == 0 { 1000.0 } else { 2000.0 });
        assert_eq!((&search.kept, search.trials.len()), (&search.given, FRUITLESS + 2));
    }

    #[test]
    fn a_short_backlog_gets_no_trial_but_the_defaults_and_leaves_the_rest_for_a_long_one() {
        for (given, trials) in [(DEFAULTS, 1), ([128 << 10, 64 << 10, 100, 60_000], 2)] {
            let search = searched(given, None, 60.0, |_, _| 1000.0);
            assert_eq!((&search.kept, search.trials.len()), (&search.given, trials));
            assert!(!has_ended(&search) && next(&search, 10.0, None, 100.0).is_some());
        }
    }
}
