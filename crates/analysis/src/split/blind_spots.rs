//! What a split cannot see, and the remedy.

use std::collections::BTreeMap;

use jitlens_model::{Activity, FunctionKind, Topic};
use jitlens_vm::labels::{UNKNOWN, base_name};

use super::Classifier;
use crate::measure::Measure;
use crate::words::percent;

/// A smaller share is not worth a note.
const NOTABLE: f64 = 0.05;

pub(super) fn notes(
    measure: &Measure<'_>,
    classifier: &Classifier<'_>,
    weights: &[u64],
    is_replaced: bool,
) -> Vec<String> {
    let profile = measure.profile;
    let mut notes = measure.notes();
    let of_files = profile.notes_on(&[Topic::Split]);
    notes.extend(of_files.into_iter().skip(profile.notes.len()));

    // Advice on recording with perf is of no use to somebody who holds the VM's own profile.
    let is_native =
        profile.sources.iter().any(|source| source.vm.is_none() && !source.metrics.is_empty());
    let vms = classifier.vms.iter().filter(|_| is_native);
    let advice: Vec<_> = vms.clone().filter_map(|vm| vm.recording.as_deref()).collect();
    let remedy =
        |general: &str| if advice.is_empty() { general.to_owned() } else { advice.join("; ") };

    let (mut unnamed, mut broken) = (BTreeMap::new(), 0);
    let mut has_broken_root = jitlens_model::Column::default();
    let function = |stack| &profile.functions[profile.frames[profile.stacks[stack].frame].function];
    for (id, stack) in profile.stacks.iter() {
        let is_lost =
            &profile.strings[function(id).name] == UNKNOWN && function(id).module.is_none();
        has_broken_root.push(stack.parent.map_or(is_lost, |parent| has_broken_root[parent]));
    }
    for (sample, weight) in measure.samples() {
        let leaf = function(sample.stack);
        if leaf.kind == FunctionKind::Unknown {
            *unnamed.entry(profile.text(leaf.module).map(base_name)).or_insert(0) += weight;
        }
        let is_lone_native = profile.stacks[sample.stack].parent.is_none() && leaf.module.is_some();
        broken +=
            if has_broken_root[sample.stack] || is_lone_native && is_native { weight } else { 0 };
    }

    let unnamed_share = measure.share(unnamed.values().sum());
    if unnamed_share >= NOTABLE && is_native {
        let most = unnamed.iter().max_by_key(|&(_, weight)| weight).and_then(|(module, _)| *module);
        let most = most.map(|module| format!(", most of them in `{module}`")).unwrap_or_default();
        let remedy = remedy("install debug symbols, and record again");
        notes.push(format!(
            "missing symbols: {} of the samples are at addresses with no name{most}; {remedy}",
            percent(unnamed_share)
        ));
    }
    if measure.share(broken) >= NOTABLE && is_native {
        notes.push(format!(
            "broken stacks: {} of the samples have lost their callers, so rules see only their \
             last frames; build with frame pointers, or record with `perf record --call-graph \
             dwarf`",
            percent(measure.share(broken))
        ));
    }
    let unattributed = measure.share(weights[Activity::Unattributed as usize]);
    if unattributed >= NOTABLE && unnamed_share < NOTABLE && measure.share(broken) < NOTABLE {
        let remedy = remedy("`jitlens tree` shows those stacks, and `--rules` can claim them");
        notes.push(format!(
            "{} of the samples have no frame that a rule knows; {remedy}",
            percent(unattributed)
        ));
    }
    for vm in vms {
        notes.extend(vm.blind_spots.iter().cloned());
        if vm.is_untried {
            notes.push(format!(
                "the rules for {} come from its source, and are untried on a recording",
                vm.id
            ));
        }
    }
    if is_replaced {
        notes.push(
            "`--rule` turns the built-in rules off: whatever it does not match counts as \
             application"
                .to_owned(),
        );
    } else if classifier.vms.is_empty() && weights[Activity::Application as usize] == measure.total
    {
        notes.push(
            "no VM was recognised, so everything counts as application; `--rule` and `--rules` \
             name other work"
                .to_owned(),
        );
    }
    notes
}
