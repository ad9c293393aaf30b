//! What is written on a frame.

use std::borrow::Cow;

use jitlens_analysis::groups::Name;
use jitlens_vm::labels::{ANONYMOUS, UNKNOWN};

use crate::page::printable;
use crate::picture::svg::{CHAR_WIDTH, fit, text_width};
use crate::wording::places::places;

pub(super) struct Label {
    pub(super) text: String,
    /// How many UTF-16 units of it are the name, if a place follows. A search looks only at those.
    pub(super) name_length: Option<usize>,
}

impl Label {
    pub(super) fn root() -> Self {
        Self { text: "all".to_owned(), name_length: None }
    }
}

/// One for each name. A name that says nothing, or that others have too, is helped by its place.
pub(super) fn labels(names: &[Name]) -> Vec<Label> {
    let mut labels = Vec::new();
    for (name, place) in names.iter().zip(places(names)) {
        let mut label = Label { text: name.readable().to_owned(), name_length: None };
        let says_nothing = matches!(name.readable(), ANONYMOUS | UNKNOWN);
        if place.is_needed || says_nothing && !place.text.is_empty() {
            label.name_length = Some(printable(&label.text).encode_utf16().count());
            label.text.extend([" ", &place.text]);
        }
        labels.push(label);
    }
    labels
}

/// What fits of a name. A Java package goes first, as it tells least. The script does the same.
pub(super) fn shorten(name: &str, width: f64) -> Cow<'_, str> {
    if width < CHAR_WIDTH || text_width(name) <= width {
        return fit(name, width);
    }
    let end_of_package = name.find(|character| !can_be_in_package(character)).unwrap_or(0);
    let (package, rest) = name.split_at(end_of_package);
    let is_class =
        package.ends_with(['.', '/']) && rest.starts_with(|first: char| first.is_ascii_uppercase());
    fit(if is_class { rest } else { name }, width)
}

fn can_be_in_package(character: char) -> bool {
    matches!(character, 'a'..='z' | '0'..='9' | '_' | '.' | '/')
}
