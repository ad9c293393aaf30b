//! What `jsonencode` writes.

use jitlens_model::{Builder, Result};

use super::records::{Field, Records, Slot};
use crate::Input;
use crate::scan::json::{Json, Kind};

pub(super) fn read(input: &mut Input<'_>, records: &mut Records, out: &mut Builder) -> Result<()> {
    let mut json = Json::new(input)?;
    let outcome = walk(&mut json, records);
    json.finish(outcome, !records.rows.is_empty(), out)
}

enum Open {
    /// With its record, if it is kept.
    Object(Option<usize>),
    Array(Slot),
}

/// Each round takes one value, and then finds where the next one goes.
fn walk(json: &mut Json<'_>, records: &mut Records) -> Result<()> {
    let mut open = Vec::new();
    let mut slot = Slot::default();
    loop {
        match json.peek()? {
            Kind::Object if json.object()? => open.push(Open::Object(records.element(slot)?)),
            Kind::Array if json.array()? => open.push(Open::Array(slot)),
            Kind::String if matches!(slot.field, Field::FunctionName | Field::FileName) => {
                records.text(slot, json.string()?.unwrap_or_default())
            }
            _ => match json.float()? {
                Some(number) => records.number(slot, number),
                // Octave 7 writes no value for an empty list.
                None if slot.field == Field::Children => {}
                None => records.number(slot, f64::NAN),
            },
        }
        slot = loop {
            let next = match open.last() {
                Some(&Open::Object(record)) => {
                    json.key()?.map(|key| records.slot(record, Field::named(key)))
                }
                Some(&Open::Array(slot)) if json.item()? => Some(slot),
                Some(Open::Array(_)) => None,
                None => return Ok(()),
            };
            match next {
                Some(slot) => break slot,
                None => _ = open.pop(),
            }
        };
    }
}
