//! The same stacks, for another tool.

pub mod folded;
pub mod pprof;
mod rows;
pub mod speedscope;

use jitlens_analysis::measure::Measure;
use jitlens_model::{Activity, FunctionKind, Profile, Sample};

/// Only pprof has a place for what the VM says it was doing, unless a frame such as `(idle)` says
/// it too.
pub fn note_on_states(measure: &Measure) -> Option<String> {
    if !measure.samples().any(|(sample, _)| has_state_but_no_frame(measure.profile(), sample)) {
        return None;
    }
    let note = "the VM's own state of each sample, such as collecting, is not exported: run \
                `split` on the original file";
    Some(note.to_owned())
}

fn has_state_but_no_frame(profile: &Profile, sample: &Sample) -> bool {
    let leaf = profile.frames[profile.stacks[sample.stack].frame].function;
    sample.activity.is_some_and(|activity| activity != Activity::Application)
        && profile.functions[leaf].kind != FunctionKind::Label
}
