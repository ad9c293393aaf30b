//! `/tmp/perf-PID.map`: the names of a JIT's code, with no times, bytes or lines.
//!
//! ```text
//! 7f3a10004200 1a8 JS:*total /srv/cart.js:7:15
//! 0x00007f8acbec8280 0x0000000000000128 void Cart.add(int)
//! ```
//!
//! Where ranges overlap, the later line is the newer.

use bstr::ByteSlice;
use jitlens_model::{Builder, Result};

use super::jit::Blob;
use crate::Input;
use crate::scan::blocks::read_lines;
use crate::scan::lines::take_word;
use crate::scan::numbers::hex;

/// Only the file's name says which process it is of.
pub(crate) fn pid_in_name(name: &str) -> Option<u32> {
    name.strip_prefix("perf-")?.split_once(".map")?.0.parse().ok()
}

pub(crate) fn read(input: &mut Input<'_>, out: &mut Builder) -> Result<Vec<Blob>> {
    let mut blobs = Vec::new();
    read_lines(input, out, |line, _, _| {
        // A name can run over several lines, as that of a regular expression does.
        blobs.extend(parse(line.text));
        Ok(())
    })?;
    Ok(blobs)
}

fn parse(mut line: &[u8]) -> Option<Blob> {
    let start = hex(take_word(&mut line))?;
    let end = start.checked_add(hex(take_word(&mut line))?)?;
    let name = line.trim_ascii().to_str_lossy().into_owned();
    Some(Blob { range: start..end, name, ..Blob::default() })
}
