//! V8's `--trace-opt --trace-deopt`, among the program's own output.
//!
//! ```text
//! [completed compiling 0x1a61 <JSFunction f (sfi = 0x2b11)> (target MAGLEV) - took 0.1, 1.3, 0 ms]
//! [bailout (kind: deopt-eager, reason: wrong map): begin. deoptimizing 0x1a61 <JSFunction f …]
//! ```
//!
//! There is no clock. A record can start in the middle of a line. TurboFan prints two "completed"
//! lines, so only the one with times counts. The address after `sfi` tells namesakes apart, but the
//! collector can move it.

mod line;
mod log;

use bstr::ByteSlice;
use jitlens_model::{Builder, Result};

use super::gc_log::Pauses;
use crate::input::is_text;
use crate::scan::blocks::read_lines;
use crate::{Confidence, Importer, Input};
use line::Record;
use log::Trace;

pub(crate) struct V8Trace;

impl Importer for V8Trace {
    fn name(&self) -> &'static str {
        "v8-trace"
    }

    fn title(&self) -> &'static str {
        "a V8 optimisation trace"
    }

    fn sniff(&self, head: &[u8]) -> Confidence {
        let is_record = |at: usize| is_record_to_line_end(&head[at..]);
        Confidence::Likely.when(is_text(head) && line::starts(head).take(100).any(is_record))
    }

    fn read(&self, input: &mut Input<'_>, out: &mut Builder) -> Result<()> {
        let mut trace = Trace::default();
        let mut pauses = Pauses::default();
        read_lines(input, out, |line, place, out| {
            // A line that is cut is reported once, by the trace.
            if line.is_ended {
                pauses.read(line, place, out);
            }
            trace.read(line, place, out);
            Ok(())
        })?;
        pauses.finish(out);
        trace.finish(out)
    }
}

/// A record that ends its line is not inside a JSON string or a folded stack.
fn is_record_to_line_end(text: &[u8]) -> bool {
    const LONGEST_LINE: usize = 1000;
    let line = text[..text.len().min(LONGEST_LINE)].lines().next().unwrap_or_default();
    let line = line.trim_ascii_end();
    line.ends_with(b"]") && !line.ends_with(b"\"]") && Record::parse(line).is_some()
}
