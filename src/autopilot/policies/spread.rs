//! Shares the buckets between lanes, by their capacities and by the load that the buckets bring.

use super::choose::{brake, patience, queue};
use crate::autopilot::action::{Action, Call, Manner};
use crate::autopilot::scene::{CAUTION, ENOUGH, Known, Scene};
use crate::autopilot::sight::Course;
use crate::autopilot::{Spread, pace};
use crate::model::{Buckets, Concern, MAX_OWNERS, Portion, Share};
use crate::switching::words;

/// Buckets move only to cut the busier lane's use by this much, or to come nearer to the aim by this part of the load.
const GAIN: f64 = 0.05;
const DRIFT: f64 = 0.1;
/// A change takes this long, and three commits, to show in the figures.
const SETTLES: f64 = 2.0;
/// A lane has no queue while its input waits no longer than this, besides a commit.
const PROMPT: f64 = 0.5;
/// A capacity that is in doubt is taken to be this many times as large.
const MORE: f64 = 1.3;

/// Lanes that are to share a rate. The serving one is the first, and the others are in the order of preference.
struct Crew<'a> {
    scene: &'a Scene<'a>,
    lanes: Vec<Known<'a>>,
    rate: f64,
    capacities: Vec<f64>,
    /// The part of the load that each should have.
    aims: Vec<f64>,
}

/// Other buckets for one of a crew, from the serving lane or for it.
struct Change<'a> {
    lane: Known<'a>,
    buckets: Buckets,
    /// The part of the load that it gains. Less than none goes back.
    moved: f64,
    /// The part of its capacity that the busier of the two would need.
    strain: f64,
    /// By how much it cuts that, and the part of the load that is out of place.
    gain: f64,
    nearer: f64,
}

/// `None` leaves the choice of one lane to go ahead.
pub(super) fn call(scene: &Scene) -> Option<Call> {
    match &scene.sight.course {
        Course::Spread => Some(adjust(scene)),
        Course::Steady if scene.settings.spread != Spread::None && !scene.sight.indivisible => {
            scene.preferred().find(|lane| lane.name() == scene.serving.name())?;
            widen(scene, scene.heir().or(scene.others().find(Known::is_available))?)
        }
        _ => None,
    }
}

/// The whole stream waits for the queue of a lane that gives keys back, so that must be relieved at half the delay.
fn in_danger(scene: &Scene, lane: Known, lead: f64) -> Option<String> {
    let halts = lane.name() != scene.serving.name() && !scene.sight.by_partition;
    scene.danger_above(if halts { CAUTION / 2.0 } else { CAUTION }, lane, lead)
}

/// Gives a lane its first buckets, if there is a reason to.
fn widen<'a>(scene: &'a Scene<'a>, lane: Known<'a>) -> Option<Call> {
    let (settings, sight, lead) = (scene.settings, scene.sight, lane.sight.switch.lead);
    let (rate, first) = (scene.forecast.at(lead * 2.0), sight.course == Course::Steady);
    let free = sight.reserved.is_none() && (if first { scene.stayed() } else { scene.rested }) >= settings.min_stay;
    let balances =
        settings.spread == Spread::Balance && free && rate > 0.0 && sight.mix.is_known() && !sight.aside.waiting;
    let short = first || scene.owners().map(|own| own.potential()).sum::<f64>() < rate * ENOUGH;
    let danger = scene.owners().filter(|_| short).find_map(|own| in_danger(scene, own, lead));
    let why = danger.or(balances.then(|| "the lanes are to be balanced".into())).filter(|_| !sight.aside.busy)?;
    let crew = Crew::new(scene, Some(lane), rate);
    let change = crew.change(lane).filter(|change| !crew.is_outdone(change))?;
    Some(scene.preparation(lane, rate * change.moved, &why).unwrap_or_else(|| {
        // With state the warm-up is of its own partitions alone.
        let tried = lane.keeps_up_with(scene.forecast.rate()) || lane.is_doubtful() || sight.by_partition;
        let ((share, portion), manner) = (crew.portion(&change), if tried { Manner::Tried } else { Manner::Untried });
        let action = Action::Spread { lane: lane.name().into(), manner, share, portion };
        Call::act(Concern::Spread, action, why, crew.outcome(Some(&change)))
    }))
}

