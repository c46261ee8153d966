//! PRE's decisions: which lanes get each source record, and how many more each lane may get.
//!
//! Lanes are addressed by their place in [`Router::feeds`]. The first one leads, and its cursor is the *head* of the
//! shared read. Any other lane rides along while it is level with the head and has room; otherwise it falls behind,
//! and catches up by replay.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use super::in_flight::InFlight;
use super::{Change, at};
use crate::model::{
    Cursor, Epoch, Fed, Feed, FeedAck, FeedState, Feeding, Lane, LaneAck, LaneOffset, MAX_LANES, Partition, Plan,
    Sequence, SourceOffset, Stamp,
};

#[derive(Debug, Default)]
pub struct Router {
    sequence: Sequence,
    feeds: Vec<Feed>,
    /// How many more inputs each feed may get.
    room: Vec<i64>,
    places: BTreeMap<Partition, Place>,
}

#[derive(Debug)]
struct Place {
    commits: i64,
    served: SourceOffset,
    /// Those of `feeds` come first, in the same order.
    tracks: Vec<Track>,
    change: Change,
}

#[derive(Debug)]
struct Track {
    cursor: Cursor,
    in_flight: InFlight,
}

impl Track {
    fn follows(&self, lane: &Lane) -> bool {
        self.cursor.lane == lane.name && self.cursor.input_digest == lane.input_digest()
    }
}

impl Place {
    fn head(&self) -> SourceOffset {
        let lead = self.tracks.first().filter(|track| track.cursor.feeding != Feeding::Off);
        lead.map_or(self.served, |track| track.cursor.next)
    }

    fn advance(&mut self, feed: usize, next: SourceOffset, change: Change) {
        let cursor = &mut self.tracks[feed].cursor;
        cursor.next = next;
        if cursor.feeding == Feeding::Live {
            self.served = next;
        }
        self.change = self.change.max(change);
    }

    fn apply(&mut self, feeds: &[Feed]) {
        let mut others = std::mem::take(&mut self.tracks);
        for feed in feeds {
            let mut track = match others.iter().position(|track| track.follows(&feed.lane)) {
                Some(index) => others.remove(index),
                None => Track { cursor: unfed(&feed.lane), in_flight: InFlight::default() },
            };
            let cursor = &mut track.cursor;
            match (cursor.epoch == feed.epoch, cursor.feeding, feed.feeding) {
                (true, Feeding::Trial, Feeding::Live) => self.served = cursor.next,
                (true, before, after) if before == after => {}
                // A stateless lane has no need of what it missed, and starts with the first input that is unowned.
                _ => cursor.next = self.served,
            }
            (cursor.epoch, cursor.feeding) = (feed.epoch, feed.feeding);
            self.tracks.push(track);
        }
        others.sort_by_key(|track| Reverse((track.cursor.feeding != Feeding::Off, track.cursor.epoch)));
        others.iter_mut().for_each(|track| track.cursor.feeding = Feeding::Off);
        self.tracks.extend(others);
        self.tracks.truncate(MAX_LANES);
        self.change = Change::Urgent;
    }
}

fn unfed(lane: &Lane) -> Cursor {
    Cursor {
        lane: lane.name.clone(),
        input_digest: lane.input_digest(),
        epoch: Epoch::default(),
        feeding: Feeding::Off,
        next: SourceOffset::default(),
        last_fed: None,
    }
}

impl Router {
    /// Takes over partitions in the state that their last owners committed. Nothing is routed until a plan is applied.
    pub fn resume(states: impl IntoIterator<Item = (Partition, FeedState)>) -> Self {
        let track =
            |cursor: Cursor| Track { in_flight: InFlight::inherited(cursor.last_fed.map(|l| l.offset)), cursor };
        let place = |FeedState { commits, served, cursors, .. }| Place {
            commits,
            served,
            tracks: cursors.into_iter().map(track).collect(),
            change: Change::None,
        };
        Router { places: states.into_iter().map(|(p, state)| (p, place(state))).collect(), ..Router::default() }
    }

