//! The text report of the hprof agent, which shipped up to JDK 8: `-agentlib:hprof=cpu=samples`.
//!
//! ```text
//! TRACE 300007: (thread=200001)
//!     Cart.total(Cart.java:31)
//!     Till.main(Till.java:9)
//! CPU SAMPLES BEGIN (total = 40) Mon Mar  2 10:00:00 2015
//! rank   self  accum   count trace method
//!    1 75.00% 75.00%      30 300007 Cart.total
//! CPU SAMPLES END
//! ```
//!
//! The page of prose at the top has lines that start like records. A heap dump has indented lines
//! that are not frames. Traces are nearly all of a file, so they are parsed in parallel and the
//! rest is read in order.

mod report;
mod run;
mod tables;
mod traces;

use jitlens_model::{Activity, Builder, Error, ErrorKind, Result};

use crate::scan::blocks::{Block, read_blocks};
use crate::scan::lines::{line_starts, lines};
use crate::{Confidence, Importer, Input};
use report::{MAGIC, Report};
use tables::Table;
use traces::{Parser, Piece, boundary, describe, starts_with_trace};

const OLD_HEADING: &[u8] = b"count callee caller time";
const RECORD: &str =
    "record with `java -agentlib:hprof=cpu=samples,depth=64`, and let the program end by itself";

pub(crate) struct Hprof;

impl Importer for Hprof {
    fn name(&self) -> &'static str {
        "hprof"
    }

    fn title(&self) -> &'static str {
        "an hprof report"
    }

    fn sniff(&self, head: &[u8]) -> Confidence {
        if head.starts_with(MAGIC) || head.starts_with(OLD_HEADING) {
            return Confidence::Certain;
        }
        let is_report = line_starts(head, b"TRACE ").take(20).any(starts_with_trace)
            || line_starts(head, b"CPU ").take(20).any(|text| Table::begun_by(text).is_some());
        Confidence::Likely.when(is_report)
    }

    fn read(&self, input: &mut Input<'_>, out: &mut Builder) -> Result<()> {
        refuse_other_forms(&input.head(0)?)?;
        out.source().vm = Some(jitlens_vm::hotspot::ID);
        out.source().unseen = vec![Activity::Compile, Activity::Gc];
        let mut report = Report::default();
        read_blocks(input, out, boundary, Parser::parse, |parser, block, out| {
            merge(parser, block, &mut report, out)
        })?;
        report.finish(out);
        if out.profile().has_stacks() {
            return Ok(());
        }
        Err(Error::invalid("this hprof report has no CPU SAMPLES, CPU TIME or SITES table")
            .with_help(RECORD))
    }
}

fn merge(parser: &mut Parser, block: &Block, report: &mut Report, out: &mut Builder) -> Result<()> {
    for piece in parser.pieces.drain(..) {
        match piece {
            Piece::Trace { header, depth } => {
                report.trace(header, parser.stacks.replay(out, describe)?, depth);
            }
            Piece::Text(range) => {
                for line in lines(&block.text()[range.clone()]) {
                    report.line(line.text, block.at(range.start + line.start), out);
                }
            }
        }
    }
    Ok(())
}

fn refuse_other_forms(head: &[u8]) -> Result<()> {
    let what = match head.strip_prefix(MAGIC) {
        Some([_, _, 0, ..]) => {
            "a binary hprof file, such as a heap dump; jitlens reads only the text report"
        }
        _ if head.starts_with(OLD_HEADING) => "hprof's `cpu=old` table, which has no stacks",
        _ => return Ok(()),
    };
    Err(Error::new(ErrorKind::Unrecognised, format!("this is {what}")).with_help(RECORD))
}
