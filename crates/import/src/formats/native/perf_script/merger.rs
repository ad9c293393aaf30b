//! Adds the samples of each block to the profile, in the file's order.

use bstr::ByteSlice;
use jitlens_model::{Builder, Error, LossKind, Pid, Result, Sample, ThreadId};

use super::super::perf_samples::PerfSamples;
use super::frame;
use super::parser::{Parser, Remark};
use crate::scan::blocks::{Block, Position};

#[derive(Default)]
pub(super) struct Merger {
    samples: PerfSamples,
    /// Samples mostly come in runs from one thread.
    last_thread: Option<KnownThread>,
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
            let thread = self.thread(&text[record.thread], record.tid, out);
            let pid = record.pid.and_then(|pid| Pid::new(pid.try_into().ok()?));
            let sample = Sample { thread, pid, time: record.time, ..Sample::of(stack) };
            self.samples.add(&text[record.event], record.period, record.pid, sample, out)?;
        }
        self.samples.at_depth_limit += std::mem::take(&mut parser.at_depth_limit);
        Ok(())
    }

    fn remark(&self, remark: Remark, line: &[u8], place: Position<'_>, out: &mut Builder) {
        match remark {
            Remark::Comment => describe_recording(&line.to_str_lossy(), out),
            Remark::Noise(0) if self.samples.count == 0 && is_title(line) => {}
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
        if self.samples.count == 0 {
            let message = "there are no samples in it";
            let help =
                "record with `perf record -g -e cpu-clock -- COMMAND`, then run `perf script`";
            return Err(Error::invalid(message).with_help(help));
        }
        self.samples.finish(out);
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
