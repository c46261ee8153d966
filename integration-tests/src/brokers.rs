//! A cluster to break: brokers on loopback that can be killed, frozen and started again on their data.
//!
//! Unlike the demo's Kafka, it keeps the default times for rebalances and for transactions that are left open.

use std::net::{Ipv4Addr, SocketAddr, TcpListener, TcpStream};
use std::thread;
use std::time::Duration;

use laneswitch::testing::{Broker, Cluster, Connection, Release, Stop};
use rdkafka::ClientConfig;
use rdkafka::consumer::{BaseConsumer, Consumer};
use rdkafka::metadata::Metadata;
use rustix::process::{Pid, Signal, kill_process};

use crate::eventually;
use crate::kafka::{self, Visit};

/// Kafka 4.3.0 to 4.4.0 drop a transaction's marker for a partition that has no leader just then (KAFKA-20734), so their
/// transactions are not atomic when a broker fails.
const RELEASE: Release = Release { version: "4.2.2", jars: include_str!("brokers_jars.txt") };
/// Each look at the cluster takes a new client, and the brokers need the processor more.
const LEISURE: Duration = Duration::from_millis(400);
/// How many lines of each broker's log a failure shows.
const LOG_TAIL: usize = 200;

/// They are numbered from 0. Each is a controller too, and has a copy of every partition.
pub struct Brokers {
    brokers: Vec<Broker>,
    addresses: Vec<SocketAddr>,
    cluster: &'static Cluster,
}

impl Brokers {
    /// `settings` are further lines for each one's `server.properties`.
    pub fn start(count: usize, settings: &str) -> Self {
        let ports: Vec<_> = (0..count * 2).map(|_| TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).unwrap()).collect();
        let mut addresses: Vec<_> = ports.iter().map(|port| port.local_addr().unwrap()).collect();
        let controllers = addresses.split_off(count);
        let properties = |id| properties(id, &addresses, &controllers) + settings;
        let format = |id| Broker::format(RELEASE, &properties(id), &[], &Stop::default());
        let mut brokers: Vec<_> = thread::scope(|scope| {
            let formats: Vec<_> = (0..count).map(|id| scope.spawn(move || format(id))).collect();
            formats.into_iter().map(|format| format.join().unwrap().unwrap()).collect()
        });
        drop(ports);
        brokers.iter_mut().for_each(|broker| broker.launch_frugally().unwrap());
        for (broker, &address) in brokers.iter_mut().zip(&addresses) {
            broker.await_listening(address, &Stop::default()).unwrap();
        }
        let all = addresses.iter().map(SocketAddr::to_string).collect::<Vec<_>>().join(",");
        let cluster = Box::leak(Box::new(kafka::connect(&Connection::to(&all))));
        Brokers { brokers, addresses, cluster }
    }

    /// Points this thread's rigs, and all else in [`kafka`], at this cluster.
    pub fn visit(&self) -> Visit {
        Visit::to(self.cluster)
    }

    pub fn signal(&mut self, id: usize, signal: Signal) {
        let broker = &mut self.brokers[id];
        let pid = broker.pid().unwrap_or_else(|| panic!("broker {id} has ended:\n{}", broker.log()));
        kill_process(Pid::from_raw(pid as i32).unwrap(), signal).unwrap();
    }

    /// Waits for its last process to end, and not for the new one to serve.
    pub fn launch(&mut self, id: usize) {
        self.brokers[id].launch_frugally().unwrap();
    }

    /// The one that coordinates every group.
    pub fn group_coordinator(&self) -> usize {
        eventually(|| {
            let metadata = self.metadata()?;
            let offsets = metadata.topics().iter().find(|topic| topic.name() == "__consumer_offsets");
            let leader = offsets.and_then(|topic| usize::try_from(topic.partitions().first()?.leader()).ok());
            leader.ok_or("the groups have no coordinator".into())
        })
    }

    /// Waits until this one leads nothing.
    #[track_caller]
    pub fn await_replaced(&self, id: usize) {
        eventually(|| {
            thread::sleep(LEISURE);
            let metadata = self.metadata()?;
            let mut partitions = metadata.topics().iter().flat_map(|topic| topic.partitions());
            let replaced = partitions.all(|partition| ![-1, id as i32].contains(&partition.leader()));
            replaced.then_some(()).ok_or(format!("broker {id} has not been replaced"))
        });
    }

    /// Passes if every broker serves, is in sync, and leads the partitions that it led at first.
    pub fn is_whole(&self) -> Result<(), String> {
        for address in &self.addresses {
            TcpStream::connect(address).map_err(|error| format!("the broker at {address} is down: {error}"))?;
        }
        for topic in self.metadata()?.topics() {
            for partition in topic.partitions() {
                let (leader, replicas, in_sync) = (partition.leader(), partition.replicas(), partition.isr());
                if in_sync.len() < self.brokers.len() || replicas.first() != Some(&leader) {
                    return Err(format!("{} is led by {leader}, and {in_sync:?} are in sync", topic.name()));
                }
            }
        }
        Ok(())
    }

    #[track_caller]
    pub fn await_whole(&self) {
        eventually(|| self.is_whole().inspect_err(|_| thread::sleep(LEISURE)));
    }

    /// A new client has no memory of brokers that have gone.
    fn metadata(&self) -> Result<Metadata, String> {
        let client: BaseConsumer =
            ClientConfig::new().set("bootstrap.servers", &self.cluster.connection().brokers).create().unwrap();
        client.fetch_metadata(None, Duration::from_secs(2)).map_err(|error| error.to_string())
    }
}

impl Drop for Brokers {
    fn drop(&mut self) {
        for (id, broker) in self.brokers.iter().enumerate().filter(|_| thread::panicking()) {
            let log = broker.log();
            let lines: Vec<_> = log.lines().filter(|line| !line.starts_with('\t')).collect();
            eprintln!(
                "--- the end of the log of broker {id}\n{}",
                lines[lines.len().saturating_sub(LOG_TAIL)..].join("\n")
            );
        }
    }
}

fn properties(id: usize, addresses: &[SocketAddr], controllers: &[SocketAddr]) -> String {
    let voters: Vec<_> = controllers.iter().enumerate().map(|(id, address)| format!("{id}@{address}")).collect();
    let (voters, address, controller, copies) = (voters.join(","), addresses[id], controllers[id], addresses.len());
    let majority = copies / 2 + 1;
    // A broker that has gone is replaced after 6 s rather than 9, and gets its partitions back within 3 s rather than 300.
    format!(
        "process.roles=broker,controller
        node.id={id}
        controller.quorum.voters={voters}
        controller.listener.names=CONTROLLER
        listeners=PLAINTEXT://{address},CONTROLLER://{controller}
        log.dirs=data
        auto.create.topics.enable=false
        default.replication.factor={copies}
        min.insync.replicas={majority}
        offsets.topic.num.partitions=1
        offsets.topic.replication.factor={copies}
        transaction.state.log.num.partitions={copies}
        transaction.state.log.replication.factor={copies}
        transaction.state.log.min.isr={majority}
        broker.heartbeat.interval.ms=1000
        broker.session.timeout.ms=6000
        leader.imbalance.check.interval.seconds=3
        "
    )
}
