//! The Firefox Profiler's two formats: processed, from samply, Vernier and the profiler's download
//! button, and gecko, from Firefox itself and `perf script report gecko`.
//!
//! ```text
//! {"meta": {"preprocessedProfileVersion": 49},
//!  "threads": [{"name": "main", "samples": {"stack": [1, null], "time": [0, 1]},
//!               "stackTable": {"frame": [0, 1], "prefix": [null, 0]}, "frameTable": {"func": [0, 1]},
//!               "funcTable": {"name": [0, 1]}, "stringArray": ["main", "parse"]}]}
//! ```
//!
//! Both change several times a year, so each table and column is looked for wherever it may be,
//! whatever the version. Gecko's child processes are whole profiles, each with its own start, and
//! often hold most of the samples.

mod categories;
mod document;
mod location;
mod stacks;
mod table;

use foldhash::HashMap;
use jitlens_model::{
    Activity, Basis, Builder, Error, LossKind, Metric, Nanos, Result, Sample, TableId, Topic, Unit,
};

use crate::scan::json::{Json, has_path};
use crate::scan::numbers::MILLISECOND;
use crate::scan::weights::{Fixed, lose_negative};
use crate::{Confidence, Importer, Input};
use document::{Process, Thread};
use stacks::Stacks;
use table::Column;

pub(crate) struct Firefox;

impl Importer for Firefox {
    fn name(&self) -> &'static str {
        "firefox"
    }

    fn title(&self) -> &'static str {
        "a Firefox Profiler profile"
    }

    fn sniff(&self, head: &[u8]) -> Confidence {
        const MARKS: [&[&str]; 6] = [
            &["profile", "meta", "preprocessedProfileVersion"],
            &["profile", "meta", "stackwalk"],
            &["profile", "threads", "samples"],
            &["profile", "threads", "frameTable"],
            &["profile", "libs", "breakpadId"],
            &["profile", "shared", "stringArray"],
        ];
        let has = |path: &[&str]| has_path(head, &path[1..]) || has_path(head, path);
        if is_binary(head)
            || MARKS.into_iter().any(has)
            || has(&["profile", "meta"]) && has(&["profile", "threads"])
        {
            return Confidence::Certain;
        }
        Confidence::Maybe.when(has_path(head, &["allocations", "sites"]))
    }

    fn read(&self, input: &mut Input<'_>, out: &mut Builder) -> Result<()> {
        if is_binary(&input.head(8)?) {
            let message =
                "this is the Firefox Profiler's binary container (.jslb), which is not read";
            let help = "save the profile as JSON, with a name that ends in `.json` or `.json.gz`";
            return Err(Error::invalid(message).with_help(help));
        }
        let mut json = Json::new(input)?;
        let mut processes = Vec::new();
        let outcome = document::read(&mut json, &mut processes, out);
        let has_names = |process: &Process| {
            process.sampled_threads().any(|thread| {
                !thread.tables.strings.is_empty() || !process.shared.strings.is_empty()
            })
        };
        json.finish(outcome, processes.iter().any(has_names), out)?;
        if processes.iter().all(|process| process.sampled_threads().next().is_none()) {
            return Err(Error::invalid("the profile is empty: no thread has samples")
                .with_help("record for longer; markers and counters are not read"));
        }
        add_processes(&processes, out)
    }
}

fn is_binary(head: &[u8]) -> bool {
    head.get(2..6) == Some(b"JSLB") && !head[0].is_ascii()
}

fn add_processes(processes: &[Process], out: &mut Builder) -> Result<()> {
    let root = &processes[0].meta;
    let has_cpu = |process: &Process| {
        process
            .sampled_threads()
            .all(|thread| process.meta.cpu_unit.is_some() && thread.samples.has(Column::Cpu))
    };
    let mut tables =
        SampleTables { by_unit: HashMap::default(), has_cpu: processes.iter().all(has_cpu) };
    for process in processes {
        let offset = process.meta.start.zip(root.start).map_or(0.0, |(own, root)| own - root);
        let mut shared = Stacks::new(process, &process.shared);
        for thread in process.sampled_threads() {
            let mut own = thread
                .tables
                .stacks
                .has(Column::Frame)
                .then(|| Stacks::new(process, &thread.tables));
            tables.add_thread(process, thread, offset, own.as_mut().unwrap_or(&mut shared), out)?;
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
        let cpu_metric =
            self.has_cpu.then(|| Metric::new("cpu", Unit::Nanoseconds, Basis::Sampled));
        let table = *self
            .by_unit
            .entry(unit)
            .or_insert_with(|| out.table([metric].into_iter().chain(cpu_metric)));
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
            out.sample(table, sample, &[weight, cpu][..1 + usize::from(self.has_cpu)]);
        }
        out.check()
    }
}
