//! The code objects that ran, with their instructions.

use foldhash::HashMap;
use jitlens_analysis::Study;
use jitlens_analysis::annotate::{Code, Options, annotate};
use serde::Serialize;

use super::rows::Rows;

#[derive(Serialize)]
pub(super) struct Listings {
    total: u64,
    listings: Vec<Listing>,
    notes: Vec<String>,
}

#[derive(Serialize)]
struct Listing {
    #[serde(flatten)]
    code: Code,
    row: Option<u32>,
    /// They divide the instructions, in order.
    stretches: Vec<Stretch>,
}

#[derive(Serialize)]
struct Stretch {
    length: usize,
    is_cold: bool,
}

impl Listings {
    pub(super) fn of(study: &Study, rows: &Rows) -> Option<Self> {
        let profile = study.profile();
        let annotated = annotate(study, &Options::default()).ok()?;
        // The answer names code by its function's name and its address.
        let mut row_of = HashMap::default();
        for code in &profile.code {
            row_of
                .insert((profile.name(code.function), code.start), rows.of_function[code.function]);
        }
        let mut listings = Vec::new();
        for code in annotated.code {
            let row = row_of.get(&(code.name.as_str(), code.address)).copied();
            listings.push(Listing { row, stretches: stretches(&code), code });
        }
        Some(Self { total: annotated.total, listings, notes: annotated.notes })
    }
}

fn stretches(code: &Code) -> Vec<Stretch> {
    code.stretches()
        .map(|it| Stretch { length: it.instructions.len(), is_cold: it.is_cold })
        .collect()
}
