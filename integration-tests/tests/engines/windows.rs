//! Jobs that count in windows. Each engine shows a window's end in another place.

use integration_tests::engine::Engine::{Flink, FlinkSql, Streams};
use integration_tests::engine::{EngineRig, Work};

use crate::{RATE, tour, turn};

pub const TUMBLING: Work = Work::Window { size_ms: 1000, slide_ms: 1000, grace_ms: 200, repartition: false };

fn sliding(repartition: bool) -> Work {
    Work::Window { size_ms: 3000, slide_ms: 1000, grace_ms: 200, repartition }
}

#[test]
fn tumbling_windows_move_between_flink_sql_and_datastream() {
    let _turn = turn();
    let mut engines = EngineRig::new((FlinkSql, TUMBLING), (Flink, TUMBLING));
    engines.start(1, RATE);
    tour(&mut engines.rig, &["green", "blue"]);
}

#[test]
fn sliding_windows_move_between_flink_and_streams_with_and_without_a_repartition() {
    let _turn = turn();
    let mut engines = EngineRig::new((Flink, sliding(false)), (Streams, sliding(false)));
    engines.add_lane("red", (Streams, sliding(true)));
    // On a busy machine a round of commits takes about as long as the default skew, and the lane would hardly catch up.
    engines.rig.lane("red")["max_skew"] = "2s".into();
    engines.start(2, RATE);
    tour(&mut engines.rig, &["green", "blue", "red", "blue"]);
}

#[test]
fn a_flink_job_that_reads_the_source_itself_is_left_and_returned_to() {
    let _turn = turn();
    let mut engines = EngineRig::new((Flink, TUMBLING), (Flink, TUMBLING));
    engines.rig.make_direct("blue");
    engines.start(1, RATE);
    tour(&mut engines.rig, &["green", "blue"]);
}
