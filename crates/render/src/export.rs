//! The same stacks, for another tool.

pub mod folded;
pub mod pprof;
pub mod speedscope;

use jitlens_analysis::measure::Measure;
use jitlens_model::{Activity, FunctionKind, Sample};

/// No other format has a place for what the VM says it was doing, unless a frame such as `(idle)`
/// says it too.
pub fn note_on_states(measure: &Measure) -> Option<String> {
    let profile = measure.profile();
    let is_only_a_state = |sample: &Sample| {
        let leaf = profile.frames[profile.stacks[sample.stack].frame].function;
        sample.activity.is_some_and(|it| it != Activity::Application)
            && profile.functions[leaf].kind != FunctionKind::Label
    };
    let note = "the VM's own state of each sample, such as collecting, is not exported: run \
                `split` on the original file";
    measure.samples().any(|(sample, _)| is_only_a_state(sample)).then(|| note.to_owned())
}
