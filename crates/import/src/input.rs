//! One input as clean bytes: unpacked, UTF-8 if it had a byte-order mark, and rid of a log
//! collector's prefixes.
//!
//! It never seeks, so a pipe is as good as a file.

pub(crate) mod foreign;
mod prefix;
mod tidy;
mod unpack;

use std::borrow::Cow;
use std::io::{self, Cursor, Read};

use encoding_rs_io::DecodeReaderBytesBuilder;
use jitlens_model::{Builder, Error, Result, limits};

use crate::Options;
use tidy::Tidy;
pub(crate) use tidy::strip_colours;
use unpack::{Damage, unpack};

type Stream<'a> = Box<dyn Read + Send + 'a>;

/// How much of an input decides whether its lines need tidying.
const TIDY_HEAD: usize = 64 << 10;

pub struct Input<'a> {
    /// Bytes that were read ahead, to be looked at. Reading takes them first.
    head: Cursor<Vec<u8>>,
    rest: Stream<'a>,
    rest_is_empty: bool,
    damage: Damage,
    pub(crate) options: &'a Options,
}

impl<'a> Input<'a> {
    pub(crate) fn new(reader: impl Read + Send + 'a, options: &'a Options) -> Result<Self> {
        let damage = Damage::default();
        let bytes = unpack(Box::new(reader), damage.clone())?;
        let text = DecodeReaderBytesBuilder::new().utf8_passthru(true).strip_bom(true).build(bytes);
        let mut input = Self {
            head: Cursor::default(),
            rest: Box::new(text),
            rest_is_empty: false,
            damage,
            options,
        };
        input.read_ahead(TIDY_HEAD)?;
        if let Some(plan) = tidy::plan(input.head.get_ref()) {
            let rest = Box::new(Tidy::new(input.head.chain(input.rest), plan));
            input = Self { head: Cursor::default(), rest, rest_is_empty: false, ..input };
        }
        Ok(input)
    }

    fn read_ahead(&mut self, size: usize) -> io::Result<()> {
        let head = self.head.get_mut();
        if !self.rest_is_empty && head.len() < size {
            head.reserve(size - head.len());
            self.rest.by_ref().take((size - head.len()) as u64).read_to_end(head)?;
            self.rest_is_empty = head.len() < size;
        }
        Ok(())
    }

    /// At least the first `size` bytes, less colour codes, without consuming them. Call it before
    /// reading.
    pub(crate) fn head(&mut self, size: usize) -> Result<Cow<'_, [u8]>> {
        self.read_ahead(size)?;
        let mut head = Cow::from(self.head.get_ref());
        if memchr::memchr(tidy::ESCAPE, &head).is_some() && is_text(&head) {
            let length = strip_colours(head.to_mut());
            head.to_mut().truncate(length);
        }
        Ok(head)
    }

    pub(crate) fn fits_in_head(&self) -> bool {
        self.rest_is_empty
    }

    /// All that is left, for a format that cannot be streamed.
    pub(crate) fn read_whole(&mut self) -> Result<Vec<u8>> {
        let mut bytes = Vec::new();
        if self.take(limits::WHOLE_BYTES as u64).read_to_end(&mut bytes)? == limits::WHOLE_BYTES {
            let limit = limits::WHOLE_BYTES >> 20;
            return Err(Error::limit(format!(
                "this format is read whole, and the limit for that is {limit} MiB"
            ))
            .with_help("record a shorter run"));
        }
        Ok(bytes)
    }

    pub(crate) fn report_damage(&self, out: &mut Builder) {
        if let Some((kind, message)) = self.damage.get() {
            out.lose_many(*kind, message, 1);
        }
    }

    /// Names the deeper cause of an error, if the compressed stream was broken.
    pub(crate) fn explain(&self, error: Error) -> Error {
        match self.damage.get() {
            Some((_, damage)) => Error::invalid(format!("{damage}; in what is left, {error}"))
                .with_help("copy or record the file again"),
            None => error,
        }
    }
}

impl Read for Input<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        match self.head.read(buffer)? {
            0 if !self.rest_is_empty => self.rest.read(buffer),
            count => Ok(count),
        }
    }
}

/// Whether the start of `bytes` has next to none of the control characters that binary formats are
/// full of.
pub(crate) fn is_text(bytes: &[u8]) -> bool {
    let start = &bytes[..bytes.len().min(1024)];
    let controls =
        start.iter().filter(|&&byte| byte < b' ' && !b"\t\n\r\x0c\x1b".contains(&byte)).count();
    controls * 50 <= start.len()
}
