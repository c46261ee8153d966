//! Finds topics and groups that the file puts to two uses which cannot go together.

use std::collections::HashMap;

use super::{Problem, Settings};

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
        for lane in pipeline.lanes.iter().map(|settings| &settings.lane) {
            let key = |key: &str| pipeline.key(&format!("lanes.{}.{key}", lane.name));
            for (key, topic) in [(key("input"), &lane.input), (key("output"), &lane.output)] {
                match uses.get(topic) {
                    Some(other) => {
                        problems.push(Problem::new(key, format!("is also {other}. A lane needs topics of its own")))
                    }
                    None => drop(uses.insert(topic.clone(), key)),
                }
            }
            let ours = |name: &String| lane.group.starts_with(&settings.kafka.group(name, ""));
            if settings.pipelines.keys().any(ours) && [".pre", ".end"].iter().any(|role| lane.group.ends_with(role)) {
                problems.push(Problem::new(key("group"), "is one of laneswitch's own groups. Give the job's"));
            }
        }
    }
    problems
}
