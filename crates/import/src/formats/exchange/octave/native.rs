//! Octave's own text and binary files, which spell the same sequence of named values in two ways.
//!
//! Nothing marks where a value ends, and other variables can be of any type, so the two fields of a
//! profile are found by their names. A struct array is stored field by field, each as a cell with
//! one value for every element.

use bstr::ByteSlice;
use jitlens_model::Place;
use memchr::{memchr_iter, memmem};

use super::bytes::{Bytes, Storage};
use super::records::{Field, Records, Slot, check_nesting};
use super::stop::Stop;
use crate::scan::lines::lines;

const CELL_ELEMENT: &[u8] = b"<cell-element>";
/// The code for numbers that are stored as doubles.
const DOUBLE: u8 = 7;
/// More than the lines that start a struct take.
const HEADER_BYTES: usize = 256;

/// The start of a value. The values inside a cell or struct come next.
enum Value<'a> {
    /// A scalar, or the first number of a matrix.
    Number(f64),
    Text(&'a [u8]),
    Cell {
        elements: usize,
    },
    Struct {
        fields: usize,
    },
    StructArray {
        fields: usize,
    },
    Other,
}

trait Values<'a> {
    /// The next value and its name.
    fn next(&mut self) -> Result<(&'a [u8], Value<'a>), Stop>;

    /// Moves to the next struct that is called `FunctionTable` or `Hierarchical`, if there is one.
    fn find_profile(&mut self) -> bool;

    fn malformed(&self) -> Stop;
}

pub(super) fn read_text(text: &[u8], records: &mut Records) -> Result<(), Stop> {
    read(&mut Text { text, at: 0 }, records)
}

pub(super) fn read_binary(data: &[u8], records: &mut Records) -> Result<(), Stop> {
    let is_big_endian = data.starts_with(b"Octave-1-B");
    read(&mut Binary(Bytes { data, at: 0, is_big_endian }), records)
}

/// A value that holds others.
enum Open {
    /// With its record, if it is kept.
    Struct(Option<usize>),
    StructArray {
        slot: Slot,
        /// The record of each element met so far.
        elements: Vec<Option<usize>>,
    },
    /// One field of the struct array above it.
    Column {
        field: Field,
        next_element: usize,
    },
    Cell,
}

fn read<'a>(values: &mut impl Values<'a>, records: &mut Records) -> Result<(), Stop> {
    while values.find_profile() {
        // Each with how many values it has left.
        let mut open = vec![(Open::Struct(None), 1)];
        while let Some((_, left)) = open.last_mut() {
            if *left == 0 {
                open.pop();
                continue;
            }
            *left -= 1;
            check_nesting(open.len())?;
            let (name, value) = values.next()?;
            if let (Some((Open::StructArray { .. }, _)), Value::Cell { elements }) =
                (open.last(), &value)
                && name != CELL_ELEMENT
            {
                open.push((Open::Column { field: Field::named(name), next_element: 0 }, *elements));
                continue;
            }
            let slot = slot_for(name, &mut open, records)?.ok_or_else(|| values.malformed())?;
            match value {
                Value::Number(number) => records.number(slot, number),
                Value::Text(text) => records.text(slot, &text.to_str_lossy()),
                Value::Cell { elements } => open.push((Open::Cell, elements)),
                Value::Struct { fields } => {
                    open.push((Open::Struct(records.element(slot)?), fields))
                }
                Value::StructArray { fields } => {
                    open.push((Open::StructArray { slot, elements: Vec::new() }, fields));
                }
                Value::Other => {}
            }
        }
    }
    Ok(())
}

/// Where the next value goes. `None` if one of this name cannot be inside what is open.
fn slot_for(
    name: &[u8],
    open: &mut [(Open, usize)],
    records: &mut Records,
) -> Result<Option<Slot>, Stop> {
    if name != CELL_ELEMENT {
        let Some((Open::Struct(record), _)) = open.last() else { return Ok(None) };
        return Ok(Some(records.slot(*record, Field::named(name))));
    }
    if let Some((Open::Cell, _)) = open.last() {
        return Ok(Some(Slot::default()));
    }
    let [.., (array, _), (Open::Column { field, next_element }, _)] = open else { return Ok(None) };
    let Open::StructArray { slot, elements } = array else { return Ok(None) };
    if *next_element == elements.len() {
        elements.push(records.element(*slot)?);
    }
    let record = elements[*next_element];
    *next_element += 1;
    Ok(Some(records.slot(record, *field)))
}

/// `name` is the file from the name of the next of `values` on.
fn starts_profile<'a>(name: &[u8], mut values: impl Values<'a>) -> bool {
    (name.starts_with(b"FunctionTable") || name.starts_with(b"Hierarchical"))
        && values.next().is_ok_and(|(name, value)| {
            Field::named(name) != Field::Other
                && matches!(value, Value::Struct { .. } | Value::StructArray { .. })
        })
}

#[derive(Clone, Copy)]
struct Text<'a> {
    text: &'a [u8],
    at: usize,
}

