//! The trace of V8's simulator, with its code listings: `d8 --trace-sim --print-all-code
//! --code-comments`.
//!
//! ```text
//! kind = FUNCTION
//! name = total
//! Instructions (size = 8)
//! 0x5f8915e0     0  e3a00001       mov r0, #1
//! 0x5f8915e4     4  e12fff1e       bx lr
//!
//!   0x5f8915e0  e3a00001       mov r0, #1
//!   0x5f8915e4  e12fff1e       bx lr
//! ```
//!
//! Each trace line is one executed instruction, and belongs to the code that is at its address at
//! that point in the file: addresses are reused, and the collector moves code without a word. The
//! trace has no call stacks either.
//!
//! Workers turn trace lines into runs of straight-line code (`scan`, `step`, `flow`). The merge
//! reads the listings (`listing`) and replays the runs (`replay`, `machine`), finding their code
//! (`code_map`, `moves`) and their callers (`calls`).

mod calls;
mod code_map;
mod flow;
mod listing;
mod machine;
mod moves;
mod recent;
mod replay;
mod scan;
mod step;

use bstr::ByteSlice;
use jitlens_model::{Activity, Builder, Error, LossKind, Result, Signal};
use memchr::memmem;

use crate::scan::blocks::{Block, after_last_line, read_blocks};
use crate::scan::lines::lines;
use crate::scan::numbers::hex;
use crate::{Confidence, Importer, Input};
use listing::ListingReader;
use replay::Replay;
use scan::{Numbering, Piece, Scan};
use step::TraceLine;

pub(crate) struct V8Sim;

impl Importer for V8Sim {
    fn name(&self) -> &'static str {
        "v8-sim-trace"
    }

    fn title(&self) -> &'static str {
        "a V8 simulator trace"
    }

    fn sniff(&self, head: &[u8]) -> Confidence {
        if has_trace_lines(head) {
            return Confidence::Certain;
        }
        if !has_listing(head) {
            return Confidence::No;
        }
        // The first trace line can be megabytes in. But a V8 with no simulator prints listings too,
        // beside its JIT log.
        let is_native = ["REX.W ", "[marking ", "[compiling method "]
            .iter()
            .any(|mark| head.contains_str(mark));
        if is_native { Confidence::Plausible } else { Confidence::Certain }
    }

    fn read(&self, input: &mut Input<'_>, out: &mut Builder) -> Result<()> {
        out.source().vm = Some(jitlens_vm::v8::ID);
        out.source().unseen = vec![Activity::Compile, Activity::Gc, Activity::Load];
        out.source().signals.push(Signal::Listings);
        let mut trace = Trace::default();
        read_blocks(input, out, after_last_line, Scan::read, |scan, block, out| {
            trace.merge(scan, block, out)
        })?;
        trace.finish(out)
    }
}

/// Whether several lines are instructions that follow each other in memory.
fn has_trace_lines(head: &[u8]) -> bool {
    let mut end = None;
    let traced = lines(head).take(500).filter_map(|line| TraceLine::parse(line.text));
    traced.filter(|line| end.replace(line.end()) == Some(line.step.pc)).nth(1).is_some()
}

fn has_listing(head: &[u8]) -> bool {
    const HEADER_BYTES: usize = 2000;
    memmem::find_iter(head, "Instructions (size = ").take(10).any(|at| {
        let header = head[at.saturating_sub(HEADER_BYTES)..at].trim_end_with(|c| c == ' ');
        header.ends_with(b"\n") && header.contains_str("kind = ")
    })
}

/// What lives on from block to block.
#[derive(Default)]
struct Trace {
    listings: ListingReader,
    replay: Replay,
    numbering: Numbering,
}

impl Trace {
    fn merge(&mut self, scan: &Scan, block: &Block, out: &mut Builder) -> Result<()> {
        self.numbering.append(scan.numbering);
        self.replay.add_steps(&scan.steps);
        for piece in &scan.pieces {
            match *piece {
                Piece::Run(run) => {
                    self.end_listing();
                    self.replay.add_run(run);
                }
                Piece::Text(ref range) => self.read(&block.text()[range.clone()]),
                Piece::Torn(at) => {
                    let message = "a listing is torn by trace lines, so its code counts as \
                                   unlisted; `stdbuf -o0 d8 …` keeps them apart";
                    out.lose(LossKind::Malformed, message, block.at(at));
                }
                Piece::Cut(at) => {
                    let message = "the last line is cut short, so the trace lacks its end";
                    out.lose(LossKind::Cut, message, block.at(at));
                }
            }
        }
        self.replay.advance(out)
    }

    fn read(&mut self, line: &[u8]) {
        if let Some(listing) = self.listings.read(line) {
            self.replay.add_listing(listing);
        }
        // From `--log-code`.
        if let Some((from, to)) =
            line.strip_prefix(b"code-move,").and_then(|rest| rest.split_once_str(","))
            && let (Some(from), Some(to)) = (hex(from), hex(to.trim_ascii()))
        {
            self.replay.add_move(from, to);
        }
    }

    #[inline]
    fn end_listing(&mut self) {
        if let Some(listing) = self.listings.end() {
            self.replay.add_listing(listing);
        }
    }

    fn finish(mut self, out: &mut Builder) -> Result<()> {
        if self.replay.is_empty() {
            let message = "it has no trace of executed instructions, so there is nothing to count";
            let help = "listings need `--trace-sim` beside them, in a simulator build of V8, which \
                        Node is not; arm64 writes its trace to standard error, so add `2>&1`";
            return Err(Error::invalid(message).with_help(help));
        }
        if self.listings.is_unfinished() {
            out.lose_many(LossKind::Cut, "the file ends inside a listing", 1);
        }
        let message = "an instruction is missing, to judge by the trace's own numbering";
        out.lose_many(LossKind::Malformed, message, self.numbering.missing());
        self.end_listing();
        self.replay.finish(out)
    }
}
