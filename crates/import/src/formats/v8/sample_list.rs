//! Samples that each give a time and a node of one tree, as Hermes and browsers' scripts get them.

use jitlens_model::{
    Activity, Basis, Builder, Metric, NO_STACK, Nanos, Result, Sample, ThreadId, Unit,
};

use super::cpuprofile::{Part, Tree};
use crate::source_maps::SourceMaps;

pub(super) struct Listed {
    pub(super) thread: Option<ThreadId>,
    pub(super) time: Option<Nanos>,
    /// `None` if it has no stack.
    pub(super) node: Option<i64>,
    pub(super) count: u64,
    pub(super) activity: Option<Activity>,
}

/// A sample's `time` is the gap to its thread's next one, and the last one's is the mean gap.
pub(super) fn add_samples(mut samples: Vec<Listed>, nodes: Part, out: &mut Builder) -> Result<()> {
    let no_maps = SourceMaps::default();
    let mut tree = Tree::new(&[nodes], &no_maps, out);
    let mut metrics = vec![Metric::samples()];
    let is_timed = samples.iter().all(|sample| sample.time.is_some());
    if is_timed {
        metrics.push(Metric::new("time", Unit::Nanoseconds, Basis::Sampled));
    }
    let columns = metrics.len();
    let table = out.table(metrics);
    let zero = samples.iter().filter_map(|sample| sample.time).min().unwrap_or(0);
    let time_of = |sample: &Listed| sample.time.unwrap_or(zero).saturating_sub(zero);
    samples.sort_by_key(|sample| (sample.thread, sample.time));
    for thread in samples.chunk_by(|a, b| a.thread == b.thread) {
        let length = time_of(&thread[thread.len() - 1]).abs_diff(time_of(&thread[0]));
        let mean_gap = length / (thread.len() as u64 - 1).max(1);
        for (index, listed) in thread.iter().enumerate() {
            let next = thread.get(index + 1);
            let gap = next.map_or(mean_gap, |next| time_of(next).abs_diff(time_of(listed)));
            let (stack, activity) = match listed.node {
                Some(node) => tree.next_sample(node, 0, out),
                None => (out.label_stack(NO_STACK), None),
            };
            let sample = Sample {
                thread: listed.thread,
                time: is_timed.then(|| time_of(listed)),
                activity: listed.activity.or(activity),
                ..Sample::of(stack)
            };
            out.sample(table, sample, &[listed.count, gap][..columns]);
        }
    }
    out.check()
}
