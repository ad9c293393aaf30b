//! Call graphs from Valgrind's callgrind and cachegrind, Xdebug, pyprof2calltree, rbspy and `pprof
//! -callgrind`.
//!
//! ```text
//! events: Ir
//! fl=(1) till.c
//! fn=(1) main
//! 12 40
//! cfn=(2) total
//! calls=3 30
//! +1 900
//! ```
//!
//! The line after `calls=` is the inclusive cost of those calls, not self cost. Any line that names
//! a function, file or object can define its number. One function can have many blocks, and one
//! file many parts: all add up.

mod events;
mod names;
mod reader;

use jitlens_model::{Builder, Result};

use crate::scan::blocks::read_lines;
use crate::scan::lines::line_starts;
use crate::{Confidence, Importer, Input};
use reader::Reader;

pub(crate) struct Callgrind;

impl Importer for Callgrind {
    fn name(&self) -> &'static str {
        "callgrind"
    }

    fn title(&self) -> &'static str {
        "a callgrind profile"
    }

    fn sniff(&self, head: &[u8]) -> Confidence {
        if head.starts_with(b"# callgrind format") {
            return Confidence::Certain;
        }
        let after_events = line_starts(head, b"events:").next();
        Confidence::Likely
            .when(after_events.is_some_and(|rest| line_starts(rest, b"fn=").next().is_some()))
    }

    fn read(&self, input: &mut Input<'_>, out: &mut Builder) -> Result<()> {
        let mut reader = Reader::new();
        read_lines(input, out, |line, place, out| {
            reader.line(line, place, out).map_err(|error| error.at(place))
        })?;
        reader.finish(out)
    }
}
