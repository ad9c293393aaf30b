//! What can be trusted of one script's source map.

use std::collections::BTreeSet;
use std::path::Path;

use jitlens_vm::labels::{ANONYMOUS, javascript_symbol};
use serde::{Deserialize, Serialize};

use super::locate;
use super::mappings::{Mappings, Point, Segment, Source};
use super::text::{Text, plain};

/// Tools misplace a few segments. A text that has moved by one line fails far more often.
const MOST_MISFITS: f64 = 0.02;
/// V8 cannot run these, so a loader may have compiled them on the way.
const COMPILED_EXTENSIONS: [&str; 5] = [".ts", ".mts", ".cts", ".tsx", ".jsx"];

/// Where V8 says that a function starts. Both numbers count from 1.
#[derive(Clone, Copy)]
pub struct Start<'a> {
    pub name: &'a str,
    pub line: u32,
    pub column: u32,
}

/// A line of a source, from 1.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct Place<'a> {
    pub(super) file: &'a str,
    pub(super) line: u32,
}

/// `jitlens record` writes this into a tick log as JSON, so fields may only be added. It holds no
/// source text but the names of functions.
#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub struct ScriptMap {
    sources: Vec<String>,
    /// In order. Each has a generated line and column from 0, and then an index into `sources` and
    /// a line from 1. That line is 0 where nothing is known.
    stretches: Vec<[u32; 4]>,
    /// In order.
    renamings: Vec<Renaming>,
    /// What to call the script in place of its path, where the file has other lines than what ran.
    label: Option<String>,
    /// Notes on what is not followed, and why.
    doubts: Vec<String>,
    #[serde(skip)]
    has_doubtful_bodies: bool,
}

/// A function that a minifier or a bundler renamed. Its start counts from 0.
#[derive(PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
struct Renaming {
    line: u32,
    column: u32,
    generated: String,
    original: String,
}

impl<'a> Start<'a> {
    /// Splits a tick log's `NAME SCRIPT:LINE:COLUMN`. The script is still escaped.
    pub fn in_tick_log(text: &'a str) -> Option<(&'a str, Self)> {
        let symbol = javascript_symbol(text);
        let (rest, column) = text.rsplit_once(':')?;
        // Old versions give no column.
        let line = rest.rsplit_once(':')?.1.parse().ok()?;
        Some((symbol.file?, Self { name: symbol.name, line, column: column.parse().ok()? }))
    }

    fn point(self) -> Point {
        Point { line: self.line.saturating_sub(1), column: self.column.saturating_sub(1) }
    }

    fn is_of_whole_script(self) -> bool {
        self.point() == Point::default() && ["", ANONYMOUS].contains(&self.name)
    }

    /// V8 makes up functions such as `<instance_members_initializer>`, which start anywhere.
    fn fits(self, text: &Text) -> bool {
        // Loaders put `(function (exports, …` before the text.
        let is_wrapper =
            Self { column: self.column.saturating_sub(10), ..self }.is_of_whole_script();
        is_wrapper || self.name.contains('<') || text.starts_function(self.point())
    }
}

