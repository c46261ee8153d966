//! PRE's decisions: which lanes get each source record, and how many more each lane may get.
//!
//! Lanes are addressed by their place in [`Router::feeds`]. The first one leads, and its cursor is the *head* of the
//! shared read. Any other lane rides along while it is level with the head and has room; otherwise it falls behind,
//! and catches up by a read of its own.

mod place;
mod replays;
#[cfg(test)]
mod tests;

use std::collections::BTreeMap;
use std::sync::Arc;

use place::{Place, Track};

use super::{Change, at};
use crate::model::{
    Epoch, Fed, Feed, FeedAck, FeedState, Feeding, Lane, LaneAck, LaneOffset, Partition, Plan, Replay, Sequence,
    SourceOffset, Stamp,
};

/// How many unfinished shadow copies a lane may have once it is ahead of the head: enough to try it on, and no more,
/// since it will get them all again.
const OVERTAKING_ALLOWANCE: i64 = 1000;

#[derive(Debug, Default)]
pub struct Router {
    sequence: Sequence,
    feeds: Vec<Feed>,
    /// How many more inputs each feed may get.
    room: Vec<i64>,
    places: BTreeMap<Partition, Place>,
    /// Whether the shadow feed has left the shared read behind.
    overtaking: bool,
    replays: Vec<Arc<Replay>>,
    /// Whether the shared read must wait for one of them.
    syncing: bool,
}

impl Router {
    /// Takes over partitions in the state that their last owners committed. Nothing is routed until a plan is applied.
    pub fn resume(states: impl IntoIterator<Item = (Partition, FeedState)>) -> Self {
        Router { places: states.into_iter().map(|(p, state)| (p, Place::resume(state))).collect(), ..Router::default() }
    }

    /// Follows `plan` from each partition's own position. The shadow feed of the epoch `given_up` is left out.
    pub fn apply(&mut self, plan: &Plan, given_up: Option<Epoch>) {
        self.sequence = plan.sequence;
        self.feeds = plan.feeds();
        self.feeds.retain(|feed| feed.feeding != Feeding::Shadow || Some(feed.epoch) != given_up);
        self.room = vec![0; self.feeds.len()];
        self.places.iter_mut().for_each(|(&partition, place)| place.apply(partition, &self.feeds, &plan.replays));
        self.replays = plan.replays.iter().cloned().map(Arc::new).collect();
        (self.overtaking, self.syncing) = (false, self.has_sync());
    }

    pub fn feeds(&self) -> &[Feed] {
        &self.feeds
    }

    /// Where the shared read must go on from.
    pub fn heads(&self) -> Vec<(Partition, SourceOffset)> {
        self.places.iter().map(|(&partition, place)| (partition, place.head())).collect()
    }

    /// The lead takes no more. If the attempt can do without it, the new lane is tried on input that the lead lacks.
    pub fn handle_lead_stalled(&mut self) {
        self.overtaking = self.feeds.iter().any(|feed| feed.may_overtake);
    }

    /// Whether a feed has a read of its own, which may pass the head.
    fn overtakes(&self, feed: usize) -> bool {
        self.overtaking && self.feeds[feed].may_overtake
    }

    /// Where a feed needs its own read from.
    pub fn behind(&self, feed: usize) -> BTreeMap<Partition, SourceOffset> {
        let behind = |place: &Place| {
            Some(place.tracks.get(feed)?.cursor.next).filter(|&next| next < place.head() || self.overtakes(feed))
        };
        self.places.iter().filter_map(|(&partition, place)| Some((partition, behind(place)?))).collect()
    }

    pub fn room(&self, feed: usize) -> i64 {
        self.room.get(feed).copied().unwrap_or(0)
    }

    /// Whether the shared read may go on.
    pub fn takes_record(&self) -> bool {
        self.room(0) > 0 && !self.syncing
    }

    /// Lets a feed have `allowance` unfinished inputs over all partitions.
    pub fn allow(&mut self, feed: usize, allowance: i64) {
        let in_flight: i64 = self.places.values().map(|place| place.tracks[feed].in_flight.count()).sum();
        let ahead = self.overtakes(feed) && self.places.values().all(|p| p.tracks[feed].cursor.next >= p.head());
        self.room[feed] = (if ahead { allowance.min(OVERTAKING_ALLOWANCE) } else { allowance } - in_flight).max(0);
    }