fn adjust<'a>(scene: &'a Scene<'a>) -> Call {
    if let Some(call) = narrow(scene) {
        return call;
    }
    let lead = 1.0 + scene.owners().map(|lane| lane.wait()).sum::<f64>();
    let settled = scene.rested >= SETTLES + 3.0 * (lead - 1.0);
    let idle = scene.others().filter(|lane| !lane.sight.owner && lane.is_available());
    let next = scene.ablest(idle).filter(|_| settled && scene.owners().count() < MAX_OWNERS);
    let widened = next.and_then(|lane| widen(scene, lane));
    if let Some(call) = widened.clone().filter(|call| call.action.is_some()) {
        return call;
    }
    let danger = scene.owners().find_map(|lane| in_danger(scene, lane, lead));
    let usual = if danger.is_some() { 0.0 } else { scene.forecast.peak(scene.settings.min_stay) };
    let crew = Crew::new(scene, None, scene.forecast.at(lead * 2.0).max(usual));
    let due = if danger.is_some() { settled } else { scene.rested >= scene.settings.min_stay && crew.rate > 0.0 };
    let astray = |lane: &&Known| due && crew.lack(**lane).abs() > if danger.is_some() { 0.0 } else { DRIFT };
    let mut changes: Vec<_> = crew.lanes[1..].iter().filter(astray).filter_map(|&lane| crew.change(lane)).collect();
    if let (Some(why), [change]) = (&danger, &changes[..])
        && crew.is_outdone(change)
    {
        let name = change.lane.name();
        return Call::act(
            Concern::Spread,
            Action::Promote { lane: name.into() },
            why.clone(),
            format!("{name} serves alone"),
        );
    }
    let relieves = |change: &Change| {
        in_danger(scene, if change.moved > 0.0 { scene.serving } else { change.lane }, lead).is_some()
    };
    changes
        .retain(|change| if danger.is_some() { change.gain > GAIN && relieves(change) } else { change.nearer > DRIFT });
    match (changes.iter().max_by(|a, b| a.gain.total_cmp(&b.gain)), danger) {
        (Some(change), danger) => {
            let ((share, portion), lane) = (crew.portion(change), change.lane.name().into());
            let why =
                danger.unwrap_or_else(|| format!("the load or the capacities have changed, at {}", pace(crew.rate)));
            Call::act(Concern::Spread, Action::Reshare { lane, share, portion }, why, crew.outcome(Some(change)))
        }
        (None, Some(why)) => widened.unwrap_or_else(|| {
            Call::hold(
                Concern::Spread,
                "strained",
                format!("{why}, and no other share would help yet"),
                crew.outcome(None),
            )
        }),
        (None, None) => {
            let has = |lane: &Known| format!("{} has {}", lane.name(), crew.share(&lane.sight.buckets));
            let reason = format!("{} of the keys", words::list(crew.lanes[1..].iter().map(has)));
            Call::hold(Concern::Spread, "spread", reason, crew.outcome(None))
        }
    }
}

/// Takes the least preferred lane out, once the others can do without it.
fn narrow(scene: &Scene) -> Option<Call> {
    let (settings, mut rest) = (scene.settings, Vec::from_iter(scene.owners()));
    let last = rest.pop()?;
    // Deferred records are replayed to one lane. One that has just died is not known to have stalled yet.
    let may_end = (settings.spread == Spread::Relieve || scene.sight.aside.waiting)
        && scene.flow.delay <= settings.max_delay
        && rest.iter().all(|lane| lane.silence < lane.wait() * 3.0 + PROMPT);
    let (most, span) = (rest.iter().map(Known::potential).sum(), patience(scene, scene.serving));
    let reason = match settings.spread {
        Spread::None => "`spread` is off".into(),
        _ if !settings.prefer.iter().any(|own| own == last.name()) => format!("{} is not in `prefer`", last.name()),
        _ if may_end && scene.rested >= settings.min_stay && scene.is_calm_at(most, span) => {
            format!("{}, which is ample again", words::list(rest.iter().map(Known::ability)))
        }
        _ => return None,
    };
    let names = words::list(rest.iter().map(Known::name));
    let expected = format!("{names} {}", if rest.len() > 1 { "share the keys" } else { "serves alone" });
    Some(Call::act(Concern::Spread, Action::Withdraw { lane: last.name().into() }, reason, expected))
}

