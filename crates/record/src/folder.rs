//! The folder that one recording has to itself.

use std::fs;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use jitlens_import::expand_folders;
use jitlens_model::{Error, Result};

/// A folder that was made for a recording is removed again if it stays empty.
pub struct Folder {
    path: PathBuf,
    is_new: bool,
}

impl Folder {
    /// The folder that the user named, else the first free one of `jitlens-1`, `jitlens-2` and so
    /// on.
    pub fn claim(named: Option<PathBuf>) -> Result<Self> {
        let Some(path) = named else { return Self::fresh() };
        if path == Path::new("-") {
            return Err(Error::usage("a recording is a folder of files")
                .with_help("name the folder with `-o`"));
        }
        let is_new = !path.exists();
        if !is_new && !fs::read_dir(&path).is_ok_and(|mut entries| entries.next().is_none()) {
            return Err(Error::usage(format!(
                "{} is there already, and is not an empty folder",
                path.display()
            ))
            .with_help("name a new folder, so that two recordings do not mix"));
        }
        fs::create_dir_all(&path).map_err(|error| Error::from(error).in_file(path.display()))?;
        Ok(Self { path, is_new })
    }

    fn fresh() -> Result<Self> {
        let mut number = 0u64;
        loop {
            number += 1;
            let path = PathBuf::from(format!("jitlens-{number}"));
            match fs::create_dir(&path) {
                Ok(()) => return Ok(Self { path, is_new: true }),
                Err(error) if error.kind() == ErrorKind::AlreadyExists => {}
                Err(error) => {
                    return Err(Error::from(error)
                        .in_file(path.display())
                        .with_help("name another folder with `-o`"));
                }
            }
        }
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    /// The files that hold something, by their names within the folder.
    pub(crate) fn files(&self) -> Vec<String> {
        let mut names = Vec::new();
        for (file, _) in expand_folders(std::slice::from_ref(&self.path)).unwrap_or_default() {
            let has_content = fs::metadata(&file).is_ok_and(|file| file.len() > 0);
            if has_content && let Ok(name) = file.strip_prefix(&self.path) {
                names.push(name.to_string_lossy().replace('\\', "/"));
            }
        }
        names
    }

    /// Moves a file that a VM left elsewhere to where readers pass over it.
    pub(crate) fn take_in(&self, file: &Path) {
        let hidden = self.path.join(".left");
        let target = hidden.join(file.file_name().unwrap_or_default());
        // Renaming fails between file systems.
        let _ = fs::create_dir_all(&hidden).and_then(|()| {
            fs::rename(file, &target).or_else(|_| fs::copy(file, &target).map(drop))
        });
        let _ = fs::remove_file(file);
    }
}

impl Drop for Folder {
    fn drop(&mut self) {
        if self.is_new {
            // This fails, as it should, if there is anything in it.
            let _ = fs::remove_dir(&self.path);
        }
    }
}
