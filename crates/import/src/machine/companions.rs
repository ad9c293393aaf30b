//! Sorts out the inputs that hold the code of a perf.data's samples.

use std::fs::File;
use std::path::{Path, PathBuf};

use bstr::ByteSlice;
use jitlens_model::{Builder, Result};

use super::jit::{Clock, Contents, JitFile};
use super::{hotspot, jitdump, perf_map};
use crate::formats::is_perf_data;
use crate::{Input, Options};

/// The files of code among the inputs, if there is a perf.data too.
#[derive(Clone, Debug, Default)]
pub struct Companions {
    recordings: Vec<PathBuf>,
    files: Vec<Companion>,
}

#[derive(Clone, Debug)]
pub(crate) struct Companion {
    pub(crate) path: PathBuf,
    pub(crate) kind: Kind,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Kind {
    Jitdump,
    PerfMap,
    /// It is also an input by itself, for the JIT's events.
    HotSpotLog,
    /// HotSpot's standard output.
    Assembly,
}

impl Companions {
    /// Takes out of `files` those that mean something only together with a perf.data.
    pub(crate) fn take_from(files: &mut Vec<(PathBuf, bool)>) -> Self {
        let mut found = Self::default();
        if files.len() < 2 {
            return found;
        }
        for (path, _) in files.iter() {
            let Some(head) = head_of(path) else { continue };
            if is_perf_data(&head) {
                found.recordings.push(path.clone());
            } else if let Some(kind) = kind_of(path, &head) {
                found.files.push(Companion { path: path.clone(), kind });
            }
        }
        if !found.recordings.is_empty() {
            files.retain(|(path, _)| !found.takes(path));
        }
        found
    }

    fn takes(&self, path: &Path) -> bool {
        // `perf record --threads` writes `data`, and beside it `data.0` and so on.
        let extension = path.extension().and_then(|it| it.to_str()).unwrap_or_default();
        let is_part = extension.parse::<u32>().is_ok()
            && path.with_extension("").ends_with("data")
            && self.recordings.contains(&path.with_extension(""))
            && !self.recordings.iter().any(|recording| recording == path);
        is_part || self.files.iter().any(|it| it.path == path && it.kind != Kind::HotSpotLog)
    }

    /// A file goes with the recordings in its own folder, and if there are none, with all.
    pub(crate) fn of(&self, recording: &Path) -> Vec<&Companion> {
        let mut files = Vec::new();
        for file in &self.files {
            let is_beside = |other: &Path| other.parent() == file.path.parent();
            if is_beside(recording) || !self.recordings.iter().any(|other| is_beside(other)) {
                files.push(file);
            }
        }
        files
    }

    pub(crate) fn has_one_recording(&self) -> bool {
        self.recordings.len() == 1
    }
}

/// `None` for a pipe, which can be read only once.
pub(crate) fn head_of(path: &Path) -> Option<Vec<u8>> {
    if !path.is_file() {
        return None;
    }
    let options = Options::default();
    let mut input = Input::new(File::open(path).ok()?, &options).ok()?;
    Some(input.head(0).ok()?.into_owned())
}

fn kind_of(path: &Path, head: &[u8]) -> Option<Kind> {
    if jitdump::byte_order(head).is_some() {
        Some(Kind::Jitdump)
    } else if pid_of_map(path).is_some() {
        Some(Kind::PerfMap)
    } else if head.contains_str("<hotspot_log ") {
        Some(Kind::HotSpotLog)
    } else if head.contains_str(hotspot::HEADING) && head.contains_str(" main code ") {
        Some(Kind::Assembly)
    } else {
        None
    }
}

pub(crate) fn pid_of_map(path: &Path) -> Option<u32> {
    perf_map::pid_in_name(path.file_name()?.to_str()?)
}

impl Companion {
    pub(crate) fn read(&self, options: &Options) -> Result<JitFile> {
        let path = self.path.display().to_string();
        let mut scratch = Builder::new(&path);
        let file = self.parse(options, &mut scratch).map_err(|error| error.in_file(&path))?;
        Ok(JitFile { path, losses: scratch.profile().losses.clone(), ..file })
    }

    fn parse(&self, options: &Options, out: &mut Builder) -> Result<JitFile> {
        let mut input = Input::new(File::open(&self.path)?, options)?;
        let file = match self.kind {
            Kind::Jitdump => jitdump::read(input.read_whole()?, out)?,
            Kind::HotSpotLog | Kind::Assembly => {
                hotspot::read(&mut input, options.reads_code, out)?
            }
            Kind::PerfMap => JitFile {
                path: String::new(),
                pid: pid_of_map(&self.path),
                clock: Clock::None,
                blobs: perf_map::read(&mut input, out)?,
                contents: Contents::NamesOnly,
                losses: Vec::new(),
            },
        };
        if self.kind != Kind::HotSpotLog {
            input.report_damage(out);
        }
        Ok(file)
    }
}
