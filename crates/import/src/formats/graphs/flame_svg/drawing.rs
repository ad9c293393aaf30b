//! Collects the titled rectangles of an SVG as it streams past.

use bstr::ByteSlice;
use indexmap::IndexSet;
use jitlens_model::{Error, Place, Result, limits, saved};

use super::label::{Figures, Label};
use crate::scan::markup::{Tag, visible_tags};
use crate::scan::words::{decimal_word, eight_bytes};
use crate::stacks::flame_graph::overflow;

const NOT_DRAWN: &str = "no flame graph tool writes that; use the picture as it was drawn";

/// A rectangle with a title.
#[derive(Clone, Copy)]
pub(super) struct Shape {
    pub(super) title: Title,
    pub(super) left: f64,
    pub(super) width: f64,
    pub(super) y: f64,
    pub(super) height: f32,
}

#[derive(Clone, Copy)]
pub(super) struct Title {
    /// Where it is in the file.
    pub(super) byte: u64,
    /// The whole title, if it has no figures. Like `unit`, it indexes [`Drawing::texts`].
    pub(super) name: u32,
    pub(super) unit: u32,
    pub(super) figures: Option<Figures>,
}

#[derive(Default)]
pub(super) struct Drawing {
    pub(super) shapes: Vec<Shape>,
    /// Still escaped.
    pub(super) texts: IndexSet<Box<[u8]>, foldhash::fast::RandomState>,
    /// Where there is a frame's label with no rectangle that can be read.
    pub(super) unplaced: Vec<Place>,
    /// The profile that jitlens put in the picture.
    pub(super) saved: Vec<u8>,
    /// Its `</svg>` has been read.
    pub(super) is_whole: bool,
    /// It is what flamegraph.pl and inferno draw for empty input.
    pub(super) is_error_message: bool,
    /// It is jitlens's picture of a diff.
    pub(super) is_comparison: bool,
    /// It belongs to the next rectangle.
    title: Option<Title>,
    bytes_read: u64,
    depth: u64,
    open_pictures: usize,
}

impl Drawing {
    pub(super) fn read(&mut self, block: &[u8]) -> Result<()> {
        // A name with nothing after it is cut, and may be the start of another.
        for tag in visible_tags(block).filter(|tag| !tag.rest.is_empty()) {
            let byte = self.bytes_read + tag.offset as u64;
            self.read_tag(&tag, byte).map_err(|error| error.at(Place::Byte(byte)))?;
        }
        self.bytes_read += block.len() as u64;
        Ok(())
    }

    /// The shapes that are labelled as frames.
    pub(super) fn labelled(&self) -> impl Iterator<Item = (&Shape, Figures)> {
        self.shapes.iter().filter_map(|shape| Some((shape, shape.title.figures?)))
    }

    fn read_tag(&mut self, tag: &Tag<'_>, byte: u64) -> Result<()> {
        self.depth = self.depth.saturating_add_signed(tag.depth_change());
        if self.depth > limits::NESTING as u64 {
            let limit = limits::NESTING;
            let message = format!("elements are nested more than {limit} deep, which is the limit");
            return Err(Error::limit(message).with_help(NOT_DRAWN));
        }
        match tag.name {
            b"title" => {
                self.pass_over_title();
                self.title = Some(self.read_title(content(tag), byte)?);
            }
            b"rect" => self.read_rectangle(tag, byte)?,
            b"svg" => self.open_picture(tag)?,
            b"/svg" => {
                self.open_pictures = self.open_pictures.saturating_sub(1);
                self.is_whole = self.open_pictures == 0;
            }
            b"text" if self.shapes.is_empty() => {
                self.is_error_message |= content(tag).starts_with(b"ERROR: No valid input");
            }
            b"metadata" => self.read_metadata(content(tag))?,
            b"!ENTITY" => {
                let message = "this SVG declares XML entities, which are never expanded";
                return Err(Error::limit(message).with_help(NOT_DRAWN));
            }
            _ => {}
        }
        Ok(())
    }

    fn read_rectangle(&mut self, tag: &Tag<'_>, byte: u64) -> Result<()> {
        if self.title.is_none()
            && let Some(text) = hover_text(tag)
        {
            self.title = Some(self.read_title(text, byte)?);
        }
        let Some(shape) = self.title.and_then(|title| Shape::of(tag, title)) else {
            self.pass_over_title();
            return Ok(());
        };
        self.title = None;
        self.shapes.push(shape);
        check_size(self.shapes.len() * size_of::<Shape>())
    }

