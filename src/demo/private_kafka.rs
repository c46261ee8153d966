//! A single-node Apache Kafka on loopback that cannot outlive this process.

use std::ffi::OsString;
use std::fs::File;
use std::net::{Ipv4Addr, SocketAddr, TcpListener, TcpStream};
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};

use anyhow::{Context, bail, ensure};
use tempfile::TempDir;

use super::jars::{self, KAFKA_VERSION};
use crate::sync::Stop;

const OLDEST_JAVA: u32 = 17;
const START_TIMEOUT: Duration = Duration::from_secs(120);

/// Runs a command until it ends or standard input closes. The input is a pipe from this process, so that it closes
/// however this process ends, `kill -9` included. A command that had to be killed takes its folder with it.
const LEASH: &str = r#"
folder=$1; shift
exec 3<&0
"$@" </dev/null 3<&- & child=$!
{ read -r _ <&3; kill -9 "$child"; } & watcher=$!
wait "$child"; status=$?
kill "$watcher"; wait "$watcher"
[ "$status" -eq 137 ] && rm -rf "$folder"
exit "$status"
"#;

pub struct PrivateKafka {
    address: String,
    // The broker must go before its folder does.
    _broker: Leashed,
    _folder: TempDir,
}

struct Leashed(Child);

impl Drop for Leashed {
    fn drop(&mut self) {
        // Waiting closes the pipe first.
        let _ = self.0.wait();
    }
}

impl PrivateKafka {
    pub fn start(stop: &Stop) -> anyhow::Result<Self> {
        let java = java()?;
        let class_path = std::env::join_paths(jars::fetch(stop)?)?;
        eprintln!("Starting a private Apache Kafka {KAFKA_VERSION}");
        let folder = tempfile::Builder::new().prefix("laneswitch-kafka-").tempdir()?;
        let ports = [TcpListener::bind((Ipv4Addr::LOCALHOST, 0))?, TcpListener::bind((Ipv4Addr::LOCALHOST, 0))?];
        let (address, controller) = (ports[0].local_addr()?, ports[1].local_addr()?);
        std::fs::write(folder.path().join("server.properties"), properties(address, controller))?;
        let launch = |arguments: &[&str]| launch(&java, &class_path, folder.path(), arguments);

        let format = ["kafka.tools.StorageTool", "format", "-t", "bGFuZXN3aXRjaC1kZW1vMQ", "-c", "server.properties"];
        await_start(&mut launch(&format)?, folder.path(), stop, |ended| ended)?;
        drop(ports);
        let mut broker = launch(&["kafka.Kafka", "server.properties"])?;
        await_start(&mut broker, folder.path(), stop, |_| TcpStream::connect(address).is_ok())?;
        Ok(PrivateKafka { address: address.to_string(), _broker: broker, _folder: folder })
    }

    pub fn address(&self) -> &str {
        &self.address
    }
}

fn properties(address: SocketAddr, controller: SocketAddr) -> String {
    format!(
        "process.roles=broker,controller
        node.id=1
        controller.quorum.voters=1@{controller}
        controller.listener.names=CONTROLLER
        listeners=PLAINTEXT://{address},CONTROLLER://{controller}
        log.dirs=data
        log.cleaner.backoff.ms=500
        auto.create.topics.enable=false
        group.initial.rebalance.delay.ms=0
        offsets.topic.num.partitions=2
        offsets.topic.replication.factor=1
        transaction.state.log.num.partitions=2
        transaction.state.log.replication.factor=1
        transaction.state.log.min.isr=1
        transaction.abort.timed.out.transaction.cleanup.interval.ms=1000
        "
    )
}

fn launch(java: &Path, class_path: &OsString, folder: &Path, arguments: &[&str]) -> anyhow::Result<Leashed> {
    let log = File::create(folder.join("kafka.log"))?;
    let mut command = Command::new("/bin/sh");
    command.args(["-c", LEASH, "laneswitch-kafka"]).arg(folder).arg(java).current_dir(folder);
    command.args(["-Xmx1g", "-Dorg.slf4j.simpleLogger.defaultLogLevel=warn", "-cp"]).arg(class_path).args(arguments);
    // In a group of its own, Ctrl-C does not reach it, and it is there until everything else has stopped.
    command.stdin(Stdio::piped()).stdout(log.try_clone()?).stderr(log).process_group(0);
    Ok(Leashed(command.spawn().context("cannot start Kafka")?))
}

/// `ready` is told whether the process has ended well.
fn await_start(process: &mut Leashed, folder: &Path, stop: &Stop, ready: impl Fn(bool) -> bool) -> anyhow::Result<()> {
    let began = Instant::now();
    loop {
        let status = process.0.try_wait()?;
        if ready(status.is_some_and(|status| status.success())) {
            return Ok(());
        }
        if status.is_some() || began.elapsed() > START_TIMEOUT {
            let log = std::fs::read_to_string(folder.join("kafka.log")).unwrap_or_default();
            let lines = log.lines().filter(|line| !line.starts_with('\t') && !line.contains("kill"));
            bail!("Kafka did not start: {}", lines.take(5).collect::<Vec<_>>().join(" | "));
        }
        ensure!(!stop.wait(Duration::from_millis(50)), "interrupted");
    }
}

/// The first Java that is new enough, of those in `JAVA_HOME` and on the path.
fn java() -> anyhow::Result<PathBuf> {
    let home =
        std::env::var_os("JAVA_HOME").and_then(|home| std::path::absolute(Path::new(&home).join("bin/java")).ok());
    let version = |java: &Path| {
        major_version(&String::from_utf8_lossy(&Command::new(java).arg("-version").output().ok()?.stderr))
    };
    let found: Vec<_> =
        home.into_iter().chain(["java".into()]).filter_map(|java| Some((version(&java)?, java))).collect();
    let lack = found.first().map_or("none was found".into(), |(version, _)| format!("this one is Java {version}"));
    found.into_iter().find(|&(version, _)| version >= OLDEST_JAVA).map(|(_, java)| java).with_context(|| {
        format!(
            "a private Kafka needs Java {OLDEST_JAVA} or later, and {lack}. Install it, set JAVA_HOME, or use --brokers"
        )
    })
}

fn major_version(banner: &str) -> Option<u32> {
    let version = banner.split_once(" version \"")?.1;
    version.trim_start_matches("1.").split(|c: char| !c.is_ascii_digit()).next()?.parse().ok()
}

#[cfg(test)]
mod tests {
    #[test]
    fn javas_version_is_read_in_its_old_and_new_forms() {
        let banners = [
            "java version \"1.8.0_412\"",
            "Picked up X\nopenjdk version \"17.0.15\" 2025",
            "openjdk version \"25-ea\"",
            "?",
        ];
        assert_eq!(banners.map(super::major_version), [Some(8), Some(17), Some(25), None]);
    }
}
