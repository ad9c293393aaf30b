//! SVG to PNG, with one built-in font so that the result is the same on every machine.

use jitlens_model::{Error, Result};
use resvg::tiny_skia::{Pixmap, Transform};
use resvg::usvg::{Font, FontData, FontKey, FontResolver, Options, Resolvers, Tree};

/// A pixel takes four bytes, and as many again while it is encoded.
const MOST_PIXELS: f32 = 48e6;
/// Up to this many pixels, a picture is drawn at twice its size to be sharp on dense screens.
const MOST_PIXELS_DOUBLED: f32 = 4e6;

struct DejaVuSansMono;

impl FontResolver for DejaVuSansMono {
    fn select_font(&self, _: &Font) -> Option<FontKey> {
        Some(FontKey(0))
    }

    fn select_fallback(&self, _: char, _: &Font, _: &[FontKey]) -> Option<FontKey> {
        None
    }

    fn load(&self, _: FontKey) -> Option<FontData> {
        Some(FontData::new(dejavu::sans_mono::regular(), 0))
    }
}

pub(super) fn rasterise(svg: &str) -> Result<Vec<u8>> {
    let resolvers = Resolvers { font: &DejaVuSansMono, ..Resolvers::default() };
    let tree = Tree::from_str(svg, &Options::default(), &resolvers).map_err(cannot_draw)?;
    let (width, height) = (tree.size().width(), tree.size().height());
    if width * height > MOST_PIXELS {
        let reason = format!("{width} by {height} exceeds the limit of {MOST_PIXELS} pixels");
        return Err(cannot_draw(reason));
    }
    let scale = if width * height <= MOST_PIXELS_DOUBLED { 2.0 } else { 1.0 };
    let mut pixels = Pixmap::new((width * scale).ceil() as u32, (height * scale).ceil() as u32)
        .ok_or_else(|| cannot_draw("it has no area"))?;
    resvg::render(&tree, Transform::from_scale(scale, scale), &mut pixels.as_mut());
    pixels.encode_png().map_err(cannot_draw)
}

fn cannot_draw(reason: impl std::fmt::Display) -> Error {
    Error::limit(format!("the picture cannot be drawn as a PNG: {reason}"))
        .with_help("write it as an `.svg`")
}
