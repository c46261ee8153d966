//! What the coordinator keeps up whether or not there is a switch: each tenure's floor, and the serving job's pulse.

use std::collections::BTreeMap;
use std::time::Duration;

use super::{Scene, halted};
use crate::model::{Epoch, Floor, Note, Stage, Tenure, Time};
use crate::switching::facts::Query;
use crate::switching::floor::Keeper;
use crate::switching::pulse::Pulse;
use crate::switching::{fence, words};

const SAMPLE_EVERY: Duration = Duration::from_millis(500);

#[derive(Debug, Default)]
pub(super) struct Vigil {
    keepers: BTreeMap<Epoch, Keeper>,
    sampled_at: Option<Time>,
    pulse: (Epoch, Pulse),
    stalled: Option<Note>,
}

impl Vigil {
    pub fn keep(&mut self, scene: &Scene) -> Result<(), Query> {
        let plan = scene.plan;
        self.keepers.retain(|epoch, _| plan.unstopped().any(|tenure| tenure.epoch == *epoch));
        for tenure in plan.unstopped() {
            let keeper = self.keepers.entry(tenure.epoch).or_insert_with(|| Keeper::new(tenure));
            let stored = scene.board.floors().iter().filter(|floor| floor.epoch == tenure.epoch);
            stored.chain([&tenure.floor()]).for_each(|floor| keeper.handle_floor(floor));
            keeper.handle_gates(&scene.gates);
        }
        if self.pulse.0 != plan.serving.epoch {
            (self.pulse, self.stalled) = ((plan.serving.epoch, Pulse::default()), None);
        }
        if self.sampled_at.is_none_or(|at| scene.now.since(at) >= SAMPLE_EVERY) {
            self.sample(scene)?;
        }
        Ok(())
    }

    /// A floor that cannot be raised is still true, so a failure here holds nothing up.
    pub fn sample(&mut self, scene: &Scene) -> Result<(), Query> {
        if self.sampled_at == Some(scene.now) {
            return Ok(());
        }
        let (plan, none) = (scene.plan, BTreeMap::new());
        // The sink may be paused during a cut, which has no time for reading.
        let acks = if plan.stage() == Some(Stage::Cut) { &none } else { &scene.feeds };
        // Windows are taken over by event time, which needs no floor.
        for (tenure, keeper) in
            plan.unstopped().zip(self.keepers.values_mut()).filter(|(t, _)| t.lane.windows.is_none())
        {
            let _ = halted(keeper.sample(scene.now, scene.facts, plan, tenure, acks))?;
            keeper.handle_gates(&scene.gates);
        }
        let Tenure { lane, epoch, .. } = &plan.serving;
        if let Ok(committed) = halted(scene.facts.committed(lane, plan.source_partitions()))?
            && let Ok(acks) = scene.feeds_applied(Default::default())
        {
            self.pulse.1.handle_sight(scene.now, &fence::last_fed(&acks, &plan.serving), committed);
            self.stalled = self.pulse.1.stalled(scene.now).map(|limit| Note {
                epoch: *epoch,
                text: format!("{} has input and has finished none for over {}", lane.name, words::duration(limit)),
            });
        }
        self.sampled_at = Some(scene.now);
        Ok(())
    }

    pub fn floor(&self, tenure: &Tenure) -> Floor {
        self.keepers.get(&tenure.epoch).map_or_else(|| tenure.floor(), |keeper| keeper.floor().clone())
    }

    pub fn floors(&self) -> Vec<Floor> {
        self.keepers.values().map(|keeper| keeper.floor().clone()).collect()
    }

    pub fn silence(&self, now: Time) -> Duration {
        self.pulse.1.silence(now)
    }

    pub fn usual_wait(&self) -> Duration {
        self.pulse.1.usual()
    }

    pub fn stalled(&self) -> Option<Note> {
        self.stalled.clone()
    }
}
