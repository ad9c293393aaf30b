//! Where output goes: a terminal, a pipe that may close, or a file that is replaced in one step.

use std::fs::{self, File};
use std::io::{self, BufWriter, IsTerminal, Write};
use std::path::Path;

use anstream::{AutoStream, ColorChoice};
use jitlens_model::{Error, Result};
use jitlens_render::page::{Page, Terminal};
use terminal_size::{Width, terminal_size_of};

use super::interrupt;

const BUFFER_BYTES: usize = 128 << 10;

pub(crate) fn stdout_terminal() -> Terminal {
    let stdout = io::stdout();
    let given = std::env::var("COLUMNS")
        .ok()
        .and_then(|columns| columns.parse().ok())
        .filter(|&columns| columns > 0);
    let width = given.or_else(|| terminal_size_of(&stdout).map(|(Width(width), _)| width.into()));
    let has_colour = AutoStream::choice(&stdout) != ColorChoice::Never;
    Terminal { width, has_colour: has_colour && anstream_enables(stdout) }
}

/// Windows' console shows colour codes only after it has been asked to.
fn anstream_enables(stdout: io::Stdout) -> bool {
    AutoStream::auto(stdout).current_choice() == ColorChoice::AlwaysAnsi
}

pub(crate) fn to_stderr(page: &Page) {
    // The stream drops the colours where they do not belong. If it is closed, there is nobody to
    // tell.
    let _ = Terminal { width: None, has_colour: true }.write(page, &mut anstream::stderr().lock());
}

/// Refuses to put binary data on a terminal.
pub(crate) fn refuse_terminal(path: Option<&Path>, example: &str) -> Result<()> {
    if path.is_none() && io::stdout().is_terminal() {
        return Err(Error::usage("this output is not for a terminal")
            .with_help(format!("add `-o {example}`")));
    }
    Ok(())
}

pub(crate) fn write(
    path: Option<&Path>,
    write: impl FnOnce(&mut dyn Write) -> Result<()>,
) -> Result<()> {
    match path {
        Some(path) => to_file(path, write),
        None => {
            let mut stdout = Watched::new(io::stdout().lock());
            let outcome = buffered(&mut stdout, write);
            // A reader that has seen enough, such as `head`, is no error.
            if stdout.failure == Some(io::ErrorKind::BrokenPipe) { Ok(()) } else { outcome }
        }
    }
}

fn buffered(out: &mut dyn Write, write: impl FnOnce(&mut dyn Write) -> Result<()>) -> Result<()> {
    let mut out = BufWriter::with_capacity(BUFFER_BYTES, out);
    write(&mut out)?;
    Ok(out.flush()?)
}

fn to_file(path: &Path, write: impl FnOnce(&mut dyn Write) -> Result<()>) -> Result<()> {
    let blame = |error| cannot_write(path, &error);
    let old = fs::metadata(path).ok();
    if old.as_ref().is_some_and(|old| !old.is_file()) {
        // A device or a pipe cannot be replaced.
        return fill(&File::create(path).map_err(blame)?, path, write);
    }
    // Replace what a link points to, and not the link.
    let target = fs::canonicalize(path).unwrap_or_else(|_| path.to_owned());
    let folder = target.parent().unwrap_or(Path::new(""));
    let temporary =
        tempfile::Builder::new().prefix(".jitlens-").make_in(folder, |path| File::create_new(path));
    let temporary = temporary.map_err(blame)?;
    let _cleanup = interrupt::remove_if_interrupted(temporary.path());
    fill(temporary.as_file(), path, write)?;
    if let Some(old) = old {
        temporary.as_file().set_permissions(old.permissions()).map_err(blame)?;
    }
    temporary.persist(&target).map(drop).map_err(|failure| blame(failure.error))
}

/// `path` is what the user knows the file by.
fn fill(file: &File, path: &Path, write: impl FnOnce(&mut dyn Write) -> Result<()>) -> Result<()> {
    let mut file = Watched::new(file);
    let outcome = buffered(&mut file, write);
    match file.failure {
        Some(kind) if outcome.is_err() => Err(cannot_write(path, &kind.into())),
        _ => outcome,
    }
}

fn cannot_write(path: &Path, error: &io::Error) -> Error {
    // Any other error's own text would name the temporary file.
    let reason = match error.raw_os_error() {
        Some(_) => error.to_string(),
        None => error.kind().to_string(),
    };
    Error::from(io::Error::other(format!("cannot be written: {reason}")))
        .with_help("check that its folder exists, can be written to, and has room")
        .in_file(path.display())
}

/// Remembers why a write failed, whatever an encoder makes of the error.
struct Watched<W> {
    out: W,
    failure: Option<io::ErrorKind>,
}

impl<W> Watched<W> {
    fn new(out: W) -> Self {
        Self { out, failure: None }
    }
}

impl<W: Write> Write for Watched<W> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.out.write(bytes).inspect_err(|error| self.failure = Some(error.kind()))
    }

    fn flush(&mut self) -> io::Result<()> {
        self.out.flush().inspect_err(|error| self.failure = Some(error.kind()))
    }
}
