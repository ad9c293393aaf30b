//! The standard input that every run gets.

use std::fs::{self, File};
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use jitlens_model::{Error, Result};
use tempfile::NamedTempFile;

/// A pipe may never end.
const MOST_BYTES: u64 = 1 << 30;

#[derive(Default)]
pub(super) struct Input {
    /// A file that the line names.
    pub(super) named: Option<PathBuf>,
    /// Of the standard input of jitlens.
    copy: Option<NamedTempFile>,
    /// That is a pipe which was not asked for. To read it could take for ever.
    is_pipe_unread: bool,
}

impl Input {
    pub(super) fn of(flag: Option<&Path>) -> Result<Self> {
        let stdin = fs::metadata("/dev/stdin").ok();
        match flag {
            Some(path) if path == Path::new("-") => Self::copied(io::stdin()),
            Some(path) => {
                let blame = |error| Error::from(error).in_file(path.display());
                let file = File::open(path).map_err(blame)?;
                if path.is_file() {
                    return Ok(Self { named: Some(path.to_owned()), ..Self::default() });
                }
                // Such as a shell's `<(…)`, which can be read only once.
                Self::copied(file).map_err(|error| error.in_file(path.display()))
            }
            None if stdin.as_ref().is_some_and(fs::Metadata::is_file) => Self::copied(io::stdin()),
            None => Ok(Self { is_pipe_unread: stdin.is_some_and(is_pipe), ..Self::default() }),
        }
    }

    fn copied(from: impl Read) -> Result<Self> {
        let mut copy = NamedTempFile::new()?;
        if io::copy(&mut from.take(MOST_BYTES + 1), &mut copy)? > MOST_BYTES {
            return Err(Error::limit("the input is more than 1 GiB")
                .with_help("put it in a file, and name that with `--input`"));
        }
        Ok(Self { copy: Some(copy), ..Self::default() })
    }

    pub(super) fn copy(&self) -> Option<PathBuf> {
        self.copy.as_ref().map(|file| file.path().to_owned())
    }

    pub(super) fn note(&self) -> Option<String> {
        let note = "Standard input is a pipe, but each run gets an empty one. If the command needs \
                    it, add `--input -`.";
        self.is_pipe_unread.then(|| note.to_owned())
    }
}

#[cfg(unix)]
fn is_pipe(metadata: fs::Metadata) -> bool {
    std::os::unix::fs::FileTypeExt::is_fifo(&metadata.file_type())
}

#[cfg(not(unix))]
fn is_pipe(_metadata: fs::Metadata) -> bool {
    false
}
