//! The folder for the files that a line names: archives, code caches and shims.
//!
//! Each tuning has a new one, so that none spoils a line that an earlier one gave. It is at its
//! lasting place from the start, and all of it is removed but what the proposed line needs.

use std::path::{self, Path, PathBuf};
use std::{env, fs};

use jitlens_model::{Error, Result};
use tempfile::TempDir;

pub(super) struct Cache {
    parent: Option<PathBuf>,
    folder: Option<TempDir>,
}

impl Cache {
    /// Nothing is made until it is needed.
    pub(super) fn new(named: Option<PathBuf>) -> Self {
        let of_user = env::var_os("XDG_CACHE_HOME").filter(|it| !it.is_empty()).map(PathBuf::from);
        let of_user = of_user.or_else(|| Some(env::home_dir()?.join(".cache")));
        Self { parent: named.or(of_user.map(|it| it.join("jitlens"))), folder: None }
    }

    /// Makes a folder of this name within it. The path is one that a VM's options can hold.
    pub(super) fn entry(&mut self, name: &str) -> Result<String> {
        let folder = match &mut self.folder {
            Some(folder) => folder,
            empty => empty.insert(create(self.parent.as_deref())?),
        };
        let path = folder.path().join(name);
        fs::create_dir_all(&path).map_err(|error| Error::from(error).in_file(path.display()))?;
        Ok(path.to_string_lossy().into_owned())
    }

    /// Keeps these entries for good, and returns the folder unless there are none.
    pub(super) fn keep(&mut self, entries: &[String]) -> Result<Option<String>> {
        let Some(folder) = self.folder.take() else { return Ok(None) };
        if entries.is_empty() {
            return Ok(None);
        }
        for entry in fs::read_dir(folder.path())? {
            let path = entry?.path();
            if !entries.iter().any(|kept| path == Path::new(kept)) {
                fs::remove_dir_all(path)?;
            }
        }
        Ok(Some(folder.keep().to_string_lossy().into_owned()))
    }
}

fn create(parent: Option<&Path>) -> Result<TempDir> {
    let parent = path::absolute(parent.ok_or_else(|| Error::missing("HOME is not set"))?)?;
    // These separate paths, quote, escape, or stand for a process's id.
    let is_special = |character: char| ":\"\\%".contains(character) || character.is_control();
    if parent.to_str().is_none_or(|text| text.contains(is_special)) {
        return Err(Error::usage("a VM's options cannot hold this path").in_file(parent.display()));
    }
    fs::create_dir_all(&parent)
        .and_then(|()| TempDir::with_prefix_in("tune-", &parent))
        .map_err(|error| Error::from(error).in_file(parent.display()))
}
