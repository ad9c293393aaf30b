//! What each sample of a run weighs in a comparison.
//!
//! Where the CPU time that was really used is known, the samples only say how to divide it. A
//! sampler can miss most of a thread's time, and a busy machine adds samples to the same work.

use jitlens_model::{Activity, Column, Sample, StackId};

use super::time;
use crate::Study;
use crate::stacks::measure::Measure;
use crate::study::cpu::Use;

/// CPU time that no sample shows, and that the split cannot name.
pub(super) const MISSED: &str = "missed";
/// Launchers, and whatever else of the command the study is not about.
pub(super) const OTHER_PROCESSES: &str = "other processes";

pub(super) struct Weights {
    /// What a raw weight of 1 stands for.
    pub(super) unit: f64,
    is_cpu_time: bool,
    /// The weight of the samples that end at each stack.
    pub(super) by_stack: Column<StackId, f64>,
    /// The sum of those.
    pub(super) sampled: f64,
    /// That, and what the samples missed.
    pub(super) program: f64,
    /// The part of `sampled` that is charged to a function. What the VM does by itself, such as
    /// collecting, varies far more between runs.
    pub(super) charged: f64,
    /// That, and what the samples missed of the same threads.
    pub(super) in_functions: f64,
    /// CPU time that has no stack, by activity. A name may recur.
    pub(super) unsampled: Vec<(String, f64)>,
    pub(super) total: f64,
}

impl Weights {
    /// In the metric's own unit.
    pub(super) fn as_measured(measure: &Measure) -> Self {
        let unit = measure.amount(1).as_f64();
        let by_stack = measure.self_by_stack().map(|&weight| weight as f64 * unit);
        let total = measure.amount(measure.total).as_f64();
        Self {
            unit,
            is_cpu_time: false,
            by_stack,
            sampled: total,
            program: total,
            charged: total,
            in_functions: total,
            unsampled: Vec::new(),
            total,
        }
    }

    /// In nanoseconds of CPU time, without the recorder's. `None` if that is not known.
    pub(super) fn as_cpu_time(study: &Study, measure: &Measure) -> Option<Self> {
        let cpu = study.cpu()?;
        let busy = measure.weight_where(|sample| !is_idle(study, sample));
        let unit = cpu.sampled() as f64 / busy.max(1) as f64;
        let mut by_stack = measure.profile().stacks.map(|_| 0.0);
        for (sample, weight) in measure.samples().filter(|(sample, _)| !is_idle(study, sample)) {
            by_stack[sample.stack] += weight as f64 * unit;
        }

        let activities = study.classifier().activities();
        let mut unsampled = Vec::new();
        for (used_for, time) in cpu.unsampled() {
            match used_for {
                Use::Activity(index) => unsampled.push((activities[index].to_owned(), time as f64)),
                Use::Missed => unsampled.push((MISSED.to_owned(), time as f64)),
                Use::Recorder => {}
            }
        }
        let mut total = cpu.without_recorder() as f64;
        if let Some(of_command) = time::cpu_time(study).filter(|&time| time > total * 1.001) {
            unsampled.push((OTHER_PROCESSES.to_owned(), of_command - total));
            total = of_command;
        }
        let (sampled, missed) = (cpu.sampled() as f64, cpu.get(Use::Missed));
        let own = by_stack.iter().filter(|&(id, _)| study.ownership().nearest_own(id).is_some());
        let charged = own.map(|(_, weight)| weight).sum();
        Some(Self {
            unit,
            is_cpu_time: true,
            by_stack,
            sampled,
            program: sampled + missed as f64,
            charged,
            in_functions: charged + missed.saturating_sub(cpu.missed_on_helpers) as f64,
            unsampled,
            total,
        })
    }

    pub(super) fn of_sample(&self, study: &Study, sample: &Sample, raw: u64) -> f64 {
        if self.is_cpu_time && is_idle(study, sample) { 0.0 } else { raw as f64 * self.unit }
    }
}

fn is_idle(study: &Study, sample: &Sample) -> bool {
    study.classifier().of_sample(sample) == Activity::Idle as usize
}
