//! Reads many files and folders into one profile.

use std::fs::{self, File};
use std::io::Read;
use std::path::{Path, PathBuf};

use jitlens_link::{Linker, link_one};
use jitlens_model::{Error, ErrorKind, Note, Profile, Result, Topic, manifest};

use crate::read::read_and_tell;
use crate::scan::ordered;
use crate::{Input, Options};

pub type Reader = Box<dyn Read + Send>;

/// Gives the bytes for a path. The command line has its own, for standard input, `perf.data` and
/// progress.
pub type Opener<'a> = &'a (dyn Fn(&Path) -> Result<Reader> + Sync);

pub fn open_file(path: &Path) -> Result<Reader> {
    Ok(Box::new(File::open(path)?))
}

/// A small text file that is not a profile, such as rules, however its editor saved it.
pub fn read_text(path: &Path) -> Result<String> {
    let read = || Input::new(open_file(path)?, &Options::default())?.read_whole();
    Ok(String::from_utf8_lossy(&read().map_err(|error| error.in_file(path.display()))?)
        .into_owned())
}

/// Each file to read, and whether it was found in a folder and not named by the user.
/// A folder stands for all files in and below it, in order of name, but for hidden ones.
pub fn expand_folders(paths: &[PathBuf]) -> Result<Vec<(PathBuf, bool)>> {
    let mut files = Vec::new();
    let mut pending: Vec<_> = paths.iter().rev().map(|path| (path.clone(), false)).collect();
    while let Some((path, is_found)) = pending.pop() {
        if !path.is_dir() {
            // A socket or a pipe that lies in a folder would never end.
            if !is_found || path.is_file() {
                files.push((path, is_found));
            }
        } else if !(is_found && path.is_symlink()) {
            let entries = visible_entries(&path).map_err(|error| error.in_file(path.display()))?;
            pending.extend(entries.into_iter().rev().map(|entry| (entry, true)));
        }
    }
    Ok(files)
}

fn visible_entries(folder: &Path) -> Result<Vec<PathBuf>> {
    let mut entries = Vec::new();
    for entry in fs::read_dir(folder)? {
        let entry = entry?;
        if !entry.file_name().as_encoded_bytes().starts_with(b".") {
            entries.push(entry.path());
        }
    }
    entries.sort();
    Ok(entries)
}

/// Files in a folder that are in no known format are passed over, with a note. So are jitlens's own
/// pages and pictures if there is anything else, since they repeat the recording beside them.
pub fn read_files(paths: &[PathBuf], options: &Options, open: Opener<'_>) -> Result<Profile> {
    let mut files = expand_folders(paths)?;
    // A manifest says which process each file of its folder is of, so it is read before them.
    files.sort_by_key(|(path, _)| !path.ends_with(manifest::FILE_NAME));
    if let [(only, _)] = files.as_slice() {
        let (profile, _) = read_one(only, options, open)?;
        return Ok(link_one(profile));
    }

    let threads = options.thread_count();
    let options = Options { threads: threads.div_ceil(files.len().max(1)), ..options.clone() };
    let mut queue = files.into_iter();
    let mut collected = Collected::default();
    ordered::run(
        || threads,
        |job: &mut Job| Ok(job.take_next(&mut queue)),
        |job| job.outcome = Some(read_one(&job.path, &options, open)),
        |job| collected.add(job),
    )?;
    let profile = collected.finish()?;
    if profile.sources.is_empty() {
        let error =
            Error::new(ErrorKind::Unrecognised, "there is no profile, JIT log or trace here")
                .with_help("`jitlens record -- COMMAND` records a folder of them");
        return Err(paths.iter().fold(error, |error, path| error.in_file(path.display())));
    }
    Ok(profile)
}

/// A file's profile, and whether jitlens saved it there.
fn read_one(path: &Path, options: &Options, open: Opener<'_>) -> Result<(Profile, bool)> {
    let name =
        if path == Path::new("-") { "standard input".into() } else { path.to_string_lossy() };
    read_and_tell(&name, open(path).map_err(|error| error.in_file(&name))?, options)
}

/// The file that one thread is reading.
#[derive(Default)]
struct Job {
    path: PathBuf,
    is_in_folder: bool,
    outcome: Option<Result<(Profile, bool)>>,
}

impl Job {
    /// Returns false if no file is left.
    fn take_next(&mut self, queue: &mut impl Iterator<Item = (PathBuf, bool)>) -> bool {
        let Some((path, is_in_folder)) = queue.next() else { return false };
        *self = Self { path, is_in_folder, outcome: None };
        true
    }
}

#[derive(Default)]
struct Collected {
    joined: Linker,
    /// jitlens's own pages and pictures that were found in a folder.
    saved: Linker,
    saved_paths: Vec<String>,
    unrecognised_paths: Vec<String>,
}

impl Collected {
    fn add(&mut self, job: &mut Job) -> Result<()> {
        match job.outcome.take().expect("a file is read before it is merged") {
            Err(error) if job.is_in_folder && error.kind() == ErrorKind::Unrecognised => {
                self.unrecognised_paths.push(job.path.display().to_string());
                Ok(())
            }
            Err(error) => Err(error),
            Ok((profile, is_saved)) if job.is_in_folder && is_saved => {
                self.saved_paths.push(job.path.display().to_string());
                self.saved.add(profile)
            }
            Ok((profile, _)) => self.joined.add(profile),
        }
    }

    fn finish(mut self) -> Result<Profile> {
        if self.joined.is_empty() {
            self.joined = self.saved;
            self.saved_paths.clear();
        }
        let mut profile = self.joined.finish()?;
        profile.notes.extend(passed_over("empty or in no known format", &self.unrecognised_paths));
        profile.notes.extend(passed_over("jitlens's own output", &self.saved_paths));
        Ok(profile)
    }
}

fn passed_over(why: &str, paths: &[String]) -> Option<Note> {
    const SHOWN: usize = 3;
    if paths.is_empty() {
        return None;
    }
    let mut text = format!("passed over as {why}: {}", paths[..paths.len().min(SHOWN)].join(", "));
    if paths.len() > SHOWN {
        text += &format!(" and {} more", paths.len() - SHOWN);
    }
    Some(Note::new(Topic::Inputs, text))
}
