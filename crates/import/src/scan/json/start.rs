//! Finds the JSON document in a file, below any title or code fence.

use crate::scan::lines::lines;

/// How far down a file its document may start.
const TITLE_LINES: usize = 200;
pub(super) const TITLE_BYTES: usize = 64 << 10;

/// The start of the first line that opens a document.
pub(super) fn document_start(head: &[u8]) -> Option<usize> {
    let head = &head[..head.len().min(TITLE_BYTES)];
    lines(head)
        .take(TITLE_LINES)
        .find(|line| !line.text.is_empty() && starts_with_document(&head[line.start..]))
        .map(|line| line.start)
}

/// Whether `text` opens an object, or an array of objects. A title such as `[1] run` does not.
pub(crate) fn starts_with_document(text: &[u8]) -> bool {
    let text = text.trim_ascii_start();
    let text = text.strip_prefix(b"[").unwrap_or(text).trim_ascii_start();
    text.strip_prefix(b"{").is_some_and(|rest| matches!(rest.trim_ascii_start(), [b'"' | b'}', ..]))
}
