//! OpenJ9's verbose JIT log, from `-Xjit:verbose`.
//!
//! ```text
//!  (warm) Compiling shop/Cart.total()J  OrdinaryMethod j9m=0000000000166AB8  t=20 compThreadID=0
//! + (warm) shop/Cart.total()J @ 00007F10-00007F90 OrdinaryMethod - Q_SZ=3 bcsz=41 time=840us
//! ! (hot) shop/Cart.total()J Q_SZ=0 time=410us compilationHeapLimitExceeded compThreadID=0
//! ```
//!
//! A result has no time, and takes the last `t=` before it. The level on a start line is only a
//! plan. Fields have changed order and number often, so they are found by key.

mod line;
mod log;
mod methods;
mod parsed;

use jitlens_model::{Builder, Result};

use crate::input::is_text;
use crate::scan::blocks::{Block, after_last_line, read_blocks};
use crate::scan::lines::lines;
use crate::{Confidence, Importer, Input};
use line::{Entry, Parser};
use log::Log;
use parsed::Parsed;

pub(crate) struct OpenJ9;

impl Importer for OpenJ9 {
    fn name(&self) -> &'static str {
        "openj9-vlog"
    }

    fn title(&self) -> &'static str {
        "an OpenJ9 verbose JIT log"
    }

    fn sniff(&self, head: &[u8]) -> Confidence {
        const TAGS: [&[u8]; 5] =
            [b"#INFO:  ", b"#PERF:  ", b"#FAILURE:  ", b"#JITSTATE:  ", b"#JITServer: "];
        if !is_text(head) {
            return Confidence::No;
        }
        let mut parser = None;
        let mut confidence = Confidence::No;
        for line in lines(head) {
            let text = line::without_clock(line.text);
            if TAGS.iter().any(|tag| text.starts_with(tag)) {
                confidence = Confidence::Maybe;
            }
            if matches!(text, [b'+' | b'!', b' ', ..] | [b'(' | b'#', ..]) {
                match parser.get_or_insert_with(Parser::new).parse(line) {
                    (_, Entry::Other | Entry::Damaged) => {}
                    _ => return Confidence::Likely,
                }
            }
        }
        confidence
    }

    fn read(&self, input: &mut Input<'_>, out: &mut Builder) -> Result<()> {
        let parser = Parser::new();
        let mut log = Log::default();
        let options = input.options;
        let parse = |parsed: &mut Parsed, block: &Block| parsed.fill(&parser, block, options);
        read_blocks(input, out, after_last_line, parse, |parsed, block, out| {
            log.merge(parsed, block, out);
            Ok(())
        })?;
        log.finish(out)
    }
}
