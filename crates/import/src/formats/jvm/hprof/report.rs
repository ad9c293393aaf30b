//! Follows a report's sections in order, and joins the tables' rows to their traces.

use std::collections::BTreeMap;

use bstr::ByteSlice;
use jitlens_model::{Builder, LossKind, Sample, StackId, TableId, Topic};

use super::run::{Run, Trace};
use super::tables::{Kind, Table};
use super::traces::{TraceHeader, is_frame, number_after};
use crate::scan::blocks::Position;

/// The first line of a report.
pub(super) const MAGIC: &[u8] = b"JAVA PROFILE 1.0";

#[derive(Default)]
enum Section {
    #[default]
    None,
    Table(Table),
    /// A dump or table of which nothing is used.
    Other,
}

#[derive(Default)]
pub(super) struct Report {
    section: Section,
    run: Run,
    outputs: BTreeMap<Kind, TableId>,
}

impl Report {
    pub(super) fn trace(&mut self, header: TraceHeader, stack: StackId, depth: usize) {
        self.run.traces.insert(header.id, Trace { stack, thread: header.thread, depth });
        self.run.awaits_section = true;
    }

    pub(super) fn line(&mut self, line: &[u8], place: Position<'_>, out: &mut Builder) {
        let line = line.trim_ascii();
        if let Section::Table(table) = &mut self.section {
            if let Some(row) = table.row(line) {
                return table.rows.push(row);
            }
            if matches!(line, b"CPU SAMPLES END" | b"CPU TIME (ms) END" | b"SITES END") {
                table.is_whole = true;
                return self.enter(Section::None);
            }
            if line.first().is_some_and(u8::is_ascii_digit) {
                return out.lose(LossKind::Malformed, "skipped a row that cannot be read", place);
            }
        }
        if let Some(table) = Table::begun_by(line) {
            self.enter(Section::Table(table));
        } else if marks_unused_section(line, "BEGIN") {
            self.enter(Section::Other);
        } else if marks_unused_section(line, "END") {
            self.enter(Section::None);
        } else if line.starts_with(MAGIC) {
            self.finish(out);
            self.run.has_heading = true;
        } else if line.starts_with(b"THREAD START (") {
            if let Some((id, name)) = started_thread(line) {
                self.run.threads.insert(id, out.thread(&name.to_str_lossy(), id.try_into().ok()));
            }
        } else if matches!(self.section, Section::None) && is_frame(line) {
            out.lose(LossKind::Malformed, "skipped a frame that is outside any trace", place);
        }
    }

    fn enter(&mut self, section: Section) {
        self.run.awaits_section &= matches!(section, Section::None);
        if let Section::Table(table) = std::mem::replace(&mut self.section, section) {
            // Each dump clears the CPU counts, so those tables add up. SITES goes on from where it
            // was.
            if table.kind == Kind::Sites {
                self.run.tables.retain(|earlier| earlier.kind != Kind::Sites);
            }
            self.run.tables.push(table);
        }
    }

    /// Ends a run.
    pub(super) fn finish(&mut self, out: &mut Builder) {
        if matches!(self.section, Section::Other) {
            let message = "the report ends inside a dump, so any table after it is missing";
            out.lose_many(LossKind::Cut, message, 1);
        }
        self.enter(Section::None);
        let mut run = std::mem::take(&mut self.run);
        if run.has_heading && run.awaits_section {
            let message = "the report ends before the table that its last traces belong to";
            out.lose_many(LossKind::Cut, message, 1);
        }
        run.tables.sort_by_key(|table| table.kind);
        run.tables.iter_mut().for_each(Table::fit_times_to_total);
        run.note_depth(out);
        for table in &run.tables {
            let output =
                *self.outputs.entry(table.kind).or_insert_with(|| out.table(table.kind.metrics()));
            let columns = table.kind.metrics().len();
            for row in &table.rows {
                let sample = run.sample(table.kind, row, out);
                out.sample(output, sample, &row.weights[..columns]);
            }
            if let Some((label, weight)) = unlisted(table, out) {
                let sample = Sample::of(out.label_stack(label));
                out.sample(output, sample, &[weight, 0, 0, 0][..columns]);
            }
            note_limits(table.kind, out);
        }
    }
}

/// Whether `line` is the `BEGIN` or `END` of a section of which nothing is used.
fn marks_unused_section(line: &[u8], mark: &str) -> bool {
    const UNUSED: [&[u8]; 3] = [b"HEAP DUMP ", b"MONITOR DUMP ", b"MONITOR TIME "];
    UNUSED.iter().filter_map(|name| line.strip_prefix(*name)).any(|rest| rest.starts_with_str(mark))
}

/// The id and name in `THREAD START (obj=5, id = 200001, name="main", group="main")`.
fn started_thread(line: &[u8]) -> Option<(u64, &[u8])> {
    let (_, rest) = line.split_once_str("name=\"")?;
    let (name, _) = rest.rsplit_once_str("\", group=")?;
    Some((number_after(line, "id =")?, name))
}

/// Reports how a table falls short. Returns the weight that is in its total and in none of its
/// rows, and a label.
fn unlisted(table: &Table, out: &mut Builder) -> Option<(&'static str, u64)> {
    let (listed, total) = (table.listed(), u128::from(table.total));
    let missing = total.saturating_sub(listed) as u64;
    let share = format!("{:.2}%", missing as f64 * 100.0 / total.max(1) as f64);
    if !table.is_whole {
        let rest = if missing > 0 {
            format!("; {share} of its total is shown as [omitted]")
        } else {
            String::new()
        };
        out.lose_many(LossKind::Cut, &format!("a table has no end{rest}"), 1);
    } else if missing > 0 {
        let message = format!(
            "{share} of a table's total is in no row, and is shown as [below cutoff]; `cutoff=0` \
             lists all"
        );
        out.lose_many(LossKind::Dropped, &message, 1);
    } else if listed > total && table.kind != Kind::Sites {
        out.lose_many(LossKind::Malformed, "a table's rows add up to more than its total", 1);
    }
    let label = if table.is_whole { "[below cutoff]" } else { "[omitted]" };
    if missing > 0 { Some((label, missing)) } else { None }
}

fn note_limits(kind: Kind, out: &mut Builder) {
    let note =
        "hprof never sees the JIT's or the collector's threads; `jitlens record -- java …` does";
    out.note(Topic::Split, note);
    let (topic, text) = match kind {
        Kind::Samples => (
            Topic::Split,
            "hprof samples at safepoints, so a tight loop's time lands on a nearby call; it also \
             samples threads that wait in native code, which count as idle",
        ),
        Kind::Times => (
            Topic::Stacks,
            "`cpu=times` inflates small methods that are called often; `cpu=samples` does not",
        ),
        Kind::Sites => (
            Topic::Stacks,
            "`live` and `alloc` lack the sites that hold few live bytes, unless recorded with \
             `cutoff=0`",
        ),
    };
    out.note(topic, text);
}
