//! A whole profile as text, for the pages and pictures that jitlens reads back.
//!
//! ```text
//! jitlens-profile-v1:TABLES
//! jitlens-profile-v2:TABLES:ADDITIONS
//! ```
//!
//! Each part is base64 of gzip of JSON. Users keep these files, so every later release must read
//! them. The saved types are therefore apart from the model's, which is free to change: `v1` is
//! frozen, and what it has no place for goes in `v2`.

mod v1;
mod v2;

use std::io::{BufReader, BufWriter, Read};

use base64::engine::general_purpose::STANDARD;
use base64::{Engine, write::EncoderStringWriter};
use flate2::{Compression, read::GzDecoder, write::GzEncoder};
use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::{Builder, Error, Profile, Result, limits};

pub const VERSION: u32 = 2;

/// What stands before the version, a colon and the data, wherever a file embeds them.
pub const MARKER: &str = "jitlens-profile-v";

/// Well above what large profiles pack by. Data that unpacks further is taken for damaged.
const USUAL_RATIO: u64 = 30;

/// The text needs no escaping in HTML or XML. `metric` is the one that the user picked, if any.
pub fn encode(profile: &Profile, metric: Option<&str>) -> String {
    let mut text = format!("{MARKER}{VERSION}:");
    pack(&v1::save(profile, metric), &mut text);
    text.push(':');
    pack(&v2::Additions::of(profile), &mut text);
    text
}

/// Appends base64 of gzip of the JSON of `value`.
pub fn pack(value: &impl Serialize, text: &mut String) {
    let base64 = EncoderStringWriter::from_consumer(text, &STANDARD);
    let gzip = GzEncoder::new(base64, Compression::new(2));
    let mut json = BufWriter::with_capacity(1 << 16, gzip);
    serde_json::to_writer(&mut json, value).expect("plain data serialises into memory");
    // Dropping the writers finishes each layer.
}

/// Reads what any release's [`encode`] wrote. `text` starts at the marker, and may run on after
/// the data.
pub fn decode(text: &[u8]) -> Result<Profile> {
    let after_marker = text.strip_prefix(MARKER.as_bytes()).unwrap_or_default();
    let mut parts = after_marker.splitn(3, |&byte| byte == b':');
    let version = parts.next().and_then(number);
    let (Some(version), Some(tables)) = (version, parts.next()) else {
        return Err(damaged("it has no version"));
    };
    if version > VERSION {
        let message =
            format!("the data has version {version}, and this jitlens reads up to {VERSION}");
        return Err(Error::invalid(message).with_help("install a newer jitlens"));
    }

    let disagree = || damaged("its tables disagree");
    let mut profile = v1::restore(unpack(tables)?).ok_or_else(disagree)?;
    if version >= 2 {
        let additions: v2::Additions = unpack(parts.next().unwrap_or_default())?;
        additions.add_to(&mut profile).ok_or_else(disagree)?;
    } else {
        v2::infer_additions(&mut profile);
    }

    // The ids may still name no row. Absorbing checks every one.
    let mut builder = Builder::default();
    builder.absorb(profile, 0)?;
    builder.finish()
}

fn number(digits: &[u8]) -> Option<u32> {
    str::from_utf8(digits).ok()?.parse().ok()
}

/// Reads what [`pack`] wrote at the start of `text`.
fn unpack<T: DeserializeOwned>(text: &[u8]) -> Result<T> {
    // An editor may have wrapped the text.
    let unwrapped = text.iter().copied().filter(|byte| !byte.is_ascii_whitespace());
    let base64: Vec<u8> = unwrapped.take_while(is_base64).collect();
    let packed = STANDARD.decode(base64).map_err(damaged)?;
    let most = limits::UNPACK_ALLOWANCE.max(packed.len() as u64 * USUAL_RATIO);
    let json = BufReader::new(GzDecoder::new(packed.as_slice()).take(most));
    serde_json::from_reader(json).map_err(damaged)
}

fn is_base64(byte: &u8) -> bool {
    byte.is_ascii_alphanumeric() || b"+/=".contains(byte)
}

fn damaged(why: impl std::fmt::Display) -> Error {
    Error::invalid(format!("the profile saved in this file is cut or damaged: {why}"))
        .with_help("write the file again from the original recording")
}
