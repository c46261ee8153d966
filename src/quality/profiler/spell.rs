//! A spell of close looks at one job, which times its commits.

use std::time::Duration;

use crate::model::{Profile, Samples, Time};

/// The time between two looks is this part of the wait so far, which times any interval equally well.
const RESOLUTION: u32 = 16;
const CLOSEST: Duration = Duration::from_millis(5);
const WIDEST: Duration = Duration::from_millis(250);
/// It ends after this many commits that agree with the profile, or this many in all.
const ENOUGH: usize = Samples::KEPT / 2;
const MOST: usize = Samples::KEPT * 2;

/// One look at a lane, with an offset for each partition.
#[derive(Clone, Debug, Default)]
pub struct Probe {
    pub at: Time,
    /// The stable ends of its input and its output.
    pub inputs: Vec<i64>,
    pub outputs: Vec<i64>,
    pub committed: Vec<i64>,
}

#[derive(Debug)]
pub(super) struct Spell {
    /// Whether the job has rested, and has yet to commit again.
    cold: bool,
    last: Option<Probe>,
    waits: Vec<Wait>,
    /// For each partition of the output, how many looks since the last commit found that it had grown.
    bursts: Vec<u32>,
    /// When the job last committed or began to wait.
    stirred: Time,
    commits: usize,
    agreeing: usize,
}

/// Where one partition stands.
#[derive(Clone, Copy, Debug)]
enum Wait {
    /// It may have had input for any time.
    Unknown,
    Idle,
    Since(Time),
}

impl Spell {
    pub fn new(now: Time, cold: bool) -> Self {
        Spell { cold, last: None, waits: Vec::new(), bursts: Vec::new(), stirred: now, commits: 0, agreeing: 0 }
    }

    pub fn next_look(&self) -> Time {
        let after = |at: Time| at.plus(Time::millis((at.since(self.stirred) / RESOLUTION).clamp(CLOSEST, WIDEST)));
        self.last.as_ref().map_or(self.stirred, |last| after(last.at))
    }

    pub fn is_over(&self) -> bool {
        self.agreeing >= ENOUGH || self.commits >= MOST
    }

    pub fn handle_probe(&mut self, probe: &Probe, profile: &mut Profile) {
        let Some(before) = self.last.replace(probe.clone()) else { return };
        self.waits.resize(probe.inputs.len(), if self.cold { Wait::Idle } else { Wait::Unknown });
        self.bursts.resize(probe.outputs.len(), 0);
        for (bursts, (was, is)) in self.bursts.iter_mut().zip(before.outputs.iter().zip(&probe.outputs)) {
            *bursts += u32::from(was != is);
        }
        let (mut earliest, mut committed) = (None::<Time>, false);
        let was_idle = !self.waits.iter().any(|wait| matches!(wait, Wait::Since(_)));
        for (partition, wait) in self.waits.iter_mut().enumerate() {
            let fed = before.inputs.get(partition) != probe.inputs.get(partition);
            if fed && matches!(wait, Wait::Idle) {
                *wait = Wait::Since(before.at);
                self.stirred = if was_idle { before.at } else { self.stirred };
            }
            if before.committed.get(partition) != probe.committed.get(partition) {
                if let Wait::Since(since) = *wait {
                    earliest = Some(earliest.map_or(since, |earliest| earliest.min(since)));
                }
                (*wait, committed) = (Wait::Idle, true);
            }
        }
        if let Some(since) = earliest {
            self.note(probe.at.since(since).as_secs_f64() * 1e3, profile);
        }
        if committed {
            (self.stirred, self.commits) = (probe.at, self.commits + 1);
            self.bursts.fill(0);
        }
    }

    fn note(&mut self, waited_ms: f64, profile: &mut Profile) {
        if std::mem::take(&mut self.cold) {
            return profile.first_ms.add(waited_ms);
        }
        let usual = profile.commit_ms.median().filter(|_| profile.commit_ms.count() >= ENOUGH);
        self.agreeing += usize::from(usual.is_some_and(|usual| (usual / 2.0..=usual * 2.0).contains(&waited_ms)));
        profile.commit_ms.add(waited_ms);
        profile.output_ms.add(waited_ms / f64::from(self.bursts.iter().copied().fold(1, u32::max)));
    }
}
