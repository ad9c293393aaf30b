//! The binaries behind a recording's mappings. Each is opened when an address first needs it.

use std::cell::OnceCell;
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use jitlens_model::{Builder, Topic, list_some};
use jitlens_vm::labels::base_name;

use super::recording::Recording;
use crate::machine::elf::Binary;
use crate::machine::elf::locate::{self, Absence, Wanted};
use crate::machine::kernel;

/// A note names at most this many files.
const NAMED: usize = 4;

pub(super) struct Modules<'a> {
    recording: &'a Recording,
    folder: PathBuf,
    recorded: Option<SystemTime>,
    /// One for each of the recording's modules.
    binaries: Vec<OnceCell<Result<Binary, Absence>>>,
}

impl<'a> Modules<'a> {
    pub(super) fn new(recording: &'a Recording, path: &Path) -> Self {
        let last = recording.samples.last().map_or(0, |sample| sample.time);
        let end = recording.features.epoch.and_then(|epoch| epoch.checked_add(last));
        let end = end.map(|end| SystemTime::UNIX_EPOCH + Duration::from_nanos(end.max(0) as u64));
        Self {
            recording,
            folder: path.parent().unwrap_or(path).to_owned(),
            recorded: end.or_else(|| path.metadata().and_then(|file| file.modified()).ok()),
            binaries: recording.modules.iter().map(|_| OnceCell::new()).collect(),
        }
    }

    pub(super) fn path(&self, module: usize) -> &'a str {
        &self.recording.modules[module].path
    }

    pub(super) fn binary(&self, module: usize) -> Option<&Binary> {
        self.binaries[module].get_or_init(|| self.open(module)).as_ref().ok()
    }

    fn open(&self, module: usize) -> Result<Binary, Absence> {
        let module = &self.recording.modules[module];
        let build_id = self.recording.build_id(module);
        if module.is_file() {
            let host = self.recording.features.host.as_deref();
            return locate::find(&Wanted {
                path: &module.path,
                build_id,
                folder: &self.folder,
                recorded: self.recorded,
                inode: module.inode,
                is_from_here: host.is_some_and(kernel::is_this_host),
            });
        }
        if module.path == "[vdso]" && self.recording.kernel().is_running() == Some(true) {
            let binary = kernel::vdso().and_then(|image| locate::of_image(image, build_id));
            return binary.ok_or(Absence::Missing);
        }
        Err(Absence::Missing)
    }

    /// Says which of the binaries that were needed could not be used.
    pub(super) fn explain_gaps(&self, out: &mut Builder) {
        let (mut absent, mut unverified) = (BTreeMap::<Absence, Vec<&str>>::new(), Vec::new());
        for (module, binary) in self.recording.modules.iter().zip(&self.binaries) {
            match binary.get() {
                _ if !module.is_file() => {}
                Some(Err(why)) => absent.entry(*why).or_default().push(&module.path),
                Some(Ok(binary)) if !binary.is_verified => unverified.push(base_name(&module.path)),
                _ => {}
            }
        }
        let copy = "put a copy of what ran beside the perf.data";
        let ids = "`perf record --buildid-mmap` records build ids";
        for (why, paths) in absent {
            let (state, remedy) = match why {
                Absence::Missing => ("is missing", copy),
                Absence::Changed => ("is not the one that was recorded", copy),
                Absence::Doubtful => ("ran on another machine, and has no build id to check", ids),
            };
            let text = format!(
                "code has no names where its binary {state}: {}; {remedy}",
                list_some(&paths, NAMED)
            );
            out.note(Topic::Stacks, &text);
            out.note(Topic::Code, text);
        }
        if !unverified.is_empty() {
            let text = format!(
                "these are taken to be unchanged since they ran: {}",
                list_some(&unverified, NAMED)
            );
            out.note(Topic::Code, format!("{text}; {ids}"));
        }
    }
}
