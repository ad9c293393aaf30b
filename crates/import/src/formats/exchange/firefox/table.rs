//! A table in either layout: an object of columns, or `{"schema": {column: position}, "data": [row,
//! …]}`.

use jitlens_model::Result;

use crate::scan::columns::keep;
use crate::scan::json::{Json, Kind};

/// No table of gecko's is this wide.
const MOST_POSITIONS: usize = 16;

/// The columns that are used, of all tables.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Column {
    Stack,
    Time,
    TimeDelta,
    Weight,
    Cpu,
    Prefix,
    PrefixOffset,
    Frame,
    Function,
    Location,
    Implementation,
    Category,
    Subcategory,
    InlineDepth,
    Line,
    Lib,
    Name,
    IsJs,
    Resource,
    Source,
    File,
}

impl Column {
    fn named(key: &[u8]) -> Option<Self> {
        Some(match key {
            b"stack" => Self::Stack,
            b"time" => Self::Time,
            b"timeDeltas" => Self::TimeDelta,
            b"weight" => Self::Weight,
            b"threadCPUDelta" => Self::Cpu,
            b"prefix" => Self::Prefix,
            b"prefixOffset" => Self::PrefixOffset,
            b"frame" => Self::Frame,
            b"func" => Self::Function,
            b"location" => Self::Location,
            b"implementation" => Self::Implementation,
            b"category" => Self::Category,
            b"subcategory" => Self::Subcategory,
            b"inlineDepth" => Self::InlineDepth,
            b"line" | b"lineNumber" => Self::Line,
            b"lib" => Self::Lib,
            b"name" => Self::Name,
            b"isJS" => Self::IsJs,
            b"resource" => Self::Resource,
            b"source" => Self::Source,
            b"fileName" | b"filename" => Self::File,
            _ => return None,
        })
    }
}

#[derive(Default)]
pub(super) struct Table {
    /// `null` is NaN.
    columns: Vec<(Column, Vec<f64>)>,
    stated_length: u64,
    pub(super) weight_type: String,
}

impl Table {
    /// Empty if there is no such column.
    pub(super) fn column(&self, name: Column) -> &[f64] {
        self.columns.iter().find(|(known, _)| *known == name).map_or(&[], |(_, values)| values)
    }

    pub(super) fn has(&self, name: Column) -> bool {
        !self.column(name).is_empty()
    }

    /// How many rows there should be.
    pub(super) fn length(&self) -> u64 {
        self.stated_length.max(self.column(Column::Stack).len() as u64)
    }

    pub(super) fn value(&self, name: Column, row: usize) -> Option<f64> {
        self.column(name).get(row).copied().filter(|value| !value.is_nan())
    }

    /// Both `null` and -1 stand for none.
    pub(super) fn index(&self, name: Column, row: usize) -> Option<usize> {
        self.value(name, row).filter(|&value| value >= 0.0).map(|value| value as usize)
    }

    /// Keeps what came before an error.
    pub(super) fn read(&mut self, json: &mut Json<'_>) -> Result<()> {
        let (mut schema, mut by_position) = (Vec::new(), Vec::new());
        let outcome = self.read_keys(json, &mut schema, &mut by_position);
        for (name, position) in schema {
            self.set(name, by_position.get_mut(position).map(std::mem::take).unwrap_or_default());
        }
        outcome
    }

    fn set(&mut self, name: Column, values: Vec<f64>) {
        self.columns.retain(|(known, _)| *known != name);
        self.columns.push((name, values));
    }

    fn read_keys(
        &mut self,
        json: &mut Json<'_>,
        schema: &mut Vec<(Column, usize)>,
        by_position: &mut Vec<Vec<f64>>,
    ) -> Result<()> {
        if !json.object()? {
            return Ok(());
        }
        while let Some(key) = json.key()? {
            match (key, Column::named(key)) {
                (_, Some(name)) => {
                    let mut values = Vec::new();
                    let outcome = json.each_item(|json| keep(&mut values, cell(json)?));
                    self.set(name, values);
                    outcome?;
                }
                (b"length", _) => self.stated_length = json.unsigned()?.unwrap_or(0),
                (b"weightType", _) => json.string_into(&mut self.weight_type)?,
                (b"schema", _) => read_schema(json, schema)?,
                (b"data", _) => read_rows(json, by_position)?,
                _ => {}
            }
        }
        Ok(())
    }
}

fn cell(json: &mut Json<'_>) -> Result<f64> {
    Ok(match json.peek()? {
        Kind::Word => json.word()?.map_or(f64::NAN, |word| match word {
            b"null" => f64::NAN,
            b"true" => 1.0,
            b"false" => 0.0,
            _ => str::from_utf8(word).ok().and_then(|text| text.parse().ok()).unwrap_or(f64::NAN),
        }),
        _ => json.float()?.unwrap_or(f64::NAN),
    })
}

fn read_schema(json: &mut Json<'_>, schema: &mut Vec<(Column, usize)>) -> Result<()> {
    if json.object()? {
        while let Some(name) = json.key()?.map(Column::named) {
            if let Some((name, position)) = name.zip(json.unsigned()?) {
                keep(schema, (name, position as usize))?;
            }
        }
    }
    Ok(())
}

/// A row may be shorter than the others. The schema may come later, so every position is kept.
fn read_rows(json: &mut Json<'_>, by_position: &mut Vec<Vec<f64>>) -> Result<()> {
    let (mut row, mut count) = (Vec::new(), 0);
    json.each_item(|json| {
        row.clear();
        json.each_item(|json| {
            let value = cell(json)?;
            if row.len() < MOST_POSITIONS {
                row.push(value);
            }
            Ok(())
        })?;
        while by_position.len() < row.len() {
            by_position.push(vec![f64::NAN; count]);
        }
        count += 1;
        let cells = row.iter().copied().chain(std::iter::repeat(f64::NAN));
        by_position.iter_mut().zip(cells).try_for_each(|(column, value)| keep(column, value))
    })
}
