//! One input as clean bytes: unpacked, UTF-8 if it had a byte-order mark, and rid of a log
//! collector's prefixes.
//!
//! It never seeks, so a pipe is as good as a file.

pub(crate) mod foreign;
mod prefix;
mod text;
mod tidy;
mod unpack;

use std::borrow::Cow;
use std::io::{self, Cursor, Read};

use encoding_rs_io::DecodeReaderBytesBuilder;
use jitlens_model::{Builder, Error, Result, limits};

use crate::Options;
pub(crate) use text::{is_text, record_too_long, strip_colours};
use tidy::Tidy;
use unpack::{DamageReport, Stream, unpack};

/// How much of an input decides whether its lines need tidying.
const TIDY_HEAD: usize = 64 << 10;

/// What an importer reads from.
pub struct Input<'a> {
    /// Bytes that were read ahead, to be looked at. Reading takes them first.
    head: Cursor<Vec<u8>>,
    rest: Stream<'a>,
    rest_is_empty: bool,
    damage: DamageReport,
    pub(crate) options: &'a Options,
}

impl<'a> Input<'a> {
    pub(crate) fn new(reader: impl Read + Send + 'a, options: &'a Options) -> Result<Self> {
        let damage = DamageReport::default();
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
        if memchr::memchr(text::ESCAPE, &head).is_some() && is_text(&head) {
            let length = strip_colours(head.to_mut());
            head.to_mut().truncate(length);
        }
        Ok(head)
    }

    /// Whether the last call of [`Input::head`] gave the whole input.
    pub(crate) fn fits_in_head(&self) -> bool {
        self.rest_is_empty
    }

    /// All that is left, for a format that cannot be streamed.
    pub(crate) fn read_whole(&mut self) -> Result<Vec<u8>> {
        let mut bytes = Vec::new();
        self.take(limits::WHOLE_BYTES as u64).read_to_end(&mut bytes)?;
        if bytes.len() == limits::WHOLE_BYTES {
            let limit = limits::WHOLE_BYTES >> 20;
            let message =
                format!("this format is read whole, and the limit for that is {limit} MiB");
            return Err(Error::limit(message).with_help("record a shorter run"));
        }
        Ok(bytes)
    }

    /// Records a loss if the compressed stream was broken.
    pub(crate) fn report_damage(&self, out: &mut Builder) {
        if let Some(damage) = self.damage.get() {
            out.lose_many(damage.kind, &damage.message, 1);
        }
    }

    /// Names the deeper cause of an error, if the compressed stream was broken.
    pub(crate) fn explain(&self, error: Error) -> Error {
        let Some(damage) = self.damage.get() else { return error };
        Error::invalid(format!("{}; in what is left, {error}", damage.message))
            .with_help("copy or record the file again")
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
