//! The coordinator's upkeep: adopts added partitions, and looks for strays, breaches and a blocked source.

use std::collections::BTreeMap;
use std::time::Duration;

use super::board::Board;
use super::declarations::{self, Breach};
use super::division::Division;
use super::facts::{Facts, Flow, Found, Halt, Mark, Query};
use super::gate::{self, Verdict};
use super::growth::{adopt_sink_partitions, adopt_source_partitions, has_outgrown_fence};
use super::{aside, identity, words};
use crate::model::{Epoch, LaneOffset, Partition, Plan, Seal, SourceOffset, Stop, Time};

/// A transaction on the source that stays open for longer is worth a word.
const OPEN_TRANSACTION: Duration = Duration::from_secs(3);
/// How long a former lane is watched for strays.
const SEAL_WATCH: Duration = Duration::from_secs(3600);
/// How long after the last one the strays of an immediate stop stay among the problems.
const EXPECTED_STRAYS: Duration = Duration::from_secs(120);
const SCAN_LIMIT: usize = 10_000;

#[derive(Debug, Default)]
pub struct Findings {
    pub plan: Option<Plan>,
    pub problems: Vec<String>,
    /// Strays found so far, by lane.
    pub strays: Vec<(String, i64)>,
    /// Those of the lanes that serve.
    pub breaches: Vec<(String, Breach)>,
}

#[derive(Debug, Default)]
pub struct Survey {
    /// Source partitions with an open transaction: where it begins, and since when.
    open: BTreeMap<Partition, (SourceOffset, Time)>,
    strays: BTreeMap<Epoch, Strays>,
    division: Division,
}

#[derive(Debug)]
struct Strays {
    scanned: Vec<LaneOffset>,
    /// When `scanned` last moved.
    at: Option<Time>,
    count: i64,
    found_at: Option<Time>,
    ranges: BTreeMap<Partition, (LaneOffset, LaneOffset)>,
}

impl Survey {
    /// On `Err`, answer the query and look again with the same time and board.
    pub fn look(&mut self, now: Time, board: &Board, facts: &Facts) -> Result<Findings, Query> {
        let mut findings = Findings::default();
        let Some(plan) = board.plan() else { return Ok(findings) };
        let note = |problems: &mut Vec<String>, found: Flow<Option<String>>| {
            problems.extend(match found {
                Ok(problem) => problem,
                Err(Halt::Wait(wait)) => Some(wait.reason),
                Err(Halt::Ask(query)) => return Err(query),
            });
            Ok(())
        };
        note(&mut findings.problems, self.blocked_source(now, plan, facts))?;
        self.strays.retain(|epoch, _| plan.seals.iter().any(|seal| seal.epoch == *epoch));
        for seal in plan.seals.iter().filter(|seal| now.since(seal.at) <= SEAL_WATCH) {
            // A former lane's topics may be deleted at will, so a failure to read them is no problem.
            if let Err(Halt::Ask(query)) = self.scan_for_strays(now, seal, facts) {
                return Err(query);
            }
            if let Some(strays) = self.strays.get(&seal.epoch) {
                findings.strays.push((seal.lane.name.clone(), strays.count));
                let news =
                    seal.stop == Stop::Drain || strays.found_at.is_some_and(|at| now.since(at) <= EXPECTED_STRAYS);
                findings.problems.extend(strays.describe(seal).filter(|_| news));
            }
        }
        for owner in plan.owners() {
            let breaches = declarations::breaches(owner, &board.gates(now));
            findings.problems.extend(breaches.iter().filter_map(|breach| breach.problem.clone()));
            findings.breaches.extend(breaches.into_iter().map(|breach| (owner.lane.name.clone(), breach)));
        }
        findings.problems.extend((plan.attempt.is_none() && plan.has_loose_ends()).then(|| {
            "a switch that was superseded has yet to finish its drain or hand-over. If it does not, ask for a switch with \
             `supersede` again"
                .into()
        }));
        let mut next = Plan::clone(plan);
        next.source.started = started(plan.source.started, &board.feeds(now));
        // One without a commit is from when its partition was absent.
        let mut gates = board.gates(now);
        gates.retain(|q, gate| gate.commits > 0 || plan.sink.absent.contains(q));
        next.sink.started = started(plan.sink.started, &gates);
        let threat = self.division.threat(plan, &board.feeds(now), facts);
        if let Ok(Some(why)) = threat {
            findings.plan = Some(plan.disbanded(&format!("because {why}")).following(plan, now));
            return Ok(findings);
        }
        note(&mut findings.problems, threat.map(|_| None))?;
        if plan.adopts_partitions() {
            if !plan.divides_state() {
                note(&mut findings.problems, adopt_source_partitions(&mut next, facts))?;
            }
            note(&mut findings.problems, adopt_sink_partitions(&mut next, facts))?;
            if identity::known(plan, &plan.source.topic).is_none() {
                note(&mut findings.problems, identity::record(&mut next, facts).map(|()| None))?;
            }
        } else {
            let adopt = |due| if due { adopt_sink_partitions(&mut next, facts) } else { Ok(None) };
            note(&mut findings.problems, has_outgrown_fence(plan, facts).and_then(adopt))?;
        }
        note(&mut findings.problems, check_split(&mut next, facts).map(|()| None))?;
        let changed = next != **plan;
        next.sequence = plan.sequence.next();
        if next.coverage() != plan.coverage() {
            // The fence that a canary has under way must cover them too.
            next.attempt.iter_mut().for_each(|attempt| attempt.since = next.sequence);
        }
        note(&mut findings.problems, aside::end_unsound(plan, &mut next, facts, now).map(|()| None))?;
        findings.plan = (changed || next.asides().count() < plan.asides().count()).then(|| next.following(plan, now));
        Ok(findings)
    }