impl<'a> Crew<'a> {
    fn new(scene: &'a Scene<'a>, newcomer: Option<Known<'a>>, rate: f64) -> Self {
        let (settings, lanes) = (scene.settings, Vec::from_iter(scene.owners().chain(newcomer)));
        let known = |(place, lane): (usize, &Known)| match place {
            0 => lane.capacity(0.0).unwrap_or(f64::INFINITY),
            _ => lane.potential(),
        };
        // A lane that does all that it is known to with no queue has been underrated. While another has one, it is
        // tried on more, unless a newcomer can have that: keys are easier to give than to take back.
        let tried = |(known, lane): (f64, &Known)| {
            let (gets, prompt) = (scene.forecast.rate() * lane.sight.load, lane.sight.delay < lane.wait() + PROMPT);
            let underrated =
                gets * ENOUGH >= known && prompt && !lane.saturated && lanes.iter().any(|own| own.saturated);
            if underrated && newcomer.is_none() { known.max(gets) * MORE } else { known }
        };
        let known: Vec<_> = lanes.iter().enumerate().map(known).zip(&lanes).map(tried).collect();
        // To balance, a lane that has shown no limit counts as the equal of the weakest.
        let weakest = known.iter().copied().filter(|own| own.is_finite()).reduce(f64::min).unwrap_or(rate.max(1.0));
        let guess = |(&known, lane): (&f64, &Known)| match settings.spread {
            _ if known.is_finite() => known,
            Spread::Balance => weakest.max(lane.standing.best * f64::from(lane.size()) * settings.headroom),
            _ => rate.max(1.0) * 1e3,
        };
        let capacities: Vec<_> = known.iter().zip(&lanes).map(guess).collect();
        let (total, mut left) = (capacities.iter().sum::<f64>(), 1.0_f64);
        let aim = |capacity: &f64| {
            let fills = settings.spread == Spread::Relieve && total >= rate * settings.headroom;
            let part = if fills { left.min(capacity / settings.headroom / rate) } else { capacity / total };
            left -= part;
            part
        };
        Crew { scene, rate, aims: capacities.iter().map(aim).collect(), capacities, lanes }
    }

    fn place(&self, lane: Known) -> usize {
        self.lanes.iter().position(|own| own.name() == lane.name()).unwrap_or_default()
    }

    fn load(&self, buckets: &Buckets) -> f64 {
        self.scene.sight.mix.load(buckets, self.scene.sight.buckets)
    }

    fn share(&self, buckets: &Buckets) -> Share {
        Share::between(buckets, &Buckets::first(self.scene.sight.buckets))
    }

    /// The part of the load by which a lane falls short of its aim.
    fn lack(&self, lane: Known) -> f64 {
        self.aims[self.place(lane)] - self.load(&lane.sight.buckets)
    }

    /// The best way to bring a lane to its aim. The serving lane is judged as if the others were at theirs.
    fn change(&self, lane: Known<'a>) -> Option<Change<'a>> {
        let (sight, place, lack, own) = (self.scene.sight, self.place(lane), self.lack(lane), &lane.sight.buckets);
        // A relief may leave any lane as busy as its headroom allows.
        let least =
            if self.scene.settings.spread == Spread::Relieve { 1.0 / self.scene.settings.headroom } else { 0.0 };
        let strain = |moved: f64| {
            let parts = [(0, lack - moved), (place, moved - lack)];
            parts
                .map(|(own, more)| (self.aims[own] + more) * self.rate / self.capacities[own])
                .into_iter()
                .fold(least, f64::max)
        };
        // Buckets go back in the reverse order, which keeps them in few runs.
        let picks = match lack > 0.0 {
            true => sight.mix.picks(self.lanes[0].sight.buckets.runs().flatten(), sight.buckets, lack),
            false => sight.mix.picks(own.runs().flatten().rev(), sight.buckets, -lack),
        };
        let changes = picks.into_iter().map(|picked| {
            let (buckets, moved) =
                (if lack > 0.0 { own.with(&picked) } else { own.without(&picked) }, self.load(&picked).copysign(lack));
            let (gain, nearer) = (strain(0.0) - strain(moved), lack.abs() - (lack - moved).abs());
            Change { lane, buckets, moved, strain: strain(moved), gain, nearer }
        });
        changes.reduce(|best, other| if other.strain + GAIN < best.strain { other } else { best })
    }

    /// Whether a hot key overloads one of two lanes, where the second alone would hold everything.
    fn is_outdone(&self, change: &Change) -> bool {
        change.strain > 1.0 && matches!(self.capacities[..], [_, second] if self.rate * ENOUGH <= second)
    }

    fn portion(&self, Change { lane, buckets, moved, .. }: &Change) -> (Share, Portion) {
        let (scene, pair) = (self.scene, [self.lanes[0], *lane]);
        // A limit that went by the input of the moment would throttle a lane when that rises.
        let known = |lane: &Known| scene.sight.by_partition && lane.capacity(0.0).is_some();
        let brake = Some(pair[usize::from(*moved < 0.0)]).filter(known).map(|giver| brake(scene, giver).max(1));
        let ration = pair.into_iter().filter(known).map(|lane| queue(scene, lane).max(1)).min();
        (self.share(buckets), Portion { buckets: buckets.clone(), brake, ration })
    }

    fn outcome(&self, change: Option<&Change>) -> String {
        let gets = |(place, lane): (usize, &Known)| {
            let more = change.map_or(0.0, |change| match place {
                0 => -change.moved,
                _ if place == self.place(change.lane) => change.moved,
                _ => 0.0,
            });
            format!("{} gets {}", lane.name(), pace(self.rate * (self.load(&lane.sight.buckets) + more)))
        };
        words::list(self.lanes.iter().enumerate().map(gets))
    }
}
