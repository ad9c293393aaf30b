//! What all pictures share: text that stays text, one font, and output as SVG or PNG.

pub mod palette;
#[cfg(feature = "png")]
mod png;

use std::borrow::Cow;
use std::fmt;
use std::io::Write;
use std::path::Path;

use jitlens_model::{Error, Result};
use unicode_width::UnicodeWidthChar;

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

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Format {
    Svg,
    #[cfg(feature = "png")]
    Png,
}

impl Format {
    /// The format that a file's extension asks for. Call it before reading any input, so that a
    /// slip costs no time.
    pub fn of(path: &Path) -> Result<Self> {
        let error = match path.extension().map(|extension| extension.to_ascii_lowercase()) {
            Some(extension) if extension == "svg" => return Ok(Self::Svg),
            #[cfg(feature = "png")]
            Some(extension) if extension == "png" => return Ok(Self::Png),
            #[cfg(not(feature = "png"))]
            Some(extension) if extension == "png" => {
                Error::usage("this build of jitlens cannot write PNG")
                    .with_help("write an `.svg`, or install jitlens with its `png` feature")
            }
            _ => Error::usage("this name does not say which kind of picture to write")
                .with_help("end it in `.svg` or `.png`"),
        };
        Err(error.in_file(path.display()))
    }

    pub fn write(self, svg: &str, out: &mut dyn Write) -> Result<()> {
        match self {
            Self::Svg => Ok(out.write_all(svg.as_bytes())?),
            #[cfg(feature = "png")]
            Self::Png => Ok(out.write_all(&png::rasterise(svg)?)?),
        }
    }
}

/// Users' text, for an element or a quoted attribute. XML cannot hold most control characters even
/// as references, so they are spelled out, as on a terminal.
pub fn escape(text: &str) -> impl fmt::Display {
    struct Escaped<'a>(&'a str);

    impl fmt::Display for Escaped<'_> {
        fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
            f.write_str(&quick_xml::escape::escape(legible(self.0)))
        }
    }
    Escaped(text)
}

fn legible(text: &str) -> Cow<'_, str> {
    const NOT_XML: [char; 2] = ['\u{fffe}', '\u{ffff}'];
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
    let end_of = |room: usize| {
        let mut used = 0;
        text.char_indices().find_map(|(at, character)| {
            used += cells(character);
            (used > room).then_some(at)
        })
    };
    match end_of(room) {
        None => text,
        Some(_) if room < 3 => "".into(),
        Some(_) => format!("{}…", &text[..end_of(room - 1).unwrap_or(0)]).into(),
    }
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

pub(crate) const LINE_HEIGHT: f64 = 18.0;

/// Draws a key to the colours, in lines from `top` between `left` and `right`. Returns the height
/// that it took.
pub(crate) fn legend<'a>(
    mut svg: &mut String,
    entries: impl IntoIterator<Item = (&'a str, palette::Colour)>,
    (left, right): (f64, f64),
    top: f64,
) -> f64 {
    const SWATCH: f64 = 15.0;
    let (mut x, mut height) = (f64::INFINITY, 0.0);
    for (name, colour) in entries {
        let name = fit(name, (right - left - SWATCH).min(48.0 * CHAR_WIDTH));
        let width = SWATCH + text_width(&name);
        if x + width > right {
            (x, height) = (left, height + LINE_HEIGHT);
        }
        let baseline = top + height - 5.0;
        put!(
            svg,
            r#"<rect x="{x:.1}" y="{}" width="11" height="11" rx="2" fill="{colour}"/>"#,
            baseline - 10.0
        );
        put!(svg, "<text x=\"{:.1}\" y=\"{baseline}\">{}</text>\n", x + SWATCH, escape(&name));
        x += width + 2.0 * CHAR_WIDTH;
    }
    height
}

/// Draws notes in small print from `top`, wrapped between `left` and `right`. Returns the height
/// that they took.
pub(crate) fn footnotes(
    mut svg: &mut String,
    notes: &[String],
    (left, right): (f64, f64),
    top: f64,
) -> f64 {
    let mut lines: Vec<String> = Vec::new();
    for note in notes {
        let first = lines.len();
        for word in note.split(' ') {
            match lines[first..].last_mut() {
                Some(line) if text_width(line) + CHAR_WIDTH + text_width(word) <= right - left => {
                    line.extend([" ", word]);
                }
                _ => lines.push(fit(word, right - left).into_owned()),
            }
        }
    }
    for (line, number) in lines.iter().zip(1..) {
        let (y, faint) = (top + f64::from(number) * LINE_HEIGHT - 5.0, palette::FAINT_INK);
        put!(
            svg,
            "<text x=\"{left}\" y=\"{y}\" font-size=\"11\" fill=\"{faint}\">{}</text>\n",
            escape(line)
        );
    }
    lines.len() as f64 * LINE_HEIGHT
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn markup_and_control_characters_stay_text() {
        assert_eq!(
            escape("<a b=\"&\">\0\n\u{ffff}").to_string(),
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