impl ScriptMap {
    /// For a script that is taken from its file. `starts` are of functions that ran in it. `None`
    /// if there is nothing to follow and nothing to say.
    pub fn of_file(script: &str, starts: &[Start<'_>]) -> Option<Self> {
        let path = locate::path_of(script)?;
        let bytes = locate::read(&path)?;
        let text = String::from_utf8_lossy(&bytes);
        if locate::map_url(&text).is_none() {
            return Self::of_compiled_file(&path, &text, starts);
        }
        let mut map = Self::of_text(script, &text)?;
        let lines = Text::new(&text);
        if !starts.iter().all(|start| start.fits(&lines)) {
            return Some(Self::refused(script, "the script has changed since it ran"));
        }
        map.keep_names_of(starts);
        Some(map)
    }

    /// For a script of which the very text that ran is known.
    pub fn of_text(script: &str, text: &str) -> Option<Self> {
        let url = locate::map_url(text)?;
        let Some(found) = locate::map(&locate::path_of(script)?, url) else {
            // Many packages are published without the maps that they name.
            let is_installed = script.contains("node_modules");
            return (!is_installed).then(|| Self::refused(script, "the map is missing"));
        };
        let Some(mappings) = Mappings::parse(&found.json) else {
            return Some(Self::refused(script, "the map cannot be read"));
        };
        let text = Text::new(text);
        let points: Vec<_> = mappings.segments.iter().map(|segment| segment.generated).collect();
        if !fit(&points, &text) {
            return Some(Self::refused(script, "the map is of another build"));
        }
        let mut map = Self::of_mappings(&mappings, &found.folder, &text);
        if locate::path_of(script).is_some_and(|it| is_compiled(&it)) {
            map.label = Some(format!("compiled:{script}"));
        }
        Some(map)
    }

    /// A loader such as tsx gives V8 the source's path with another text.
    fn of_compiled_file(path: &Path, text: &str, starts: &[Start<'_>]) -> Option<Self> {
        if !is_compiled(path) {
            return None;
        }
        let text = Text::new(text);
        if starts.iter().all(|start| text.has(start.point())) {
            return None;
        }
        let label = format!("compiled:{}", path.display());
        let doubt = format!(
            "the lines of {label} are those of the text that a loader made of that file; \
             `jitlens record` leads them back to it"
        );
        Some(Self { label: Some(label), doubts: vec![doubt], ..Self::default() })
    }

    fn refused(script: &str, reason: &str) -> Self {
        let doubt = format!("the source map of {script} is not followed, as {reason}");
        Self { doubts: vec![doubt], ..Self::default() }
    }

    fn of_mappings(mappings: &Mappings, folder: &Path, text: &Text) -> Self {
        let mut points = vec![Vec::new(); mappings.sources.len()];
        for origin in mappings.segments.iter().filter_map(|segment| segment.origin) {
            points[origin.source].push(origin.point);
        }
        let mut map = Self::default();
        let mut is_current = Vec::new();
        for (source, points) in mappings.sources.iter().zip(&points) {
            let file = locate::source(folder, &source.name);
            let has_changed = has_changed(&file, source, points);
            if has_changed {
                map.doubts.push(format!(
                    "{file} has changed since it was built, so its functions keep their places in \
                     the generated script"
                ));
            }
            is_current.push(!has_changed);
            map.sources.push(file);
        }
        for &segment in &mappings.segments {
            let origin = segment.origin.filter(|origin| is_current[origin.source]);
            map.add_stretch(Segment { origin, ..segment });
            if let Some(name) = origin.and_then(|origin| origin.name) {
                map.add_renamings(segment.generated, &mappings.names[name], text);
            }
        }
        map.renamings.sort();
        map
    }

    /// Columns in a source are of no use, so segments of one line become one stretch.
    fn add_stretch(&mut self, Segment { generated, origin }: Segment) {
        let (source, line) =
            origin.map_or((0, 0), |it| (it.source as u32, it.point.line.saturating_add(1)));
        let goes_on = matches!(self.stretches.last(), Some(&[last, _, last_source, last_line])
            if (last, last_source, last_line) == (generated.line, source, line));
        if !goes_on {
            self.stretches.push([generated.line, generated.column, source, line]);
        }
    }

    fn add_renamings(&mut self, point: Point, original: &str, text: &Text) {
        let (generated, starts) = text.named_at(point);
        if generated == original {
            return;
        }
        for Point { line, column } in starts {
            let (generated, original) = (generated.clone(), original.to_owned());
            self.renamings.push(Renaming { line, column, generated, original });
        }
    }

    /// Forgets the original names of all else, such as variables.
    pub fn keep_names_of(&mut self, starts: &[Start<'_>]) {
        let points: BTreeSet<Point> = starts.iter().map(|start| start.point()).collect();
        self.renamings.retain(|it| points.contains(&Point { line: it.line, column: it.column }));
    }

    /// For a script that was written after the profile. Its functions start where they did, but
    /// what is in them may have moved.
    pub(super) fn doubt_running_lines(&mut self, script: &str) {
        if !self.stretches.is_empty() {
            self.has_doubtful_bodies = true;
            self.doubts.push(format!(
                "{script} is newer than the profile, so its source map places only its functions, \
                 and not the lines that were running"
            ));
        }
    }

    pub(super) fn doubts(&self) -> &[String] {
        &self.doubts
    }

    pub(super) fn label(&self) -> Option<&str> {
        self.label.as_deref()
    }

    pub(super) fn function(&self, start: Start<'_>) -> Option<Place<'_>> {
        if !start.is_of_whole_script() {
            return self.at(start.point());
        }
        // A bundle as a whole is of no one source.
        let [file] = self.sources.as_slice() else { return None };
        self.stretches.iter().find_map(|stretch| self.place(stretch))?;
        Some(Place { file, line: 1 })
    }

    pub(super) fn original_name(&self, start: Start<'_>) -> Option<&str> {
        let Point { line, column } = start.point();
        let first = self.renamings.partition_point(|it| (it.line, it.column) < (line, column));
        let mut here = self.renamings[first..].iter().take_while(|it| it.line == line);
        let renaming = here.find(|it| it.column != column || it.generated == start.name)?;
        (renaming.column == column).then_some(&renaming.original)
    }

    /// Both count from 1. With no column, all of the generated line must come from one line.
    pub(super) fn running(&self, line: u32, column: Option<u32>) -> Option<Place<'_>> {
        if self.has_doubtful_bodies {
            return None;
        }
        let line = line.checked_sub(1)?;
        if let Some(column) = column {
            return self.at(Point { line, column: column.checked_sub(1)? });
        }
        let first = self.stretches.partition_point(|&[own, ..]| own < line);
        let on_line = self.stretches[first..].iter().take_while(|&&[own, ..]| own == line);
        let mut places = on_line.filter_map(|stretch| self.place(stretch));
        let place = places.next()?;
        places.all(|other| other == place).then_some(place)
    }

    fn at(&self, point: Point) -> Option<Place<'_>> {
        let after =
            self.stretches.partition_point(|&[line, column, ..]| Point { line, column } <= point);
        self.place(self.stretches[..after].last().filter(|&&[line, ..]| line == point.line)?)
    }

    fn place(&self, &[_, _, source, line]: &[u32; 4]) -> Option<Place<'_>> {
        let file = self.sources.get(source as usize)?;
        (line > 0).then_some(Place { file, line })
    }
}

fn is_compiled(path: &Path) -> bool {
    COMPILED_EXTENSIONS.iter().any(|extension| path.to_string_lossy().ends_with(extension))
}

fn fit(points: &[Point], text: &Text) -> bool {
    let misfits = points.iter().filter(|&&point| !text.is_between_tokens(point)).count();
    misfits as f64 <= points.len() as f64 * MOST_MISFITS
}

/// A source that is not on this machine cannot mislead, and counts as unchanged. `points` are those
/// that the map has in it.
fn has_changed(file: &str, source: &Source, points: &[Point]) -> bool {
    let Some(bytes) = locate::path_of(file).and_then(|path| locate::read(&path)) else {
        return false;
    };
    let text = String::from_utf8_lossy(&bytes);
    match &source.content {
        Some(content) => plain(content).trim_end() != plain(&text).trim_end(),
        None => !fit(points, &Text::new(&text)),
    }
}
