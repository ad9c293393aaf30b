//! Splits stacks into frames, passing over what each shares with the one before.

use memchr::memchr_iter;

use crate::stacks::text_stacks::{LocalFrame, TextStacks};

#[derive(Default)]
pub(super) struct Splitter {
    pub(super) stacks: TextStacks,
    frames: Vec<LocalFrame>,
    /// Where each of `frames` ends in the last stack's text.
    ends: Vec<usize>,
}

impl Splitter {
    /// `previous` is the text of the last stack pushed, or is empty. Sorted files share most of it.
    pub(super) fn push(&mut self, stack: &[u8], previous: &[u8]) {
        let common = common_prefix(stack, previous);
        let shared = self.ends.partition_point(|&end| end < common);
        self.frames.truncate(shared);
        self.ends.truncate(shared);
        let from = self.ends.last().map_or(0, |end| end + 1);
        let mut start = from;
        let last_end = if stack.is_empty() { None } else { Some(stack.len()) };
        for end in memchr_iter(b';', &stack[from..]).map(|at| from + at).chain(last_end) {
            self.frames.push(self.stacks.frame(&stack[start..end]));
            self.ends.push(end);
            start = end + 1;
        }
        self.stacks.push(self.frames.iter().copied());
    }
}

fn common_prefix(a: &[u8], b: &[u8]) -> usize {
    const STRIDE: usize = 32;
    let (chunks_of_a, _) = a.as_chunks::<STRIDE>();
    let (chunks_of_b, _) = b.as_chunks::<STRIDE>();
    let equal = chunks_of_a.iter().zip(chunks_of_b).take_while(|(a, b)| a == b).count() * STRIDE;
    equal + a[equal..].iter().zip(&b[equal..]).take_while(|(a, b)| a == b).count()
}
