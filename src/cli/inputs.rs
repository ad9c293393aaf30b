//! Opens what the user named: files, folders, standard input and `perf.data`, with a progress bar
//! on long reads.

mod perf_data;

use std::fs::File;
use std::io::{self, Cursor, IsTerminal, Read};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::time::{Duration, Instant};

use indicatif::{ProgressBar, ProgressStyle};
use jitlens_import::{Options, Reader, expand_folders, is_data, read_files};
use jitlens_model::{Error, Profile, Result};

/// A read that is over sooner shows no bar.
const BAR_DELAY: Duration = Duration::from_millis(400);

pub(crate) fn read(paths: &[PathBuf], options: &Options) -> Result<Profile> {
    if paths.iter().filter(|path| is_stdin(path)).count() > 1 {
        return Err(Error::usage("standard input can be read only once").with_help("give `-` once"));
    }
    let progress = io::stderr().is_terminal().then(|| Arc::new(Progress::new(paths)));
    let profile = read_files(paths, options, &|path| {
        let reader = open(path)?;
        Ok(match progress.clone() {
            Some(progress) => Box::new(Counted { reader, progress }),
            None => reader,
        })
    });
    if let Some(progress) = progress.filter(|progress| progress.start.elapsed() > BAR_DELAY) {
        progress.bar.finish_and_clear();
    }
    profile
}

fn is_stdin(path: &Path) -> bool {
    path == Path::new("-")
}

fn open(path: &Path) -> Result<Reader> {
    if is_stdin(path) {
        return Ok(Box::new(io::stdin()));
    }
    let mut file = File::open(path).map_err(|error| {
        Error::from(error).with_help(
            "check the path; `jitlens --help` lists the commands, and `-` is standard input",
        )
    })?;
    let mut magic = Vec::new();
    file.by_ref().take(perf_data::MAGIC.len() as u64).read_to_end(&mut magic)?;
    if magic == perf_data::MAGIC {
        perf_data::script(path)
    } else {
        Ok(Box::new(Cursor::new(magic).chain(file)))
    }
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
