//! Everything in a profile but its samples.

use std::borrow::Cow;

use foldhash::HashMap;
use jitlens_model::pprof::{Function, Location, Mapping, ValueType};
use jitlens_model::{Builder, Error, LossKind, Result, Topic, limits};

use super::wire::{Field, Fields, Stop};
use crate::scan::columns::keep;

/// Mappings, locations and functions together. It keeps the tables within a gigabyte.
const MOST_RECORDS: usize = 7_000_000;

#[derive(Default)]
pub(super) struct Tables<'a> {
    /// Never empty.
    pub(super) sample_types: Vec<ValueType>,
    pub(super) default_type: u64,
    pub(super) mappings: HashMap<u64, Mapping>,
    pub(super) locations: HashMap<u64, Location>,
    pub(super) functions: HashMap<u64, Function>,
    strings: Vec<&'a [u8]>,
    time: Option<u64>,
}

impl<'a> Tables<'a> {
    pub(super) fn read(bytes: &'a [u8], out: &mut Builder) -> Result<Self> {
        let mut tables = Self::default();
        let mut fields = Fields::new(bytes);
        let mut has_samples = false;
        while let Some(field) = fields.next() {
            has_samples |= matches!(field, Field::Sample(_));
            if tables.repeats_on_adding(field, &fields, out)? {
                let message = "an id or the start time is repeated: several profiles were appended \
                               to one file";
                let help = "give each profile as a file of its own, and jitlens adds them up";
                return Err(Error::invalid(message).with_help(help).at(fields.place()));
            }
            let records = tables.mappings.len() + tables.locations.len() + tables.functions.len();
            if records > MOST_RECORDS || tables.sample_types.len() > limits::METRICS {
                let message = format!(
                    "it exceeds the limit of {MOST_RECORDS} locations and functions, or {} \
                     sample types",
                    limits::METRICS
                );
                return Err(Error::limit(message).with_help("record a shorter run"));
            }
        }
        let (kind, stop) = match fields.stop {
            Some(Stop::Cut) => (LossKind::Cut, "the file is cut short inside a record"),
            Some(Stop::Malformed) => {
                (LossKind::Malformed, "a field is damaged, and the rest of the file was skipped")
            }
            None => (LossKind::Cut, "the file ends early"),
        };
        let has_names = tables.strings.first().is_some_and(|first| first.is_empty());
        if tables.sample_types.is_empty() || !has_names || fields.stop.is_some() && !has_samples {
            let message = format!("{stop}: it lacks the samples, their types or the names");
            let help = "copy or record the file again, and let the program stop its profiler";
            return Err(Error::invalid(message).with_help(help).at(fields.place()));
        }
        if fields.stop.is_some() || !tables.has_all_text() {
            out.lose(kind, stop, fields.place());
        }
        out.source().epoch_at_zero =
            tables.time.and_then(|time| time.try_into().ok()).filter(|&time| time > 0);
        Ok(tables)
    }

    /// Adds a field. True if it is one that a single profile cannot have twice.
    fn repeats_on_adding(
        &mut self,
        field: Field<'a>,
        fields: &Fields<'_>,
        out: &mut Builder,
    ) -> Result<bool> {
        fn add<T>(table: &mut HashMap<u64, T>, row: Option<T>, id: impl Fn(&T) -> u64) -> bool {
            row.is_some_and(|row| table.insert(id(&row), row).is_some())
        }
        match field {
            Field::Mapping(bytes) => {
                return Ok(add(&mut self.mappings, fields.decode(bytes, out)?, |row| row.id));
            }
            Field::Location(bytes) => {
                return Ok(add(&mut self.locations, fields.decode(bytes, out)?, |row| row.id));
            }
            Field::Function(bytes) => {
                return Ok(add(&mut self.functions, fields.decode(bytes, out)?, |row| row.id));
            }
            Field::Time(time) => return Ok(self.time.replace(time).is_some()),
            Field::SampleType(bytes) => {
                self.sample_types.push(fields.decode(bytes, out)?.unwrap_or_default())
            }
            Field::String(bytes) => keep(&mut self.strings, bytes)?,
            Field::DefaultType(name) => self.default_type = name,
            Field::DropFrames(1..) => out.note(
                Topic::Stacks,
                "the profile names frames for pprof to drop, and they are kept here: `--hide` \
                 removes frames",
            ),
            Field::DropFrames(0) | Field::Sample(_) | Field::Other => {}
        }
        Ok(false)
    }

    /// A cut between two strings shows only in what refers to the later ones.
    fn has_all_text(&self) -> bool {
        let of_types = self.sample_types.iter().flat_map(|kind| [kind.name, kind.unit]);
        let of_functions =
            self.functions.values().flat_map(|function| [function.name, function.filename]);
        let of_mappings = self.mappings.values().map(|mapping| mapping.filename);
        of_types.chain(of_functions).chain(of_mappings).all(|index| self.has_text(index))
    }

    pub(super) fn has_text(&self, index: u64) -> bool {
        index < self.strings.len() as u64
    }

    /// Empty if there is no such string.
    pub(super) fn bytes(&self, index: u64) -> &'a [u8] {
        if self.has_text(index) { self.strings[index as usize] } else { b"" }
    }

    pub(super) fn text(&self, index: u64) -> Cow<'a, str> {
        String::from_utf8_lossy(self.bytes(index))
    }
}
