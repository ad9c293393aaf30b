//! Finds the JSON document in a file, and tells what it is from its keys.

use jitlens_model::Result;

use super::{Json, Kind};
use crate::scan::lines::lines;

/// How far down a file its document may start.
const TITLE_LINES: usize = 200;
pub(super) const TITLE_BYTES: usize = 64 << 10;

/// The start of the first line that opens an object, or an array of objects. A title such as `[1]
/// run` does not.
pub(super) fn document_start(head: &[u8]) -> Option<usize> {
    let head = &head[..head.len().min(TITLE_BYTES)];
    lines(head).take(TITLE_LINES).filter(|line| !line.text.is_empty()).map(|line| line.start).find(
        |&start| {
            let text = head[start..].trim_ascii_start();
            let text = text.strip_prefix(b"[").unwrap_or(text).trim_ascii_start();
            text.strip_prefix(b"{")
                .is_some_and(|rest| matches!(rest.trim_ascii_start(), [b'"' | b'}', ..]))
        },
    )
}

/// Whether `head` starts a document that has these keys, each inside the one before. An array
/// stands for its items, so `[{"a": [{"b": 1}]}]` has the path `a`, `b`.
pub(crate) fn has_path(head: &[u8], path: &[&str]) -> bool {
    let Some(start) = document_start(head) else { return false };
    // Searching is many times quicker than parsing, and settles it for most files of other formats.
    path.iter().all(|key| memchr::memmem::find(head, key.as_bytes()).is_some())
        && Json::new(&mut &head[start..])
            .and_then(|mut json| finds(&mut json, path))
            .unwrap_or(false)
}

/// Whether `head` is so long that a key which it lacks may yet come.
pub(crate) fn may_go_on(head: &[u8]) -> bool {
    head.len() >= TITLE_BYTES
}

/// It recurses over `path`, and not over the document.
fn finds(json: &mut Json<'_>, path: &[&str]) -> Result<bool> {
    let [name, rest @ ..] = path else { return Ok(true) };
    let finds_in_object = |json: &mut Json<'_>| {
        if json.object()? {
            while let Some(key) = json.key()? {
                if key == name.as_bytes() && finds(json, rest)? {
                    return Ok(true);
                }
            }
        }
        Ok(false)
    };
    if json.peek()? != Kind::Array {
        return finds_in_object(json);
    }
    json.array()?;
    while json.item()? {
        if finds_in_object(json)? {
            return Ok(true);
        }
    }
    Ok(false)
}
