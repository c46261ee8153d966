//! The vocabulary that every other module shares. Nothing here does I/O.

mod lane;
mod plan;
mod position;
mod presence;
mod progress;
mod stamp;
mod switch;
mod time;
mod variant;

pub use lane::{Delivery, Lane, MAX_LANES, Match, PerInput, Results};
pub use plan::{Attempt, Feed, Feeding, Pass, Plan, Seal, Sink, Source, Stage, Tenure};
pub use position::{Epoch, LaneOffset, Partition, Sequence, SourceOffset};
pub use presence::{FeedAck, LaneAck, Note, Presence};
pub use progress::{Cursor, Fed, FeedState, GateState};
pub use stamp::Stamp;
pub use switch::{Idempotency, Request, Switch, SwitchState};
pub use time::Time;
pub use variant::{Hazard, Phase, Start, Stop, Variant, WarmUp};
