//! What is written on a frame.

use std::borrow::Cow;

use jitlens_analysis::groups::Name;
use jitlens_vm::labels::{ANONYMOUS, UNKNOWN};

use crate::page::location;
use crate::picture::svg::{CHAR_WIDTH, fit, text_width};

/// A name that says nothing is helped by its place.
pub(super) fn label(name: &Name) -> String {
    let (readable, place) = (name.readable(), location(name));
    if matches!(readable, ANONYMOUS | UNKNOWN) && !place.is_empty() {
        format!("{readable} {place}")
    } else {
        readable.to_owned()
    }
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
