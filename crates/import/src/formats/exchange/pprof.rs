//! pprof's protocol buffer, from Go, `jfrconv`, npm's `pprof`, `pprof-rs` and continuous profilers.
//!
//! ```text
//! sample_type { type: "cpu" unit: "nanoseconds" }
//! sample { location_id: [2, 1] value: [10000000] }
//! location { id: 2 line { function_id: 7 line: 31 } line { function_id: 5 line: 12 } }
//! ```
//!
//! It has no magic number. Fields come in any order, and Go writes the strings last, so the tables
//! are read in one pass and the samples in a second. Profiles that were appended to one file would
//! read as one with the wrong names.

mod names;
mod stacks;
mod tables;
mod wire;

use foldhash::HashMap;
use jitlens_model::pprof::{Label, STATE_LABEL, Sample};
use jitlens_model::{Activity, Basis, Builder, LossKind, Metric, Result, ThreadId, TimeUnit, Unit};

use crate::scan::weights::{lose_negative, overflow};
use crate::{Confidence, Importer, Input};
pub(super) use names::{placed_frame, sample_of};
use stacks::Stacks;
use tables::Tables;
use wire::{Field, Fields, Stop};

const THREAD_NAMES: [&[u8]; 4] = [b"thread", b"thread name", b"thread_name", b"threadName"];
const THREAD_IDS: [&[u8]; 4] = [b"thread id", b"thread_id", b"threadId", b"tid"];

pub(crate) struct Pprof;

impl Importer for Pprof {
    fn name(&self) -> &'static str {
        "pprof"
    }

    fn title(&self) -> &'static str {
        "a pprof profile"
    }

    /// Text can parse as fields by chance, but not as a sample type or as the empty first string.
    fn sniff(&self, head: &[u8]) -> Confidence {
        let (mut has_type, mut first_string, mut records) = (false, None, 0);
        let mut fields = Fields::new(head);
        for field in &mut fields {
            match field {
                Field::SampleType(bytes) => has_type |= matches!(bytes, [0x08 | 0x10, ..]),
                Field::String(bytes) => drop(first_string.get_or_insert(bytes)),
                Field::Sample([0x08 | 0x0a | 0x10 | 0x12, ..]) => records += 1,
                Field::Location([0x08, ..]) | Field::Function([0x08, ..]) => records += 1,
                _ => {}
            }
        }
        let is_broken = fields.stop == Some(Stop::Malformed);
        match first_string {
            Some([_, ..]) => Confidence::No,
            Some([]) if has_type && !is_broken => Confidence::Certain,
            _ if has_type => Confidence::Likely.when(records > 0 || !is_broken),
            _ => Confidence::Maybe.when(!is_broken && (records > 10 || first_string.is_some())),
        }
    }

    fn read(&self, input: &mut Input<'_>, out: &mut Builder) -> Result<()> {
        let bytes = input.read_whole()?;
        let tables = Tables::read(&bytes, out)?;
        let (metrics, factors) = metrics(&tables);
        let default = metrics.iter().find(|metric| metric.name == tables.text(tables.default_type));
        out.set_default_metric(&default.unwrap_or(&metrics[metrics.len() - 1]).name);
        let table = out.table(metrics);

        let mut stacks = Stacks::new(&tables);
        let mut weights = Vec::new();
        let mut fields = Fields::new(&bytes);
        while let Some(field) = fields.next() {
            let Field::Sample(bytes) = field else { continue };
            let Some(sample) = fields.decode::<Sample>(bytes, out)? else { continue };
            if sample.value.len() != factors.len() {
                let message = "skipped a sample with the wrong number of values";
                out.lose(LossKind::Malformed, message, fields.place());
                continue;
            }
            lose_negative(sample.value.iter().any(|&value| value < 0).into(), out);
            weights.clear();
            for (&value, &factor) in sample.value.iter().zip(&factors) {
                let value = u64::try_from(value).unwrap_or(0);
                weights.push(value.checked_mul(factor).ok_or_else(overflow)?);
            }
            let stack = stacks.of(&sample.location_id, out)?;
            let thread = thread(&sample.label, &tables, out);
            let mut row = sample_of(stack, thread, out);
            row.activity = stated_activity(&sample.label, &tables).or(row.activity);
            out.sample(table, row, &weights);
        }
        Ok(())
    }
}

/// The metrics, and what each one's values are multiplied by.
fn metrics(tables: &Tables<'_>) -> (Vec<Metric>, Vec<u64>) {
    let (mut metrics, mut factors) = (Vec::new(), Vec::new());
    let mut uses_of_name = HashMap::<String, usize>::default();
    for kind in &tables.sample_types {
        let given = tables.text(kind.name);
        let mut name = if given.is_empty() { "unnamed".to_owned() } else { given.into_owned() };
        let uses = uses_of_name.entry(name.clone()).or_default();
        *uses += 1;
        // `--metric` must be able to pick each.
        if *uses > 1 {
            name = format!("{name}-{uses}");
        }
        let (unit, factor) = unit_named(&tables.text(kind.unit).to_ascii_lowercase());
        metrics.push(Metric::new(name, unit, Basis::Sampled));
        factors.push(factor);
    }
    (metrics, factors)
}

fn unit_named(word: &str) -> (Unit, u64) {
    if let Some(time) = TimeUnit::named(word) {
        return (Unit::Nanoseconds, time.nanos as u64);
    }
    match word {
        "bytes" | "byte" => (Unit::Bytes, 1),
        "kilobytes" | "kb" => (Unit::Bytes, 1 << 10),
        "megabytes" | "mb" => (Unit::Bytes, 1 << 20),
        _ => (Unit::Count, 1),
    }
}

fn stated_activity(labels: &[Label], tables: &Tables<'_>) -> Option<Activity> {
    let label = labels.iter().find(|label| tables.bytes(label.key) == STATE_LABEL.as_bytes())?;
    Activity::ALL.into_iter().find(|it| it.name().as_bytes() == tables.bytes(label.text))
}

/// The thread that a sample's labels name. A label holds text or a number, under either kind of
/// key.
fn thread(labels: &[Label], tables: &Tables<'_>, out: &mut Builder) -> Option<ThreadId> {
    let find = |keys: &[&[u8]]| labels.iter().find(|label| keys.contains(&tables.bytes(label.key)));
    let name = find(&THREAD_NAMES);
    let id = match (find(&THREAD_IDS), name) {
        (Some(id), _) if id.text != 0 => tables.text(id.text).parse().ok(),
        (Some(label), _) | (None, Some(label)) if label.text == 0 => Some(label.number),
        _ => None,
    };
    match name {
        Some(name) if name.text != 0 => Some(out.thread(&tables.text(name.text), id)),
        _ => id.map(|id| out.thread(&format!("thread {id}"), Some(id))),
    }
}
