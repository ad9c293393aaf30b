//! Leads places in generated JavaScript back to the sources, such as TypeScript, by source maps.
//!
//! A wrong line is worse than a generated one. So a map is followed only if the script is the one
//! that ran, the map fits the script, and the source is the one that the map was made from.
//!
//! | module | job |
//! | --- | --- |
//! | `locate` | finds a script's file, its map and the map's sources |
//! | `mappings` | reads a map's JSON |
//! | `text` | looks at a script or a source by line and column |
//! | `script_map` | holds a map against those texts, and keeps what can be trusted |

mod locate;
mod mappings;
mod script_map;
mod text;

use std::collections::BTreeMap;
use std::fs;
use std::time::{Duration, SystemTime};

use jitlens_model::{Builder, Frame, FunctionId, Symbol, Topic};

use crate::Options;
pub use script_map::{ScriptMap, Start};
pub use text::line_lengths;

/// Files that are copied together get times about this far apart.
const SAME_TIME: Duration = Duration::from_secs(5);
const MOST_NOTES: usize = 3;

/// The text of a script as V8 had it, if its file is on this machine.
pub fn script_text(script: &str) -> Option<String> {
    let mut text = String::from_utf8_lossy(&locate::read(&locate::path_of(script)?)?).into_owned();
    // Node drops the byte-order mark of an ES module only, and names only those by a URL.
    if script.starts_with("file://") && text.starts_with('\u{feff}') {
        text.remove(0);
    }
    Some(text)
}

/// The maps of one input's scripts.
#[derive(Default)]
pub(crate) struct SourceMaps {
    is_on: bool,
    /// When the input was last written, if it is a file.
    written: Option<SystemTime>,
    /// By the script's path or URL, as the input has it.
    by_script: BTreeMap<String, ScriptMap>,
}

impl SourceMaps {
    pub(crate) fn new(options: &Options, out: &mut Builder) -> Self {
        let written = fs::metadata(&out.source().path).and_then(|it| it.modified()).ok();
        Self { is_on: options.source_maps, written, by_script: BTreeMap::new() }
    }

    /// For another process of the same input.
    pub(crate) fn without_scripts(&self) -> Self {
        Self { is_on: self.is_on, written: self.written, by_script: BTreeMap::new() }
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.by_script.is_empty()
    }

    /// A map that `jitlens record` has checked.
    pub(crate) fn add(&mut self, script: &str, map: ScriptMap) {
        if self.is_on {
            self.by_script.insert(script.to_owned(), map);
        }
    }

    /// Looks for the map of a script whose text the input holds.
    pub(crate) fn add_text(&mut self, script: &str, text: &str) {
        if self.is_on
            && let Some(map) = ScriptMap::of_text(script, text)
        {
            self.by_script.insert(script.to_owned(), map);
        }
    }

    /// Looks for the maps of the scripts that these functions are in, among this machine's files.
    pub(crate) fn add_files<'a>(&mut self, functions: impl Iterator<Item = (&'a str, Start<'a>)>) {
        if !self.is_on {
            return;
        }
        let mut by_script = BTreeMap::<&str, Vec<Start<'_>>>::new();
        for (script, start) in functions {
            by_script.entry(script).or_default().push(start);
        }
        for (script, starts) in by_script {
            let Some(mut map) = ScriptMap::of_file(script, &starts) else { continue };
            if self.is_newer_than_input(script) {
                map.doubt_running_lines(script);
            }
            self.by_script.insert(script.to_owned(), map);
        }
    }

    fn is_newer_than_input(&self, script: &str) -> bool {
        let changed = locate::path_of(script).and_then(|it| it.metadata().ok()?.modified().ok());
        let later = changed.zip(self.written).and_then(|(it, input)| it.duration_since(input).ok());
        later.is_some_and(|later| later > SAME_TIME)
    }

    /// A function as its source has it. `column` is where it starts, from 1.
    pub(crate) fn symbol<'a>(&'a self, symbol: Symbol<'a>, column: Option<u32>) -> Symbol<'a> {
        let Some(map) = symbol.file.and_then(|script| self.by_script.get(script)) else {
            return symbol;
        };
        let (Some(line), Some(column)) = (symbol.line, column) else { return symbol };
        let start = Start { name: symbol.name, line, column };
        match map.function(start) {
            Some(place) => Symbol {
                name: map.original_name(start).unwrap_or(symbol.name),
                file: Some(place.file),
                line: Some(place.line),
                ..symbol
            },
            None => Symbol { file: map.label().or(symbol.file), ..symbol },
        }
    }

    /// The frame of a function from [`Self::symbol`], which is running at a place in `script`.
    pub(crate) fn frame(
        &self,
        function: FunctionId,
        script: &str,
        line: u32,
        column: Option<u32>,
        out: &mut Builder,
    ) -> Frame {
        let as_generated = Frame { line: Some(line), ..Frame::of(function) };
        let Some(map) = self.by_script.get(script) else { return as_generated };
        let declared = out.profile().functions[function];
        let file = out.profile().text(declared.file);
        let Some(place) = map.running(line, column) else {
            return if file == Some(script) { as_generated } else { Frame::of(function) };
        };
        if file == Some(place.file) {
            return Frame { line: Some(place.line), ..Frame::of(function) };
        }
        // A bundler has put the code of several sources into one function.
        let name = out.profile().name(function).to_owned();
        let part = Symbol { file: Some(place.file), ..Symbol::new(&name, declared.kind) };
        Frame { line: Some(place.line), ..Frame::of(out.function(part)) }
    }

    /// The file and the line that a place in `script` comes from, if that is another.
    pub(crate) fn origin(&self, script: &str, line: u32, column: u32) -> Option<(&str, u32)> {
        let place = self.by_script.get(script)?.running(line, Some(column))?;
        Some((place.file, place.line))
    }

    /// `SCRIPT:LINE:COLUMN` as `SOURCE:LINE`, if a map has that place.
    pub(crate) fn place_in_words(&self, place: &str) -> Option<String> {
        let (rest, column) = place.rsplit_once(':')?;
        let (script, line) = rest.rsplit_once(':')?;
        let (file, line) = self.origin(script, line.parse().ok()?, column.parse().ok()?)?;
        Some(format!("{file}:{line}"))
    }

    /// Says which maps could not be followed, and why.
    pub(crate) fn add_notes(&self, out: &mut Builder) {
        let doubts: Vec<&String> = self.by_script.values().flat_map(ScriptMap::doubts).collect();
        for doubt in doubts.iter().take(MOST_NOTES) {
            out.note(Topic::Stacks, *doubt);
        }
        if doubts.len() > MOST_NOTES {
            let more = doubts.len() - MOST_NOTES;
            out.note(Topic::Stacks, format!("source maps have such faults in {more} more files"));
        }
    }
}
