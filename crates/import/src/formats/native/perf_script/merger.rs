//! Adds the samples of each block to the profile, in the file's order.

use bstr::ByteSlice;
use foldhash::HashMap;
use jitlens_model::{
    Basis, Builder, Error, LossKind, Metric, Pid, Result, Sample, Samples, TableId, ThreadId,
    Topic, Unit, limits,
};

use super::parser::{DEPTH_LIMIT, Parser, Remark};
use super::{event, frame};
use crate::scan::blocks::{Block, Position};

#[derive(Default)]
pub(super) struct Merger {
    /// By the event as it is printed. The parts of one metric share a table.
    events: HashMap<Vec<u8>, EventTable>,
    metrics: HashMap<String, EventTable>,
    /// Samples mostly come in runs from one thread.
    last_thread: Option<KnownThread>,
    first_pid: Option<i64>,
    has_several_pids: bool,
    samples: u64,
    at_depth_limit: u64,
}

#[derive(Clone, Copy)]
struct EventTable {
    id: TableId,
    metrics: usize,
}

struct KnownThread {
    name: Vec<u8>,
    tid: Option<i64>,
    id: ThreadId,
}

impl Merger {
    pub(super) fn merge(
        &mut self,
        parser: &mut Parser,
        block: &Block,
        out: &mut Builder,
    ) -> Result<()> {
        let text = block.text();
        for (remark, range) in parser.remarks.drain(..) {
            self.remark(remark, &text[range.clone()], block.at(range.start), out);
        }
        for record in parser.records.drain(..) {
            let stack = parser.stacks.replay(out, frame::describe)?;
            let table = self.table(&text[record.event], record.period, out)?;
            let thread = self.thread(&text[record.thread], record.tid, out);
            let pid = record.pid.and_then(|pid| Pid::new(pid.try_into().ok()?));
            let sample = Sample { thread, pid, time: record.time, ..Sample::of(stack) };
            out.sample(table.id, sample, &[record.period.unwrap_or(1), 1][..table.metrics]);
            if let Some(pid) = record.pid {
                self.has_several_pids |= *self.first_pid.get_or_insert(pid) != pid;
            }
            self.samples += 1;
        }
        self.at_depth_limit += std::mem::take(&mut parser.at_depth_limit);
        Ok(())
    }

    fn remark(&self, remark: Remark, line: &[u8], place: Position<'_>, out: &mut Builder) {
        match remark {
            Remark::Comment => describe_recording(&line.to_str_lossy(), out),
            Remark::Noise(0) if self.samples == 0 && is_title(line) => {}
            Remark::Noise(_) if line.contains_str(" lost ") => {
                let message = format!("perf says: {}", line.trim_ascii().to_str_lossy());
                out.lose(LossKind::Dropped, &message, place);
            }
            Remark::Noise(_) => {
                out.lose(LossKind::Malformed, "skipped a line that is no sample or frame", place);
            }
            Remark::Cut => out.lose(LossKind::Cut, "the file ends inside a sample", place),
            Remark::LostRecord => {
                out.lose(LossKind::Dropped, "perf lost samples while recording", place);
            }
        }
    }

    /// Events are never added together. Only the first has `samples` beside it.
    fn table(
        &mut self,
        event: &[u8],
        period: Option<u64>,
        out: &mut Builder,
    ) -> Result<EventTable> {
        if let Some(&known) = self.events.get(event) {
            return Ok(known);
        }
        if self.events.len() == limits::METRICS {
            let message =
                format!("more than {} kinds of event, which is the limit", limits::METRICS);
            return Err(Error::limit(message).with_help("record fewer kinds of event"));
        }
        let name = match event {
            [] if period.is_some() => "period".to_owned(),
            [] => "samples".to_owned(),
            _ => event::metric_name(&event.to_str_lossy()).into_owned(),
        };
        if let Some(&known) = self.metrics.get(&name) {
            self.events.insert(event.to_vec(), known);
            return Ok(known);
        }
        let is_clock = name.starts_with("cpu-clock") || name.starts_with("task-clock");
        let unit = if is_clock && period.is_some() { Unit::Nanoseconds } else { Unit::Count };
        let mut metrics = vec![Metric::new(&name, unit, Basis::Sampled)];
        if self.events.is_empty() && metrics[0] != Metric::samples() {
            metrics.push(Metric::samples());
        }
        let table = EventTable { metrics: metrics.len(), id: out.table(metrics) };
        self.events.insert(event.to_vec(), table);
        self.metrics.insert(name, table);
        Ok(table)
    }

    fn thread(&mut self, name: &[u8], tid: Option<i64>, out: &mut Builder) -> Option<ThreadId> {
        if let Some(last) = &self.last_thread
            && last.tid == tid
            && last.name == name
        {
            return Some(last.id);
        }
        let shown =
            if name.is_empty() { format!("thread {}", tid?).into() } else { name.to_str_lossy() };
        let id = out.thread(&shown, tid);
        self.last_thread = Some(KnownThread { name: name.to_vec(), tid, id });
        Some(id)
    }

    pub(super) fn finish(self, out: &mut Builder) -> Result<()> {
        if self.samples == 0 {
            let message = "there are no samples in it";
            let help =
                "record with `perf record -g -e cpu-clock -- COMMAND`, then run `perf script`";
            return Err(Error::invalid(message).with_help(help));
        }
        out.start_at_first_sample();
        if let Some(pid) = self.first_pid
            && !self.has_several_pids
        {
            out.source().pid = pid.try_into().ok();
        }
        if self.at_depth_limit > 0 {
            let text = format!(
                "{} of {} stacks stop at perf's limit of {DEPTH_LIMIT} frames, and lack their \
                 roots; `sysctl kernel.perf_event_max_stack=1024` raises it",
                self.at_depth_limit, self.samples
            );
            out.note(Topic::Stacks, text);
        }
        if self.metrics.len() > 1 {
            let name = |table: &Samples| format!("`{}`", table.weights[0].metric.name);
            let names = out.profile().tables.values().map(name).collect::<Vec<_>>().join(", ");
            let text = format!(
                "the file has the events {names}, which are never added; `--metric` picks one"
            );
            out.note(Topic::Stacks, text);
        }
        Ok(())
    }
}

/// Whether a line above the first sample is a title, or the program's own output.
fn is_title(line: &[u8]) -> bool {
    let reports_loss = ["lost", "Warning", "error"].iter().any(|word| line.contains_str(word));
    !reports_loss && !line[0].is_ascii_whitespace()
}

/// Keeps what `--header` says of the recording.
fn describe_recording(comment: &str, out: &mut Builder) {
    for (start, label) in [("# cmdline :", "command"), ("# perf version :", "perf")] {
        if let Some(value) =
            comment.strip_prefix(start).map(str::trim).filter(|value| !value.is_empty())
        {
            out.fact(label, value);
        }
    }
}
