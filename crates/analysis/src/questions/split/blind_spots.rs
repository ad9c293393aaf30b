//! What a split cannot see, and the remedy.

use std::collections::BTreeMap;

use jitlens_model::{Activity, Column, FunctionKind, StackId, Topic};
use jitlens_vm::Vm;
use jitlens_vm::labels::{UNKNOWN, base_name};

use crate::Study;
use crate::stacks::measure::Measure;
use crate::study::activities::ActivityWeights;
use crate::words::percent;

/// A smaller share is not worth a note.
const NOTABLE: f64 = 0.05;

pub(super) fn notes(study: &Study, measure: &Measure, weights: &ActivityWeights) -> Vec<String> {
    let profile = study.profile();
    let mut notes = measure.notes();
    notes.extend(profile.file_notes_on(&[Topic::Split]));

    // Advice on recording with perf is of no use to somebody who holds the VM's own profile.
    let is_native = profile.sources.iter().any(|source| source.vm.is_none() && source.has_stacks());
    let vms = if is_native { study.vms() } else { Vec::new() };
    let unnamed = Unnamed::of(measure);
    let broken = measure.share(broken_weight(measure, is_native));
    if is_native && unnamed.share >= NOTABLE {
        let most = unnamed.most_in.map(|module| format!(", most of them in `{module}`"));
        notes.push(format!(
            "missing symbols: {} of the samples are at addresses with no name{}; {}",
            percent(unnamed.share),
            most.unwrap_or_default(),
            how_to_record(&vms, "install debug symbols, and record again"),
        ));
    }
    if is_native && broken >= NOTABLE {
        notes.push(format!(
            "broken stacks: {} of the samples have lost their callers, so rules see only their \
             last frames; build with frame pointers, or record with `perf record --call-graph \
             dwarf`",
            percent(broken)
        ));
    }
    let unattributed = measure.share(weights.get(Activity::Unattributed));
    if unattributed >= NOTABLE && unnamed.share < NOTABLE && broken < NOTABLE {
        notes.push(format!(
            "{} of the samples have no frame that a rule knows; {}",
            percent(unattributed),
            how_to_record(&vms, "`jitlens tree` shows those stacks, and `--rules` can claim them"),
        ));
    }
    for vm in vms {
        notes.extend(vm.blind_spots.iter().cloned());
        if vm.is_untried {
            let name = &vm.id;
            notes.push(format!(
                "the rules for {name} come from its source, and are untried on a recording"
            ));
        }
    }
    if study.rules().are_replaced() {
        let note = "`--rule` turns the built-in rules off: whatever it does not match counts as \
                    application";
        notes.push(note.to_owned());
    } else if study.vms().is_empty() && weights.get(Activity::Application) == measure.total {
        let note = "no VM was recognised, so everything counts as application; `--rule` and \
                    `--rules` name other work";
        notes.push(note.to_owned());
    }
    notes
}

/// The VMs' own advice, else a general one.
fn how_to_record(vms: &[&Vm], general: &str) -> String {
    let advice: Vec<_> = vms.iter().filter_map(|vm| vm.recording.as_deref()).collect();
    if advice.is_empty() { general.to_owned() } else { advice.join("; ") }
}

/// The samples that end at an address with no symbol.
struct Unnamed<'a> {
    share: f64,
    /// The module that has most of them.
    most_in: Option<&'a str>,
}

impl<'a> Unnamed<'a> {
    fn of(measure: &'a Measure) -> Self {
        let profile = measure.profile();
        let mut by_module = BTreeMap::<Option<&str>, u64>::new();
        for (sample, weight) in measure.samples() {
            let leaf = &profile.functions[profile.leaf(sample.stack).function];
            if leaf.kind == FunctionKind::Unknown {
                *by_module.entry(profile.text(leaf.module).map(base_name)).or_default() += weight;
            }
        }
        let heaviest = by_module.iter().max_by_key(|&(_, weight)| weight);
        Self {
            share: measure.share(by_module.values().sum()),
            most_in: heaviest.and_then(|(&module, _)| module),
        }
    }
}

/// The weight of the samples whose stack does not reach its root: it starts at an address that is
/// in no module or, from a native profiler, has one frame only.
fn broken_weight(measure: &Measure, is_native: bool) -> u64 {
    let profile = measure.profile();
    let function = |stack: StackId| &profile.functions[profile.leaf(stack).function];
    let mut has_lost_root = Column::<StackId, bool>::default();
    for (id, stack) in profile.stacks.iter() {
        has_lost_root.push(match stack.parent {
            Some(parent) => has_lost_root[parent],
            None => &profile.strings[function(id).name] == UNKNOWN && function(id).module.is_none(),
        });
    }
    measure.weight_where(|sample| {
        let is_alone = profile.stacks[sample.stack].parent.is_none();
        has_lost_root[sample.stack]
            || is_native && is_alone && function(sample.stack).module.is_some()
    })
}
