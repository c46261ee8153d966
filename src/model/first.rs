//! Makes a pipeline's first plan.

use super::{Epoch, Lane, LaneOffset, Ledger, Plan, Sequence, Sink, Source, SourceOffset, Steering, Tenure, Time};

impl Plan {
    /// `marks` are the ends of the lane's input and output.
    pub fn first(
        source: &str,
        origins: Vec<SourceOffset>,
        sink: &str,
        lane: Lane,
        marks: [Vec<LaneOffset>; 2],
    ) -> Plan {
        let ([first_inputs, start], whole) = (marks, origins.iter().all(|origin| origin.0 == 0));
        Plan {
            sequence: Sequence(1),
            epoch: Epoch(1),
            source: Source {
                topic: source.into(),
                origins,
                started: 0,
                attached_at: Vec::new(),
                attached_after: Time::default(),
                tables: Vec::new(),
                loads_tables: false,
                grown: false,
            },
            sink: Sink { topic: sink.into(), started: 0, absent: Vec::new(), grown: Vec::new() },
            ledgers: vec![Ledger {
                inputs_from: first_inputs.clone(),
                whole,
                ..Ledger::new(&lane, Epoch(1), start.clone())
            }],
            serving: Tenure { first_inputs, start, ..Tenure::new(lane, Epoch(1)) },
            leaving: Vec::new(),
            attempt: None,
            replays: Vec::new(),
            replay_number: 0,
            seals: Vec::new(),
            switches: Vec::new(),
            replay_reports: Vec::new(),
            skips: Vec::new(),
            identities: Vec::new(),
            resets: Vec::new(),
            shadow: None,
            split: None,
            parked: Vec::new(),
            warm: Vec::new(),
            events: Vec::new(),
            detachment: None,
            steering: Steering::default(),
        }
    }

    /// Two partitions, with blue serving.
    #[cfg(test)]
    pub fn sample() -> Plan {
        let (zeros, blue) = (vec![LaneOffset(0); 2], Lane::sample("blue", super::Match::None));
        Plan::first("source", vec![SourceOffset(0); 2], "sink", blue, [zeros.clone(), zeros])
    }
}
