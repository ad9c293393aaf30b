//! Adds the samples of each block to the profile, in the file's order.

use bstr::ByteSlice;
use foldhash::HashMap;
use jitlens_model::{
    Basis, Builder, Error, LossKind, Metric, Result, Sample, Samples, TableId, ThreadId, Topic,
    Unit, limits,
};

use super::frame;
use super::parser::{DEPTH_LIMIT, Parser, Remark};
use crate::scan::blocks::Block;

#[derive(Default)]
pub(super) struct Merger {
    /// Each event's table, and how many metrics it has.
    events: HashMap<Vec<u8>, (TableId, usize)>,
    last_thread: Option<(Vec<u8>, Option<i64>, ThreadId)>,
    pids: Option<(i64, bool)>,
    samples: u64,
    at_depth_limit: u64,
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
            let (line, place) = (&text[range.clone()], block.at(range.start));
            let reports_loss =
                || ["lost", "Warning", "error"].iter().any(|word| line.contains_str(word));
            match remark {
                Remark::Comment => describe_recording(&line.to_str_lossy(), out),
                // A title, or the program's own output.
                Remark::Noise(0)
                    if self.samples == 0 && !reports_loss() && !line[0].is_ascii_whitespace() => {}
                Remark::Noise(_) if line.contains_str(" lost ") => {
                    out.lose(
                        LossKind::Dropped,
                        &format!("perf says: {}", line.trim_ascii().to_str_lossy()),
                        place,
                    );
                }
                Remark::Noise(_) => out.lose(
                    LossKind::Malformed,
                    "skipped a line that is no sample or frame",
                    place,
                ),
                Remark::Cut => out.lose(LossKind::Cut, "the file ends inside a sample", place),
                Remark::LostRecord => {
                    out.lose(LossKind::Dropped, "perf lost samples while recording", place)
                }
            }
        }
        for record in parser.records.drain(..) {
            let stack = parser.stacks.replay(out, frame::describe)?;
            let (table, metrics) = self.table(&text[record.event], record.period.is_some(), out)?;
            let thread = self.thread(&text[record.thread], record.tid, out);
            let sample = Sample { thread, time: record.time, ..Sample::of(stack) };
            out.sample(table, sample, &[record.period.unwrap_or(1), 1][..metrics]);
            if let Some(pid) = record.pid {
                let (first, are_several) = self.pids.get_or_insert((pid, false));
                *are_several |= *first != pid;
            }
            self.samples += 1;
        }
        self.at_depth_limit += std::mem::take(&mut parser.at_depth_limit);
        Ok(())
    }

    /// Events are never added together. Only the first has `samples` beside it.
    fn table(
        &mut self,
        event: &[u8],
        has_period: bool,
        out: &mut Builder,
    ) -> Result<(TableId, usize)> {
        if let Some(&known) = self.events.get(event) {
            return Ok(known);
        }
        if self.events.len() == limits::METRICS {
            return Err(Error::limit(format!(
                "more than {} kinds of event, which is the limit",
                self.events.len()
            ))
            .with_help("record fewer kinds of event"));
        }
        let name = match event {
            [] if has_period => "period".into(),
            [] => "samples".into(),
            _ => event.to_str_lossy(),
        };
        let is_time =
            has_period && (name.starts_with("cpu-clock") || name.starts_with("task-clock"));
        let mut metrics = vec![Metric::new(
            name,
            if is_time { Unit::Nanoseconds } else { Unit::Count },
            Basis::Sampled,
        )];
        if self.events.is_empty() && metrics[0] != Metric::samples() {
            metrics.push(Metric::samples());
        }
        let count = metrics.len();
        Ok(*self.events.entry(event.to_vec()).or_insert((out.table(metrics), count)))
    }

    fn thread(&mut self, name: &[u8], id: Option<i64>, out: &mut Builder) -> Option<ThreadId> {
        match &self.last_thread {
            _ if name.is_empty() && id.is_none() => None,
            Some((last_name, last_id, thread)) if last_name == name && *last_id == id => {
                Some(*thread)
            }
            _ => {
                let shown = if name.is_empty() {
                    format!("thread {}", id?).into()
                } else {
                    name.to_str_lossy()
                };
                Some(self.last_thread.insert((name.to_vec(), id, out.thread(&shown, id))).2)
            }
        }
    }

    pub(super) fn finish(self, out: &mut Builder) -> Result<()> {
        if self.samples == 0 {
            return Err(Error::invalid("there are no samples in it").with_help(
                "record with `perf record -g -e cpu-clock -- COMMAND`, then run `perf script`",
            ));
        }
        out.start_at_first_sample();
        if let Some((pid, false)) = self.pids {
            out.source().pid = pid.try_into().ok();
        }
        if self.at_depth_limit > 0 {
            let (cut, all) = (self.at_depth_limit, self.samples);
            let remedy = "`sysctl kernel.perf_event_max_stack=1024` raises it";
            out.note(
                Topic::Stacks,
                format!(
                    "{cut} of {all} stacks stop at perf's limit of {DEPTH_LIMIT} frames, and lack \
                     their roots; {remedy}"
                ),
            );
        }
        if self.events.len() > 1 {
            let name = |table: &Samples| format!("`{}`", table.weights[0].metric.name);
            let names = out.profile().tables.values().map(name).collect::<Vec<_>>().join(", ");
            out.note(
                Topic::Stacks,
                format!(
                    "the file has the events {names}, which are never added; `--metric` picks one"
                ),
            );
        }
        Ok(())
    }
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
