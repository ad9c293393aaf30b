//! A profile, the user's selection of it, and all that is computed from the two.
//!
//! Every question takes a study. What several questions need is worked out when first asked for,
//! and kept, so the summary and the report cost little more than their costliest part.

pub(crate) mod activities;
pub(crate) mod coverage;
pub(crate) mod cpu;
mod filter;
mod inlined;
pub(crate) mod processes;
mod reshape;
pub(crate) mod selection;

use std::sync::{Arc, OnceLock};

use jitlens_link::Methods;
use jitlens_model::jit::JitEvent;
use jitlens_model::{Profile, Result, Signal, Span, Topic};
use jitlens_vm::{Rules, Vm, user_regex};

use crate::stacks::classifier::Classifier;
use crate::stacks::groups::{By, Groups};
use crate::stacks::measure::Measure;
use crate::stacks::ownership::Ownership;
use crate::stats::Sampling;
use crate::words;
use activities::ActivityWeights;
use coverage::Coverage;
use cpu::CpuSplit;
use selection::Selection;

pub struct Study {
    /// As it was read.
    whole: Arc<Profile>,
    /// What the selection leaves of it: the same, unless there are filters or several processes.
    selected: Arc<Profile>,
    selection: Selection,
    rules: Rules,
    cache: Cache,
}

#[derive(Default)]
struct Cache {
    measure: OnceLock<Result<Measure>>,
    sampling: OnceLock<Option<Sampling>>,
    classifier: OnceLock<Classifier>,
    activities: OnceLock<ActivityWeights>,
    cpu: OnceLock<Option<CpuSplit>>,
    functions: OnceLock<Groups>,
    ownership: OnceLock<Ownership>,
    methods: OnceLock<Methods>,
    span: OnceLock<Option<Span>>,
}

impl Study {
    /// Fails if the selection is wrong, or asks for what the profile does not record.
    pub fn new(whole: Arc<Profile>, selection: Selection, rules: Rules) -> Result<Self> {
        selection.check()?;
        let mut selected = match processes::narrow(&whole, &selection.processes)? {
            Some(narrowed) => Arc::new(narrowed),
            None => Arc::clone(&whole),
        };
        if let Some(name) = &selection.metric {
            Measure::new(&selected, Some(name))?;
        }
        if selection.has_filters() {
            selected = filter::filter(&selected, &selection)?;
        }
        if selection.changes_stacks() {
            selected = Arc::new(reshape::reshape(Arc::unwrap_or_clone(selected), &selection)?);
        }
        Ok(Self { whole, selected, selection, rules, cache: Cache::default() })
    }

    /// A profile with no filters, by the built-in rules.
    pub fn of(profile: impl Into<Arc<Profile>>) -> Self {
        let study = Self::new(profile.into(), Selection::default(), Rules::default());
        study.expect("only what a selection asks for can be refused")
    }

    /// The same profile under another selection.
    pub fn with_selection(&self, selection: Selection) -> Result<Self> {
        Self::new(Arc::clone(&self.whole), selection, self.rules.clone())
    }

    /// The same selection under other rules.
    pub fn with_rules(&self, rules: Rules) -> Self {
        Self {
            whole: Arc::clone(&self.whole),
            selected: Arc::clone(&self.selected),
            selection: self.selection.clone(),
            rules,
            cache: Cache::default(),
        }
    }

    /// The same study with a frame for each function that was inlined into sampled machine code,
    /// and with the lines that the code gives. `None` if it gives none.
    pub(crate) fn with_inlined_frames(&self) -> Result<Option<Self>> {
        if self.selected.machine.positions.is_empty() {
            return Ok(None);
        }
        let selected = Arc::new(inlined::expand(Profile::clone(&self.selected))?);
        Ok(Some(Self { selected, ..self.with_rules(self.rules.clone()) }))
    }

    /// What the selection leaves of the profile. Its notes say how much that is.
    pub fn profile(&self) -> &Profile {
        &self.selected
    }

    /// The profile as it was read, with all its processes.
    pub(crate) fn whole(&self) -> &Profile {
        &self.whole
    }

    /// The same, for a study of another part of it.
    pub fn shared_whole(&self) -> Arc<Profile> {
        Arc::clone(&self.whole)
    }

    pub fn selection(&self) -> &Selection {
        &self.selection
    }

    pub fn rules(&self) -> &Rules {
        &self.rules
    }

    /// The metric that the user picked, now or for the report that was read.
    pub fn picked_metric(&self) -> Option<&str> {
        self.selection.metric_for(&self.whole)
    }

    /// The weights of the picked metric, else of the files' default.
    pub fn measure(&self) -> Result<&Measure> {
        let measure = self.cache.measure.get_or_init(|| self.measure_named(self.picked_metric()));
        measure.as_ref().map_err(Clone::clone)
    }

    /// The weights of any metric, or for `None` of the files' default. They are not kept.
    pub fn measure_named(&self, name: Option<&str>) -> Result<Measure> {
        Measure::new(&self.selected, name)
    }

    /// `None` unless the study's metric is sampled and has weight.
    pub(crate) fn sampling(&self) -> Option<&Sampling> {
        self.cache.sampling.get_or_init(|| Sampling::of(self.measure().ok()?)).as_ref()
    }

    pub fn classifier(&self) -> &Classifier {
        self.cache.classifier.get_or_init(|| Classifier::new(&self.selected, &self.rules))
    }

