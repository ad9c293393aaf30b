//! A stack that is printed leaf first, one frame a line, as DTrace, bcc and bpftrace do.
//!
//! It can have several parts, such as the kernel's frames and then the user's. None of these tools
//! marks the kernel's.

use std::ops::Range;

use jitlens_model::{Builder, Error, FrameId, FunctionKind, Result, StackId, ThreadId, limits};
use jitlens_vm::labels::Label;
use jitlens_vm::labels::Labelling;

use crate::scan::numbers::{integer, integer_as, weight_overflow};
use crate::stacks::text_stacks::ByteMap;

/// The modules of DTrace's kernels.
const KERNEL_MODULES: [&str; 6] =
    ["unix", "genunix", "kernel", "mach_kernel", "vmlinux", "kernel.development"];
/// How the names begin at which Linux is entered, or starts a thread.
const KERNEL_ROOTS: [&str; 12] = [
    "entry_SYS",
    "do_syscall_64",
    "asm_exc_",
    "asm_sysvec_",
    "asm_common_interrupt",
    "ret_from_fork",
    "ret_from_intr",
    "el0t_64_",
    "el0_sync",
    "cpu_startup_entry",
    "secondary_startup_64",
    "common_startup_64",
];

/// Takes a frame's line apart.
type Describe = fn(&str) -> Label<'_>;

pub(crate) struct PrintedStack {
    describe: Describe,
    /// The lines of its frames, leaf first. What a frame is depends on those after it.
    lines: Vec<Range<usize>>,
    text: Vec<u8>,
    /// For each part but the last: how many frames there are up to its end.
    part_ends: Vec<usize>,
    kernel_frames: usize,
    shows_kernel: ByteMap<bool>,
    /// For the user's frames, and for the kernel's.
    frames: [ByteMap<FrameId>; 2],
}

impl PrintedStack {
    pub(crate) fn new(describe: Describe) -> Self {
        let (lines, text, part_ends, shows_kernel, frames) = Default::default();
        Self { describe, lines, text, part_ends, kernel_frames: 0, shows_kernel, frames }
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.lines.is_empty()
    }

    pub(crate) fn push(&mut self, line: &[u8]) -> Result<()> {
        if self.lines.len() == limits::STACK_DEPTH {
            return Err(Error::too_deep());
        }
        if self.text.len() > limits::RECORD_BYTES {
            return Err(crate::input::record_too_long());
        }
        self.lines.push(self.text.len()..self.text.len() + line.len());
        self.text.extend_from_slice(line);
        Ok(())
    }

    pub(crate) fn end_part(&mut self) {
        if self.part_ends.last().unwrap_or(&0) < &self.lines.len() {
            self.part_ends.push(self.lines.len());
        }
    }

    /// Says that all frames so far are the kernel's.
    pub(crate) fn end_kernel_part(&mut self) {
        self.kernel_frames = self.lines.len();
    }

    pub(crate) fn clear(&mut self) {
        self.lines.clear();
        self.text.clear();
        self.part_ends.clear();
        self.kernel_frames = 0;
    }

    /// Mends `ustack, kstack`: the kernel's frames are the ones nearest the leaf.
    pub(crate) fn put_kernel_first(&mut self) {
        self.end_part();
        if let [middle, end] = self.part_ends[..]
            && self.kernel_end(middle..end).is_some()
            && self.kernel_end(0..middle).is_none()
        {
            self.lines.rotate_left(middle);
            self.part_ends[0] = end - middle;
        }
    }

    /// Where the kernel's frames end in a part: whatever the kernel calls is the kernel's too.
    fn kernel_end(&mut self, mut part: Range<usize>) -> Option<usize> {
        let shows_kernel = |&index: &usize| {
            let line = &self.text[self.lines[index].clone()];
            self.shows_kernel
                .cached(line, || is_kernel((self.describe)(&String::from_utf8_lossy(line))))
        };
        part.rfind(shows_kernel).map(|index| index + 1)
    }

    /// Interns the stack, and starts a new one.
    pub(crate) fn take(&mut self, out: &mut Builder) -> StackId {
        self.end_part();
        let mut frames = Vec::with_capacity(self.lines.len());
        for part in 0..self.part_ends.len() {
            let part = frames.len()..self.part_ends[part];
            let kernel_end = self.kernel_end(part.clone()).unwrap_or(0).max(self.kernel_frames);
            frames.extend(part.map(|index| self.frame(index, index < kernel_end, out)));
        }
        self.clear();
        out.stack_of(frames.into_iter().rev())
    }

    fn frame(&mut self, index: usize, is_kernel: bool, out: &mut Builder) -> FrameId {
        let line = &self.text[self.lines[index].clone()];
        self.frames[usize::from(is_kernel)].cached(line, || {
            let line = String::from_utf8_lossy(line);
            let mut label = (self.describe)(&line);
            if is_kernel {
                label.symbol.kind = FunctionKind::Kernel;
            }
            let frame = out.labelled(label);
            out.frame(frame)
        })
    }
}

fn is_kernel(Label { symbol, .. }: Label<'_>) -> bool {
    symbol.module.is_some_and(|module| {
        KERNEL_MODULES.contains(&module) || module.starts_with("kernel.release")
    }) || symbol.name.starts_with("0xffff") && symbol.name.len() == "0x".len() + 16
        || KERNEL_ROOTS.iter().any(|root| symbol.name.starts_with(root))
}

/// The thread that the keys beside a stack name. The first number among them is its id.
pub(crate) fn thread_of<'a>(
    keys: impl Iterator<Item = &'a [u8]>,
    out: &mut Builder,
) -> Option<ThreadId> {
    let keys = keys.map(<[u8]>::trim_ascii).filter(|key| !key.is_empty());
    let (numbers, words): (Vec<_>, Vec<_>) = keys.partition(|key| integer(key).is_some());
    let id = numbers.first().and_then(|&number| integer_as(number));
    let name = bstr::join(" ", if words.is_empty() { numbers } else { words });
    (!name.is_empty()).then(|| out.thread(&String::from_utf8_lossy(&name), id))
}

/// Splits off a first word that is an address with no `0x`.
pub(crate) fn without_address(frame: &str) -> Option<&str> {
    let (address, rest) = frame.split_once(' ')?;
    (address.len() >= 5 && address.bytes().all(|byte| byte.is_ascii_hexdigit()))
        .then_some(rest.trim_start())
}

/// `digits` must pass [`is_digits`](crate::scan::numbers::is_digits).
pub(crate) fn weight(digits: &[u8]) -> Result<u64> {
    integer(digits).ok_or_else(|| weight_overflow("scale it down"))
}
