//! Builds stacks from text on many threads, with the same ids as on one.
//!
//! Ids are given out in order of first use, so only the merge of the block pipeline may ask the
//! builder for them. But the merge runs on one thread at a time, and must do as little as it can.
//! So the work is split. Each thread has a [`TextStacks`] in its state:
//!
//! - While it parses, it hashes each frame's text to a number of its own ([`TextStacks::frame`]),
//!   and notes how each stack differs from the one before ([`TextStacks::push`]).
//! - In the merge, it turns those notes into ids ([`TextStacks::replay`]). No text is hashed then,
//!   and frames that a stack shares with the one before are not visited at all.
//!
//! Every stack that is pushed must be replayed, once and in the same order, since each note builds
//! on the one before.

use std::collections::VecDeque;

use jitlens_model::{Builder, Error, FrameId, NO_STACK, Result, StackId, limits};

use crate::scan::byte_map::{ByteMap, KeyRange};

/// One thread's number for a frame.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct LocalFrame(u32);

struct KnownFrame {
    key: KeyRange,
    /// `None` until a stack with this frame is replayed.
    id: Option<FrameId>,
}

/// How a stack differs from the one before.
struct Change {
    /// How many frames at the root are the same.
    kept: usize,
    /// How many new frames follow them.
    added: usize,
}

#[derive(Default)]
pub(crate) struct TextStacks {
    numbers: ByteMap<LocalFrame>,
    /// By their numbers.
    frames: Vec<KnownFrame>,
    /// The last stack pushed, root first.
    last_pushed: Vec<LocalFrame>,
    /// One for each stack that is not yet replayed.
    changes: VecDeque<Change>,
    /// The frames that those changes add, one change after another.
    added_frames: VecDeque<LocalFrame>,
    /// The last stack replayed, and before it each of its prefixes.
    last_replayed: Vec<StackId>,
}

impl TextStacks {
    /// `key` is any text from which the format can later describe the frame.
    #[inline]
    pub(crate) fn frame(&mut self, key: &[u8]) -> LocalFrame {
        self.numbers.get_or_keep(key, |key| {
            self.frames.push(KnownFrame { key, id: None });
            LocalFrame(self.frames.len() as u32 - 1)
        })
    }

    pub(crate) fn key(&self, frame: LocalFrame) -> &[u8] {
        self.numbers.key(&self.frames[frame.0 as usize].key)
    }

    /// Adds a stack, root first.
    pub(crate) fn push(&mut self, frames: impl Iterator<Item = LocalFrame> + Clone) {
        let last = &mut self.last_pushed;
        let kept = frames.clone().zip(&*last).take_while(|(new, old)| new == *old).count();
        last.truncate(kept);
        last.extend(frames.skip(kept));
        self.added_frames.extend(&last[kept..]);
        self.changes.push_back(Change { kept, added: last.len() - kept });
    }

    /// Interns the oldest stack that has been pushed and not yet replayed. `describe` makes a frame
    /// of a key, and is called once for each key on each thread.
    pub(crate) fn replay(
        &mut self,
        out: &mut Builder,
        mut describe: impl FnMut(&[u8], &mut Builder) -> FrameId,
    ) -> Result<StackId> {
        let Change { kept, added } =
            self.changes.pop_front().expect("each stack is pushed before it is replayed");
        if kept + added > limits::STACK_DEPTH {
            return Err(Error::too_deep());
        }
        let path = &mut self.last_replayed;
        path.truncate(kept);
        for local in self.added_frames.drain(..added) {
            let KnownFrame { key, id } = &mut self.frames[local.0 as usize];
            let frame = *id.get_or_insert_with(|| describe(self.numbers.key(key), out));
            path.push(out.stack(path.last().copied(), frame));
        }
        Ok(path.last().copied().unwrap_or_else(|| out.label_stack(NO_STACK)))
    }
}
