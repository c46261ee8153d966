//! Ends a shadow run that cannot go on, and frees its lane once nobody feeds it.

use super::Scene;
use crate::model::{Lane, Plan, Shadow};

impl Scene<'_> {
    pub(super) fn tend_shadow(&self) -> Option<Plan> {
        let shadow = self.plan.shadow.as_ref()?;
        match &shadow.end {
            None => self.hindrance(shadow).map(|why| {
                let mut next = self.plan.successor();
                next.end_shadow(self.now, &why);
                next
            }),
            Some(end) if !end.confirmed && self.feeds_applied(end.since).is_ok() => {
                let mut next = self.plan.successor();
                next.shadow.as_mut()?.end.as_mut()?.confirmed = true;
                Some(next)
            }
            Some(_) => None,
        }
    }

    fn hindrance(&self, shadow: &Shadow) -> Option<String> {
        if let Some(why) = self.board.note(self.now, shadow.candidate.epoch, |presence| &presence.cannot_feed) {
            return Some(format!("{} cannot be fed: {why}", shadow.candidate.lane.name));
        }
        let changed = |lane: &&Lane| self.board.present(self.now).any(|(_, presence)| !presence.lanes.contains(lane));
        let lane = shadow.lanes().into_iter().find(changed)?;
        Some(format!("the configuration file has another `revision` or definition of {}", lane.name))
    }
}
