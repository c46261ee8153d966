//! Jobs whose state depends on all of history.

use integration_tests::engine::Engine::{Flink, Streams};
use integration_tests::engine::EngineRig;
use integration_tests::engine::Work::Count;

use crate::{RATE, tour, turn};

/// Streams builds its counts from the whole source. Flink keeps its own, and is fed only what it has missed.
#[test]
fn a_running_count_moves_between_flink_and_streams() {
    let _turn = turn();
    let mut engines = EngineRig::new((Flink, Count), (Streams, Count));
    engines.start(2, RATE);
    tour(&mut engines.rig, &["green", "blue"]);
}
