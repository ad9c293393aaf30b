//! Finds and reads the source files that a profile names.

use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use jitlens_import::read_text;
use jitlens_model::Profile;
use jitlens_render::report::SourceFile;

/// Where a project keeps its sources, seen from its root.
const ROOTS: [&str; 4] = ["", "src", "src/main/java", "src/test/java"];
/// A profile can name any path, and only source code may be shown.
const EXTENSIONS: [&str; 24] = [
    "java", "js", "mjs", "cjs", "jsx", "ts", "mts", "cts", "tsx", "c", "h", "cc", "cpp", "cxx",
    "hh", "hpp", "rs", "go", "zig", "f90", "s", "S", "py", "m",
];
const MOST_BYTES: u64 = 32 << 20;
/// A line is cut at this many characters. One that long is minified.
pub(crate) const LONGEST_LINE: usize = 300;

/// `None` if the file is not at hand.
pub(crate) fn read(file: &str, profile: &Profile) -> Option<SourceFile> {
    let path = find(file)?;
    let text = read_text(&path).ok()?;
    let starts = profile.sources.iter().filter_map(|source| source.epoch_at_zero);
    let recorded = starts.max().map(|time| Duration::from_nanos(time.max(0) as u64));
    let modified = path.metadata().and_then(|it| it.modified()).ok();
    Some(SourceFile {
        path: path.display().to_string(),
        lines: text.lines().map(|line| line.chars().take(LONGEST_LINE).collect()).collect(),
        is_newer: recorded.is_some_and(|time| modified > Some(SystemTime::UNIX_EPOCH + time)),
    })
}

fn find(file: &str) -> Option<PathBuf> {
    let file = Path::new(file.trim_start_matches("file://"));
    if !EXTENSIONS.contains(&file.extension()?.to_str()?) {
        return None;
    }
    let is_usable = |path: &PathBuf| {
        path.metadata().is_ok_and(|found| found.is_file() && found.len() <= MOST_BYTES)
    };
    ROOTS.iter().map(|root| Path::new(root).join(file)).find(is_usable)
}