    /// Follows `plan` from each partition's own position. The shadow feed of the epoch `given_up` is left out.
    pub fn apply(&mut self, plan: &Plan, given_up: Option<Epoch>) {
        self.sequence = plan.sequence;
        self.feeds = plan.feeds();
        self.feeds.retain(|feed| feed.feeding != Feeding::Shadow || Some(feed.epoch) != given_up);
        self.room = vec![0; self.feeds.len()];
        self.places.values_mut().for_each(|place| place.apply(&self.feeds));
    }

    pub fn feeds(&self) -> &[Feed] {
        &self.feeds
    }

    /// Where the shared read must go on from.
    pub fn heads(&self) -> Vec<(Partition, SourceOffset)> {
        self.places.iter().map(|(&partition, place)| (partition, place.head())).collect()
    }

    /// Where a feed needs replay from.
    pub fn behind(&self, feed: usize) -> BTreeMap<Partition, SourceOffset> {
        let behind = |place: &Place| Some(place.tracks.get(feed)?.cursor.next).filter(|&next| next < place.head());
        self.places.iter().filter_map(|(&partition, place)| Some((partition, behind(place)?))).collect()
    }

    pub fn room(&self, feed: usize) -> i64 {
        self.room.get(feed).copied().unwrap_or(0)
    }

    /// Lets a feed have `allowance` unfinished inputs over all partitions.
    pub fn allow(&mut self, feed: usize, allowance: i64) {
        let in_flight: i64 = self.places.values().map(|place| place.tracks[feed].in_flight.count()).sum();
        self.room[feed] = (allowance - in_flight).max(0);
    }

    /// Takes a record of the shared read, and fills `copies` with the feeds that get it.
    /// The caller reads only while the lead has room.
    pub fn handle_record(&mut self, partition: Partition, offset: SourceOffset, copies: &mut Vec<(usize, Stamp)>) {
        copies.clear();
        let Some(place) = self.places.get_mut(&partition) else { return };
        let head = place.head();
        for (index, feed) in self.feeds.iter().enumerate() {
            let level = place.tracks[index].cursor.next == head;
            if offset >= head && level && (index == 0 || self.room[index] > 0) {
                copies.push((index, take(place, index, feed, self.sequence, partition, offset)));
                self.room[index] -= 1;
            }
        }
    }

    /// The shared read has found no more records below `end`.
    pub fn handle_end(&mut self, partition: Partition, end: SourceOffset) {
        let Some(place) = self.places.get_mut(&partition) else { return };
        let head = place.head();
        for feed in 0..self.feeds.len() {
            if end > head && place.tracks[feed].cursor.next == head {
                place.advance(feed, end, Change::Idle);
            }
        }
    }

    /// Takes a record of a feed's replay, and gives its stamp if the lane should get it.
    pub fn handle_replayed(&mut self, feed: usize, partition: Partition, offset: SourceOffset) -> Option<Stamp> {
        self.handle_replay_end(feed, partition, offset);
        let place = self.places.get_mut(&partition)?;
        (offset < place.head() && offset == place.tracks[feed].cursor.next).then(|| {
            self.room[feed] -= 1;
            take(place, feed, &self.feeds[feed], self.sequence, partition, offset)
        })
    }

    /// A feed's replay has found no more records below `end`. It never overtakes the head.
    pub fn handle_replay_end(&mut self, feed: usize, partition: Partition, end: SourceOffset) {
        let Some(place) = self.places.get_mut(&partition) else { return };
        let next = end.min(place.head());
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
            (partition, FeedState { sequence: self.sequence, commits: place.commits, served: place.served, cursors })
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
                behind: if cursor.feeding == Feeding::Off { 0 } else { head.0 - cursor.next.0 },
            };
            FeedAck {
                partition,
                sequence: self.sequence,
                commits: place.commits,
                unread: at(source_ends, partition).map_or(0, |end| (end.0 - head.0).max(0)),
                lanes: place.tracks.iter().map(lane).collect(),
            }
        };
        self.places.iter().map(ack).collect()
    }
}

