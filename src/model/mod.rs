//! The vocabulary that every other module shares. Nothing here does I/O.

mod acknowledged;
mod analysis;
mod attempt;
mod buckets;
pub mod bundle;
mod canary;
mod comparison;
mod detachment;
mod duties;
mod event;
mod first;
mod lane;
mod logbook;
mod measured;
mod plan;
mod position;
mod predicted;
mod presence;
mod profile;
mod progress;
mod replay;
mod shadow;
mod shedding;
mod skip;
mod split;
mod stamp;
mod state;
mod steering;
mod succession;
mod switch;
mod table;
mod tenure;
mod time;
mod traffic;
mod variant;
pub mod waits;

pub use acknowledged::Acknowledged;
pub use analysis::{Analysis, GateStatus, Gates, Reading, Yield};
pub use attempt::{Attempt, KeepWarm, Lost, Stage, Terms};
pub use buckets::{BucketHash, Buckets};
pub use canary::{Canary, Hold, MAX_STEPS, Percent, Share, Step};
#[cfg(test)]
pub use comparison::Agreement;
pub use comparison::{Comparison, FieldCount, Latencies, Sample, Shown, Verdict};
pub use detachment::{DetachRequest, DetachState, Detachment};
pub use duties::{Feed, Feeding, Pass};
pub use event::{EVENTS_KEPT, Event, EventKind, Receipt};
pub use lane::{Breaches, Delivery, Lane, MAX_LANES, MAX_NAME_CHARS, Match, PerInput, Results};
pub use logbook::{Bearings, Concern, Decision, Evidence, Logbook, Outcome, Search, Setting, Standing, Trial};
pub use measured::Measured;
pub use plan::{Identity, Plan, Sink, Source};
pub use position::{Epoch, LaneOffset, Partition, Sequence, SourceOffset};
pub use predicted::{Bounds, Cause, Forecast, Limits, Predicted, Quality, Term};
pub use presence::{FeedAck, LaneAck, Note, Presence};
pub use profile::{Capacity, Profile, Profiles, Samples};
pub use progress::{Cursor, Fed, FeedState, GateState, Passage};
pub use replay::{
    Floor, MAX_HAND_OVERS, MAX_REQUESTED_REPLAYS, Pace, Range, Replay, ReplayReport, ReplayRequest, Replayed, Span,
    Stretch, Wanted,
};
pub use shadow::{Matching, Real, Rules, Shadow, ShadowEnd, ShadowRequest};
pub use shedding::{MAX_DEFERRALS, Priority, Selection, Shedding};
pub use skip::{MAX_SKIPS, Skip, SkipRequest, Skipped};
pub use split::{Intake, MAX_OWNERS, Portion, Split};
pub use stamp::{Stamp, StampKind};
pub use state::{Aggregate, Ledger, Windows};
pub use steering::{AUTOPILOT, Pause, Steering, Tuning};
pub use succession::HISTORY_KEPT;
pub use switch::{Idempotency, Incident, Request, Reset, Switch, SwitchState};
pub use table::{Repairs, Table};
pub use tenure::{Leaving, Overlap, Seal, Tenure, Warm};
pub use time::Time;
pub use traffic::{LaneTraffic, Traffic};
pub use variant::{HandOver, Hazard, Phase, Start, Stop, Variant, WarmUp};
