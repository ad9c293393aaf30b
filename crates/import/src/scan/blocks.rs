//! The pipeline that all big text formats share.
//!
//! | step | runs | does |
//! | --- | --- | --- |
//! | cut | one block at a time | reads on to the format's last `boundary` between records |
//! | `parse` | on all threads at once | turns a block's text into the thread's own state |
//! | `merge` | one block at a time, in order | moves that state into the [`Builder`] |
//!
//! A thread's state lives on from block to block, so it can hold caches. But which blocks a thread
//! gets, and where blocks end, is chance. The result must not show that, so whatever depends on
//! order happens in the merge: ids, losses, errors and anything that one record tells the next.
//! The block's text is still at hand then, so the state can refer to it by offsets.

use std::io::Read;

use jitlens_model::{Builder, Place, Result, limits};
use memchr::{memchr_iter, memrchr};

use crate::Input;
use crate::input::{record_too_long, strip_colours};
use crate::scan::lines::{Line, lines};
use crate::scan::ordered;

/// Whole records, with colour codes removed. Only the last block can end inside a record.
#[derive(Default)]
pub(crate) struct Block {
    /// Reused from block to block. Only the first `length` bytes are this one's text.
    buffer: Vec<u8>,
    length: usize,
    line_count: u64,
    /// Set just before the merge, when all earlier blocks have been counted.
    lines_before: u64,
}

impl Block {
    pub(crate) fn text(&self) -> &[u8] {
        &self.buffer[..self.length]
    }

    pub(crate) fn lines(&self) -> impl Iterator<Item = Line<'_>> {
        lines(self.text())
    }

    /// The place of a byte in this block, for a loss or an error. It is right only during the
    /// merge.
    pub(crate) fn at(&self, offset: usize) -> Position<'_> {
        Position { block: self, offset }
    }
}

/// Counts lines only if it is made into a [`Place`].
#[derive(Clone, Copy)]
pub(crate) struct Position<'a> {
    block: &'a Block,
    offset: usize,
}

impl From<Position<'_>> for Place {
    fn from(Position { block, offset }: Position<'_>) -> Self {
        let lines_in_block = memchr_iter(b'\n', &block.text()[..offset]).count() as u64;
        Self::Line(block.lines_before + lines_in_block + 1)
    }
}

/// The boundary for formats whose records are lines.
pub(crate) fn after_last_line(text: &[u8]) -> Option<usize> {
    memrchr(b'\n', text).map(|end| end + 1)
}

/// The boundary for formats whose records span lines: the start of the last whole line that begins
/// a record.
pub(crate) fn before_last_record(
    text: &[u8],
    begins_record: impl Fn(&[u8]) -> bool,
) -> Option<usize> {
    let mut end = memrchr(b'\n', text)?;
    loop {
        let start = memrchr(b'\n', &text[..end])? + 1;
        if begins_record(text[start..end].trim_ascii_end()) {
            return Some(start);
        }
        end = start - 1;
    }
}

/// Runs the pipeline over the whole input. The first error, in the file's order, ends it.
///
/// `boundary` gives the length of the whole records at the start of some text, or `None` if it
/// needs more text. `merge` must leave the state ready for the thread's next block.
pub(crate) fn read_blocks<S: Default>(
    input: &mut Input<'_>,
    out: &mut Builder,
    boundary: impl Fn(&[u8]) -> Option<usize> + Sync,
    parse: impl Fn(&mut S, &Block) + Sync,
    mut merge: impl FnMut(&mut S, &Block, &mut Builder) -> Result<()> + Send,
) -> Result<()> {
    let options = input.options;
    let mut carried = Vec::new();
    let mut lines_before = 0;
    ordered::run(
        || options.thread_count(),
        |(_, block): &mut (S, Block)| fill(block, input, &mut carried, &boundary),
        |(state, block)| {
            block.length = strip_colours(&mut block.buffer[..block.length]);
            block.line_count = memchr_iter(b'\n', block.text()).count() as u64;
            parse(state, block);
        },
        |(state, block)| {
            block.lines_before = lines_before;
            lines_before += block.line_count;
            merge(state, block, out)?;
            out.check()
        },
    )
}

/// Calls `read` with each block in order. This is for formats that have nothing to do in parallel.
pub(crate) fn read_blocks_in_order(
    input: &mut Input<'_>,
    out: &mut Builder,
    boundary: impl Fn(&[u8]) -> Option<usize> + Sync,
    mut read: impl FnMut(&Block, &mut Builder) -> Result<()> + Send,
) -> Result<()> {
    read_blocks(input, out, boundary, |(), _| (), |(): &mut (), block, out| read(block, out))
}

/// Calls `read` with each line in order. This is for formats that are never large, or that depend
/// on order throughout.
pub(crate) fn read_lines(
    input: &mut Input<'_>,
    out: &mut Builder,
    mut read: impl FnMut(Line<'_>, Position<'_>, &mut Builder) -> Result<()> + Send,
) -> Result<()> {
    read_blocks_in_order(input, out, after_last_line, |block, out| {
        block.lines().try_for_each(|line| read(line, block.at(line.start), out))
    })
}

/// Loads the next block, and returns false if there is none.
///
/// A read seldom ends between two records, so `carried` holds what the last block left over, and
/// then what this one leaves. A record that is longer than a block doubles the block until it fits.
fn fill(
    block: &mut Block,
    input: &mut Input<'_>,
    carried: &mut Vec<u8>,
    boundary: impl Fn(&[u8]) -> Option<usize>,
) -> Result<bool> {
    let buffer = &mut block.buffer;
    let mut wanted = input.options.block_bytes.max(1).max(carried.len() * 2);
    if buffer.len() < wanted {
        // Fresh zeroed memory costs nothing until it is touched, which matters for small files.
        *buffer = vec![0; wanted];
    }
    let mut filled = carried.len();
    buffer[..filled].copy_from_slice(carried);
    block.length = loop {
        let count = input.read(&mut buffer[filled..wanted])?;
        filled += count;
        if count == 0 {
            break filled;
        }
        if filled < wanted {
            continue;
        }
        match boundary(&buffer[..filled]) {
            Some(length @ 1..) => break length,
            _ if filled >= limits::RECORD_BYTES => return Err(record_too_long()),
            _ => wanted *= 2,
        }
        buffer.resize(wanted.max(buffer.len()), 0);
    };
    carried.clear();
    carried.extend_from_slice(&buffer[block.length..filled]);
    Ok(filled > 0)
}
