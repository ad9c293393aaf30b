//! Finds a script's file, its map and the map's sources. Nothing is fetched over a network.

use std::fs::File;
use std::io::Read;
use std::path::{Component, Path, PathBuf};

use base64::Engine;
use base64::engine::general_purpose::STANDARD_NO_PAD;
use percent_encoding::percent_decode_str;

/// A larger script, map or source counts as missing.
const LARGEST_FILE: u64 = 256 << 20;

/// A map's JSON, and the folder from which its sources are named.
pub(super) struct FoundMap {
    pub(super) json: Vec<u8>,
    pub(super) folder: PathBuf,
}

/// The file of a script that V8 names by an absolute path or a `file:` URL.
pub(super) fn path_of(script: &str) -> Option<PathBuf> {
    let Some(url) = script.strip_prefix("file://") else {
        return Path::new(script).is_absolute().then(|| script.into());
    };
    let path = decoded(url.split(['?', '#']).next()?);
    // `file:///C:/a.js`
    let has_drive = matches!(path.as_bytes(), [b'/', _, b':', ..]);
    Some(PathBuf::from(&path[usize::from(has_drive)..]))
}

fn decoded(url: &str) -> String {
    percent_decode_str(url).decode_utf8_lossy().into_owned()
}

/// A profile can name any path, so this reads only ordinary files, and only as far as their size.
pub(super) fn read(path: &Path) -> Option<Vec<u8>> {
    let metadata = path.metadata().ok()?;
    if !metadata.is_file() || metadata.len() > LARGEST_FILE {
        return None;
    }
    let mut bytes = Vec::new();
    File::open(path).ok()?.take(metadata.len()).read_to_end(&mut bytes).ok()?;
    Some(bytes)
}

/// What `//# sourceMappingURL=` names, if only comments follow it.
pub(super) fn map_url(text: &str) -> Option<&str> {
    let last_lines = text.lines().rev().map(str::trim).filter(|line| !line.is_empty());
    for line in last_lines {
        let comment = line.rsplit_once("//# sourceMappingURL=");
        if let Some((_, url)) = comment.filter(|(_, url)| !url.contains([' ', '"', '\'', '`'])) {
            return Some(url);
        }
        if !line.starts_with("//") {
            break;
        }
    }
    None
}

pub(super) fn map(script: &Path, url: &str) -> Option<FoundMap> {
    let folder = script.parent()?;
    if let Some(data) = url.strip_prefix("data:") {
        let (kind, content) = data.split_once(',')?;
        let json = if kind.ends_with(";base64") {
            STANDARD_NO_PAD.decode(content.trim_end_matches('=')).ok()?
        } else {
            percent_decode_str(content).collect()
        };
        return Some(FoundMap { json, folder: folder.to_owned() });
    }
    let path = path_of(url).unwrap_or_else(|| joined(folder, &decoded(url)));
    Some(FoundMap { json: read(&path)?, folder: path.parent()?.to_owned() })
}

/// The path of one of a map's sources, or its URL if it is no file.
pub(super) fn source(folder: &Path, name: &str) -> String {
    if let Some(rest) = name.strip_prefix("webpack://") {
        // `webpack://PACKAGE/./src/a.ts` starts at the project's root, which the map does not name.
        let relative = rest.split_once('/').map_or(rest, |(_, relative)| relative);
        let found = folder.ancestors().map(|root| joined(root, relative)).find(|it| it.is_file());
        return found.map_or(name.to_owned(), |path| path.display().to_string());
    }
    if name.contains("://") && !name.starts_with("file://") {
        return name.to_owned();
    }
    let as_written = path_of(name).unwrap_or_else(|| joined(folder, name));
    // The names are URLs, but many tools do not escape them.
    let unescaped = joined(folder, &decoded(name));
    let path = if !as_written.is_file() && unescaped.is_file() { unescaped } else { as_written };
    path.display().to_string()
}

/// Resolves `..` as a URL does, without asking the file system.
fn joined(folder: &Path, relative: &str) -> PathBuf {
    let mut path = folder.to_owned();
    for component in Path::new(relative).components() {
        match component {
            Component::CurDir => {}
            Component::ParentDir => drop(path.pop()),
            other => path.push(other),
        }
    }
    path
}
