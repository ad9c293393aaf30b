//! A stack that is printed leaf first, one frame a line, as DTrace, bcc and bpftrace do.
//!
//! It can have several parts, such as the kernel's frames and then the user's. None of these tools
//! marks the kernel's.

use std::ops::Range;

use jitlens_model::{Builder, Error, FrameId, FunctionKind, Result, StackId, ThreadId, limits};
use jitlens_vm::labels::{Label, Labelling};

use crate::input::record_too_long;
use crate::scan::byte_map::ByteMap;
use crate::scan::numbers::{integer, integer_as, weight_overflow};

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

/// Whose code a frame is.
#[derive(Clone, Copy, PartialEq)]
enum Space {
    User,
    Kernel,
}

/// Collects the lines of one stack after another. Its caches live on from each to the next.
pub(crate) struct PrintedStack {
    describe: Describe,
    /// The lines of its frames in `text`, leaf first. What a frame is depends on those after it.
    lines: Vec<Range<usize>>,
    text: Vec<u8>,
    /// For each part but the last: how many frames there are up to its end.
    part_ends: Vec<usize>,
    /// How many frames at the leaf the format itself says are the kernel's.
    kernel_frames: usize,
    /// Whether a line can only be a frame of the kernel.
    shows_kernel: ByteMap<bool>,
    /// The same line can be a different frame in each space.
    user_ids: ByteMap<FrameId>,
    kernel_ids: ByteMap<FrameId>,
}

impl PrintedStack {
    pub(crate) fn new(describe: Describe) -> Self {
        Self {
            describe,
            lines: Vec::new(),
            text: Vec::new(),
            part_ends: Vec::new(),
            kernel_frames: 0,
            shows_kernel: ByteMap::default(),
            user_ids: ByteMap::default(),
            kernel_ids: ByteMap::default(),
        }
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.lines.is_empty()
    }

    pub(crate) fn push(&mut self, line: &[u8]) -> Result<()> {
        if self.lines.len() == limits::STACK_DEPTH {
            return Err(Error::too_deep());
        }
        if self.text.len() > limits::RECORD_BYTES {
            return Err(record_too_long());
        }
        self.lines.push(self.text.len()..self.text.len() + line.len());
        self.text.extend_from_slice(line);
        Ok(())
    }

    /// Ends the current part, unless it has no frames.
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
        part.rfind(|&index| self.shows_kernel(index)).map(|index| index + 1)
    }

    fn shows_kernel(&mut self, index: usize) -> bool {
        let line = &self.text[self.lines[index].clone()];
        self.shows_kernel
            .cached(line, || is_kernel((self.describe)(&String::from_utf8_lossy(line))))
    }

    /// Interns the stack, and starts a new one.
    pub(crate) fn take(&mut self, out: &mut Builder) -> StackId {
        self.end_part();
        let mut frames = Vec::with_capacity(self.lines.len());
        for part in 0..self.part_ends.len() {
            let part = frames.len()..self.part_ends[part];
            let kernel_end = self.kernel_end(part.clone()).unwrap_or(0).max(self.kernel_frames);
            for index in part {
                let space = if index < kernel_end { Space::Kernel } else { Space::User };
                frames.push(self.frame(index, space, out));
            }
        }
        self.clear();
        out.stack_of(frames.into_iter().rev())
    }

    fn frame(&mut self, index: usize, space: Space, out: &mut Builder) -> FrameId {
        let line = &self.text[self.lines[index].clone()];
        let ids = match space {
            Space::User => &mut self.user_ids,
            Space::Kernel => &mut self.kernel_ids,
        };
        ids.cached(line, || {
            let line = String::from_utf8_lossy(line);
            let mut label = (self.describe)(&line);
            if space == Space::Kernel {
                label.symbol.kind = FunctionKind::Kernel;
            }
            let frame = out.labelled(label);
            out.frame(frame)
        })
    }
}

fn is_kernel(Label { symbol, .. }: Label<'_>) -> bool {
    let module = symbol.module.unwrap_or_default();
    let is_kernel_address =
        symbol.name.starts_with("0xffff") && symbol.name.len() == "0x".len() + 16;
    KERNEL_MODULES.contains(&module)
        || module.starts_with("kernel.release")
        || is_kernel_address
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
    if name.is_empty() {
        return None;
    }
    Some(out.thread(&String::from_utf8_lossy(&name), id))
}

/// Splits off a first word that is an address with no `0x`.
pub(crate) fn without_address(frame: &str) -> Option<&str> {
    let (address, rest) = frame.split_once(' ')?;
    let is_address = address.len() >= 5 && address.bytes().all(|byte| byte.is_ascii_hexdigit());
    if is_address { Some(rest.trim_start()) } else { None }
}

/// `digits` must pass [`is_digits`](crate::scan::numbers::is_digits).
pub(crate) fn weight(digits: &[u8]) -> Result<u64> {
    integer(digits).ok_or_else(|| weight_overflow("scale it down"))
}
