//! Adds each thread's samples to the profile.

use foldhash::HashMap;
use jitlens_model::{
    Activity, Basis, Builder, LossKind, Metric, Nanos, Result, Sample, TableId, Topic, Unit,
};

use super::document::{Process, Thread};
use super::stacks::Stacks;
use super::table::Column;
use crate::scan::numbers::MILLISECOND;
use crate::scan::weights::{Fixed, lose_negative};

pub(super) fn add_processes(processes: &[Process], out: &mut Builder) -> Result<()> {
    let root = &processes[0].meta;
    let has_cpu = processes.iter().all(Process::has_cpu_times);
    let mut tables = SampleTables { by_unit: HashMap::default(), has_cpu };
    for process in processes {
        let offset = process.meta.start.zip(root.start).map_or(0.0, |(own, root)| own - root);
        let mut shared = Stacks::new(process, &process.shared);
        for thread in process.sampled_threads() {
            let has_own_stacks = thread.tables.stacks.has(Column::Frame);
            let stacks = if has_own_stacks {
                &mut Stacks::new(process, &thread.tables)
            } else {
                &mut shared
            };
            tables.add_thread(process, thread, offset, stacks, out)?;
        }
    }
    let first = out.start_at_first_sample();
    out.source().epoch_at_zero =
        root.start.zip(first).map(|(start, first)| nanos(start).saturating_add(first));
    if let Some(product) = &root.product {
        out.fact("product", product);
    }
    if let Some(interval) = root.interval {
        out.fact("interval", format!("{interval} ms"));
    }
    if root.categories.is_firefox() {
        let text = "activities are Firefox's own categories, and `runtime` is the browser's work: \
                    layout, painting, the DOM";
        out.note(Topic::Split, text);
    }
    Ok(())
}

fn nanos(milliseconds: f64) -> Nanos {
    (milliseconds * MILLISECOND as f64).round() as Nanos
}

/// One table for each kind of weight.
struct SampleTables {
    by_unit: HashMap<Unit, TableId>,
    /// Whether every thread says how much CPU time each sample stands for.
    has_cpu: bool,
}

impl SampleTables {
    /// `offset` is when the thread's process started, in milliseconds after the first one.
    fn add_thread(
        &mut self,
        process: &Process,
        thread: &Thread,
        offset: f64,
        stacks: &mut Stacks<'_>,
        out: &mut Builder,
    ) -> Result<()> {
        let samples = &thread.samples;
        let metric = match samples.weight_type.as_str() {
            "tracing-ms" => Metric::new("time", Unit::Nanoseconds, Basis::Timed),
            "bytes" => Metric::new("bytes", Unit::Bytes, Basis::Sampled),
            _ => Metric::samples(),
        };
        let unit = metric.unit;
        let mut metrics = vec![metric];
        if self.has_cpu {
            metrics.push(Metric::new("cpu", Unit::Nanoseconds, Basis::Sampled));
        }
        let columns = metrics.len();
        let table = *self.by_unit.entry(unit).or_insert_with(|| out.table(metrics));
        let thread_id = Some(out.thread(&thread.name, thread.id));
        // A platform that cannot measure it writes only zeros.
        let measures_cpu = samples.column(Column::Cpu).iter().any(|&cpu| cpu > 0.0);

        let mut count = samples.column(Column::Stack).len();
        if samples.has(Column::Weight) {
            count = count.min(samples.column(Column::Weight).len());
        }
        let missing = samples.length().saturating_sub(count as u64);
        let message = "skipped a sample whose stack or weight is missing";
        out.lose_many(LossKind::Malformed, message, missing);
        let mut clock = 0.0;
        for row in 0..count {
            let summed = samples.value(Column::TimeDelta, row).map(|delta| {
                clock += delta;
                clock
            });
            let time = samples.value(Column::Time, row).or(summed).map(|time| nanos(time + offset));
            let weight = Fixed::of_float(samples.value(Column::Weight, row).unwrap_or(1.0))?;
            lose_negative(weight.is_negative().into(), out);
            let weight = if unit == Unit::Nanoseconds {
                weight.nanos(MILLISECOND)?
            } else {
                weight.weight(table, out)?
            };
            let (stack, activity) = stacks.of(samples.value(Column::Stack, row), out);
            let cpu = samples.value(Column::Cpu, row);
            // The first sample has no earlier one to measure from.
            let is_asleep = measures_cpu && row > 0 && cpu == Some(0.0);
            let activity = if is_asleep { Some(Activity::Idle) } else { activity };
            let cpu =
                cpu.zip(process.meta.cpu_unit).map_or(0, |(cpu, unit)| (cpu * unit).round() as u64);
            let sample = Sample { stack, thread: thread_id, pid: None, time, activity };
            out.sample(table, sample, &[weight, cpu][..columns]);
        }
        out.check()
    }
}
