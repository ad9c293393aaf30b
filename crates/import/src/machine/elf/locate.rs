//! Finds the very binary that ran, and its separate debug file.

use std::env;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use object::Object;

use super::Binary;
use super::file::ElfFile;

/// The folder beside a perf.data in which `record` keeps the program's own binaries.
pub const KEPT_BINARIES: &str = ".binaries";
const DEBUG_ROOT: &str = "/usr/lib/debug";

/// What a recording says of a binary.
pub(crate) struct Wanted<'a> {
    pub(crate) path: &'a str,
    pub(crate) build_id: Option<&'a [u8]>,
    /// The folder of the recording.
    pub(crate) folder: &'a Path,
    /// No earlier than the end of the recording.
    pub(crate) recorded: Option<SystemTime>,
    pub(crate) inode: Option<u64>,
    /// The recording has this machine's name.
    pub(crate) is_from_here: bool,
}

/// Why a binary cannot be used.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Absence {
    Missing,
    /// There is a file at its path, and it is not the one that ran.
    Changed,
    /// There is one, and nothing shows that it is.
    Doubtful,
}

pub(crate) fn find(wanted: &Wanted<'_>) -> Result<Binary, Absence> {
    let path = Path::new(wanted.path.strip_suffix(" (deleted)").unwrap_or(wanted.path));
    let file = match wanted.build_id {
        Some(id) => by_build_id(path, id, wanted.folder)?,
        None => {
            let file = ElfFile::open(path).ok_or(Absence::Missing)?;
            let modified = path.metadata().and_then(|it| it.modified()).ok();
            let is_deleted = path != Path::new(wanted.path);
            if is_deleted || wanted.recorded.is_some() && modified > wanted.recorded {
                return Err(Absence::Changed);
            }
            if !wanted.is_from_here && wanted.inode != inode(path) {
                return Err(Absence::Doubtful);
            }
            file
        }
    };
    let debug = debug_file(&file, path);
    Binary::new(file, debug, wanted.build_id.is_some()).ok_or(Absence::Missing)
}

#[cfg(unix)]
fn inode(path: &Path) -> Option<u64> {
    path.metadata().ok().map(|file| std::os::unix::fs::MetadataExt::ino(&file))
}

#[cfg(not(unix))]
fn inode(_path: &Path) -> Option<u64> {
    None
}

/// For the vDSO, which is in no file.
pub(crate) fn of_image(bytes: Vec<u8>, build_id: Option<&[u8]>) -> Option<Binary> {
    let file = ElfFile::of_bytes(bytes);
    if build_id.is_some_and(|id| !has_id(&file, id)) {
        return None;
    }
    Binary::new(file, None, true)
}

fn by_build_id(path: &Path, id: &[u8], folder: &Path) -> Result<ElfFile, Absence> {
    let name = path.file_name().unwrap_or_default();
    let mut places =
        vec![path.to_owned(), folder.join(KEPT_BINARIES).join(name), folder.join(name)];
    // perf's own cache.
    places.extend(env::home_dir().map(|home| under_id(&home.join(".debug"), id, "/elf")));
    let found = places.iter().filter_map(|it| ElfFile::open(it)).find(|file| has_id(file, id));
    found.ok_or(if path.is_file() { Absence::Changed } else { Absence::Missing })
}

/// An older perf pads a short id with zeros.
fn has_id(file: &ElfFile, id: &[u8]) -> bool {
    let padding = file.build_id().and_then(|own| id.strip_prefix(own));
    padding.is_some_and(|padding| padding.iter().all(|&byte| byte == 0))
}

fn under_id(root: &Path, id: &[u8], ending: &str) -> PathBuf {
    let digits: String = id.iter().map(|byte| format!("{byte:02x}")).collect();
    let (folder, name) = digits.split_at(digits.len().min(2));
    root.join(format!(".build-id/{folder}/{name}{ending}"))
}

/// It looks where gdb does. A file counts only if it has the same build id.
fn debug_file(file: &ElfFile, path: &Path) -> Option<ElfFile> {
    let elf = file.parse()?;
    if elf.has_debug_symbols() {
        return None;
    }
    let id = file.build_id()?;
    let mut places = vec![under_id(Path::new(DEBUG_ROOT), id, ".debug")];
    if let (Ok(Some((name, _))), Some(folder)) = (elf.gnu_debuglink(), path.parent()) {
        let name = &*String::from_utf8_lossy(name);
        let mirrored = PathBuf::from(format!("{DEBUG_ROOT}{}", folder.display()));
        places.extend([folder.join(name), folder.join(".debug").join(name), mirrored.join(name)]);
    }
    places.iter().filter_map(|it| ElfFile::open(it)).find(|debug| has_id(debug, id))
}
