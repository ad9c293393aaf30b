//! Finds the labelled rectangles of an SVG.
//!
//! This is not an XML parser, since real flame graphs are often not XML: some have bare quotes inside attributes, and
//! some are not UTF-8. It relies only on `<` never standing in text or in a value.

use bstr::ByteSlice;
use jitlens_model::{Error, Place, Result, limits, saved};
use memchr::{memchr, memmem};

use super::label::Label;

/// What stands between one `<` and the next: a tag, and the text after it.
pub(super) struct Tag<'a> {
    pub(super) start: usize,
    pub(super) text: &'a [u8],
}

impl<'a> Tag<'a> {
    pub(super) fn is(&self, name: &str) -> bool {
        let after = self.text.strip_prefix(name.as_bytes()).and_then(<[u8]>::first);
        after.is_some_and(|byte| matches!(byte, b'>' | b'/') || byte.is_ascii_whitespace())
    }

    fn attributes(&self) -> impl Iterator<Item = (&'a [u8], &'a [u8])> {
        let mut rest = self.text;
        std::iter::from_fn(move || {
            let open = rest.iter().position(|byte| matches!(byte, b'"' | b'\''))?;
            let length = rest[open + 1..].iter().position(|&byte| byte == rest[open])?;
            let before = rest[..open].trim_ascii_end().strip_suffix(b"=")?.trim_ascii_end();
            let name = before.rsplit(u8::is_ascii_whitespace).next()?;
            let value = &rest[open + 1..][..length];
            rest = &rest[open + length + 2..];
            Some((name, value))
        })
    }

    pub(super) fn attribute(&self, name: &str) -> Option<&'a [u8]> {
        self.attributes().find(|(found, _)| *found == name.as_bytes()).map(|(_, value)| value)
    }

    /// The text after the tag, less the indentation that a formatter may have put before it.
    fn content(&self) -> &'a [u8] {
        let content = memchr(b'>', self.text).map_or(&[][..], |end| &self.text[end + 1..]);
        if matches!(content, [b'\r' | b'\n', ..]) { content.trim_ascii() } else { content }
    }

    fn opens_element(&self) -> bool {
        self.text.first().is_some_and(u8::is_ascii_alphabetic)
            && memchr(b'>', self.text).is_some_and(|end| !self.text[..end].ends_with(b"/"))
    }

    /// Until 2013 there were no titles, and quotes in a name were not escaped.
    fn hover_text(&self) -> Option<&'a [u8]> {
        let (_, rest) = self.text.split_once_str("onmouseover=\"s('")?;
        Some(rest.rsplit_once_str("')")?.0)
    }
}

/// Passes over comments and CDATA, where scripts mention tags.
pub(super) struct Tags<'a> {
    text: &'a [u8],
    next: Option<usize>,
}

impl<'a> Tags<'a> {
    pub(super) fn new(text: &'a [u8]) -> Self {
        Self { text, next: memchr(b'<', text) }
    }
}

impl<'a> Iterator for Tags<'a> {
    type Item = Tag<'a>;

    fn next(&mut self) -> Option<Tag<'a>> {
        loop {
            let start = self.next.take()?;
            let rest = &self.text[start + 1..];
            let skipped = match rest {
                [b'!', b'-', b'-', ..] => memmem::find(rest, b"-->")?,
                [b'!', b'[', ..] => memmem::find(rest, b"]]>")?,
                _ => 0,
            };
            let length = memchr(b'<', &rest[skipped..]).map(|length| skipped + length);
            self.next = length.map(|length| start + 1 + length);
            if skipped == 0 {
                return Some(Tag { start, text: &rest[..length.unwrap_or(rest.len())] });
            }
        }
    }
}

/// A rectangle with a title.
pub(super) struct Shape<'a> {
    pub(super) start: usize,
    pub(super) title: &'a [u8],
    pub(super) label: Option<Label<'a>>,
    pub(super) left: f64,
    pub(super) width: f64,
    pub(super) y: f64,
    pub(super) height: &'a [u8],
}

