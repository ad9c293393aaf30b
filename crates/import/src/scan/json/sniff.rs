//! Tells what a JSON document is from its keys.

use jitlens_model::Result;

use super::reader::{Json, Kind};
use super::start::{TITLE_BYTES, document_start};

/// Whether `head` starts a document that has these keys, each inside the one before. An array
/// stands for its items, so `[{"a": [{"b": 1}]}]` has the path `a`, `b`.
pub(crate) fn has_path(head: &[u8], path: &[&str]) -> bool {
    let Some(start) = document_start(head) else { return false };
    // Searching is many times quicker than parsing, and settles it for most files of other formats.
    if path.iter().any(|key| memchr::memmem::find(head, key.as_bytes()).is_none()) {
        return false;
    }
    let mut document = &head[start..];
    Json::new(&mut document).and_then(|mut json| finds(&mut json, path)).unwrap_or(false)
}

/// Whether `head` is so long that a key which it lacks may yet come.
pub(crate) fn may_go_on(head: &[u8]) -> bool {
    head.len() >= TITLE_BYTES
}

/// Whether the next value has `path`. This recurses over `path`, and not over the document.
fn finds(json: &mut Json<'_>, path: &[&str]) -> Result<bool> {
    let [name, rest @ ..] = path else { return Ok(true) };
    if json.peek()? != Kind::Array {
        return finds_in_object(json, name, rest);
    }
    json.array()?;
    while json.item()? {
        if finds_in_object(json, name, rest)? {
            return Ok(true);
        }
    }
    Ok(false)
}

fn finds_in_object(json: &mut Json<'_>, name: &str, rest: &[&str]) -> Result<bool> {
    if json.object()? {
        while let Some(key) = json.key()? {
            if key == name.as_bytes() && finds(json, rest)? {
                return Ok(true);
            }
        }
    }
    Ok(false)
}