fn take(
    place: &mut Place,
    index: usize,
    feed: &Feed,
    run: Sequence,
    partition: Partition,
    offset: SourceOffset,
) -> Stamp {
    place.advance(index, offset.next(), Change::Records);
    place.tracks[index].in_flight.handle_sent();
    Stamp { live: feed.feeding != Feeding::Shadow, epoch: feed.epoch, run, source: 0, partition, offset }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::{Match, Stage};
    use crate::switching::samples;

    fn router(plan: &Plan) -> Router {
        let fresh = FeedState { sequence: Sequence(0), commits: 0, served: SourceOffset(0), cursors: vec![] };
        let mut router = Router::resume([(0, fresh)]);
        apply(&mut router, plan);
        router
    }

    fn apply(router: &mut Router, plan: &Plan) {
        router.apply(plan, None);
        (0..router.feeds().len()).for_each(|feed| router.allow(feed, 1000));
    }

    /// Who got each record, as in `blue:0 green~0`, where `~` marks a shadow copy.
    fn read(router: &mut Router, offsets: impl IntoIterator<Item = i64>) -> String {
        let (mut copies, mut got) = (Vec::new(), Vec::new());
        for offset in offsets {
            router.handle_record(0, SourceOffset(offset), &mut copies);
            for (feed, stamp) in &copies {
                got.push(format!("{}{}{offset}", router.feeds()[*feed].lane.name, if stamp.live { ':' } else { '~' }));
            }
        }
        got.join(" ")
    }

    #[test]
    fn ownership_moves_at_the_owners_own_position_even_across_a_restart() {
        let prepare = samples::attempt("WDY", Match::Header, Stage::Prepare);
        let cut = prepare.advanced(Stage::Cut, |_, _| {});
        let mut router = router(&prepare);
        assert_eq!(read(&mut router, 0..2), "blue:0 green~0 blue:1 green~1");
        apply(&mut router, &cut);
        assert_eq!(read(&mut router, 2..4), "green:2 green:3");
        let mut router = Router::resume(router.checkpoint(true));
        apply(&mut router, &cut.advanced(Stage::Commit, |_, _| {}));
        assert_eq!(read(&mut router, 2..5), "green:4");
        assert_eq!(router.checkpoint(false)[0].1.served, SourceOffset(5));
    }

    #[test]
    fn an_abort_gives_the_old_lane_what_the_new_one_got_on_trial() {
        let cut = samples::attempt("DYW", Match::None, Stage::Cut);
        let mut router = router(&samples::plan());
        read(&mut router, 0..2);
        apply(&mut router, &cut);
        assert_eq!(read(&mut router, 2..4), "green:2 green:3");
        apply(&mut router, &cut.advanced(Stage::Abort, |_, _| {}));
        assert_eq!(router.heads(), [(0, SourceOffset(2))]);
        assert_eq!(read(&mut router, 2..4), "blue:2 blue:3");
    }

    #[test]
    fn nobody_is_fed_while_both_lanes_are_fenced() {
        let mut router = router(&samples::attempt("WDY", Match::None, Stage::Cut));
        assert_eq!((router.room(0), read(&mut router, 0..2)), (0, String::new()));
        assert_eq!(router.heads(), [(0, SourceOffset(0))]);
    }

    #[test]
    fn a_full_warming_lane_falls_behind_and_rejoins_by_replay_across_gaps() {
        let mut router = router(&samples::attempt("WDY", Match::None, Stage::Prepare));
        router.allow(1, 1);
        assert_eq!(read(&mut router, [0, 1, 4]), "blue:0 green~0 blue:1 blue:4");
        router.handle_end(0, SourceOffset(6));
        router.allow(1, 100);
        assert_eq!(router.behind(1), BTreeMap::from([(0, SourceOffset(1))]));
        let replayed = [1, 4, 7].map(|offset| router.handle_replayed(1, 0, SourceOffset(offset)).is_some());
        assert_eq!(replayed, [true, true, false]);
        assert!(router.behind(1).is_empty());
        assert_eq!(read(&mut router, [7]), "blue:7 green~7");
    }

    #[test]
    fn room_comes_back_as_the_job_commits() {
        let plan = samples::plan();
        let mut router = router(&plan);
        router.allow(0, 3);
        read(&mut router, 0..3);
        assert_eq!(router.room(0), 0);
        router.handle_written(0, 0, LaneOffset(12));
        router.handle_finished(&plan.serving.lane, &[LaneOffset(12)]);
        router.allow(0, 3);
        assert_eq!(router.room(0), 2);
    }
}
