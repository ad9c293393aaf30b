//! Follows a report's sections in order, and joins the tables' rows to their traces.

use std::collections::BTreeMap;

use bstr::ByteSlice;
use foldhash::HashMap;
use jitlens_model::{
    Activity, Builder, FunctionKind, LossKind, Profile, Sample, StackId, TableId, ThreadId, Topic,
};

use super::tables::{Kind, Row, Table};
use super::{MAGIC, TraceHeader, describe, is_frame, number_after};
use crate::scan::blocks::Position;

/// Native methods in which a thread waits, although Java calls it runnable.
const WAITING: &[&str] = &[
    "socketRead0",
    "socketAccept",
    "socketConnect",
    "accept0",
    "receive0",
    "epollWait",
    "poll0",
    "kevent0",
    "keventPoll",
    "getQueuedCompletionStatus",
    "waitForProcessExit",
    "java.lang.Object.wait",
    "java.lang.Thread.sleep",
    "sun.misc.Unsafe.park",
    "sun.nio.ch.Net.poll",
    "sun.nio.fs.LinuxWatchService.poll",
];

#[derive(Clone, Copy)]
struct Trace {
    stack: StackId,
    thread: Option<u64>,
    depth: usize,
}

#[derive(Default)]
enum Section {
    #[default]
    None,
    Table(Table),
    /// A dump or table of which nothing is used.
    Other,
}

/// What belongs to one run of the VM. Reports that were joined end to end reuse each other's
/// numbers.
#[derive(Default)]
struct Run {
    has_heading: bool,
    traces: HashMap<u64, Trace>,
    threads: HashMap<u64, ThreadId>,
    tables: Vec<Table>,
    /// The agent prints traces just before the section that needs them.
    awaits_section: bool,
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
        let other = |mark: &str| {
            let rest = |name: &&str| line.strip_prefix(name.as_bytes());
            ["HEAP DUMP ", "MONITOR DUMP ", "MONITOR TIME "]
                .iter()
                .filter_map(rest)
                .any(|rest| rest.starts_with_str(mark))
        };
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
        } else if other("BEGIN") {
            self.enter(Section::Other);
        } else if other("END") {
            self.enter(Section::None);
        } else if line.starts_with(MAGIC) {
            self.finish(out);
            self.run.has_heading = true;
        } else if line.starts_with(b"THREAD START (") {
            self.thread(line, out);
        } else if matches!(self.section, Section::None) && is_frame(line) {
            out.lose(LossKind::Malformed, "skipped a frame that is outside any trace", place);
        }
    }

    fn thread(&mut self, line: &[u8], out: &mut Builder) -> Option<ThreadId> {
        let id = number_after(line, "id =")?;
        let name = line.split_once_str("name=\"")?.1.rsplit_once_str("\", group=")?.0;
        self.run.threads.insert(id, out.thread(&name.to_str_lossy(), id.try_into().ok()))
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
            out.lose_many(
                LossKind::Cut,
                "the report ends inside a dump, so any table after it is missing",
                1,
            );
        }
        self.enter(Section::None);
        let mut run = std::mem::take(&mut self.run);
        if run.has_heading && run.awaits_section {
            out.lose_many(
                LossKind::Cut,
                "the report ends before the table that its last traces belong to",
                1,
            );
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

impl Run {
    fn sample(&self, kind: Kind, row: &Row, out: &mut Builder) -> Sample {
        let trace = self.traces.get(&row.trace);
        if trace.is_none() {
            out.lose_many(
                LossKind::Malformed,
                "a row's trace is missing, so its callers are unknown",
                1,
            );
        }
        let thread = trace.and_then(|trace| trace.thread).map(|id| {
            self.threads
                .get(&id)
                .copied()
                .unwrap_or_else(|| out.thread(&format!("thread {id}"), id.try_into().ok()))
        });
        let callers = trace.map(|trace| trace.stack);
        if kind == Kind::Sites {
            let class =
                out.named_frame(&format!("new {}", row.name.as_bstr()), FunctionKind::Label);
            return Sample { thread, ..Sample::of(out.stack(callers, class)) };
        }
        let stack = callers.unwrap_or_else(|| {
            let leaf = (*row.name != *b"<empty trace>").then(|| describe(&row.name, out));
            out.stack_of(leaf)
        });
        Sample {
            thread,
            activity: is_waiting(&row.name).then_some(Activity::Idle),
            ..Sample::of(stack)
        }
    }

    /// The agent does not mark a trace that it cut. One of the greatest length that no thread
    /// starts in surely was.
    fn note_depth(&self, out: &mut Builder) {
        let Some(table) = self.tables.first() else { return };
        let deepest = self.traces.values().map(|trace| trace.depth).max().unwrap_or(0);
        let is_cut =
            |trace: &Trace| trace.depth == deepest && !starts_at_entry(out.profile(), trace.stack);
        let mut verdicts = HashMap::default();
        let rows = table.rows.iter().filter(|row| {
            *verdicts
                .entry(row.trace)
                .or_insert_with(|| deepest > 0 && self.traces.get(&row.trace).is_some_and(is_cut))
        });
        let percent =
            rows.map(|row| u128::from(row.weights[0])).sum::<u128>() * 100 / table.listed().max(1);
        if percent > 0 {
            let text = format!(
                "{percent}% of the weight is in stacks that stop at {deepest} frames, so roots \
                 and totals lack their outer callers; record with a greater `depth=`"
            );
            out.note(Topic::Stacks, text);
        }
    }
}

fn starts_at_entry(profile: &Profile, stack: StackId) -> bool {
    let root = profile.frames_of(stack).last().map(|frame| profile.spelling(frame));
    root.is_some_and(|name| name.ends_with(".main") || name.ends_with("Thread.run"))
}

fn is_waiting(name: &[u8]) -> bool {
    let method = name.rsplit_str(".").next().unwrap_or(name);
    let is_in_jdk = name.starts_with(b"java.") || name.starts_with(b"sun.");
    is_in_jdk
        && WAITING.iter().any(|waiting| waiting.as_bytes() == method || waiting.as_bytes() == name)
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
    (missing > 0).then_some((if table.is_whole { "[below cutoff]" } else { "[omitted]" }, missing))
}

fn note_limits(kind: Kind, out: &mut Builder) {
    out.note(
        Topic::Split,
        "hprof never sees the JIT's or the collector's threads; `jitlens record -- java …` does",
    );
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
