//! Finds the builtin behind an address in V8's copy of its builtins.
//!
//! To keep calls short, V8 runs its builtins from a copy at the end of the range that it reserves
//! for generated code. V8 11, which is Node 20, logs only the addresses of the originals.

use std::ops::Range;

/// The log does not give the range's size. These are V8's, by version and processor.
const RANGE_SIZES: [u64; 3] = [128 << 20, 256 << 20, 512 << 20];
/// The copy takes whole pages of V8's heap.
const PAGE: u64 = 256 << 10;

#[derive(Default)]
pub(super) struct BuiltinsCopy {
    /// Where the range for generated code starts.
    pub(super) code_range: Option<u64>,
    /// Empty if the log names the copy itself.
    originals: Range<u64>,
}

impl BuiltinsCopy {
    pub(super) fn add_builtin(&mut self, start: u64, size: u64) {
        if self.code_range.is_some_and(|range| start.wrapping_sub(range) < RANGE_SIZES[2]) {
            return;
        }
        let end = start.saturating_add(size);
        self.originals = if self.originals.is_empty() {
            start..end
        } else {
            self.originals.start.min(start)..self.originals.end.max(end)
        };
    }

    /// The same instruction in the originals, for an address that the log does not name.
    pub(super) fn original(&self, address: u64) -> Option<u64> {
        let size = self.originals.end - self.originals.start;
        for range_size in RANGE_SIZES {
            let range_end = self.code_range?.checked_add(range_size)? / PAGE * PAGE;
            let copy = range_end.checked_sub(size.checked_next_multiple_of(PAGE)?)?;
            if (copy..copy + size).contains(&address) {
                return Some(self.originals.start + (address - copy));
            }
        }
        None
    }
}
