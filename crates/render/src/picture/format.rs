//! Output as SVG or PNG.

use std::io::Write;
use std::path::Path;

use jitlens_model::{Error, Result};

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
            Self::Png => Ok(out.write_all(&super::png::rasterise(svg)?)?),
        }
    }
}
