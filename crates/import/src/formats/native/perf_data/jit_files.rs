//! Finds the files in which each process's JIT described its code.
//!
//! Those among the inputs come first. Then a jitdump is sought beside the recording and where it
//! was written, and a perf map beside the recording and in `/tmp`.

mod fit;

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use jitlens_model::{Builder, Error, Nanos, Result, Topic};
use jitlens_vm::labels::base_name;

use super::recording::Recording;
use crate::Options;
use crate::machine::companions::{Companion, Kind};
use crate::machine::jit::{Blob, Contents, JitFile};
use crate::machine::ranges::RangeMap;
use fit::{Fit, Fitter};

#[derive(Default)]
pub(super) struct JitFiles {
    pub(super) files: Vec<Joined>,
}

pub(super) struct Joined {
    pub(super) file: JitFile,
    fit: Fit,
}

#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
pub(super) struct BlobId {
    pub(super) file: usize,
    pub(super) blob: usize,
}

/// The moment from which a blob lies at its address in a process.
pub(super) struct Load {
    pub(super) time: Nanos,
    pub(super) pid: u32,
    pub(super) blob: BlobId,
}

impl JitFiles {
    pub(super) fn find(
        recording: &Recording,
        path: &Path,
        options: &Options,
        out: &mut Builder,
    ) -> Result<Self> {
        let fitter = Fitter::new(recording);
        let mut found = Self::default();
        found.add_given(&fitter, path, options, out)?;

        let folder = path.parent().unwrap_or(path);
        let sampled = recording.pids();
        let mut dumps = BTreeSet::new();
        for mapping in recording.mappings.iter().filter(|it| sampled.contains(&it.pid)) {
            let module = &recording.modules[mapping.module];
            if module.is_jitdump() && !found.has(mapping.pid, Kind::Jitdump) {
                dumps.insert(module.path.as_str());
            }
        }
        for dump in dumps {
            match seek(dump, folder) {
                Some(path) => found.add_found(path, Kind::Jitdump, &fitter, options, out),
                None => out.note(Topic::Code, format!("the jitdump {dump} is missing")),
            }
        }
        for pid in fitter.pids_with_jit_memory() {
            if !found.has(pid, Kind::PerfMap)
                && let Some(path) = seek(&format!("/tmp/perf-{pid}.map"), folder)
            {
                found.add_found(path, Kind::PerfMap, &fitter, options, out);
            }
        }
        Ok(found)
    }

    fn has(&self, pid: u32, kind: Kind) -> bool {
        self.files.iter().any(|it| it.fit.pid == pid && it.fit.kind == kind)
    }

    fn add_given(
        &mut self,
        fitter: &Fitter<'_>,
        path: &Path,
        options: &Options,
        out: &mut Builder,
    ) -> Result<()> {
        let mut strays = Vec::new();
        for companion in options.companions.of(path) {
            let file = companion.read(options)?;
            // A plain log of another process is an input in its own right.
            let is_plain_log = companion.kind == Kind::HotSpotLog
                && file.blobs.iter().all(|blob| blob.body.is_none());
            match fitter.fit(&file, companion.kind) {
                Ok(fit) => self.add(file, fit, out),
                Err(_) if is_plain_log || file.blobs.is_empty() => {}
                Err(why) => strays.push((companion.kind, other_run(&file.path, &why))),
            }
        }
        for (kind, message) in strays {
            // Old files pile up where a program is run. They are no mistake if the right one is
            // there too.
            let has_right_one = self.files.iter().any(|it| it.fit.kind == kind);
            if !has_right_one && options.companions.has_one_recording() {
                return Err(Error::invalid(message).with_help(
                    "code fits only the samples of its own run: give the files of one, or record \
                     both with `jitlens record --machine-code -- COMMAND`",
                ));
            }
            out.note(Topic::Stacks, format!("{message}; it is not used for these samples"));
        }
        Ok(())
    }

    fn add_found(
        &mut self,
        path: PathBuf,
        kind: Kind,
        fitter: &Fitter<'_>,
        options: &Options,
        out: &mut Builder,
    ) {
        let trouble = match (Companion { path, kind }).read(options) {
            Err(error) => error.to_string(),
            Ok(file) => match fitter.fit(&file, kind) {
                Ok(fit) => return self.add(file, fit, out),
                Err(why) => other_run(&file.path, &why),
            },
        };
        out.note(Topic::Stacks, format!("{trouble}; it is not used for these samples"));
    }

    fn add(&mut self, file: JitFile, fit: Fit, out: &mut Builder) {
        for loss in &file.losses {
            out.lose_many(loss.kind, &loss.to_string(), 1);
        }
        self.files.push(Joined { file, fit });
    }

    pub(super) fn blob(&self, id: BlobId) -> &Blob {
        &self.files[id.file].file.blobs[id.blob]
    }

    pub(super) fn contents(&self, id: BlobId) -> &Contents {
        &self.files[id.file].file.contents
    }

    /// The process that a blob is in.
    pub(super) fn pid(&self, id: BlobId) -> u32 {
        self.files[id.file].fit.pid
    }

    pub(super) fn is_from_map(&self, id: BlobId) -> bool {
        self.files[id.file].fit.kind == Kind::PerfMap
    }

    /// In order of time, on the recording's clock.
    pub(super) fn loads(&self, out: &mut Builder) -> Vec<Load> {
        let mut loads = Vec::new();
        for (number, Joined { file, fit }) in self.files.iter().enumerate() {
            let mut used = RangeMap::default();
            let mut reused = 0;
            for (index, blob) in file.blobs.iter().enumerate() {
                let mut time = fit.shift.map_or(Nanos::MIN, |it| blob.time.saturating_add(it));
                // Where times are rough, they decide only between blobs at one address.
                if !fit.is_exact && fit.kind != Kind::PerfMap {
                    if used.overlaps(&blob.range) {
                        reused += 1;
                    } else {
                        time = Nanos::MIN;
                    }
                    used.insert(blob.range.clone(), ());
                }
                loads.push(Load { time, pid: fit.pid, blob: BlobId { file: number, blob: index } });
            }
            if reused > 0 && !fit.shares_clock {
                let text = format!(
                    "{reused} code objects of {} lie where others were before, and its clock is not \
                     perf's, so a sample there can get the wrong name; record with `perf record -k \
                     mono`",
                    file.path
                );
                out.note(Topic::Stacks, text);
            }
        }
        loads.sort_by_key(|load| load.time);
        loads
    }
}

fn other_run(path: &str, why: &str) -> String {
    format!("{path} is from a different run: {why}")
}

/// A file beside the recording, which may have been compressed, or else where it was written.
fn seek(written: &str, folder: &Path) -> Option<PathBuf> {
    let name = base_name(written);
    let beside = ["", ".zst", ".gz"].map(|ending| folder.join(format!("{name}{ending}")));
    let elsewhere = [folder.join(".left").join(name), PathBuf::from(written)];
    beside.into_iter().chain(elsewhere).find(|path| path.is_file())
}
