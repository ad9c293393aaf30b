//! What all text input has in common, whatever its format.

use jitlens_model::{Error, limits};
use memchr::memchr;

/// Starts a terminal's codes.
pub(super) const ESCAPE: u8 = 0x1b;

/// Whether the start of `bytes` has next to none of the control characters that binary formats are
/// full of.
pub(crate) fn is_text(bytes: &[u8]) -> bool {
    let start = &bytes[..bytes.len().min(1024)];
    let controls =
        start.iter().filter(|&&byte| byte < b' ' && !b"\t\n\r\x0c\x1b".contains(&byte)).count();
    controls * 50 <= start.len()
}

/// Removes the terminal's codes for colour and for clearing a line, in place, and returns the new
/// length.
pub(crate) fn strip_colours(text: &mut [u8]) -> usize {
    let Some(first) = memchr(ESCAPE, text) else { return text.len() };
    let mut kept = first;
    let mut escape = first;
    // Each round drops one code, and moves down the text between it and the next escape.
    while escape < text.len() {
        let code = code_length(&text[escape..]);
        let search_from = escape + code.max(1);
        let end = memchr(ESCAPE, &text[search_from..]).map_or(text.len(), |at| search_from + at);
        text.copy_within(escape + code..end, kept);
        kept += end - (escape + code);
        escape = end;
    }
    kept
}

/// 0 if the escape at the start of `text` begins something else.
fn code_length(text: &[u8]) -> usize {
    let Some(rest) = text.strip_prefix(b"\x1b[") else { return 0 };
    let parameters =
        rest.iter().take_while(|byte| matches!(byte, b'0'..=b'9' | b';' | b':')).count();
    if matches!(rest.get(parameters), Some(b'm' | b'K')) { parameters + 3 } else { 0 }
}

/// The error for a line or a record that exceeds [`limits::RECORD_BYTES`].
pub(crate) fn record_too_long() -> Error {
    let limit = limits::RECORD_BYTES >> 20;
    let help = "check that the file is in the format that it seems to be, and that it has kept \
                its line ends";
    Error::limit(format!("a line or record is longer than {limit} MiB, which is the limit"))
        .with_help(help)
}

#[cfg(test)]
mod tests {
    use super::strip_colours;

    #[test]
    fn only_colour_codes_go() {
        let mut text = b"a\x1b[1;32mb\x1b[0m\x1b[K \x1b]0;title\x1b".to_vec();
        let length = strip_colours(&mut text);
        assert_eq!(&text[..length], b"ab \x1b]0;title\x1b");
    }
}
