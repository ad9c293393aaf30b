//! Finds the text of the files that hot lines are in.

use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use jitlens_analysis::annotate::Annotate;
use jitlens_import::read_text;
use jitlens_model::Profile;
use jitlens_render::views::annotate::{Sources, hot_files};

/// Where a project keeps its sources, seen from its root.
const ROOTS: [&str; 4] = ["", "src", "src/main/java", "src/test/java"];
/// A profile can name any path, and only source code may be shown.
const EXTENSIONS: [&str; 22] = [
    "java", "js", "mjs", "cjs", "jsx", "ts", "mts", "cts", "tsx", "c", "h", "cc", "cpp", "cxx",
    "hh", "hpp", "rs", "go", "zig", "f90", "s", "S",
];
const MOST_FILES: usize = 200;
const MOST_BYTES: u64 = 32 << 20;
/// A longer line is minified.
const LONGEST_LINE: usize = 300;

/// Reads those that are at hand, and gives the answer's lines their text.
pub(super) fn read(annotate: &mut Annotate, profile: &Profile) -> Sources {
    let starts = profile.sources.iter().filter_map(|source| source.epoch_at_zero);
    let recorded = starts.max().map(|time| Duration::from_nanos(time.max(0) as u64));
    let (mut sources, mut changed) = (Sources::new(), Vec::new());
    for (file, _) in hot_files(annotate).into_iter().take(MOST_FILES) {
        let Some(path) = find(file) else { continue };
        let Ok(text) = read_text(&path) else { continue };
        let modified = path.metadata().and_then(|it| it.modified()).ok();
        if recorded.is_some_and(|time| modified > Some(SystemTime::UNIX_EPOCH + time)) {
            changed.push(path.display().to_string());
        }
        let lines = text.lines().map(|line| line.chars().take(LONGEST_LINE).collect());
        sources.insert(file.to_owned(), lines.collect());
    }
    for line in &mut annotate.lines {
        let index = (line.line as usize).wrapping_sub(1);
        let text = sources.get(&line.file).and_then(|lines| lines.get(index));
        line.text = text.map(|text| text.trim().to_owned());
    }
    if !changed.is_empty() {
        let files = changed.join(", ");
        annotate
            .notes
            .push(format!("lines may have moved in what is newer than the recording: {files}"));
    }
    sources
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
