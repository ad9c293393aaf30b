//! Keeps perf's own data in the folder, with the code that its addresses refer to.

use std::collections::HashSet;
use std::fs;
use std::path::Path;

use jitlens_import::{KEPT_BINARIES, mentioned_in};
use jitlens_model::Result;
use jitlens_model::manifest::Manifest;

use crate::Folder;

const DATA_FILE: &str = "perf.data";
/// What is installed there outlasts the next build.
const SYSTEM_FOLDERS: [&str; 6] = ["/usr", "/lib", "/lib64", "/bin", "/opt", "/nix"];
const LARGEST_BINARY: u64 = 64 << 20;

/// Returns the ids of the processes that were sampled. `helper` is jitlens itself.
pub(super) fn keep(
    data: &Path,
    folder: &Folder,
    helper: &Path,
    survivors: &[u32],
    manifest: &mut Manifest,
) -> Result<HashSet<u32>> {
    let kept = folder.path().join(DATA_FILE);
    fs::rename(data, &kept)?;
    let mentions = mentioned_in(&kept)?;
    for file in &mentions.files {
        match pid_of_jitdump(file) {
            Some(pid) if survivors.contains(&pid) => {}
            Some(_) if file.is_file() => folder.take_in(file),
            None if file != helper => copy_binary(file, folder),
            _ => {}
        }
    }
    let sampled = HashSet::from_iter(mentions.pids);
    if sampled.is_empty() {
        fs::remove_file(kept)?;
    }
    for process in manifest.processes.iter_mut().filter(|it| sampled.contains(&(it.pid as u32))) {
        process.files.push(DATA_FILE.to_owned());
    }
    Ok(sampled)
}

/// Node writes it into its working folder.
fn pid_of_jitdump(file: &Path) -> Option<u32> {
    file.file_name()?.to_str()?.strip_prefix("jit-")?.strip_suffix(".dump")?.parse().ok()
}

/// The user is about to change the program and build it again. If the copy fails, a later answer
/// says that the binary is missing.
fn copy_binary(file: &Path, folder: &Folder) {
    let is_small = file.metadata().is_ok_and(|it| it.is_file() && it.len() <= LARGEST_BINARY);
    if is_small && !SYSTEM_FOLDERS.iter().any(|system| file.starts_with(system)) {
        let kept = folder.path().join(KEPT_BINARIES);
        let copy = kept.join(file.file_name().unwrap_or_default());
        let _ = fs::create_dir_all(&kept).and_then(|()| fs::copy(file, copy));
    }
}
