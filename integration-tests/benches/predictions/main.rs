//! Predictions against what a reader of the sink sees, and `auto`'s choice against its rivals. `docs/predictions.md` has
//! the method.
//!
//! `cargo bench --workspace --bench predictions [-- KIND...]`. `SEED` draws the conditions, and `RIVALS` is how often each
//! of `auto`'s rivals is tried.

mod conditions;
mod score;

use std::collections::BTreeMap;
use std::thread::sleep;
use std::time::Duration;

use conditions::{Condition, PARTITIONS};
use integration_tests::dice::Dice;
use integration_tests::observed::{Observed, QUALITIES};
use integration_tests::{Rig, kafka, measure};
use laneswitch::testing::Tap;
use score::Score;
use serde_json::{Value, json};

/// Time for the first lane's profile to be learnt, and for a broker that has just started to speed up.
const LEARNING: Duration = Duration::from_secs(4);
/// `auto`'s gap may exceed the best by this part, or by these milliseconds.
const NEAR: (f64, f64) = (0.2, 10.0);

fn main() {
    let number = |name, usual| std::env::var(name).map_or(usual, |text| text.parse().expect("a number"));
    let (mut dice, rivals) = (Dice::new(number("SEED", 1)), number("RIVALS", 7));
    let (mut scores, mut choices) = (Vec::new(), Vec::new());
    for condition in conditions::all(&mut dice).iter().filter(|condition| measure::is_wanted(condition.kind)) {
        eprintln!("{}", condition.name);
        let stage = (condition.start)();
        let tap = Tap::start(kafka::connection(), &stage.rig().named("sink"), PARTITIONS).unwrap();
        let mut run = Run { rig: stage.rig(), tap, condition, dice: &mut dice, switches: 0 };
        sleep(LEARNING);
        for variant in &condition.variants {
            let observed = run.switch(variant);
            let own = [0, 1, 2].map(|quality| Score::of(condition.kind, quality, &observed, condition.commit));
            log(&observed, &own);
            scores.extend(own);
        }
        choices.extend((rivals > 0).then(|| run.compare(rivals)).into_iter().flatten());
    }
    score::print(&scores);
    let contested: Vec<_> = choices.iter().flatten().collect();
    println!(
        "\nauto had rivals in {} of {} conditions, and its gap was near the best in {} of those",
        contested.len(),
        choices.len(),
        contested.iter().filter(|near| ***near).count()
    );
}

struct Run<'a> {
    rig: &'a Rig,
    tap: Tap,
    condition: &'a Condition,
    dice: &'a mut Dice,
    switches: usize,
}

impl Run<'_> {
    fn next_lane(&self) -> &'static str {
        ["green", "blue"][self.switches % 2]
    }

    /// At any moment of the jobs' commit intervals, with every hazard accepted.
    fn switch(&mut self, variant: &str) -> Observed {
        let commit = self.condition.commit;
        sleep(self.dice.millis(0, 100 + commit.as_millis() as usize));
        let mut request =
            json!({ "to": self.next_lane(), "variant": variant, "accept": ["loss", "duplicates", "disorder"] });
        if variant.contains('Y') && !variant.contains(['D', 'S', 'T']) {
            request["delay"] = json!("300ms");
        }
        self.switches += 1;
        Observed::switch(self.rig, &self.tap, &request, commit + Duration::from_millis(200))
    }

    /// For each direction, whether `auto`'s median gap is near the best among those that tie with it on hazards and on
    /// trying the new lane first. `None` means that none does.
    fn compare(&mut self, rounds: u64) -> [Option<bool>; 2] {
        let (mut gaps, mut taken) = (BTreeMap::<_, Vec<f64>>::new(), BTreeMap::<_, Vec<String>>::new());
        let rivals = rivals(&self.plan());
        if rivals.len() == 1 {
            return [None; 2];
        }
        for variant in (0..rounds).flat_map(|_| &rivals).flat_map(|variant| [variant; 2]) {
            let lane = self.next_lane();
            taken.entry(lane).or_default().push(self.plan()["auto"].as_str().unwrap().into());
            gaps.entry((lane, variant.clone())).or_default().push(self.switch(variant).ms[0]);
        }
        ["green", "blue"].map(|lane| {
            let gap = |variant: &String| measure::median(gaps[&(lane, variant.clone())].iter().copied());
            let auto = measure::median(taken[lane].iter().map(gap));
            let best = rivals.iter().map(gap).fold(f64::INFINITY, f64::min);
            let all: Vec<_> = rivals.iter().map(|variant| format!("{variant} {:.0}", gap(variant))).collect();
            eprintln!("  to {lane}: auto {auto:.0} ms; {}", all.join(", "));
            Some(auto <= best + (best * NEAR.0).max(NEAR.1))
        })
    }

    fn plan(&self) -> Value {
        self.rig.replicas[0].post(&self.rig.path("/plans"), &json!({ "to": self.next_lane() })).body
    }
}

/// `auto`'s choice among them.
fn rivals(plan: &Value) -> Vec<String> {
    let tries = |variant: &Value| variant.as_str().unwrap().starts_with('W');
    let ties = |own: &&Value| own["hazards"] == plan["hazards"] && tries(&own["variant"]) == tries(&plan["auto"]);
    plan["alternatives"]
        .as_array()
        .unwrap()
        .iter()
        .filter(ties)
        .map(|own| own["variant"].as_str().unwrap().into())
        .collect()
}

fn log(observed: &Observed, scores: &[Score; 3]) {
    let cell = |quality: usize| {
        let (predicted, mark) = (observed.predicted(quality), if scores[quality].is_inside() { ' ' } else { '!' });
        let (seen, own) = (observed.ms[quality], &observed.report["measured"][QUALITIES[quality]]);
        format!("{mark}{seen:5.0} ({own:>5}) in {:5} {:5} {:5}", predicted.low, predicted.expected, predicted.high)
    };
    let [variant, to] = ["variant", "to"].map(|key| observed.report[key].as_str().unwrap());
    eprintln!(
        "  {variant:3} {to:5} {} | {}",
        [0, 1, 2].map(cell).join(" |"),
        observed.report["measured"]["phases_ms"]["determination"]
    );
}
