//! Data that a file should hold and that the result lacks.

use std::fmt;

use serde::{Deserialize, Serialize};

use crate::Place;

/// Why data is missing.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum LossKind {
    /// The file ends early.
    Cut,
    /// A record cannot be read, or contradicts the rest.
    Malformed,
    /// The producer left data out, and says so.
    Dropped,
}

/// One kind of missing data in one file.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Loss {
    /// The input's path.
    pub file: String,
    /// Why the data is missing.
    pub kind: LossKind,
    /// What happened, in words.
    pub message: String,
    /// How often it happened.
    pub count: u64,
    /// The first few places where it did.
    pub places: Vec<Place>,
}

impl Loss {
    pub(crate) const PLACES_KEPT: usize = 3;
}

impl fmt::Display for Loss {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}: {}", self.file, self.message)?;
        let places = self.places.iter().map(Place::to_string).collect::<Vec<_>>().join(", ");
        match (self.count, places.is_empty()) {
            (0 | 1, true) => Ok(()),
            (0 | 1, false) => write!(f, " ({places})"),
            (count, true) => write!(f, " ({count} times)"),
            (count, false) => write!(f, " ({count} times, first at {places})"),
        }
    }
}
