//! Where output goes: a terminal, a pipe that may close, or a file that is replaced in one step.

use std::fs::{self, File};
use std::io::{self, BufWriter, IsTerminal, Seek, Write};
use std::path::{Path, PathBuf};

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
    let is_device = old.as_ref().is_some_and(|old| !old.is_file());
    let target = if is_device { None } else { replaced_file(path).map_err(blame)? };
    let Some(target) = target else {
        // A device, a pipe, or a file that the shell has opened cannot be replaced.
        return fill(&File::options().append(true).open(path).map_err(blame)?, path, write);
    };
    if let Some(old) = &old {
        // Renaming asks only the folder's permission, and root needs none.
        if old.permissions().readonly() || File::options().append(true).open(path).is_err() {
            return Err(Error::from(io::Error::other("cannot be written: it is read-only"))
                .with_help("give `-o` another path, or make the file writable")
                .in_file(path.display()));
        }
    }
    let mut options = File::options();
    options.read(true).write(true).create_new(true);
    #[cfg(unix)]
    if old.is_some() {
        std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
    }
    let folder = target.parent().unwrap_or(Path::new(""));
    let temporary =
        tempfile::Builder::new().prefix(".jitlens-").make_in(folder, |path| options.open(path));
    let temporary = temporary.map_err(blame)?;
    let _cleanup = interrupt::remove_if_interrupted(temporary.path());
    fill(temporary.as_file(), path, write)?;
    if let Some(old) = old {
        if !take_identity(temporary.as_file(), &old) {
            return copy_into(temporary.as_file(), &target).map_err(blame);
        }
        temporary.as_file().set_permissions(old.permissions()).map_err(blame)?;
    }
    temporary.persist(&target).map(drop).map_err(|failure| blame(failure.error))
}

/// What `path` points to, which need not exist yet. `None` if that is an open file descriptor.
fn replaced_file(path: &Path) -> io::Result<Option<PathBuf>> {
    const MOST_LINKS: usize = 40;
    let mut path = std::path::absolute(path)?;
    for _ in 0..MOST_LINKS {
        let folder = fs::canonicalize(path.parent().unwrap_or(&path))?;
        if folder == Path::new("/dev/fd") || folder.starts_with("/proc") && folder.ends_with("fd") {
            return Ok(None);
        }
        match fs::read_link(&path) {
            Ok(target) => path = folder.join(target),
            Err(_) => return Ok(Some(path)),
        }
    }
    Err(io::ErrorKind::InvalidInput.into())
}

/// Gives a new file the old one's owner. Returns false if it cannot take the old one's place: that
/// is another user's, or has other names.
#[cfg(unix)]
fn take_identity(new: &File, old: &fs::Metadata) -> bool {
    use std::os::unix::fs::{MetadataExt, fchown};

    old.nlink() == 1 && fchown(new, Some(old.uid()), Some(old.gid())).is_ok()
}

#[cfg(not(unix))]
fn take_identity(_new: &File, _old: &fs::Metadata) -> bool {
    true
}

fn copy_into(mut whole: &File, target: &Path) -> io::Result<()> {
    whole.rewind()?;
    io::copy(&mut whole, &mut File::create(target)?).map(drop)
}

/// `path` is what the user knows the file by.
fn fill(file: &File, path: &Path, write: impl FnOnce(&mut dyn Write) -> Result<()>) -> Result<()> {
    let mut file = Watched::new(file);
    let outcome = buffered(&mut file, write);
    match file.failure {
        Some(io::ErrorKind::BrokenPipe) => Ok(()),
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
