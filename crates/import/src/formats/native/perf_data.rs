//! The file that Linux's `perf record` writes, joined with the code that it sampled.
//!
//! | module | job |
//! | --- | --- |
//! | `layout`, `event`, `features` | the parts of the file: its header, events and sections |
//! | `records`, `recording` | the stream of records, and what is kept of it |
//! | `jit_files` | finds each process's jitdump, log or map, and refuses another run's |
//! | `replay`, `spaces`, `frames` | go through the samples in order of time, and name addresses |
//! | `listings` | decodes the code that was hit, and finds its lines |
//!
//! Records are written a CPU at a time, and the names of events and the build ids come last. So
//! nothing is named until the whole file has been read.

mod event;
mod features;
mod frames;
mod jit_files;
mod layout;
mod listings;
mod modules;
mod recording;
mod records;
mod replay;
mod spaces;

use std::fs::File;
use std::path::{Path, PathBuf};
use std::thread;

use jitlens_model::{Builder, Error, Result};

use crate::machine::companions::head_of;
use crate::machine::kernel;
use crate::{Confidence, Importer, Input, Options};
use frames::Frames;
use jit_files::JitFiles;
pub use layout::is_perf_data;
use modules::Modules;
use recording::Recording;

pub(crate) struct PerfData;

impl Importer for PerfData {
    fn name(&self) -> &'static str {
        "perf-data"
    }

    fn title(&self) -> &'static str {
        "a perf.data recording"
    }

    fn sniff(&self, head: &[u8]) -> Confidence {
        Confidence::Certain.when(layout::byte_order(head).is_some())
    }

    fn read(&self, input: &mut Input<'_>, out: &mut Builder) -> Result<()> {
        let options = input.options;
        let path = PathBuf::from(&out.source().path);
        let recording = layout::read(input, &path, out)?;
        if recording.samples.is_empty() {
            return Err(Error::invalid("this perf.data has no samples")
                .with_help("record a longer run, with `perf record -g -e cpu-clock -- COMMAND`"));
        }
        // The kernel takes as long to print its symbols as a large jitdump takes to read.
        let (kernel, jit) = thread::scope(|scope| {
            let kernel = scope.spawn(|| kernel_symbols(&recording));
            let jit = JitFiles::find(&recording, &path, options, out);
            (kernel.join().expect("reading the symbols does not panic"), jit)
        });
        let modules = Modules::new(&recording, &path);
        let mut frames = Frames::new(&recording, modules, jit?, kernel, options);
        replay::run(&recording, &mut frames, out)?;
        frames.explain_gaps(out);
        if options.reads_code {
            listings::add(&frames, options.listed_bytes, out);
        }
        Ok(())
    }
}

fn kernel_symbols(recording: &Recording) -> Option<kernel::Symbols> {
    if !recording.has_kernel_frames {
        return None;
    }
    kernel::Symbols::load(&recording.kernel())
}

/// Why only `perf script` can give the stacks of this file, if it is a perf.data and that is so.
pub fn why_perf_is_needed(path: &Path) -> Option<&'static str> {
    layout::why_perf_is_needed(&head_of(path)?)
}

/// What `record` must keep beside a perf.data.
#[derive(Default)]
pub struct Mentions {
    /// The processes that have samples.
    pub pids: Vec<u32>,
    /// The files that were mapped to be run, jitdumps among them.
    pub files: Vec<PathBuf>,
}

pub fn mentioned_in(path: &Path) -> Result<Mentions> {
    let options = Options::default();
    let mut input = Input::new(File::open(path)?, &options)?;
    let recording = layout::read(&mut input, path, &mut Builder::new(""))?;
    let mut mentions = Mentions { pids: Vec::from_iter(recording.pids()), files: Vec::new() };
    for module in recording.modules.iter().filter(|module| module.is_file()) {
        mentions.files.push(PathBuf::from(&module.path));
    }
    Ok(mentions)
}
