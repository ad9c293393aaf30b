//! An event or a pool entry, decoded only as far as it is asked about.

use std::borrow::Cow;

use jitlens_model::Nanos;

use super::bytes::{Bytes, Text};
use super::chunk::{Chunk, Record};
use super::metadata::{Class, Encoding, Field};

/// Each getter gives `None` for a field that is absent, null, damaged or of another type.
#[derive(Clone, Copy)]
pub(super) struct Value<'a> {
    pub(super) chunk: &'a Chunk,
    pub(super) class: usize,
    pub(super) bytes: Bytes<'a>,
}

/// A pool's class, and a key into it.
pub(super) type Key = (usize, u64);

impl Chunk {
    /// Each event of a known type, with its place in the chunk.
    pub(super) fn events(&self) -> impl Iterator<Item = (Value<'_>, usize)> {
        self.event_records().filter_map(|record| Some((self.event(&record)?, record.start)))
    }

    fn event(&self, record: &Record) -> Option<Value<'_>> {
        let class = self.types.index_of(record.kind)?;
        Some(Value { chunk: self, class, bytes: Bytes(&self.bytes[record.body.clone()]) })
    }

    pub(super) fn pooled(&self, class: usize, key: u64) -> Option<Value<'_>> {
        Some(Value { chunk: self, class, bytes: self.pool_entry(class, key)? })
    }
}

impl<'a> Value<'a> {
    pub(super) fn class(self) -> &'a Class {
        &self.chunk.types.classes[self.class]
    }

    /// A field's description, and the bytes from its start on.
    pub(super) fn find(self, name: &str) -> Option<(&'a Field, Bytes<'a>)> {
        let mut bytes = self.bytes;
        for field in &self.class().fields {
            if field.name == name {
                return Some((field, bytes));
            }
            self.chunk.types.skip_field(field, &mut bytes)?;
        }
        None
    }

    pub(super) fn key(self, name: &str) -> Option<Key> {
        let (field, mut bytes) = self.find(name).filter(|(field, _)| field.is_key)?;
        Some((field.class, bytes.varint()?))
    }

    /// Follows a key into its pool.
    pub(super) fn get(self, name: &str) -> Option<Self> {
        match self.find(name)? {
            (field, _) if field.is_array => None,
            (field, mut bytes) if field.is_key => self.chunk.pooled(field.class, bytes.varint()?),
            (field, bytes) => Some(Self { class: field.class, bytes, ..self }),
        }
    }

    pub(super) fn integer(self, name: &str) -> Option<i64> {
        let mut value = self.get(name)?;
        match value.class().encoding {
            Encoding::Integer(bits) => {
                Some((value.bytes.varint()? << (64 - bits)) as i64 >> (64 - bits))
            }
            Encoding::Fixed(1) => value.bytes.byte().map(i64::from),
            _ => None,
        }
    }

    /// An integer that is not negative and fits.
    pub(super) fn unsigned<T: TryFrom<i64>>(self, name: &str) -> Option<T> {
        self.integer(name).filter(|&value| value >= 0)?.try_into().ok()
    }

    pub(super) fn flag(self, name: &str) -> Option<bool> {
        self.integer(name).map(|value| value != 0)
    }

    pub(super) fn float(self, name: &str) -> Option<f64> {
        let value = self.get(name).filter(|value| value.class().encoding == Encoding::Fixed(4))?;
        Some(f32::from_be_bytes(*value.bytes.0.first_chunk()?).into())
    }

    pub(super) fn span(self, name: &str) -> Option<Nanos> {
        let count = self.unsigned::<i64>(name)?;
        self.find(name)?
            .0
            .unit
            .map_or(Some(self.chunk.header?.span(count)), |unit| count.checked_mul(unit))
    }

    /// Since 1970.
    pub(super) fn moment(self, name: &str) -> Option<Nanos> {
        let count = self.integer(name)?;
        self.find(name)?
            .0
            .unit
            .map_or(Some(self.chunk.header?.moment(count)), |unit| count.checked_mul(unit))
    }

    pub(super) fn text(self, name: &str) -> Option<Cow<'a, str>> {
        self.get(name)?.as_text()
    }

    /// A string, or a type that only wraps one, such as a symbol or the name of a collector.
    pub(super) fn as_text(self) -> Option<Cow<'a, str>> {
        let mut string = match self.class().fields.as_slice() {
            [only] => self.get(&only.name)?,
            _ => self,
        };
        if string.class().encoding != Encoding::Text {
            return None;
        }
        match string.bytes.text()? {
            Text::Pooled(key) => self.chunk.pooled(string.class, key)?.bytes.text()?.decode(),
            text => text.decode(),
        }
    }
}
