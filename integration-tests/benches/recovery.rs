//! The sink's longest pause when one of two replicas stops, dies or joins, beside a plain copier that meets the same
//! fault at the same moment. laneswitch has its default settings, and the broker Kafka's default times.
//!
//! `cargo bench --workspace --bench recovery`

use std::time::{Duration, Instant};

use integration_tests::brokers::Brokers;
use integration_tests::member::{self, Member};
use integration_tests::report::{self, Report};
use integration_tests::{Rig, Signal, kafka, pauses, plain};
use laneswitch::testing::{Load, Tap};

const PARTITIONS: i32 = 4;
const RATE: u32 = 300;
/// By then, any pause that an event causes has begun.
const ONSET: Duration = Duration::from_secs(3);

#[derive(Clone, Copy)]
enum Event {
    Nothing,
    Stop,
    Kill,
    Join,
}

/// A round leaves two replicas, as it found them.
const ROUND: [(Event, &str); 5] = [
    (Event::Nothing, "no fault"),
    (Event::Stop, "SIGTERM"),
    (Event::Join, "one joins"),
    (Event::Kill, "kill -9"),
    (Event::Join, "one joins"),
];

fn main() {
    member::run_if_asked();
    let brokers = Brokers::start(1, "");
    let (_visit, mut rig, peer) = (brokers.visit(), Rig::new(PARTITIONS, plain(), plain()), kafka::unique());
    let [source, sink] = ["source", "sink"].map(|topic| format!("{peer}.{topic}"));
    [&source, &sink].into_iter().for_each(|topic| kafka::create(topic, PARTITIONS, &[]));
    let mut members = vec![Member::start(&peer), Member::start(&peer)];
    (0..2).for_each(|_| rig.add_replica());
    rig.start_job("blue");
    rig.start_load(PARTITIONS, RATE);
    let load = Load::start(kafka::connection(), &source, PARTITIONS, RATE).unwrap();
    rig.await_sharing();
    let taps = [&rig.named("sink"), &sink].map(|sink| Tap::start(kafka::connection(), sink, PARTITIONS).unwrap());
    longest_pauses(&taps, Instant::now());

    let title = format!("One of two replicas at {RATE} records/s in {PARTITIONS} partitions");
    let mut report = Report::new(title, &["longest pause, s"]);
    for (event, name) in std::iter::repeat_n(ROUND, report::rounds()).flatten() {
        let began = Instant::now();
        match event {
            Event::Nothing => {}
            Event::Stop => {
                rig.replicas[0].signal(Signal::TERM);
                members.remove(0);
                assert!(rig.replicas.remove(0).end(Signal::TERM).success());
            }
            Event::Kill => {
                members.remove(0).kill();
                rig.replicas.remove(0).end(Signal::KILL);
            }
            Event::Join => {
                members.push(Member::start(&peer));
                rig.add_replica();
                rig.await_sharing();
            }
        }
        for (side, pause) in ["laneswitch", "plain copier"].into_iter().zip(longest_pauses(&taps, began)) {
            report.add(&format!("{side}, {name}"), &[pause.as_secs_f64()]);
        }
    }
    rig.require_clean(0);
    let inputs = load.finish().unwrap();
    assert_eq!(kafka::await_records(&sink, inputs).len(), inputs, "the plain copier's results");
    report.publish("recovery");
}

/// For each sink, the longest time between two results of one partition, from `since` until both flow again.
fn longest_pauses(taps: &[Tap; 2], since: Instant) -> [Duration; 2] {
    std::thread::sleep(ONSET);
    taps.each_ref().map(|tap| pauses::longest_since(tap, PARTITIONS, since))
}
