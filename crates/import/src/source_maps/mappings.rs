//! A source map's JSON, in version 3.
//!
//! ```text
//! {"version": 3, "sources": ["../src/a.ts"], "names": ["total"], "mappings": "AAAA,SAASA;AACP"}
//! ```
//!
//! `;` ends a generated line and `,` a segment. A segment is one, four or five numbers in base 64,
//! each the difference from the one before: the generated column, the source, its line, its column
//! and a name. An index map has `sections`, each with a map of its own.

use serde::Deserialize;

/// A line and a column in UTF-16 units, both from 0.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Deserialize)]
pub(super) struct Point {
    pub(super) line: u32,
    pub(super) column: u32,
}

/// Holds until the next one on its line.
#[derive(Clone, Copy)]
pub(super) struct Segment {
    pub(super) generated: Point,
    /// `None` for code that the tool made up.
    pub(super) origin: Option<Origin>,
}

#[derive(Clone, Copy)]
pub(super) struct Origin {
    pub(super) source: usize,
    pub(super) point: Point,
    pub(super) name: Option<usize>,
}

pub(super) struct Source {
    pub(super) name: String,
    pub(super) content: Option<String>,
}

/// Every index in it is in range.
#[derive(Default)]
pub(super) struct Mappings {
    pub(super) sources: Vec<Source>,
    pub(super) names: Vec<String>,
    /// In the generated text's order.
    pub(super) segments: Vec<Segment>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Json {
    source_root: Option<String>,
    sources: Vec<Option<String>>,
    sources_content: Option<Vec<Option<String>>>,
    names: Vec<String>,
    mappings: String,
    sections: Vec<Section>,
}

#[derive(Deserialize)]
struct Section {
    offset: Point,
    map: Json,
}

impl Mappings {
    pub(super) fn parse(json: &[u8]) -> Option<Self> {
        let json = json.strip_prefix("\u{feff}".as_bytes()).unwrap_or(json);
        let mut json: Json = serde_json::from_slice(json).ok()?;
        let sections = std::mem::take(&mut json.sections);
        let mut all = Self::default();
        all.add(json, Point::default())?;
        for section in sections {
            all.add(section.map, section.offset)?;
        }
        all.segments.sort_by_key(|segment| segment.generated);
        Some(all)
    }

    fn add(&mut self, json: Json, offset: Point) -> Option<()> {
        let mut decoder = Decoder {
            source: self.sources.len() as i64,
            name: self.names.len() as i64,
            ..Decoder::default()
        };
        let root = json.source_root.unwrap_or_default();
        let slash = if root.is_empty() || root.ends_with('/') { "" } else { "/" };
        let mut contents = json.sources_content.unwrap_or_default().into_iter();
        for name in json.sources {
            let name = format!("{root}{slash}{}", name.unwrap_or_default());
            self.sources.push(Source { name, content: contents.next().flatten() });
        }
        self.names.extend(json.names);
        for (index, segments) in json.mappings.split(';').enumerate() {
            let line = offset.line.checked_add(index.try_into().ok()?)?;
            decoder.column = if index == 0 { offset.column.into() } else { 0 };
            for text in segments.split(',').filter(|text| !text.is_empty()) {
                let segment = decoder.segment(line, text)?;
                if let Some(origin) = segment.origin {
                    self.sources.get(origin.source)?;
                    if let Some(name) = origin.name {
                        self.names.get(name)?;
                    }
                }
                self.segments.push(segment);
            }
        }
        Some(())
    }
}

/// The sums so far.
#[derive(Default)]
struct Decoder {
    column: i64,
    source: i64,
    source_line: i64,
    source_column: i64,
    name: i64,
}

impl Decoder {
    fn segment(&mut self, line: u32, text: &str) -> Option<Segment> {
        let mut rest = text.as_bytes();
        let generated = Point { line, column: advance(&mut self.column, &mut rest)? };
        if rest.is_empty() {
            return Some(Segment { generated, origin: None });
        }
        let source = advance(&mut self.source, &mut rest)? as usize;
        let point = Point {
            line: advance(&mut self.source_line, &mut rest)?,
            column: advance(&mut self.source_column, &mut rest)?,
        };
        let mut name = None;
        if !rest.is_empty() {
            name = Some(advance(&mut self.name, &mut rest)? as usize);
        }
        Some(Segment { generated, origin: Some(Origin { source, point, name }) })
    }
}

/// Takes one number off `digits`, and adds it to `sum`. A digit has five bits of the number, the
/// lowest first, and a sixth if more follow. The number's own lowest bit is its sign.
fn advance(sum: &mut i64, digits: &mut &[u8]) -> Option<u32> {
    let mut number: i64 = 0;
    for shift in (0..35).step_by(5) {
        let digit = match *digits.split_off_first()? {
            letter @ b'A'..=b'Z' => letter - b'A',
            letter @ b'a'..=b'z' => letter - b'a' + 26,
            figure @ b'0'..=b'9' => figure - b'0' + 52,
            b'+' => 62,
            b'/' => 63,
            _ => return None,
        };
        number |= i64::from(digit & 31) << shift;
        if digit < 32 {
            *sum += if number & 1 == 1 { -(number >> 1) } else { number >> 1 };
            return u32::try_from(*sum).ok();
        }
    }
    None
}
