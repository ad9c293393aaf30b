//! The lengths of the lines of the scripts in a V8 tick log.
//!
//! The log gives places as offsets. With these lengths they become lines on any machine, and the
//! recording needs none of the source text.

use std::collections::BTreeMap;
use std::fmt::Write as _;
use std::path::Path;

use jitlens_vm::labels::javascript_symbol;

/// Larger files get no lines.
const LARGEST_SCRIPT: u64 = 256 << 20;

#[derive(Default)]
pub(crate) struct Scripts {
    /// Each one's path or URL as the log has it, by its id.
    names: BTreeMap<u64, String>,
    /// The last `code-creation` line, which the next `code-source-info` line is about.
    creation: Vec<u8>,
}

impl Scripts {
    pub(crate) fn add_line(&mut self, line: &[u8]) -> Option<()> {
        if line.starts_with(b"code-creation,") {
            line.clone_into(&mut self.creation);
            return None;
        }
        let mut fields = line.strip_prefix(b"code-source-info,")?.split(|&byte| byte == b',');
        let id = str::from_utf8(fields.nth(1)?).ok()?.parse().ok()?;
        if !self.names.contains_key(&id) {
            // `code-creation,TAG,KIND,TIME,ADDRESS,SIZE,NAME,SFI,MARK`
            let creation = String::from_utf8_lossy(&self.creation);
            let name = creation.splitn(7, ',').nth(6)?.rsplitn(3, ',').nth(2)?;
            let script = javascript_symbol(name).file.filter(|script| !script.is_empty())?;
            self.names.insert(id, script.to_owned());
        }
        Some(())
    }

    /// A line `jitlens,lines,SCRIPT,LENGTH,…` for each script that is a file.
    pub(crate) fn additions(&self) -> String {
        let mut additions = String::new();
        for (id, name) in &self.names {
            let Some(text) = text_of(name) else { continue };
            let _ = write!(additions, "jitlens,lines,{id}");
            for length in line_lengths(&text) {
                let _ = write!(additions, ",{length}");
            }
            additions.push('\n');
        }
        additions
    }
}

/// The text as V8 had it.
fn text_of(script: &str) -> Option<String> {
    let script = script.replace("\\x2C", ",");
    let module = script.strip_prefix("file://").map(|path| path.replace("%20", " "));
    let path = Path::new(module.as_ref().unwrap_or(&script));
    let metadata = path.metadata().ok()?;
    if !path.is_absolute() || !metadata.is_file() || metadata.len() > LARGEST_SCRIPT {
        return None;
    }
    let mut text = String::from_utf8_lossy(&std::fs::read(path).ok()?).into_owned();
    // Node drops the byte-order mark of an ES module only.
    if module.is_some() && text.starts_with('\u{feff}') {
        text.remove(0);
    }
    Some(text)
}

/// In UTF-16 units, each with its end.
fn line_lengths(text: &str) -> Vec<usize> {
    let mut lengths = Vec::new();
    let mut length = 0;
    for (at, character) in text.char_indices() {
        length += character.len_utf16();
        let is_lone_return = character == '\r' && !text[at..].starts_with("\r\n");
        if is_lone_return || matches!(character, '\n' | '\u{2028}' | '\u{2029}') {
            lengths.push(std::mem::take(&mut length));
        }
    }
    lengths.push(length);
    lengths
}

#[cfg(test)]
mod tests {
    #[test]
    fn lines_are_measured_as_javascript_measures_them() {
        assert_eq!(super::line_lengths("a\r\né😀\nb\rc"), [3, 4, 2, 1]);
    }
}
