//! What tells functions of one name apart.

use foldhash::HashMap;
use jitlens_analysis::groups::Name;

use crate::page::location;

/// A path is shown with at most this many folders.
const MOST_FOLDERS: usize = 8;

/// Where a function is.
pub(crate) struct Place {
    pub(crate) text: String,
    /// Another function has the same name, so this must be shown with it.
    pub(crate) is_needed: bool,
}

/// One for each name. A place has as many folders as it takes to differ from its namesakes'.
pub(crate) fn places(names: &[Name]) -> Vec<Place> {
    let mut places = Vec::new();
    let mut counts = HashMap::<&str, u32>::default();
    for name in names {
        *counts.entry(name.readable()).or_default() += 1;
    }
    let mut alike = HashMap::<(&str, String), Vec<usize>>::default();
    for (index, name) in names.iter().enumerate() {
        let mut text = location(name);
        // Code with no symbols is named after its module, which then need not be said twice.
        if name.name.strip_prefix('[').and_then(|it| it.strip_suffix(']')) == Some(&text) {
            text.clear();
        }
        let is_needed = counts[name.readable()] > 1 && !text.is_empty();
        if is_needed {
            alike.entry((name.readable(), text.clone())).or_default().push(index);
        }
        places.push(Place { text, is_needed });
    }
    for indices in alike.into_values().filter(|indices| indices.len() > 1) {
        let folders = |count| Vec::from_iter(indices.iter().map(|&it| folders(&names[it], count)));
        let Some(enough) = (1..=MOST_FOLDERS).map(folders).find(|all| are_distinct(all)) else {
            continue;
        };
        for (&index, folders) in indices.iter().zip(enough) {
            places[index].text.insert_str(0, folders);
        }
    }
    places
}

/// The last `count` folders of a function's file or module, with the slash after them.
fn folders(name: &Name, count: usize) -> &str {
    let path = name.file.as_deref().or(name.module.as_deref()).unwrap_or_default();
    let mut after_slashes = path.rmatch_indices(['/', '\\']).map(|(at, _)| at + 1);
    let end = after_slashes.next().unwrap_or(0);
    &path[after_slashes.nth(count - 1).unwrap_or(0)..end]
}

fn are_distinct(texts: &[&str]) -> bool {
    foldhash::HashSet::from_iter(texts).len() == texts.len()
}
