//! Opens what the user named: files, folders and standard input, with a progress bar on long reads.

mod perf_data;

use std::fs::File;
use std::io::{self, IsTerminal, Read};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::time::{Duration, Instant};

use indicatif::{ProgressBar, ProgressStyle};
use jitlens_import::{Options, Reader, expand_folders, is_data, read_files};
use jitlens_model::{Error, Profile, Result};

/// A read that is over sooner shows no bar.
const BAR_DELAY: Duration = Duration::from_millis(400);

/// How much a command needs to know of the machine code that samples hit. More takes longer.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Detail {
    Names,
    Lines,
    /// The lines, and the instructions of as much hot code as suits a page.
    HotCode,
    /// The instructions of this many bytes of the hottest code. Callers do not matter.
    Listings(usize),
}

pub(crate) fn read(paths: &[PathBuf], options: &Options, detail: Detail) -> Result<Profile> {
    let listed_bytes = match detail {
        Detail::Names | Detail::Lines => 0,
        Detail::HotCode => options.listed_bytes,
        Detail::Listings(bytes) => bytes,
    };
    let options = &Options { reads_code: detail != Detail::Names, listed_bytes, ..options.clone() };
    let unwinder = perf_data::Unwinder::default();
    let needs_callers = !matches!(detail, Detail::Listings(_));
    if paths.iter().filter(|path| is_stdin(path)).count() > 1 {
        return Err(Error::usage("standard input can be read only once").with_help("give `-` once"));
    }
    let progress = io::stderr().is_terminal().then(|| Arc::new(Progress::new(paths)));
    let profile = read_files(paths, options, &|path| {
        let script = if needs_callers { unwinder.take_over(path) } else { None };
        let reader = script.map_or_else(|| open(path), Ok)?;
        Ok(match progress.clone() {
            Some(progress) => Box::new(Counted { reader, progress }),
            None => reader,
        })
    });
    if let Some(progress) = progress.filter(|progress| progress.start.elapsed() > BAR_DELAY) {
        progress.bar.finish_and_clear();
    }
    let mut profile = profile?;
    profile.notes.extend(unwinder.into_notes());
    Ok(profile)
}

fn is_stdin(path: &Path) -> bool {
    path == Path::new("-")
}

fn open(path: &Path) -> Result<Reader> {
    if is_stdin(path) {
        return Ok(Box::new(io::stdin()));
    }
    let file = File::open(path).map_err(|error| {
        Error::from(error).with_help(
            "check the path; `jitlens --help` lists the commands, and `-` is standard input",
        )
    })?;
    Ok(Box::new(file))
}

pub(crate) fn refuse_as_output(inputs: &[PathBuf], output: &Path) -> Result<()> {
    old_output_among(inputs, output).map(drop)
}

/// The output's path in one of the folders, if it is there from an earlier command. Fails if it
/// holds data that is to be read.
pub(crate) fn old_output_among(inputs: &[PathBuf], output: &Path) -> Result<Option<PathBuf>> {
    // Comparing opens both, which would block on a pipe.
    let target = if output.is_file() { handle(output) } else { None };
    if target.is_none() {
        return Ok(None);
    }
    let mut old_output = None;
    for (input, is_in_folder) in expand_folders(inputs)? {
        if handle(&input) != target {
            continue;
        }
        if !is_in_folder || is_data(&input) {
            let error = Error::usage("the output is also an input, and would be overwritten");
            return Err(error.with_help("give `-o` another path").in_file(output.display()));
        }
        old_output = Some(input);
    }
    Ok(old_output)
}

/// What tells a regular file from all others, under any of its names.
fn handle(path: &Path) -> Option<same_file::Handle> {
    if is_stdin(path) {
        same_file::Handle::stdin().ok()
    } else if path.is_file() {
        same_file::Handle::from_path(path).ok()
    } else {
        None
    }
}

/// Counts bytes as they are on disk, before unpacking.
struct Progress {
    bar: ProgressBar,
    start: Instant,
    bytes: AtomicU64,
}

impl Progress {
    fn new(paths: &[PathBuf]) -> Self {
        let size = |(path, _): &(PathBuf, bool)| {
            Some(path.metadata().ok().filter(|file| file.is_file())?.len())
        };
        let (bar, template) =
            match expand_folders(paths).ok().and_then(|files| files.iter().map(size).sum()) {
                Some(total) => (
                    ProgressBar::new(total),
                    "reading {wide_bar} {bytes} of {total_bytes}, {eta} left",
                ),
                None => (ProgressBar::no_length(), "reading {bytes} at {bytes_per_sec}"),
            };
        let style = ProgressStyle::with_template(template).expect("the templates above are valid");
        Self { bar: bar.with_style(style), start: Instant::now(), bytes: AtomicU64::new(0) }
    }
}

struct Counted {
    reader: Reader,
    progress: Arc<Progress>,
}

impl Read for Counted {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let count = self.reader.read(buffer)?;
        let so_far = self.progress.bytes.fetch_add(count as u64, Relaxed) + count as u64;
        if self.progress.start.elapsed() > BAR_DELAY {
            self.progress.bar.set_position(so_far);
        }
        Ok(count)
    }
}
