//! Finds the text of the line that a finding blames.

use std::fs::File;
use std::io::{BufRead, BufReader, Read};
use std::path::{Path, PathBuf};

use jitlens_analysis::doctor::Finding;
use jitlens_vm::jvm;

/// Where a project keeps the sources of its classes, seen from its root.
const CLASS_ROOTS: [&str; 4] = ["", "src", "src/main/java", "src/test/java"];
/// A profile can name any path, and only source code may be shown.
const EXTENSIONS: [&str; 9] = ["java", "js", "mjs", "cjs", "jsx", "ts", "mts", "cts", "tsx"];
const MOST_BYTES: u64 = 32 << 20;
/// A longer line is minified, and its start would not show the trouble.
const LONGEST_LINE: usize = 300;

/// Does nothing unless the file is at hand.
pub(super) fn add_line(finding: &mut Finding) {
    let Some(site) = &mut finding.site else { return };
    let paths = match (&site.file, &finding.function) {
        (Some(file), _) => vec![PathBuf::from(file.trim_start_matches("file://"))],
        (None, Some(function)) => paths_of_class(function),
        (None, None) => return,
    };
    for path in paths {
        if let Some(text) = read_line(&path, site.line) {
            site.file.get_or_insert_with(|| path.display().to_string());
            site.source = Some(text);
            return;
        }
    }
}

fn paths_of_class(method: &str) -> Vec<PathBuf> {
    let (class, _) = jvm::outline(method);
    let file = format!("{}.java", class.replace('.', "/"));
    CLASS_ROOTS.iter().map(|root| Path::new(root).join(&file)).collect()
}

fn read_line(path: &Path, number: u32) -> Option<String> {
    if !EXTENSIONS.contains(&path.extension()?.to_str()?) || !path.is_file() {
        return None;
    }
    let mut lines = BufReader::new(File::open(path).ok()?.take(MOST_BYTES)).split(b'\n');
    let line = lines.nth(number.checked_sub(1)? as usize)?.ok()?;
    let text = String::from_utf8_lossy(line.trim_ascii()).into_owned();
    (1..=LONGEST_LINE).contains(&text.len()).then_some(text)
}
