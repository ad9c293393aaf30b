//! What a JavaScript VM's inline caches met, at the places where they are slow.
//!
//! Reports keep these types as JSON, so a field may be added, with a default, but never removed.

use serde::{Deserialize, Serialize};

/// One access of a property in the source.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct CacheSite {
    pub place: CodePlace,
    pub is_write: bool,
    /// `None` for `object[key]`, whose keys are the program's data.
    pub property: Option<String>,
    /// It has given up on telling shapes apart.
    pub is_megamorphic: bool,
    /// A lower bound, since a shape is logged only when a cache misses it.
    pub shapes: u32,
    /// Where most of those shapes got their last property.
    pub shaped_at: Option<CodePlace>,
    /// A negative or fractional number that it was given as a key.
    pub invalid_index: Option<String>,
    /// Why an object that it met is a hash table.
    pub dictionary: Option<Dictionary>,
}

/// A line of a function.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct CodePlace {
    pub function: String,
    pub file: String,
    /// Where the function starts. With its name and file, this tells it from all others.
    pub function_line: u32,
    pub line: u32,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Dictionary {
    /// In the VM's words, such as `DeletingProperty`.
    pub reason: String,
    pub place: CodePlace,
}
