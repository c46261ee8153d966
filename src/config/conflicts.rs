//! Finds topics and groups that the file puts to two uses which cannot go together.

use std::collections::HashMap;

use super::{Problem, Settings};
use crate::model::Lane;

pub fn find(settings: &Settings) -> Vec<Problem> {
    let mut problems = Vec::new();
    // Sources and sinks may be shared between pipelines, which is how they are chained. A lane's topics may not.
    let mut uses = HashMap::from([(settings.kafka.control_topic(), "the control topic".to_string())]);
    for pipeline in settings.pipelines.values() {
        for (key, topic) in
            [("source", &pipeline.source), ("sink", &pipeline.sink)].into_iter().filter(|(_, t)| !t.is_empty())
        {
            if *topic == settings.kafka.control_topic() {
                problems.push(Problem::new(pipeline.key(key), "is the control topic. Use another"));
            }
            uses.entry(topic.clone()).or_insert(pipeline.key(key));
        }
        if pipeline.source == pipeline.sink && !pipeline.sink.is_empty() {
            problems.push(Problem::new(
                pipeline.key("sink"),
                "is also the source, so results would loop. Use another topic",
            ));
        }
    }
    for pipeline in settings.pipelines.values() {
        if let Some((topic, key)) = pipeline.dead_letters.as_ref().map(|t| (t, pipeline.key("dead_letter_topic"))) {
            if [&pipeline.source, &pipeline.sink, &settings.kafka.control_topic()].contains(&topic) {
                problems.push(Problem::new(&key, "is the source, the sink or the control topic. Use another"));
            }
            uses.entry(topic.clone()).or_insert(key);
        }
    }
    for pipeline in settings.pipelines.values() {
        for lane in pipeline.lanes.iter().map(|settings| &settings.lane) {
            let key = |key: &str| pipeline.key(&format!("lanes.{}.{key}", lane.name));
            let input = (!lane.direct).then(|| (key("input"), &lane.input));
            for (key, topic) in input.into_iter().chain([(key("output"), &lane.output)]) {
                match uses.get(topic) {
                    Some(other) => {
                        problems.push(Problem::new(key, format!("is also {other}. A lane needs topics of its own")))
                    }
                    None => drop(uses.insert(topic.clone(), key)),
                }
            }
            let rival = |other: &&Lane| other.direct && other.group == lane.group && other.name < lane.name;
            if let Some(other) =
                pipeline.lanes.iter().map(|settings| &settings.lane).find(rival).filter(|_| lane.direct)
            {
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