impl<'a> Text<'a> {
    /// The next line that is not blank. A number on a last line with no end may be cut, so that
    /// counts as absent.
    fn line(&mut self) -> Result<&'a [u8], Stop> {
        let is_whole = |text: &[u8], is_ended| is_ended || text.starts_with(b"#");
        let line = lines(&self.text[self.at..]).find(|line| !line.text.trim_ascii().is_empty());
        let line = line.filter(|line| is_whole(line.text, line.is_ended)).ok_or(Stop::Cut)?;
        self.at += line.start + line.text.len();
        Ok(line.text.trim_ascii())
    }

    /// The value of the next `# KEY: VALUE` line with this key.
    fn keyword(&mut self, key: &str) -> Result<&'a [u8], Stop> {
        loop {
            let line = self.line()?;
            let value = line
                .strip_prefix(b"# ")
                .and_then(|rest| rest.strip_prefix(key.as_bytes())?.strip_prefix(b":"));
            match value {
                Some(value) => return Ok(value.trim_ascii()),
                None if line.starts_with(b"# name:") => return Err(self.malformed()),
                None => {}
            }
        }
    }

    fn count(&mut self, key: &str) -> Result<usize, Stop> {
        let value = self.keyword(key)?;
        value.to_str().ok().and_then(|count| count.parse().ok()).ok_or_else(|| self.malformed())
    }

    fn number(&mut self) -> Result<Value<'a>, Stop> {
        let word = self.line()?.fields_with(|c| c == ' ').next().unwrap_or_default();
        Ok(Value::Number(word.to_str().ok().and_then(|word| word.parse().ok()).unwrap_or(f64::NAN)))
    }
}

impl<'a> Values<'a> for Text<'a> {
    fn next(&mut self) -> Result<(&'a [u8], Value<'a>), Stop> {
        let name = self.keyword("name")?;
        let kind = self.keyword("type")?;
        let value = match kind.strip_prefix(b"global ").unwrap_or(kind) {
            b"scalar" | b"float scalar" => self.number()?,
            b"matrix" if self.count("rows")?.min(self.count("columns")?) > 0 => self.number()?,
            // The length is in bytes, which an editor can change. A function's name is one line.
            b"string" | b"sq_string"
                if self.count("elements")? > 0 && self.count("length")? > 0 =>
            {
                Value::Text(self.line()?)
            }
            b"cell" => {
                Value::Cell { elements: self.count("rows")?.saturating_mul(self.count("columns")?) }
            }
            b"scalar struct" => Value::Struct { fields: self.count("length")? },
            b"struct" => Value::StructArray { fields: self.count("length")? },
            _ => Value::Other,
        };
        Ok((name, value))
    }

    fn find_profile(&mut self) -> bool {
        let (from, rest) = (self.at, &self.text[self.at..]);
        memmem::find_iter(rest, b"# name: ").any(|at| {
            self.at = from + at;
            starts_profile(
                &rest[at + 8..],
                Self { text: &rest[at..rest.len().min(at + HEADER_BYTES)], at: 0 },
            )
        })
    }

    fn malformed(&self) -> Stop {
        if self.at == self.text.len() {
            return Stop::Cut;
        }
        Stop::Malformed(Place::Line(memchr_iter(b'\n', &self.text[..self.at]).count() as u64 + 1))
    }
}

#[derive(Clone, Copy)]
struct Binary<'a>(Bytes<'a>);

impl<'a> Binary<'a> {
    fn text(&mut self) -> Result<&'a [u8], Stop> {
        let length = self.0.u32()?;
        self.0.take(length)
    }

    fn elements(&mut self) -> Result<usize, Stop> {
        let dimensions = (self.0.u32()? as u32).wrapping_neg();
        if dimensions > 64 { Err(self.malformed()) } else { self.0.elements(dimensions as usize) }
    }

    fn numbers(&mut self, count: usize) -> Result<Value<'a>, Stop> {
        // `save -float-binary` gives an empty matrix no code.
        if count == 0 && !self.0.rest().starts_with(&[DOUBLE]) {
            return Ok(Value::Other);
        }
        let storage = match self.0.unsigned(1)? as u8 {
            code @ 0..=2 => Storage::Unsigned(1 << code),
            code @ 3..=5 => Storage::Signed(1 << (code - 3)),
            6 => Storage::Single,
            DOUBLE => Storage::Double,
            _ => return Err(self.malformed()),
        };
        let data = self.0.take(count.saturating_mul(storage.size()))?;
        Ok(self.0.over(data).number(storage).map_or(Value::Other, Value::Number))
    }
}

impl<'a> Values<'a> for Binary<'a> {
    fn next(&mut self) -> Result<(&'a [u8], Value<'a>), Stop> {
        let (name, _documentation) = (self.text()?, self.text()?);
        let [_is_global, 0xff] = self.0.take(2)? else { return Err(self.malformed()) };
        let value = match self.text()? {
            b"scalar" | b"float scalar" => self.numbers(1)?,
            b"matrix" | b"null_matrix" | b"float matrix" => {
                self.elements().and_then(|count| self.numbers(count))?
            }
            b"bool" => self.0.take(1).map(|_| Value::Other)?,
            b"string" | b"sq_string" => {
                Value::Text(self.elements().and_then(|count| self.0.take(count))?)
            }
            b"cell" => Value::Cell { elements: self.elements()? },
            b"scalar struct" => Value::Struct { fields: self.0.u32()? },
            b"struct" => Value::StructArray { fields: self.elements().and_then(|_| self.0.u32())? },
            // Values carry no size, so one of another type cannot be passed over.
            _ => return Err(self.malformed()),
        };
        Ok((name, value))
    }

    fn find_profile(&mut self) -> bool {
        let (from, rest) = (self.0.at, self.0.rest());
        memchr::memchr2_iter(b'F', b'H', rest).filter(|&at| at >= 4).any(|at| {
            self.0.at = from + at - 4;
            starts_profile(&rest[at..], *self)
        })
    }

    fn malformed(&self) -> Stop {
        self.0.malformed()
    }
}
