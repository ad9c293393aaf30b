//! The few fields of a profile that matter, collected alike from every container.

use jitlens_model::{Error, Result, limits};

/// Functions, calls and nodes of the tree together.
const MOST_RECORDS: usize = 5_000_000;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) enum Field {
    FunctionTable,
    Hierarchical,
    Children,
    FunctionName,
    FileName,
    Index,
    SelfTime,
    TotalTime,
    NumCalls,
    #[default]
    Other,
}

impl Field {
    pub(super) fn named(name: &[u8]) -> Self {
        match name {
            b"FunctionTable" => Self::FunctionTable,
            b"Hierarchical" => Self::Hierarchical,
            b"Children" => Self::Children,
            b"FunctionName" => Self::FunctionName,
            b"FileName" => Self::FileName,
            b"Index" => Self::Index,
            b"SelfTime" => Self::SelfTime,
            b"TotalTime" => Self::TotalTime,
            b"NumCalls" => Self::NumCalls,
            _ => Self::Other,
        }
    }
}

/// Where a value goes: a field of a record, or of some struct that is not kept.
#[derive(Clone, Copy, Default)]
pub(super) struct Slot {
    pub(super) record: Option<usize>,
    pub(super) field: Field,
}

/// An element of `FunctionTable`, of `Hierarchical`, or of another record's `Children`.
#[derive(Default)]
pub(super) struct Record {
    /// The list that it is in. A record comes after the one whose child it is.
    pub(super) slot: Slot,
    pub(super) name: Option<Box<str>>,
    pub(super) file: Option<Box<str>>,
    /// Into `FunctionTable`, from 1.
    pub(super) index: usize,
    pub(super) self_ns: u64,
    pub(super) total_ns: u64,
    pub(super) calls: u64,
}

#[derive(Default)]
pub(super) struct Records {
    pub(super) rows: Vec<Record>,
    /// How many `FunctionTable`s there were. Only the first is kept.
    pub(super) profiles: usize,
    pub(super) has_tree: bool,
    /// The table gives `Children` as bare numbers, which only Octave does.
    pub(super) has_bare_children: bool,
    /// Numbers that are negative, too large or not numbers.
    pub(super) bad_numbers: u64,
}

impl Records {
    /// Called once as each value starts.
    pub(super) fn slot(&mut self, record: Option<usize>, field: Field) -> Slot {
        let is_kept = match field {
            Field::FunctionTable => {
                self.profiles += 1;
                self.profiles == 1
            }
            Field::Hierarchical => {
                self.profiles <= 1 && !std::mem::replace(&mut self.has_tree, true)
            }
            _ => record.is_some(),
        };
        if is_kept { Slot { record, field } } else { Slot::default() }
    }

    /// A value that changes whenever a part of the first profile is read.
    pub(super) fn progress(&self) -> impl PartialEq + use<> {
        (self.rows.len(), self.profiles > 0, self.has_tree)
    }

    /// Starts an element of the struct array in `slot`. `None` if it is not one that is kept.
    pub(super) fn element(&mut self, slot: Slot) -> Result<Option<usize>> {
        if !matches!(slot.field, Field::FunctionTable | Field::Hierarchical | Field::Children) {
            return Ok(None);
        }
        if self.rows.len() == MOST_RECORDS {
            return Err(Error::limit(format!(
                "more than {MOST_RECORDS} functions and calls, which is the limit"
            ))
            .with_help("profile a smaller part of the program"));
        }
        self.rows.push(Record { slot, ..Record::default() });
        Ok(Some(self.rows.len() - 1))
    }

    pub(super) fn number(&mut self, slot: Slot, value: f64) {
        self.has_bare_children |= slot.field == Field::Children;
        let Some(record) = slot.record.map(|record| &mut self.rows[record]) else { return };
        let mut whole = |value| rounded(value, &mut self.bad_numbers);
        match slot.field {
            Field::Index => record.index = whole(value) as usize,
            Field::SelfTime => record.self_ns = whole(value * 1e9),
            Field::TotalTime => record.total_ns = whole(value * 1e9),
            Field::NumCalls => record.calls = whole(value),
            _ => {}
        }
    }

    pub(super) fn text(&mut self, slot: Slot, text: &str) {
        match (slot.record, slot.field) {
            (Some(record), Field::FunctionName) => self.rows[record].name = Some(text.into()),
            (Some(record), Field::FileName) => self.rows[record].file = Some(text.into()),
            _ => {}
        }
    }
}

/// What is no time or count gives 0, and is counted in `bad_numbers`.
fn rounded(value: f64, bad_numbers: &mut u64) -> u64 {
    // A clock can step back by a little.
    if (-1e6..u64::MAX as f64).contains(&value) {
        return value.round() as u64;
    }
    *bad_numbers += 1;
    0
}

pub(super) fn check_nesting(depth: usize) -> Result<()> {
    if depth < limits::NESTING {
        return Ok(());
    }
    let limit = limits::NESTING;
    Err(Error::limit(format!("values are nested more than {limit} deep, which is the limit"))
        .with_help("save only the profile, of a run with shallower recursion"))
}
