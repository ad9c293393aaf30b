//! Adds to V8's tick logs what only the recording machine knows, and takes source text out.
//!
//! ```text
//! jitlens,log-deopt                          deoptimisations were logged, even if there are none
//! jitlens,symbol,0xb7c2a0,0xb7c3f1,_ZN2v8…   a C++ function that a tick hit, at its run-time place
//! jitlens,lines,81,35,43,1                   the lengths of the lines of script 81
//! jitlens,source-map,/srv/a.js,{…}           the lines of its sources that a script comes from
//! ```

use std::collections::BTreeSet;
use std::fmt::Write as _;
use std::fs::File;
use std::io::{self, BufRead, BufReader, BufWriter, Read, Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};

use jitlens_model::manifest::{Manifest, Process};

use crate::Folder;
use crate::elf::{Function, Place, functions_at};
use crate::kit::Kit;
use crate::scripts::{CompiledTexts, Maps, Scripts, complete_heap_profile};

/// Node 18 logs the text of every script, whatever its flags.
const SOURCE_TEXT: &[u8] = b"script-source,";

struct Log {
    path: PathBuf,
    libraries: Vec<Library>,
    addresses: BTreeSet<u64>,
    /// The length of the whole lines.
    whole: u64,
    /// A last line that has no end.
    cut: Vec<u8>,
    has_source_text: bool,
    additions: String,
}

struct Library {
    path: String,
    /// Where the file's first byte would be in memory.
    start: u64,
    end: u64,
}

/// A log that is still being written is left alone. Without these lines an answer only says less,
/// so no failure is reported.
pub(crate) fn complete_tick_logs(
    kit: &Kit,
    folder: &Folder,
    manifest: &Manifest,
    survivors: &[u32],
) {
    let mut logs = Vec::new();
    for process in manifest.processes.iter().filter(|it| !survivors.contains(&(it.pid as u32))) {
        let texts = std::fs::read(kit.path(&format!("facts/texts-{}", process.pid)));
        let compiled = serde_json::from_slice(&texts.unwrap_or_default()).unwrap_or_default();
        let mut maps = Maps::new();
        for path in tick_logs(folder, process) {
            logs.extend(Log::read(&path, &compiled, &mut maps));
        }
        if let Some(name) = process.files.iter().find(|name| name.ends_with(".heapprofile")) {
            complete_heap_profile(&folder.path().join(name), maps);
        }
    }
    let mut hit = BTreeSet::new();
    for log in &logs {
        hit.extend(log.libraries.iter().map(|library| library.path.clone()));
    }
    for library in hit {
        add_symbols(&library, &mut logs);
    }
    for log in &logs {
        let _ = log.write();
    }
}

pub(crate) fn tick_logs(folder: &Folder, process: &Process) -> impl Iterator<Item = PathBuf> {
    let names = process.files.iter().filter(|name| name.starts_with("isolate-"));
    names.map(|name| folder.path().join(name))
}

impl Log {
    fn read(path: &Path, compiled: &CompiledTexts, maps: &mut Maps) -> io::Result<Self> {
        let mut log = Self {
            path: path.into(),
            libraries: Vec::new(),
            addresses: BTreeSet::new(),
            whole: 0,
            cut: Vec::new(),
            has_source_text: false,
            additions: "jitlens,log-deopt\n".to_owned(),
        };
        let mut file = BufReader::with_capacity(1 << 16, File::open(path)?);
        let mut scripts = Scripts::default();
        let mut line = Vec::new();
        while file.read_until(b'\n', &mut line)? > 0 && line.ends_with(b"\n") {
            log.whole += line.len() as u64;
            if line.starts_with(b"tick,") || line.starts_with(b"shared-library,") {
                log.add_line(&String::from_utf8_lossy(&line));
            }
            log.has_source_text |= line.starts_with(SOURCE_TEXT);
            scripts.add_line(&line);
            line.clear();
        }
        if line.starts_with(SOURCE_TEXT) {
            line.truncate(SOURCE_TEXT.len());
            log.has_source_text = true;
        }
        log.cut = line;
        log.additions += &scripts.additions(compiled, maps);
        let addresses = &log.addresses;
        log.libraries
            .retain(|library| addresses.range(library.start..library.end).next().is_some());
        Ok(log)
    }

