//! The soak's faults. The next one may come before the pipeline has recovered, but two brokers are never out at once.

use std::thread::sleep;
use std::time::Duration;

use integration_tests::brokers::Brokers;
use integration_tests::dice::Dice;
use integration_tests::proxy::Proxy;
use integration_tests::{Replica, Rig, Signal};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Fault {
    KillReplica,
    StopReplica,
    FreezeReplica,
    CutConnections,
    DelayConnections,
    StallConnections,
    KillBroker,
    StopBroker,
    FreezeBroker,
}

/// How often each comes, against the others.
const WEIGHTS: [(Fault, usize); 9] = [
    (Fault::KillReplica, 3),
    (Fault::StopReplica, 4),
    (Fault::FreezeReplica, 3),
    (Fault::CutConnections, 4),
    (Fault::DelayConnections, 2),
    (Fault::StallConnections, 1),
    (Fault::KillBroker, 1),
    (Fault::StopBroker, 1),
    (Fault::FreezeBroker, 1),
];

pub struct Targets<'a> {
    /// It has the two replicas that may be ended.
    pub rig: &'a mut Rig,
    pub brokers: &'a mut Brokers,
    /// The third replica, which is behind the proxy.
    pub elder: &'a Replica,
    pub proxy: &'a Proxy,
}

impl Targets<'_> {
    /// Gives the fault that it has caused, once that is over or its victim is starting again.
    pub fn strike(&mut self, dice: &mut Dice) -> Fault {
        let all: Vec<_> = WEIGHTS.into_iter().flat_map(|(fault, weight)| std::iter::repeat_n(fault, weight)).collect();
        // One in three outlasts the timeouts of groups, transactions and brokers.
        let (least, most) = dice.pick(&[(200, 2000), (200, 2000), (5000, 12_000)]);
        let (length, victim) = (dice.millis(least, most), dice.below(6));
        let fault = match dice.pick(&all) {
            Fault::KillBroker | Fault::StopBroker | Fault::FreezeBroker if self.brokers.is_whole().is_err() => {
                Fault::CutConnections
            }
            fault => fault,
        };
        for replica in &self.rig.replicas {
            assert_eq!(replica.get("/healthz").status, 200);
        }
        self.cause(fault, victim, length);
        fault
    }

    fn cause(&mut self, fault: Fault, victim: usize, length: Duration) {
        let Targets { rig, brokers, elder, proxy } = self;
        match fault {
            Fault::KillReplica | Fault::StopReplica => {
                let signal = if fault == Fault::KillReplica { Signal::KILL } else { Signal::TERM };
                let status = rig.replicas.remove(victim % 2).end(signal);
                assert!(status.success() || signal == Signal::KILL, "SIGTERM ended in {status}");
                rig.replicas.push(Replica::start(&rig.save()));
            }
            Fault::FreezeReplica => {
                let replica = rig.replicas.get(victim % 3).unwrap_or(elder);
                replica.signal(Signal::STOP);
                sleep(length);
                replica.signal(Signal::CONT);
            }
            Fault::CutConnections => proxy.cut(),
            Fault::DelayConnections => {
                proxy.delay(Duration::from_millis(50));
                sleep(length);
                proxy.delay(Duration::ZERO);
            }
            Fault::StallConnections => {
                proxy.stall();
                sleep(length);
                proxy.resume();
            }
            Fault::KillBroker | Fault::StopBroker => {
                brokers.signal(victim % 3, if fault == Fault::KillBroker { Signal::KILL } else { Signal::TERM });
                brokers.launch(victim % 3);
            }
            Fault::FreezeBroker => {
                brokers.signal(victim % 3, Signal::STOP);
                sleep(length);
                brokers.signal(victim % 3, Signal::CONT);
            }
        }
    }
}
