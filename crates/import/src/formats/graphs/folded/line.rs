//! What a line holds before its weight.

use bstr::ByteSlice;
use jitlens_model::{Builder, FrameId};
use jitlens_vm::labels::Labelling;

/// False for a blank line or a comment.
pub(super) fn is_data(line: &[u8]) -> bool {
    !(line.trim_ascii().is_empty() || line.starts_with(b"# ") || line == b"#")
}

pub(super) fn describe(frame: &[u8], out: &mut Builder) -> FrameId {
    out.spelled_frame(&frame.to_str_lossy())
}