    /// Takes a record of the shared read, and fills `copies` with the feeds that get it.
    /// The caller reads only while [`Router::takes_record`].
    pub fn handle_record(&mut self, partition: Partition, offset: SourceOffset, copies: &mut Vec<(usize, Stamp)>) {
        copies.clear();
        let Some(place) = self.places.get_mut(&partition) else { return };
        let head = place.head();
        for (index, feed) in self.feeds.iter().enumerate() {
            let level = place.tracks[index].cursor.next == head && !(self.overtaking && feed.may_overtake);
            if offset >= head && level && (index == 0 || self.room[index] > 0) {
                copies.push((index, place.take(index, feed, self.sequence, partition, offset)));
                self.room[index] -= 1;
            }
        }
    }

    /// The shared read has found no more records below `end`.
    pub fn handle_end(&mut self, partition: Partition, end: SourceOffset) {
        let Some(place) = self.places.get_mut(&partition) else { return };
        let head = place.head();
        for (index, feed) in self.feeds.iter().enumerate() {
            if end > head && place.tracks[index].cursor.next == head && !(self.overtaking && feed.may_overtake) {
                place.advance(index, end, Change::Idle);
            }
        }
    }

    /// Takes a record of a feed's own read, and gives its stamp if the lane should get it.
    pub fn handle_missed(&mut self, feed: usize, partition: Partition, offset: SourceOffset) -> Option<Stamp> {
        self.handle_missed_end(feed, partition, offset);
        let (overtakes, place) = (self.overtakes(feed), self.places.get_mut(&partition)?);
        ((overtakes || offset < place.head()) && offset == place.tracks[feed].cursor.next).then(|| {
            self.room[feed] -= 1;
            place.take(feed, &self.feeds[feed], self.sequence, partition, offset)
        })
    }

    /// A feed's own read has found no more records below `end`.
    pub fn handle_missed_end(&mut self, feed: usize, partition: Partition, end: SourceOffset) {
        let overtakes = self.overtakes(feed);
        let Some(place) = self.places.get_mut(&partition) else { return };
        let next = if overtakes { end } else { end.min(place.head()) };
        if next > place.tracks[feed].cursor.next {
            place.advance(feed, next, Change::Idle);
        }
    }

    /// All that was sent to a feed's partition is in its log, and `last` is the last of it.
    pub fn handle_written(&mut self, feed: usize, partition: Partition, last: LaneOffset) {
        if let Some(track) = self.places.get_mut(&partition).and_then(|place| place.tracks.get_mut(feed)) {
            track.cursor.last_fed = Some(Fed { offset: last, epoch: track.cursor.epoch });
            track.in_flight.handle_written(last);
        }
    }

    /// A lane's job has finished everything below these offsets of its input.
    pub fn handle_finished(&mut self, lane: &Lane, offsets: &[LaneOffset]) {
        for (&partition, place) in &mut self.places {
            let track = place.tracks.iter_mut().find(|track| track.follows(lane));
            if let (Some(track), Some(offset)) = (track, at(offsets, partition)) {
                track.in_flight.handle_finished(offset);
            }
        }
    }

    pub fn change(&self) -> Change {
        self.places.values().map(|place| place.change).max().unwrap_or_default()
    }

    /// The states to commit: those that changed, or all. If that commit fails, this router must be dropped.
    pub fn checkpoint(&mut self, all: bool) -> Vec<(Partition, FeedState)> {
        let changed = self.places.iter_mut().filter(|(_, place)| all || place.change != Change::None);
        let state = |(&partition, place): (&Partition, &mut Place)| {
            (place.commits, place.change) = (place.commits + 1, Change::None);
            let cursors = place.tracks.iter().map(|track| track.cursor.clone()).collect();
            (
                partition,
                FeedState {
                    sequence: self.sequence,
                    commits: place.commits,
                    served: place.served,
                    cursors,
                    replays: place.replays.clone(),
                },
            )
        };
        changed.map(state).collect()
    }

    /// Only true while nothing is uncommitted.
    pub fn acknowledgements(&self, source_ends: &[SourceOffset]) -> Vec<FeedAck> {
        let ack = |(&partition, place): (&Partition, &Place)| {
            let head = place.head();
            let lane = |Track { cursor, in_flight }: &Track| LaneAck {
                lane: cursor.lane.clone(),
                last_fed: cursor.last_fed,
                in_flight: in_flight.count(),
                behind: if cursor.feeding == Feeding::Off { 0 } else { (head.0 - cursor.next.0).max(0) },
            };
            FeedAck {
                partition,
                sequence: self.sequence,
                commits: place.commits,
                unread: at(source_ends, partition).map_or(0, |end| (end.0 - head.0).max(0)),
                lanes: place.tracks.iter().map(lane).collect(),
                replays: place.replays.clone(),
            }
        };
        self.places.iter().map(ack).collect()
    }
}
