//! Reads many files and folders into one profile.

mod outline;
mod surplus;

use std::fs::{self, File};
use std::io::Read;
use std::path::{Path, PathBuf};

use jitlens_link::{Linker, link_one};
use jitlens_model::{
    Builder, Error, ErrorKind, LossKind, Note, Profile, Result, Topic, list_some, manifest,
};

use crate::machine::companions::Companions;
use crate::read::read_and_tell;
use crate::scan::ordered;
use crate::{Input, Options};
use outline::Outline;
use surplus::Surplus;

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
/// pages and pictures if there is anything else, and all that repeats another file. One that is too
/// damaged to use is a loss.
pub fn read_files(paths: &[PathBuf], options: &Options, open: Opener<'_>) -> Result<Profile> {
    let mut files = expand_folders(paths)?;
    files.retain(|(path, _)| Some(path) != options.passed_over.as_ref());
    // A manifest says which process each file of its folder is of, so it is read before them.
    files.sort_by_key(|(path, _)| !path.ends_with(manifest::FILE_NAME));
    let options = &Options { companions: Companions::take_from(&mut files), ..options.clone() };
    if let [(only, _)] = files.as_slice() {
        let (profile, _) = read_one(only, options, open)?;
        return Ok(link_one(profile));
    }

    let mut collected = collect(files.clone(), options, open)?;
    let surplus = surplus::find(std::mem::take(&mut collected.outlines));
    if let Some(first) = surplus.iter().find(|file| file.is_found) {
        // What is to be left out is known only now, and is rare. So the rest is read again.
        if files.iter().any(|(path, _)| !path.exists() || !path.is_file() && !path.is_dir()) {
            return Err(Error::usage(format!("this is {}", first.what))
                .with_help("name the files to read one by one")
                .in_file(first.path.display()));
        }
        for file in surplus.iter().filter(|file| file.is_found) {
            let entry = files.iter().rposition(|(path, is_found)| *is_found && *path == file.path);
            files.remove(entry.expect("it was one of the files"));
        }
        drop(collected);
        collected = collect(files, options, open)?;
    }
    let mut profile = collected.finish()?;
    if profile.sources.is_empty() {
        let error =
            Error::new(ErrorKind::Unrecognised, "there is no profile, JIT log or trace here")
                .with_help("`jitlens record -- COMMAND` records a folder of them");
        return Err(paths.iter().fold(error, |error, path| error.in_file(path.display())));
    }
    profile.notes.extend(notes_on(&surplus));
    Ok(profile)
}

/// Whether a file in a folder is one that the folder is read for, and not jitlens's own page or
/// picture, or something else.
pub fn is_data(path: &Path) -> bool {
    match read_one(path, &Options::default(), &open_file) {
        Ok((_, is_saved)) => !is_saved,
        Err(error) => error.kind() != ErrorKind::Unrecognised,
    }
}

fn collect(files: Vec<(PathBuf, bool)>, options: &Options, open: Opener<'_>) -> Result<Collected> {
    let threads = options.thread_count();
    // A file gets its share of the threads by size, since a large one is left to finish alone.
    let size = |path: &Path| path.metadata().map_or(0, |it| it.len()).max(1) as f64;
    let all_bytes: f64 = files.iter().map(|(path, _)| size(path)).sum();
    let share =
        |path: &Path| ((threads as f64 * size(path) / all_bytes).ceil() as usize).min(threads);
    let mut collected = Collected::default();
    let workers = threads.min(files.len());
    let mut queue = files.into_iter();
    ordered::run_at_once(
        workers,
        |job: &mut Job| Ok(job.take_next(&mut queue)),
        |job| job.read(&Options { threads: share(&job.path), ..options.clone() }, open),
        |job| collected.add(job),
    )?;
    Ok(collected)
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
    outline: Option<Outline>,
}

impl Job {
    /// Returns false if no file is left.
    fn take_next(&mut self, queue: &mut impl Iterator<Item = (PathBuf, bool)>) -> bool {
        let Some((path, is_in_folder)) = queue.next() else { return false };
        *self = Self { path, is_in_folder, outcome: None, outline: None };
        true
    }

    fn read(&mut self, options: &Options, open: Opener<'_>) {
        let outcome = read_one(&self.path, options, open);
        if let Ok((profile, false)) = &outcome {
            self.outline = Some(Outline::of(profile, self.path.clone(), self.is_in_folder));
        }
        self.outcome = Some(outcome);
    }
}

#[derive(Default)]
struct Collected {
    joined: Linker,
    /// jitlens's own pages and pictures that were found in a folder.
    saved: Linker,
    saved_paths: Vec<String>,
    unrecognised_paths: Vec<String>,
    /// Files in a folder of which nothing can be used, and why.
    damaged: Vec<(PathBuf, Error)>,
    outlines: Vec<Outline>,
}

impl Collected {
    fn add(&mut self, job: &mut Job) -> Result<()> {
        self.outlines.extend(job.outline.take());
        match job.outcome.take().expect("a file is read before it is merged") {
            Err(error) if job.is_in_folder && error.kind() == ErrorKind::Unrecognised => {
                self.unrecognised_paths.push(job.path.display().to_string());
                Ok(())
            }
            Err(error) if job.is_in_folder && error.kind() == ErrorKind::Invalid => {
                self.damaged.push((job.path.clone(), error));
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
        let has_data = profile.sources.len() > profile.manifests.len();
        for (path, error) in self.damaged {
            if !has_data {
                return Err(error);
            }
            let mut file = Builder::new(&path.to_string_lossy());
            let message = format!("nothing in it could be read: {}", error.message());
            file.lose_many(LossKind::Malformed, &message, 1);
            profile.losses.extend_from_slice(&file.profile().losses);
        }
        profile.notes.extend(passed_over("empty or in no known format", &self.unrecognised_paths));
        profile.notes.extend(passed_over("jitlens's own output", &self.saved_paths));
        Ok(profile)
    }
}

/// A note names no more files than this.
const SHOWN: usize = 3;

fn notes_on(surplus: &[Surplus]) -> Vec<Note> {
    let mut texts = Vec::new();
    for Surplus { path, is_found, what } in surplus.iter().take(SHOWN) {
        let path = path.display();
        texts.push(if *is_found {
            format!("passed over as {what}: {path}")
        } else {
            format!("{path} is {what}, and counts again since it was named")
        });
    }
    if surplus.len() > SHOWN {
        texts.push(format!("{} more files are copies, conversions or text", surplus.len() - SHOWN));
    }
    texts.into_iter().map(|text| Note::new(Topic::Inputs, text)).collect()
}

fn passed_over(why: &str, paths: &[String]) -> Option<Note> {
    if paths.is_empty() {
        return None;
    }
    Some(Note::new(Topic::Inputs, format!("passed over as {why}: {}", list_some(paths, SHOWN))))
}
