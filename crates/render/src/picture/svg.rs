//! What all pictures share: text that stays text, one font, a legend and footnotes.

use std::borrow::Cow;

use unicode_width::UnicodeWidthChar;

use super::palette::{self, Swatch};
use crate::page::printable;

/// Every glyph of a monospace font is as wide as the next, so text can be fitted without measuring
/// it.
const FONT: &str = "'DejaVu Sans Mono',Menlo,Consolas,monospace";
/// Pixels that a character takes at the pictures' font size of 12, rounded up.
pub(crate) const CHAR_WIDTH: f64 = 7.25;

/// Appends to a `String`, which cannot fail.
macro_rules! put {
    ($out:expr, $($format:tt)*) => {{
        let _ = std::fmt::Write::write_fmt(&mut $out, format_args!($($format)*));
    }};
}
pub(crate) use put;

pub(crate) const LINE_HEIGHT: f64 = 18.0;

/// The columns of pixels between which text is set.
#[derive(Clone, Copy)]
pub(crate) struct Margins {
    pub(crate) left: f64,
    pub(crate) right: f64,
}

impl Margins {
    pub(crate) fn width(self) -> f64 {
        self.right - self.left
    }
}

/// Users' text, for an element or a quoted attribute. XML cannot hold most control characters even
/// as references, so they are spelled out, as on a terminal.
pub fn escape(text: &str) -> Cow<'_, str> {
    quick_xml::escape::escape(legible(text))
}

fn legible(text: &str) -> Cow<'_, str> {
    const NOT_XML: [char; 2] = ['\u{fffe}', '\u{ffff}'];
    // Unlike `all`, a fold has no early exit, and so is vectorised.
    if text.bytes().fold(true, |is_plain, byte| is_plain & matches!(byte, b' '..=b'~')) {
        return text.into();
    }
    let text = printable(text);
    if text.contains(NOT_XML) { text.replace(NOT_XML, "\u{fffd}").into() } else { text }
}

/// Cells that a character may need. One that the font lacks comes from another font, which may be
/// wider.
fn cells(character: char) -> usize {
    if character < '\u{500}' || character == '…' {
        1
    } else {
        character.width().unwrap_or(1).max(1) + 1
    }
}

pub(crate) fn text_width(text: &str) -> f64 {
    legible(text).chars().map(cells).sum::<usize>() as f64 * CHAR_WIDTH
}

/// As much of the start of `text` as fits in `width` pixels; nothing if that is too little to read.
pub(crate) fn fit(text: &str, width: f64) -> Cow<'_, str> {
    let room = (width / CHAR_WIDTH) as usize;
    if room == 0 {
        return "".into();
    }
    let text = legible(text);
    // No character takes more cells than bytes.
    if text.len() <= room {
        return text;
    }
    if end_of_cells(&text, room) == text.len() {
        return text;
    }
    if room < 3 {
        return "".into();
    }
    format!("{}…", &text[..end_of_cells(&text, room - 1)]).into()
}

/// The length in bytes of the start of `text` that fits in `room` cells.
fn end_of_cells(text: &str, room: usize) -> usize {
    let mut used = 0;
    for (at, character) in text.char_indices() {
        used += cells(character);
        if used > room {
            return at;
        }
    }
    text.len()
}

/// Opens a picture: the root element, with any further `attributes`, and a white ground.
pub(crate) fn open(width: f64, height: f64, attributes: &str) -> String {
    let ink = palette::INK;
    format!(
        "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<svg xmlns=\"http://www.w3.org/2000/svg\" \
         width=\"{width}\" height=\"{height}\" viewBox=\"0 0 {width} {height}\" \
         font-family=\"{FONT}\" font-size=\"12\" fill=\"{ink}\"{attributes}>\n<rect \
         width=\"100%\" height=\"100%\" fill=\"#fff\"/>\n"
    )
}

/// Draws a picture's heading, as far as it fits.
pub(crate) fn title(mut svg: &mut String, text: &str, margins: Margins, baseline: f64) {
    // `fit` measures at the usual font size of 12.
    let text = fit(text, margins.width() * 12.0 / 16.0);
    let x = margins.left;
    put!(svg, "<text x=\"{x}\" y=\"{baseline}\" font-size=\"16\">{}</text>\n", escape(&text));
}

/// Draws a key to the colours, in lines from `top`. Returns the height that it took.
pub(crate) fn legend(mut svg: &mut String, entries: &[Swatch], margins: Margins, top: f64) -> f64 {
    const SWATCH: f64 = 15.0;
    // Past the margin, so that the first entry starts a line.
    let mut x = f64::INFINITY;
    let mut height = 0.0;
    for Swatch { label, colour } in entries {
        let label = fit(label, (margins.width() - SWATCH).min(48.0 * CHAR_WIDTH));
        let width = SWATCH + text_width(&label);
        if x + width > margins.right {
            x = margins.left;
            height += LINE_HEIGHT;
        }
        let baseline = top + height - 5.0;
        let y = baseline - 10.0;
        put!(svg, r#"<rect x="{x:.1}" y="{y}" width="11" height="11" rx="2" fill="{colour}"/>"#);
        put!(svg, "<text x=\"{:.1}\" y=\"{baseline}\">{}</text>\n", x + SWATCH, escape(&label));
        x += width + 2.0 * CHAR_WIDTH;
    }
    height
}

/// Draws notes in small print from `top`. Returns the height that they took.
pub(crate) fn footnotes(mut svg: &mut String, notes: &[String], margins: Margins, top: f64) -> f64 {
    let (x, faint) = (margins.left, palette::FAINT_INK);
    let mut height = 0.0;
    for line in notes.iter().flat_map(|note| wrap(note, margins.width())) {
        height += LINE_HEIGHT;
        let (y, line) = (top + height - 5.0, escape(&line));
        put!(svg, "<text x=\"{x}\" y=\"{y}\" font-size=\"11\" fill=\"{faint}\">{line}</text>\n");
    }
    height
}

/// Lines of at most `width` pixels. A longer word is cut.
fn wrap(text: &str, width: f64) -> Vec<String> {
    let mut lines: Vec<String> = Vec::new();
    for word in text.split(' ') {
        if let Some(line) = lines.last_mut()
            && text_width(line) + CHAR_WIDTH + text_width(word) <= width
        {
            line.extend([" ", word]);
        } else {
            lines.push(fit(word, width).into_owned());
        }
    }
    lines
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn markup_and_control_characters_stay_text() {
        assert_eq!(
            escape("<a b=\"&\">\0\n\u{ffff}"),
            "&lt;a b=&quot;&amp;&quot;&gt;\\u{0}\\n\u{fffd}"
        );
    }

    #[test]
    fn text_is_cut_to_its_room() {
        assert_eq!(fit("parse", 5.0 * CHAR_WIDTH), "parse");
        assert_eq!(fit("parser", 5.0 * CHAR_WIDTH), "pars…");
        assert_eq!(fit("parser", 2.0 * CHAR_WIDTH), "");
        assert_eq!(fit("解析器", 5.0 * CHAR_WIDTH), "解…");
    }
}
