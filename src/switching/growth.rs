//! Adopts the partitions that were added to the source or the sink, once the lanes that own input have them too.

use super::facts::{Facts, Flow, Mark};
use crate::model::{LaneOffset, Leaving, Plan, SourceOffset, Tenure, bundle};

/// A topic's count of partitions, and its name.
type Counted = (i32, String);

/// Whether the source has had partitions added, adopted or not. A key's history may then be in another than its input.
pub(super) fn has_moved_keys(plan: &Plan, facts: &Facts) -> Flow<bool> {
    Ok(plan.source.grown || !facts.misfits(&plan.source.topic, &plan.source_counts())?.is_empty())
}

/// Whether the sink's partitions must be adopted although a lane is leaving.
pub(super) fn has_outgrown_fence(plan: &Plan, facts: &Facts) -> Flow<bool> {
    let misfits = plan.unfenced().map(|own| facts.misfits(&own.lane.output, &plan.sink_counts()));
    Ok(!misfits.collect::<Flow<Vec<_>>>()?.concat().is_empty())
}

/// Both functions give what holds any partition back. A join's are adopted when all its topics have them.
pub(super) fn adopt_source_partitions(plan: &mut Plan, facts: &Facts) -> Flow<Option<String>> {
    let (source, known) = (plan.source.topic.clone(), plan.source.origins.len());
    let sources = counted(facts, &source)?;
    let inputs = plan.owners().map(|own| counted(facts, &own.lane.input)).collect::<Flow<Vec<_>>>()?.concat();
    let Some((least, most)) = inputs.iter().chain(&sources).min().zip(sources.iter().max()) else { return Ok(None) };
    let partitions = least.0 * bundle::width(&source);
    if partitions > plan.source_partitions() {
        let starts = facts.watermarks(&source, partitions, Mark::Start, SourceOffset)?;
        extend(plan, facts, partitions, |own| (&own.lane.input, &mut own.first_inputs))?;
        plan.source.origins.extend(starts.into_iter().skip(known));
        plan.source.grown = true;
    }
    Ok(sources.iter().find_map(|own| too_few(own, most)).or(too_few(least, most)))
}

pub(super) fn adopt_sink_partitions(plan: &mut Plan, facts: &Facts) -> Flow<Option<String>> {
    let (sinks, mut counts, mut problem) = (counted(facts, &plan.sink.topic)?, plan.sink_counts(), None);
    let outputs: Vec<_> = plan.tenures().map(|own| counted(facts, &own.lane.output)).collect::<Flow<_>>()?;
    for (index, (sink, count)) in sinks.iter().zip(&mut counts).enumerate() {
        let own = || outputs.iter().filter_map(|topics| topics.get(index));
        let (least, most) = (own().min().unwrap_or(sink), own().max().unwrap_or(sink));
        *count = sink.0.min(least.0).max(*count);
        problem = problem.or(too_few(sink, most)).or(too_few(least, most));
    }
    let before = plan.sink_counts();
    if counts != before {
        extend(plan, facts, bundle::extent(&counts), |own| (&own.lane.output, &mut own.start))?;
        for Leaving { tenure, end, change_over, .. } in &mut plan.leaving {
            for mark in [end, change_over].into_iter().filter(|mark| !mark.is_empty()) {
                mark.extend(tenure.start.iter().skip(mark.len()));
            }
        }
        let grown = (0..)
            .zip(counts.iter().zip(before))
            .filter(|&(index, (&now, was))| now > was || plan.sink.grown.contains(&index));
        plan.sink.grown = grown.map(|(index, _)| index).collect();
        let was_absent = std::mem::replace(&mut plan.sink.absent, bundle::absent(&counts));
        let added = was_absent.into_iter().filter(|partition| !plan.sink.absent.contains(partition));
        plan.sink.started = added.fold(plan.sink.started, i32::min);
    }
    Ok(problem)
}

fn counted(facts: &Facts, topics: &str) -> Flow<Vec<Counted>> {
    Ok(facts.counts(topics)?.iter().copied().zip(bundle::topics(topics).map(String::from)).collect())
}

/// Has a vector of each tenure cover this many partitions, the added ones from their start. It changes all or none.
fn extend(
    plan: &mut Plan,
    facts: &Facts,
    partitions: i32,
    vector: fn(&mut Tenure) -> (&String, &mut Vec<LaneOffset>),
) -> Flow<()> {
    let mut next = plan.clone();
    let splits = next.split.iter_mut().chain(&mut next.parked).map(|split| &mut split.tenure);
    let leaving = next.leaving.iter_mut().map(|leaving| &mut leaving.tenure);
    for (topic, offsets) in splits.chain(leaving).chain([&mut next.serving]).map(vector) {
        offsets.extend(facts.watermarks(topic, partitions, Mark::Start, LaneOffset)?.into_iter().skip(offsets.len()));
    }
    *plan = next;
    Ok(())
}

fn too_few((has, to): &Counted, (needs, from): &Counted) -> Option<String> {
    (has < needs).then(|| {
        format!("{from} has {needs} partitions and {to} only {has}, so the others wait. Add partitions to {to}")
    })
}