    /// The study's metric, summed by activity.
    pub(crate) fn activities(&self) -> Result<&ActivityWeights> {
        let measure = self.measure()?;
        Ok(self.cache.activities.get_or_init(|| ActivityWeights::of(measure, self.classifier())))
    }

    /// The CPU time that the processes really used, by activity. `None` without a manifest, and
    /// where the user asks about a part of the samples, of which the kernel knows nothing.
    pub(crate) fn cpu(&self) -> Option<&CpuSplit> {
        let profile = self.profile();
        let is_whole = !profile.is_filtered() && self.picked_metric().is_none();
        if profile.manifests.is_empty() || !is_whole || self.rules.are_replaced() {
            return None;
        }
        let split = || cpu::divide(profile, self.measure().ok(), self.classifier(), &self.rules);
        self.cache.cpu.get_or_init(split).as_ref()
    }

    /// The rows of `top`: frames grouped by function.
    pub fn functions(&self) -> &Groups {
        self.cache.functions.get_or_init(|| self.groups(By::Function))
    }

    /// Frames grouped in any way. The groups are not kept.
    pub fn groups(&self, by: By) -> Groups {
        Groups::new(&self.selected, by)
    }

    /// Which code is the user's own.
    pub fn ownership(&self) -> &Ownership {
        self.cache.ownership.get_or_init(|| {
            if self.selection.own.is_empty() {
                return Ownership::by_rules(
                    &self.selected,
                    self.classifier(),
                    &self.rules,
                    &self.vms(),
                );
            }
            // The patterns were checked when the study was made.
            let patterns = self.selection.own.iter().flat_map(|text| user_regex(text, "--own"));
            Ownership::by_patterns(&self.selected, &Vec::from_iter(patterns))
        })
    }

    /// For each of [`Study::functions`], whether it is the user's own.
    pub fn own_functions(&self) -> Vec<bool> {
        let (groups, ownership) = (self.functions(), self.ownership());
        let mut is_own = vec![false; groups.count()];
        for (id, frame) in self.selected.frames.iter() {
            is_own[groups.of_frame[id] as usize] |= ownership.is_own(frame.function);
        }
        is_own
    }

    /// Which functions of the samples and of the JIT's logs are one method.
    pub fn methods(&self) -> &Methods {
        self.cache.methods.get_or_init(|| Methods::of(&self.selected))
    }

    /// From the first sample or JIT event to the last.
    pub fn span(&self) -> Option<Span> {
        *self.cache.span.get_or_init(|| self.selected.span())
    }

    /// The VMs whose rules divide the samples. There are none under `--rule`.
    pub fn vms(&self) -> Vec<&Vm> {
        let all: Vec<&Vm> = self.rules.vms().collect();
        let mut vms: Vec<&Vm> = self.classifier().vms.iter().map(|&index| all[index]).collect();
        let replaced: Vec<_> = vms.iter().filter_map(|vm| vm.instead_of.as_ref()).collect();
        vms.retain(|vm| !replaced.contains(&&vm.id));
        vms
    }

    /// The VM to give advice for: one that a file names, else the one that the frames show. `None`
    /// means that no VM's advice may be given.
    pub fn vm(&self) -> Option<&Vm> {
        if let Some(named) = self.selected.sources.iter().find_map(|it| it.vm.as_ref()) {
            return self.rules.vm(named);
        }
        // A host such as PostgreSQL comes with LLVM, and has the more useful switches.
        let rank = |vm: &&Vm| (!vm.is_embedded, self.weight_claimed_by(vm));
        self.rules.vm(&self.vms().into_iter().rev().max_by_key(rank)?.id)
    }

    fn weight_claimed_by(&self, vm: &Vm) -> u64 {
        let Ok(weights) = self.activities() else { return 0 };
        let claims = self.classifier().claims.iter().zip(&weights.by_claim);
        claims
            .filter(|(claim, _)| claim.vm.as_ref() == Some(&vm.id))
            .map(|(_, weight)| weight)
            .sum()
    }

    /// The VM that an event happened in.
    pub fn vm_of(&self, event: &JitEvent) -> Option<&Vm> {
        self.rules.vm(self.selected.sources[event.source as usize].vm.as_ref()?)
    }

    /// The limits of any answer about the JIT.
    pub(crate) fn notes_on_jit(&self, coverage: &Coverage) -> Vec<String> {
        let mut notes = self.selected.notes_on(&[Topic::Jit]);
        if let Some(threshold) = coverage.threshold
            && !self.selected.explains_gap(Signal::QuickCompilations)
        {
            let threshold = words::duration(threshold);
            let gap =
                format!("compilations quicker than the threshold of {threshold} are not recorded");
            notes.push(self.with_remedy(&gap, Signal::QuickCompilations));
        }
        notes
    }

    /// A sentence on missing evidence, and how to record it if that is known.
    pub(crate) fn with_remedy(&self, gap: &str, signal: Signal) -> String {
        match self.how_to_record(signal) {
            Some(remedy) => format!("{gap}; {remedy}"),
            None => gap.to_owned(),
        }
    }

    /// How to record a kind of evidence, on the VM whose JIT the files record.
    pub(crate) fn how_to_record(&self, signal: Signal) -> Option<&str> {
        let mut logs = self.selected.sources.iter().filter(|source| source.jit.is_some());
        let vm = self.rules.vm(logs.find_map(|source| source.vm.as_ref())?)?;
        vm.how_to_record.get(&signal).map(String::as_str)
    }
}