    fn blocked_source(&mut self, now: Time, plan: &Plan, facts: &Facts) -> Flow<Option<String>> {
        let marks = |mark| facts.watermarks(&plan.source.topic, plan.source_partitions(), mark, SourceOffset);
        let (ends, stable) = (marks(Mark::End)?, marks(Mark::Stable)?);
        let open = (0..).zip(stable.into_iter().zip(ends)).filter(|(_, (stable, end))| stable < end);
        let since = |partition, stable| self.open.get(&partition).copied().filter(|&(before, _)| before == stable);
        self.open = open.map(|(p, (stable, _))| (p, since(p, stable).unwrap_or((stable, now)))).collect();
        let long = self.open.iter().filter(|(_, (_, since))| now.since(*since) >= OPEN_TRANSACTION);
        let blocked: Vec<_> = long.map(|(&partition, _)| partition).collect();
        Ok((!blocked.is_empty()).then(|| {
            format!(
                "an open transaction blocks {}; the records behind it follow when it commits, aborts or times out",
                words::partitions_of(&plan.source.topic, &blocked)
            )
        }))
    }

    fn scan_for_strays(&mut self, now: Time, seal: &Seal, facts: &Facts) -> Flow<()> {
        let fresh =
            || Strays { scanned: seal.offsets.clone(), at: None, count: 0, found_at: None, ranges: BTreeMap::new() };
        let strays = self.strays.entry(seal.epoch).or_insert_with(fresh);
        let (topic, partitions) = (&seal.lane.output, facts.partitions(&seal.lane.output)?);
        let ends = facts.watermarks(topic, partitions, Mark::Stable, LaneOffset)?;
        // Nothing was passed from a partition that was added to it.
        strays.scanned.resize(ends.len().max(strays.scanned.len()), LaneOffset(0));
        if strays.at == Some(now) || strays.scanned.iter().zip(&ends).all(|(scanned, end)| scanned >= end) {
            return Ok(());
        }
        let scans = facts.results(&seal.lane, &strays.scanned, &ends, SCAN_LIMIT)?;
        let owned = |found: &&Found| match seal.until {
            Some(until) => found.time.as_ref().is_ok_and(|&end| end <= until),
            None => gate::verdict(&seal.lane, seal.epoch, found.stamp.as_ref()) != Verdict::Discard,
        };
        for (partition, scan) in (0..).zip(scans) {
            for &Found { offset, .. } in scan.records.iter().filter(owned) {
                (strays.count, strays.found_at) = (strays.count + 1, Some(now));
                strays.ranges.entry(partition).or_insert((offset, offset)).1 = offset;
            }
        }
        (strays.scanned, strays.at) = (scans.iter().map(|scan| scan.next).collect(), Some(now));
        Ok(())
    }
}

impl Strays {
    fn describe(&self, seal: &Seal) -> Option<String> {
        let range = |(&partition, (first, last)): (_, &(LaneOffset, LaneOffset))| {
            format!("{} from offset {first} up to {}", words::partitions(&seal.lane.output, &[partition]), last.next())
        };
        let remedy = match seal.stop {
            Stop::Drain if seal.until.is_some() => {
                "Check that its job closes windows by the `grace` that the lane declares"
            }
            Stop::Drain => "Check that its job commits offsets only after its output is durable",
            Stop::Immediate => "That is to be expected after an immediate stop, and needs no action",
        };
        (self.count > 0).then(|| {
            format!(
                "{} wrote {} after it was replaced, which did not reach the sink: {} of {}. {remedy}",
                seal.lane.name,
                words::count(self.count, "stray result"),
                words::list(self.ranges.iter().map(range)),
                seal.lane.output
            )
        })
    }
}

/// How many partitions, counting from the first, are known to have committed something.
fn started<T>(known: i32, acks: &BTreeMap<Partition, T>) -> i32 {
    (known..).find(|partition| !acks.contains_key(partition)).unwrap_or(known)
}

/// The coordinator acts on what this notes.
fn check_split(plan: &mut Plan, facts: &Facts) -> Flow<()> {
    for lane in Vec::from_iter(plan.splits().map(|split| split.tenure.lane.clone())) {
        if identity::is_gone(plan, &lane, facts)? {
            plan.note_broken(&lane.name);
        }
    }
    Ok(())
}
