//! The lines of `--log-ic` and `--log-maps`: what each access of a property met, and where those
//! shapes, which V8 calls maps, were made.
//!
//! ```text
//! LoadIC,0x2cfb3df4c4b0,831432,7,29,P,N,0x064f93c852a1,price,,
//! map,Transition,830001,0x064f93c85200,0x064f93c852a1,0x2cfb3df4c400,4,9,,price
//! map,Normalize,830984,0x2cfb3df4c319,0x064f93c88491,0x2cfb3df4c400,5,20,DeletingProperty,
//! ```
//!
//! A cache's line is a miss, and no execution, so their number says nothing of its cost. Optimised
//! code pairs the outer function with the place of an inlined one, so only other code places a line.

use std::collections::{BTreeMap, BTreeSet};

use foldhash::HashMap;
use jitlens_model::caches::{CacheSite, CodePlace, Dictionary};
use jitlens_model::{FunctionKind, Symbol, TierClass};

use super::code::{CodeId, Codes};
use super::code_map::CodeMap;
use super::fields::{next_fields, text_of};
use crate::scan::numbers::{hex, integer_as};

/// A site's shapes are counted up to this many.
const MOST_SHAPES: usize = 1000;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) enum Access {
    Read,
    Write,
    KeyedRead,
    KeyedWrite,
}

/// A place in a function, from 1.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
struct Point {
    /// The function's first code, which stands for it at every tier.
    function: CodeId,
    line: u32,
    column: u32,
}

#[derive(Default)]
struct Site {
    property: Option<String>,
    is_megamorphic: bool,
    shapes: BTreeSet<u64>,
    /// How many of the shapes were made at each place.
    makers: BTreeMap<Point, u32>,
    invalid_index: Option<String>,
    dictionary: Option<Normalised>,
}

#[derive(Clone)]
struct Normalised {
    reason: String,
    point: Point,
}

#[derive(Default)]
pub(super) struct Caches {
    sites: HashMap<(Point, Access), Site>,
    /// By the address of a shape, where it got its last property.
    makers: HashMap<u64, Point>,
    /// By the address of a shape. Unrelated objects can share one, so this is the latest cause.
    dictionaries: HashMap<u64, Normalised>,
}

impl Caches {
    /// Reads `PC,TIME,LINE,COLUMN,OLD_STATE,NEW_STATE,MAP,KEY,…`.
    pub(super) fn add_miss(
        &mut self,
        access: Access,
        mut fields: &[u8],
        map: &CodeMap,
    ) -> Option<()> {
        let [pc, _time, line, column, _old, state, shape, key] = next_fields(&mut fields);
        let point = point(pc, line, column, map)?;
        let shape = hex(shape)?;
        let is_keyed = matches!(access, Access::KeyedRead | Access::KeyedWrite);
        let site = self.sites.entry((point, access)).or_default();
        site.is_megamorphic |= state == b"N";
        if !is_keyed && site.property.is_none() {
            site.property = Some(text_of(key));
        }
        if is_keyed && site.invalid_index.is_none() && is_invalid_index(key) {
            site.invalid_index = Some(text_of(key));
        }
        if shape != 0 && site.shapes.len() < MOST_SHAPES && site.shapes.insert(shape) {
            if let Some(&maker) = self.makers.get(&shape) {
                *site.makers.entry(maker).or_default() += 1;
            }
            if site.dictionary.is_none() {
                site.dictionary = self.dictionaries.get(&shape).cloned();
            }
        }
        Some(())
    }

    /// Reads `EVENT,TIME,FROM,TO,PC,LINE,COLUMN,REASON,NAME`.
    pub(super) fn add_shape(&mut self, mut fields: &[u8], map: &CodeMap) -> Option<()> {
        let [event, _time, _from, to, pc, line, column, reason] = next_fields(&mut fields);
        let (to, point) = (hex(to)?, point(pc, line, column, map)?);
        if event == b"Transition" {
            self.makers.insert(to, point);
        } else if event.starts_with(b"Normalize") && !is_routine(reason) {
            self.dictionaries.insert(to, Normalised { reason: text_of(reason), point });
        }
        Some(())
    }

    /// The sites that show a trouble, in the order of their functions and places.
    pub(super) fn finish(self, codes: &Codes) -> Vec<CacheSite> {
        let mut troubled = Vec::new();
        for ((point, access), site) in BTreeMap::from_iter(self.sites) {
            if (site.is_megamorphic || site.invalid_index.is_some() || site.dictionary.is_some())
                && let Some(place) = place(point, codes)
            {
                troubled.push(site.finish(place, access, codes));
            }
        }
        troubled
    }
}

impl Site {
    fn finish(self, at: CodePlace, access: Access, codes: &Codes) -> CacheSite {
        let maker = self.makers.iter().max_by_key(|&(_, shapes)| shapes);
        let dictionary = self.dictionary.and_then(|Normalised { reason, point }| {
            Some(Dictionary { reason, place: place(point, codes)? })
        });
        CacheSite {
            place: at,
            is_write: matches!(access, Access::Write | Access::KeyedWrite),
            property: self.property,
            is_megamorphic: self.is_megamorphic,
            shapes: self.shapes.len() as u32,
            shaped_at: maker.and_then(|(&point, _)| place(point, codes)),
            invalid_index: self.invalid_index,
            dictionary,
        }
    }
}

/// V8 makes a prototype a dictionary while it is set up, and undoes that by itself.
fn is_routine(reason: &[u8]) -> bool {
    reason.ends_with(b"AsPrototype")
}

fn is_invalid_index(key: &[u8]) -> bool {
    let number = str::from_utf8(key).ok().and_then(|key| key.parse::<f64>().ok());
    number.is_some_and(|number| number.is_finite() && (number < 0.0 || number.fract() != 0.0))
}

fn point(pc: &[u8], line: &[u8], column: &[u8], map: &CodeMap) -> Option<Point> {
    let code = &map.codes[map.find_function(hex(pc)?)?.code];
    if code.tier().is_some_and(|tier| tier.class > TierClass::Baseline) {
        return None;
    }
    Some(Point { function: code.first, line: integer_as(line)?, column: integer_as(column)? })
}

fn place(point: Point, codes: &Codes) -> Option<CodePlace> {
    let declared = codes[point.function].declaration()?;
    let script = declared.script.as_str();
    let generated = Symbol::new(&declared.name, FunctionKind::Managed);
    let generated = Symbol { file: Some(script), line: Some(declared.line), ..generated };
    let function = codes.maps.symbol(generated, Some(declared.column));
    let origin = codes.maps.origin(script, point.line, point.column);
    let (file, line) = origin.unwrap_or((script, point.line));
    // The function and the line must be of one file.
    if function.file != Some(file) {
        return None;
    }
    Some(CodePlace {
        function: function.name.to_owned(),
        file: file.to_owned(),
        function_line: function.line?,
        line,
    })
}
