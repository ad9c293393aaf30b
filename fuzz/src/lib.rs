//! What every fuzz target does: read the bytes, then ask the profile every question.

#[path = "../../tests/support/questions.rs"]
mod questions;

use jitlens_import::Options;

/// Input that no importer claims goes to one of `formats` all the same, as with `--from`.
pub fn read(bytes: &[u8], formats: &[&str]) {
    // Small blocks put their boundaries everywhere.
    let options = Options { threads: 1, block_bytes: 512, ..Options::default() };
    let forced = Options {
        format: Some(formats[bytes.len() % formats.len()].to_owned()),
        ..options.clone()
    };
    let profile = jitlens_import::read("fuzz", bytes, &options)
        .or_else(|_| jitlens_import::read("fuzz", bytes, &forced));
    if let Ok(profile) = profile {
        questions::ask_everything(&profile, questions::variant_of(bytes));
    }
}
