//! Finds topics and groups that the file puts to two uses which cannot go together.

use std::collections::HashMap;

use super::{PipelineSettings, Problem, Settings};
use crate::model::bundle;

/// Each source and sink, with its key.
fn ends(pipeline: &PipelineSettings) -> impl Iterator<Item = (&'static str, &str)> {
    let both = [("source", &pipeline.source), ("sink", &pipeline.sink)].into_iter().filter(|(_, own)| !own.is_empty());
    both.flat_map(|(key, topics)| bundle::topics(topics).map(move |topic| (key, topic)))
}

fn have_in_common(topics: &str, others: &str) -> bool {
    !topics.is_empty() && bundle::topics(topics).any(|topic| bundle::topics(others).any(|other| other == topic))
}

pub fn note_shared_sinks(Settings { pipelines, .. }: &mut Settings) {
    let sinks: Vec<_> = pipelines.values().map(|pipeline| pipeline.sink.clone()).collect();
    for pipeline in pipelines.values_mut() {
        pipeline.shares_sink = sinks.iter().filter(|other| have_in_common(&pipeline.sink, other)).count() > 1;
    }
}

pub fn find(settings: &Settings) -> Vec<Problem> {
    let mut problems = Vec::new();
    // Sources and sinks may be shared between pipelines, which is how they are chained. A lane's topics may not.
    let mut uses = HashMap::from([(settings.kafka.control_topic(), "the control topic".to_string())]);
    for pipeline in settings.pipelines.values() {
        for (key, topic) in ends(pipeline) {
            if topic == settings.kafka.control_topic() {
                problems.push(Problem::new(pipeline.key(key), "is the control topic. Use another"));
            }
            uses.entry(topic.into()).or_insert(pipeline.key(key));
        }
        if have_in_common(&pipeline.source, &pipeline.sink) {
            problems.push(Problem::new(
                pipeline.key("sink"),
                "is also the source, so results would loop. Use another topic",
            ));
        }
    }
    for pipeline in settings.pipelines.values() {
        if let Some((topic, key)) = pipeline.dead_letters.as_ref().map(|t| (t, pipeline.key("dead_letter_topic"))) {
            if ends(pipeline).any(|(_, end)| end == topic) || *topic == settings.kafka.control_topic() {
                problems.push(Problem::new(&key, "is the source, the sink or the control topic. Use another"));
            }
            uses.entry(topic.clone()).or_insert(key);
        }
    }
    for pipeline in settings.pipelines.values() {
        for lane in pipeline.lanes.iter().map(|settings| &settings.lane) {
            let key = |key: &str| pipeline.key(&format!("lanes.{}.{key}", lane.name));
            let input = bundle::topics(&lane.input).filter(|_| !lane.direct).map(|topic| (key("input"), topic));
            for (key, topic) in input.chain(bundle::topics(&lane.output).map(|topic| (key("output"), topic))) {
                match uses.get(topic) {
                    Some(other) => {
                        problems.push(Problem::new(key, format!("is also {other}. A lane needs topics of its own")))
                    }
                    None => drop(uses.insert(topic.into(), key)),
                }
            }
            if let Some(other) = pipeline.group_rivals(lane).find(|other| other.direct && lane.direct) {
                let detail = format!("is also that of {}, and both read the source. Give each its own", other.name);
                problems.push(Problem::new(key("group"), detail));
            }
            let ours = |name: &String| lane.group.starts_with(&settings.kafka.group(name, ""));
            if settings.pipelines.keys().any(ours) && [".pre", ".end"].iter().any(|role| lane.group.ends_with(role)) {
                problems.push(Problem::new(key("group"), "is one of laneswitch's own groups. Give the job's"));
            }
        }
    }
    problems
}