impl<'a> Shape<'a> {
    fn of(rect: &Tag<'a>, title: &'a [u8]) -> Option<Self> {
        let [mut x, mut y, mut width, mut height, mut exact_x, mut exact_width] = [None; 6];
        for (name, value) in rect.attributes() {
            *match name {
                b"x" => &mut x,
                b"y" => &mut y,
                b"width" => &mut width,
                b"height" => &mut height,
                b"fg:x" => &mut exact_x,
                b"fg:w" => &mut exact_width,
                _ => continue,
            } = Some(value);
        }
        // inferno also gives positions in counts. A minifier leaves out an `x` of 0.
        let (x, width) = exact_x.zip(exact_width).or(Some(x.unwrap_or(b"0")).zip(width))?;
        let (left, width, y) = (length(x)?, length(width)?, length(y?)?);
        let label = Label::parse(title);
        Some(Self { start: rect.start, title, label, left, width, y, height: height.unwrap_or_default() })
    }
}

fn length(value: &[u8]) -> Option<f64> {
    let text = str::from_utf8(value).ok()?;
    let number = text.strip_suffix('%').or(text.strip_suffix("px")).unwrap_or(text);
    number.parse().or_else(|_| number.replace(',', ".").parse()).ok().filter(|number: &f64| number.is_finite())
}

#[derive(Default)]
pub(super) struct Drawing<'a> {
    pub(super) shapes: Vec<Shape<'a>>,
    /// Where there is a frame's label with no rectangle that can be read.
    pub(super) unplaced: Vec<usize>,
    /// The profile that jitlens put in the picture.
    pub(super) saved: Option<&'a [u8]>,
    pub(super) is_whole: bool,
}

impl<'a> Drawing<'a> {
    pub(super) fn scan(text: &'a [u8]) -> Result<Self> {
        let mut drawing = Self::default();
        let (mut depth, mut open_pictures) = (0usize, 0usize);
        let mut title: Option<Tag<'a>> = None;
        for tag in Tags::new(text) {
            let place = Place::Byte(tag.start as u64);
            if tag.text.starts_with(b"/") {
                depth = depth.saturating_sub(1);
                if tag.is("/svg") {
                    open_pictures = open_pictures.saturating_sub(1);
                    drawing.is_whole = open_pictures == 0;
                }
                continue;
            }
            depth += usize::from(tag.opens_element());
            if depth > limits::NESTING {
                let message = format!("elements are nested more than {} deep, which is the limit", limits::NESTING);
                return Err(Error::limit(message).with_help(NOT_DRAWN).at(place));
            }
            if tag.is("title") {
                drawing.pass_over(title.replace(tag));
            } else if tag.is("rect") {
                let title = title.take();
                let text = title.as_ref().map(Tag::content).or_else(|| tag.hover_text());
                match text.and_then(|text| Shape::of(&tag, text)) {
                    Some(shape) => drawing.shapes.push(shape),
                    None => drawing.pass_over(title),
                }
            } else if tag.is("svg") {
                if drawing.is_whole && !drawing.shapes.is_empty() {
                    let error = Error::invalid("a second picture starts in this file, and their frames would mix");
                    return Err(error.with_help("keep one picture in a file; several files are added up").at(place));
                }
                (open_pictures, drawing.is_whole) = (open_pictures + 1, false);
            } else if tag.is("metadata") && tag.content().starts_with(saved::MARKER.as_bytes()) {
                drawing.saved = Some(tag.content());
            } else if tag.is("!ENTITY") {
                let error = Error::limit("this SVG declares XML entities, which are never expanded");
                return Err(error.with_help(NOT_DRAWN).at(place));
            }
        }
        Ok(drawing)
    }

    fn pass_over(&mut self, title: Option<Tag<'_>>) {
        self.unplaced.extend(title.filter(|title| Label::parse(title.content()).is_some()).map(|title| title.start));
    }
}

const NOT_DRAWN: &str = "no flame graph tool writes that; use the picture as it was drawn";
