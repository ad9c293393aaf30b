//! Collects the titled rectangles of an SVG as it streams past.

use indexmap::IndexSet;
use jitlens_model::{Error, Place, Result, limits, saved};

use super::label::{Figures, Label};
use super::markup::{Tag, Tags};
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
    pub(super) is_whole: bool,
    /// It is what flamegraph.pl and inferno draw for empty input.
    pub(super) is_error_message: bool,
    /// It is jitlens's picture of a diff.
    pub(super) is_comparison: bool,
    /// It belongs to the next rectangle.
    title: Option<Title>,
    bytes_read: u64,
    depth: usize,
    open_pictures: usize,
}

impl Drawing {
    pub(super) fn read(&mut self, block: &[u8]) -> Result<()> {
        for tag in Tags::new(block) {
            let byte = self.bytes_read + tag.start as u64;
            self.read_tag(&tag, byte).map_err(|error| error.at(Place::Byte(byte)))?;
        }
        self.bytes_read += block.len() as u64;
        Ok(())
    }

    fn read_tag(&mut self, tag: &Tag<'_>, byte: u64) -> Result<()> {
        if tag.text.starts_with(b"/") {
            self.depth = self.depth.saturating_sub(1);
            if tag.is("/svg") {
                self.open_pictures = self.open_pictures.saturating_sub(1);
                self.is_whole = self.open_pictures == 0;
            }
            return Ok(());
        }
        self.depth += usize::from(tag.opens_element());
        if self.depth > limits::NESTING {
            let message = format!(
                "elements are nested more than {} deep, which is the limit",
                limits::NESTING
            );
            return Err(Error::limit(message).with_help(NOT_DRAWN));
        }
        if tag.is("title") {
            self.pass_over_title();
            self.title = Some(self.read_title(tag.content(), byte)?);
        } else if tag.is("rect") {
            if let Some(text) = self.title.is_none().then(|| tag.hover_text()).flatten() {
                self.title = Some(self.read_title(text, byte)?);
            }
            match self.title.and_then(|title| Shape::of(tag, title)) {
                Some(shape) => self.add(shape)?,
                None => self.pass_over_title(),
            }
        } else if tag.is("svg") {
            if self.is_whole && !self.shapes.is_empty() {
                return Err(Error::invalid(
                    "a second picture starts in this file, and their frames would mix",
                )
                .with_help("keep one picture in a file; several files are added up"));
            }
            (self.open_pictures, self.is_whole) = (self.open_pictures + 1, false);
            self.is_comparison |= tag.attribute("data-jitlens") == Some(b"diff");
        } else if tag.is("text") && self.shapes.is_empty() {
            self.is_error_message |= tag.content().starts_with(b"ERROR: No valid input");
        } else if tag.is("metadata")
            && (!self.saved.is_empty() || tag.content().starts_with(saved::MARKER.as_bytes()))
        {
            self.saved.extend_from_slice(tag.content());
            if self.saved.len() > limits::WHOLE_BYTES {
                return Err(too_large());
            }
        } else if tag.is("!ENTITY") {
            return Err(Error::limit("this SVG declares XML entities, which are never expanded")
                .with_help(NOT_DRAWN));
        }
        Ok(())
    }

    fn read_title(&mut self, text: &[u8], byte: u64) -> Result<Title> {
        let label = Label::parse(text);
        let figures = label.map(|label| label.figures().ok_or_else(overflow)).transpose()?;
        let (name, unit) = label.map_or((text, &[][..]), |label| (label.name, label.unit));
        Ok(Title { byte, name: self.intern(name), unit: self.intern(unit), figures })
    }

    fn intern(&mut self, text: &[u8]) -> u32 {
        self.texts.get_index_of(text).unwrap_or_else(|| self.texts.insert_full(text.into()).0)
            as u32
    }

    pub(super) fn text(&self, number: u32) -> &[u8] {
        &self.texts[number as usize]
    }

    fn add(&mut self, shape: Shape) -> Result<()> {
        self.title = None;
        self.shapes.push(shape);
        if self.shapes.len() * size_of::<Shape>() > limits::WHOLE_BYTES {
            Err(too_large())
        } else {
            Ok(())
        }
    }

    fn pass_over_title(&mut self) {
        let label = self.title.take().filter(|title| title.figures.is_some());
        self.unplaced.extend(label.map(|title| Place::Byte(title.byte)));
    }
}

fn too_large() -> Error {
    Error::limit(format!(
        "the picture's frames take more than {} MiB, which is the limit",
        limits::WHOLE_BYTES >> 20
    ))
    .with_help("read the recording that it was drawn from")
}

impl Shape {
    fn of(rect: &Tag<'_>, title: Title) -> Option<Self> {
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
        let height = height.and_then(length).unwrap_or_default() as f32;
        Some(Self { title, left: length(x)?, width: length(width)?, y: length(y?)?, height })
    }
}

fn length(value: &[u8]) -> Option<f64> {
    let text = str::from_utf8(value).ok()?;
    let number = text.strip_suffix('%').or(text.strip_suffix("px")).unwrap_or(text);
    number
        .parse()
        .or_else(|_| number.replace(',', ".").parse())
        .ok()
        .filter(|number: &f64| number.is_finite())
}