    fn open_picture(&mut self, tag: &Tag<'_>) -> Result<()> {
        if self.is_whole && !self.shapes.is_empty() {
            let message = "a second picture starts in this file, and their frames would mix";
            let help = "keep one picture in a file; several files are added up";
            return Err(Error::invalid(message).with_help(help));
        }
        self.open_pictures += 1;
        self.is_whole = false;
        self.is_comparison |= tag.value("data-jitlens") == Some(b"diff");
        Ok(())
    }

    /// A saved profile can take several elements, of which only the first has the marker.
    fn read_metadata(&mut self, text: &[u8]) -> Result<()> {
        if !self.saved.is_empty() || text.starts_with(saved::MARKER.as_bytes()) {
            self.saved.extend_from_slice(text);
        }
        check_size(self.saved.len())
    }

    fn read_title(&mut self, text: &[u8], byte: u64) -> Result<Title> {
        let Some(label) = Label::parse(text) else {
            return Ok(Title {
                byte,
                name: self.intern(text),
                unit: self.intern(b""),
                figures: None,
            });
        };
        let figures = Some(label.figures().ok_or_else(overflow)?);
        Ok(Title { byte, name: self.intern(label.name), unit: self.intern(label.unit), figures })
    }

    fn intern(&mut self, text: &[u8]) -> u32 {
        let index = match self.texts.get_index_of(text) {
            Some(index) => index,
            None => self.texts.insert_full(text.into()).0,
        };
        index as u32
    }

    pub(super) fn text(&self, number: u32) -> &[u8] {
        &self.texts[number as usize]
    }

    /// Drops a title that has found no rectangle. That is a loss only if it was a frame's.
    fn pass_over_title(&mut self) {
        if let Some(Title { byte, figures: Some(_), .. }) = self.title.take() {
            self.unplaced.push(Place::Byte(byte));
        }
    }
}

fn check_size(bytes: usize) -> Result<()> {
    if bytes <= limits::WHOLE_BYTES {
        return Ok(());
    }
    let limit = limits::WHOLE_BYTES >> 20;
    let message = format!("the picture's frames take more than {limit} MiB, which is the limit");
    Err(Error::limit(message).with_help("read the recording that it was drawn from"))
}

/// The text after a tag, less the indentation that a formatter may have put before it.
fn content<'a>(tag: &Tag<'a>) -> &'a [u8] {
    let content = tag.content();
    if matches!(content, [b'\r' | b'\n', ..]) { content.trim_ascii() } else { content }
}

/// Until 2013 there were no titles, and quotes in a name were not escaped.
fn hover_text<'a>(tag: &Tag<'a>) -> Option<&'a [u8]> {
    let (_, rest) = tag.rest.split_once_str("onmouseover=\"s('")?;
    let (text, _) = rest.rsplit_once_str("')")?;
    Some(text)
}

impl Shape {
    fn of(rect: &Tag<'_>, title: Title) -> Option<Self> {
        let [mut x, mut y, mut width, mut height, mut exact_x, mut exact_width] = [None; 6];
        for (name, value) in rect.attributes() {
            match name {
                b"x" => x = Some(value),
                b"y" => y = Some(value),
                b"width" => width = Some(value),
                b"height" => height = Some(value),
                b"fg:x" => exact_x = Some(value),
                b"fg:w" => exact_width = Some(value),
                // flamegraph.pl's colours and corners come last. Only inferno has percentages.
                b"fill" if height.and(y).is_some() && x.and(width).is_some_and(is_in_pixels) => {
                    break;
                }
                _ => {}
            }
        }
        let (x, width) = match (exact_x, exact_width) {
            // inferno also gives positions in counts.
            (Some(x), Some(width)) => (x, width),
            // A minifier leaves out an `x` of 0.
            _ => (x.unwrap_or(b"0"), width?),
        };
        let height = height.and_then(length).unwrap_or_default() as f32;
        Some(Self { title, left: length(x)?, width: length(width)?, y: length(y?)?, height })
    }
}

fn is_in_pixels(value: &[u8]) -> bool {
    !value.ends_with(b"%")
}

fn length(value: &[u8]) -> Option<f64> {
    // Nearly all are like `37` or `66.9`.
    let (whole, digits) = decimal_word(eight_bytes(value));
    match value[digits..] {
        [] if digits > 0 => return Some(whole as f64),
        [b'.', tenths @ b'0'..=b'9'] => {
            return Some((whole * 10 + u64::from(tenths - b'0')) as f64 / 10.0);
        }
        _ => {}
    }
    let text = str::from_utf8(value).ok()?;
    let number = text.strip_suffix('%').or(text.strip_suffix("px")).unwrap_or(text);
    let number: f64 = number.parse().or_else(|_| number.replace(',', ".").parse()).ok()?;
    if number.is_finite() { Some(number) } else { None }
}
