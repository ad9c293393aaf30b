//! Finds the files that must not be added to the others: copies, conversions and stray text.

use std::path::PathBuf;

use super::outline::Outline;

pub(super) struct Surplus {
    pub(super) path: PathBuf,
    /// It was found in a folder. A file that the user named is counted all the same.
    pub(super) is_found: bool,
    /// What it is, as in "a copy of a.jfr".
    pub(super) what: String,
}

pub(super) fn find(mut files: Vec<Outline>) -> Vec<Surplus> {
    // Of two that are the same, the first stays.
    files.sort_by_key(|file| (file.is_found, file.rank(), file.path.is_symlink()));
    let has_sure_data = files.iter().any(|file| file.has_data() && !file.may_be_prose);
    let mut kept: Vec<&Outline> = Vec::new();
    let mut surplus = Vec::new();
    for file in &files {
        let what = if let Some(first) = kept.iter().find(|first| file.repeats(first)) {
            format!("a copy or a conversion of {}", first.path.display())
        } else if file.is_found && kept.iter().any(|first| file.is_export_beside(first)) {
            "an export that is no part of the recording".to_owned()
        } else if file.is_found && file.may_be_prose && has_sure_data {
            "text that only ends in numbers, and has no calls".to_owned()
        } else {
            kept.push(file);
            continue;
        };
        surplus.push(Surplus { path: file.path.clone(), is_found: file.is_found, what });
    }
    surplus
}
