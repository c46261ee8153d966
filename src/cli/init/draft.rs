//! Writes a configuration for a job that runs today, with the steps to adopt it.

use std::fmt;

use super::Args;
use crate::config;
use crate::model::bundle;
use crate::switching::words;

#[derive(Clone, Copy, clap::ValueEnum)]
pub enum Engine {
    Flink,
    Streams,
    Consumer,
}

pub struct Draft {
    pub brokers: String,
    pub properties: Vec<(String, String)>,
    pub group: String,
    pub name: String,
    pub source: String,
    pub sink: String,
    pub partitions: i32,
    pub engine: Engine,
    /// Follows "because".
    pub evidence: &'static str,
    /// On the job's state.
    pub remarks: Vec<&'static str>,
}

impl Draft {
    /// It is good only for reaching the cluster.
    pub fn blank(args: &Args, properties: Vec<(String, String)>) -> Self {
        let [name, source, sink] = ["pipeline", "source", "sink"].map(String::from);
        let (brokers, group) = (args.brokers.clone(), args.group.clone());
        let (partitions, evidence, remarks) = Default::default();
        Draft {
            brokers,
            properties,
            group,
            name,
            source,
            sink,
            partitions,
            engine: Engine::Consumer,
            evidence,
            remarks,
        }
    }
}

impl Engine {
    /// What it is, how to stop it, and what a start on another topic needs.
    fn ways(self) -> [&'static str; 3] {
        match self {
            Engine::Flink => [
                "a Flink job",
                "Stop the job with a savepoint, and without --drain: flink stop --savepointPath DIR JOB_ID",
                "Restore the savepoint with --allowNonRestoredState, and give the Kafka source a new uid, or Flink reads\n\
                 #    both topics. Start it at committedOffsets(EARLIEST), with isolation.level=read_committed. That flag\n\
                 #    drops the state of any operator that has no uid of its own.",
            ],
            Engine::Streams => [
                "a Kafka Streams application",
                "Close every instance of the application, and wait until its group is empty.",
                "Keep its application.id, which keeps its state. Use processing.guarantee=exactly_once_v2.",
            ],
            Engine::Consumer => [
                "a plain consumer",
                "Stop every instance of the job, after a last commit.",
                "It must read with isolation.level=read_committed and auto.offset.reset=earliest, and commit offsets\n\
                 #    only after its results are written.",
            ],
        }
    }
}

/// A JSON string is a YAML string too.
fn template(text: &str) -> String {
    serde_json::Value::from(text).to_string()
}

fn literal(text: &str) -> String {
    template(&text.replace("${", "$${"))
}

fn topics(all: &str) -> String {
    let each = Vec::from_iter(bundle::topics(all).map(literal)).join(", ");
    if bundle::width(all) == 1 { each } else { format!("[{each}]") }
}

/// The default names of a lane's topics for these sources or sinks.
fn lane_topics(stem: &str, all: &str) -> String {
    words::list(bundle::topics(all).map(|topic| config::lane_topic(stem, all, topic)))
}

fn shell(text: &str) -> String {
    let plain = text.chars().all(|c| c.is_ascii_alphanumeric() || "-_.".contains(c));
    if plain { text.into() } else { format!("'{}'", text.replace('\'', r"'\''")) }
}

impl Draft {
    /// After a hyphen, the reset tool of Kafka Streams would take green's internal topics for blue's.
    fn green_group(&self) -> String {
        format!("{}_green", self.group)
    }
}

impl fmt::Display for Draft {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Draft { name, source, sink, evidence, .. } = self;
        let ([kind, stop, start], group) = (self.engine.ways(), shell(&self.group));
        let green_group = shell(&self.green_group());
        let savepoint = if matches!(self.engine, Engine::Flink) { " --savepoint SAVEPOINT" } else { "" };
        let [[blue_in, blue_out], [green_in, green_out]] = ["blue", "green"].map(|lane| {
            [("in", source), ("out", sink)].map(|(end, all)| lane_topics(&format!("{name}.{lane}.{end}"), all))
        });
        let partitions = words::count(self.partitions.into(), "partition");
        let properties =
            self.properties.iter().map(|(key, value)| format!("\n    {}: {}", template(key), template(value)));
        let properties =
            (!self.properties.is_empty()).then(|| format!("\n  properties:{}", String::from_iter(properties)));
        write!(
            f,
            "\
# Puts the job of group {group} behind laneswitch. It reads {source}, which has {partitions}, and writes {sink}.
# It is taken for {kind}, because {evidence}. If it is not, run `laneswitch init` with --engine.
#
# 1. If the job has state, declare that for both lanes below. Save this as laneswitch.yaml.
# 2. Start laneswitch. It creates the lanes' topics, and waits:
#      laneswitch run --config laneswitch.yaml
# 3. {stop}
# 4. Take over where it has stopped:
#      laneswitch attach {name} --group={group}{savepoint}
# 5. Start the job from {blue_in} to {blue_out}, with the same group.
#    {start}
# 6. For a release, start the new job from {green_in} to {green_out}, with green's group. Then:
#      laneswitch switch {name} green
#
# The way back out gives the source's offsets to the group of the lane that serves, so that its job can read
# {source} itself again. After step 6 that is green's:
#      laneswitch detach {name} --group={green_group}
kafka:
  brokers: {}{}
pipelines:
  {}:
    source: {}
    sink: {}
    initial_lane: blue
    start_from: manual # nothing is read before the attach
    lanes:
      # A lane without `state` is taken to have none, and a switch to it starts its job empty.
",
            literal(&self.brokers),
            properties.unwrap_or_default(),
            literal(name),
            topics(source),
            topics(sink),
        )?;
        self.remarks.iter().try_for_each(|remark| writeln!(f, "      # {remark}"))?;

        for (lane, group) in [("blue", self.group.clone()), ("green", self.green_group())] {
            writeln!(f, "      {lane}:\n        group: {}", literal(&group))?;
            writeln!(f, "        # state: {{ kind: aggregate, history: all }}")?;
        }
        f.write_str(
            "      # If a job without state copies the laneswitch-id header to its one result, say so before the attach. It can then
      # be left exactly even when it has died:
        # results: { match: header, per_input: one }
      # For windows that give one final result each, declare these two instead:
        # state: { kind: window, size: 1m, grace: 5s }
        # results: { match: window, window_end: timestamp }
",
        )
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn any_group_stays_text_in_the_file_and_in_its_commands() {
        let group = r#"it's "${HOME}" #1: $(x)"#;
        let [name, source, sink] = ["123", "true", "null"].map(String::from);
        let (brokers, properties) = ("localhost:9092".into(), vec![("client.rack".into(), "${UNSET_RACK:-a}".into())]);
        let (engine, evidence, remarks) = (Engine::Flink, "of a test", vec!["A remark."]);
        let text = Draft {
            brokers,
            properties,
            group: group.into(),
            name,
            source,
            sink,
            partitions: 1,
            engine,
            evidence,
            remarks,
        }
        .to_string();
        let settings = config::parse(&text).map_err(|problems| format!("{problems:?}")).unwrap();
        assert_eq!(settings.pipelines["123"].lanes[0].lane.group, group);
        assert!(text.contains(r#"--group='it'\''s "${HOME}" #1: $(x)'"#), "{text}");
    }
}
