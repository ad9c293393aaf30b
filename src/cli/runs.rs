//! Which of the paths that the user named are runs of their own.

use std::fs;
use std::path::{Path, PathBuf};

use jitlens_model::manifest;

/// Puts its runs in the place of each folder of recordings, such as `record --runs` makes.
pub(crate) fn expand(paths: &[PathBuf]) -> Vec<PathBuf> {
    let mut runs = Vec::new();
    for path in paths {
        let within = recordings_in(path);
        if within.is_empty() {
            runs.push(path.clone());
        }
        runs.extend(within);
    }
    runs
}

/// Whether each path is a whole run or a folder of them, and not a part of one.
pub(crate) fn are_recordings(paths: &[PathBuf]) -> bool {
    expand(paths).iter().all(|path| is_recording(path))
}

/// Whether a path is a folder that `record` wrote.
fn is_recording(path: &Path) -> bool {
    path.join(manifest::FILE_NAME).is_file()
}

/// Its folders, if any of them is a recording. One without a manifest is then a run that was
/// killed, which must not go unnoticed.
fn recordings_in(folder: &Path) -> Vec<PathBuf> {
    let mut folders = Vec::new();
    for entry in fs::read_dir(folder).into_iter().flatten().flatten() {
        if entry.path().is_dir() && !entry.file_name().as_encoded_bytes().starts_with(b".") {
            folders.push(entry.path());
        }
    }
    if is_recording(folder) || !folders.iter().any(|it| is_recording(it)) {
        return Vec::new();
    }
    folders.sort();
    folders
}
