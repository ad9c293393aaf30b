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
            files.extend((!is_found || path.is_file()).then_some((path, is_found)));
        } else if !(is_found && path.is_symlink()) {
            let list =
                || fs::read_dir(&path)?.map(|entry| Ok(entry?.path())).collect::<Result<Vec<_>>>();
            let mut entries = list().map_err(|error| error.in_file(path.display()))?;
            entries.retain(|entry| {
                entry.file_name().is_some_and(|name| !name.as_encoded_bytes().starts_with(b"."))
            });
            entries.sort();
            pending.extend(entries.into_iter().rev().map(|entry| (entry, true)));
        }
    }
    Ok(files)
}

/// Files in a folder that are in no known format are passed over, with a note. So are jitlens's own
/// pages and pictures if there is anything else, since they repeat the recording beside them.
pub fn read_files(paths: &[PathBuf], options: &Options, open: Opener<'_>) -> Result<Profile> {
    let read_one = |path: &Path, options: &Options| {
        let name =
            if path == Path::new("-") { "standard input".into() } else { path.to_string_lossy() };
        read_and_tell(&name, open(path).map_err(|error| error.in_file(&name))?, options)
    };
    let mut files = expand_folders(paths)?;
    // A manifest says which process each file of its folder is of, so it is read before them.
    files.sort_by_key(|(path, _)| !path.ends_with(manifest::FILE_NAME));
    if let [(only, _)] = files.as_slice() {
        return read_one(only, options).map(|(profile, _)| link_one(profile));
    }

    let threads = options.thread_count();
    let options = Options { threads: threads.div_ceil(files.len().max(1)), ..options.clone() };
    let (mut joined, mut skipped) = (Linker::default(), Vec::new());
    let (mut saved, mut saved_paths) = (Linker::default(), Vec::new());
    let mut queue = files.iter();
    ordered::run(
        || threads,
        |(file, _): &mut (Option<&(PathBuf, bool)>, Option<Result<_>>)| {
            *file = queue.next();
            Ok(file.is_some())
        },
        |(file, profile)| *profile = file.map(|(path, _)| read_one(path, &options)),
        |(file, profile)| match file
            .zip(profile.take())
            .expect("a file is read before it is merged")
        {
            ((path, true), Err(error)) if error.kind() == ErrorKind::Unrecognised => {
                skipped.push(path.display().to_string());
                Ok(())
            }
            ((path, true), Ok((profile, true))) => {
                saved_paths.push(path.display().to_string());
                saved.add(profile)
            }
            (_, read) => joined.add(read?.0),
        },
    )?;

    if joined.is_empty() {
        (joined, saved_paths) = (saved, Vec::new());
    }
    let mut profile = joined.finish()?;
    if profile.sources.is_empty() {
        let error =
            Error::new(ErrorKind::Unrecognised, "there is no profile, JIT log or trace here")
                .with_help("`jitlens record -- COMMAND` records a folder of them");
        return Err(paths.iter().fold(error, |error, path| error.in_file(path.display())));
    }
    for (why, paths) in
        [("empty or in no known format", skipped), ("jitlens's own output", saved_paths)]
    {
        let (shown, rest) = paths.split_at(paths.len().min(3));
        let more =
            if rest.is_empty() { String::new() } else { format!(" and {} more", rest.len()) };
        if !shown.is_empty() {
            let text = format!("passed over as {why}: {}{more}", shown.join(", "));
            profile.notes.push(Note::new(Topic::Inputs, text));
        }
    }
    Ok(profile)
}
