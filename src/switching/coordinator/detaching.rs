//! Carries a detach through: drains the serving lane into the sink, and then hands its offsets to a group.

use super::overlap::Passing;
use super::{Scene, Step, halted};
use crate::model::{DetachState, Detachment, FeedAck, LaneOffset, Sequence, SourceOffset, Time, bundle};
use crate::switching::facts::{Flow, Mark, Query};
use crate::switching::wait::{Awaited, Patience, Wait};
use crate::switching::words;

/// What is remembered of one state of a detach.
#[derive(Debug)]
pub(super) struct Parting {
    /// A fence covers only the partitions that it began with.
    of: (Sequence, DetachState, [i32; 2]),
    patience: Patience,
    passing: Passing,
    /// Why the group has not taken the offsets.
    pub refusal: Option<String>,
}

impl Scene<'_> {
    pub(super) fn detach(&self, own: &Detachment, memory: &mut Option<Parting>) -> Result<Step, Query> {
        let (plan, now) = (self.plan, self.now);
        let of = (own.since, own.state, plan.coverage());
        memory.take_if(|memory| memory.of != of);
        let fresh = || Parting { of, patience: Patience::new(now), passing: Passing::default(), refusal: None };
        let memory = memory.get_or_insert_with(fresh);
        let step = if own.state == DetachState::Draining { self.drain(own, memory) } else { self.hand_offsets(own) };
        let (wait, step) = match halted(step)? {
            Ok(step @ Step::Commit { .. }) => {
                let due = || format!("the offsets are yet to be committed to group {}", own.group);
                (Wait::new(Awaited::Kafka, 0, memory.refusal.clone().unwrap_or_else(due)), Some(step))
            }
            Ok(step) => return Ok(step),
            Err(wait) => (wait, None),
        };
        let limit = Time::span(own.timeout_ms);
        if memory.patience.handle_wait(&wait, now) >= limit {
            let how = format!("because there was no progress for {}: {}", words::duration(limit), wait.reason);
            return Ok(Step::Publish(Box::new(plan.without_detaching(&how))));
        }
        Ok(step.unwrap_or(Step::Wait(wait.reason)))
    }

    fn drain(&self, own: &Detachment, memory: &mut Parting) -> Flow<Step> {
        let Scene { plan, facts, .. } = self;
        let (source, lane) = (&plan.source.topic, &plan.serving.lane);
        memory.passing.passed(self, &plan.serving, own.since, Awaited::OldLane)?;
        // A lane with state may have had inputs that no lane owned yet.
        let cut = |ack: &&FeedAck| {
            ack.lane(&lane.name).filter(|_| lane.continues()).map_or(ack.served, |own| own.next.max(ack.served))
        };
        let mut offsets: Vec<_> = self.feeds_applied(own.since)?.iter().map(cut).collect();
        // Without an offset, a job could skip all of a partition that has yet to be adopted.
        let whole = facts.counts(source)?.iter().min().map_or(0, |least| least * bundle::width(source));
        let starts = facts.watermarks(source, whole, Mark::Start, SourceOffset)?;
        offsets.extend(starts.into_iter().skip(offsets.len()));
        let next = match self.group_offsets(own, &offsets)?.iter().zip(&offsets).any(|(has, cut)| *has > Some(*cut)) {
            true => plan.without_detaching(&format!(
                "because group {} has read {source} further than {} has. Name a group that no other job uses",
                own.group, lane.name
            )),
            false => plan.with_detachment(|own| (own.state, own.offsets) = (DetachState::Committing, offsets)),
        };
        Ok(Step::Publish(Box::new(next)))
    }

    /// A group is never taken back, since its job may have started before the plan could say that it may.
    fn hand_offsets(&self, own: &Detachment) -> Flow<Step> {
        let committed = self.group_offsets(own, &own.offsets)?;
        let offsets: Vec<_> =
            committed.iter().zip(&own.offsets).map(|(has, &cut)| cut.max(has.unwrap_or(cut))).collect();
        Ok(match committed.into_iter().eq(offsets.iter().copied().map(Some)) {
            true => Step::Publish(Box::new(self.plan.with_detachment(|own| own.state = DetachState::Completed))),
            false => Step::Commit { group: own.group.clone(), offsets },
        })
    }

    fn group_offsets(&self, own: &Detachment, like: &[SourceOffset]) -> Flow<Vec<Option<SourceOffset>>> {
        let committed = self.facts.committed_by(&own.group, &self.plan.source.topic, like.len() as i32)?;
        Ok(committed.iter().map(|offset| offset.map(|LaneOffset(offset)| SourceOffset(offset))).collect())
    }
}