    fn add_line(&mut self, line: &str) -> Option<()> {
        let fields: Vec<&str> = line.splitn(6, ',').collect();
        match fields[..] {
            ["tick", pc, _, is_external, callback, rest] => {
                self.addresses.insert(address(pc)?);
                if is_external == "1" {
                    self.addresses.insert(address(callback)?);
                }
                // After the state comes the first frame, which can be the C++ that JavaScript called.
                self.addresses.insert(address(rest.split(',').nth(1)?.trim_end())?);
            }
            ["shared-library", path, start, end, _] => {
                let (start, end) = (address(start)?, address(end)?);
                if start < end {
                    self.libraries.push(Library { path: path.replace("\\x2C", ","), start, end });
                }
            }
            _ => {}
        }
        Some(())
    }

    fn places_in(&self, path: &str) -> impl Iterator<Item = Place> {
        self.libraries.iter().filter(move |library| library.path == path).flat_map(|library| {
            let addresses = self.addresses.range(library.start..library.end);
            addresses.map(|&address| Place { file_start: library.start, address })
        })
    }

    /// A cut line stays last and cut, to be reported.
    fn write(&self) -> io::Result<()> {
        if self.whole == 0 {
            return Ok(());
        }
        let ending = [self.additions.as_bytes(), &self.cut].concat();
        if self.has_source_text {
            return self.rewrite_without_source_text(&ending);
        }
        let mut file = File::options().write(true).open(&self.path)?;
        file.seek(SeekFrom::Start(self.whole))?;
        file.write_all(&ending)
    }

    fn rewrite_without_source_text(&self, ending: &[u8]) -> io::Result<()> {
        let old = File::open(&self.path)?;
        let new = tempfile::NamedTempFile::new_in(self.path.with_file_name(""))?;
        new.as_file().set_permissions(old.metadata()?.permissions())?;
        let mut out = BufWriter::new(new);
        for line in BufReader::new(old.take(self.whole)).split(b'\n') {
            let line = line?;
            if !line.starts_with(SOURCE_TEXT) {
                out.write_all(&line)?;
                out.write_all(b"\n")?;
            }
        }
        out.write_all(ending)?;
        out.into_inner()?.persist(&self.path)?;
        Ok(())
    }
}

fn address(text: &str) -> Option<u64> {
    u64::from_str_radix(text.strip_prefix("0x")?, 16).ok()
}

/// Reads the symbols of one library once, for all logs.
fn add_symbols(path: &str, logs: &mut [Log]) -> Option<()> {
    let places: Vec<Place> = logs.iter().flat_map(|log| log.places_in(path)).collect();
    let functions = functions_at(path, &places)?;
    for log in logs {
        let hit: BTreeSet<_> = log.places_in(path).filter_map(|it| functions.get(&it)).collect();
        for Function { start, end, name } in hit.into_iter().filter(|it| !it.name.contains('\n')) {
            let _ = writeln!(log.additions, "jitlens,symbol,{start:#x},{end:#x},{name}");
        }
    }
    Some(())
}

/// Whether a log that is still being written has the text of scripts.
pub(crate) fn has_source_text(path: &Path) -> bool {
    let Ok(file) = File::open(path) else { return false };
    // Node's own scripts are logged at its start.
    let start = BufReader::new(file.take(1 << 20));
    start.split(b'\n').map_while(Result::ok).any(|line| line.starts_with(SOURCE_TEXT))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_cut_line_of_source_text_loses_its_text_and_stays_cut() {
        let file = tempfile::NamedTempFile::new().unwrap();
        std::fs::write(&file, "v8-version,10,2\nscript-source,7,a.js,// hunter2").unwrap();
        Log::read(file.path(), &CompiledTexts::new(), &mut Maps::new()).unwrap().write().unwrap();
        let text = std::fs::read_to_string(&file).unwrap();
        assert_eq!(text, "v8-version,10,2\njitlens,log-deopt\nscript-source,");
    }
}
