//! The fields of a profile's outermost message, one at a time, so that a cut file gives those
//! before the cut.

use jitlens_model::{Builder, Error, LossKind, Place, Result};
use prost::Message;

/// Far more than the deepest stack needs. A decoded record can be sixteen times its size.
const MESSAGE_BYTES: usize = 16 << 20;

pub(super) enum Field<'a> {
    SampleType(&'a [u8]),
    Sample(&'a [u8]),
    Mapping(&'a [u8]),
    Location(&'a [u8]),
    Function(&'a [u8]),
    String(&'a [u8]),
    DropFrames(u64),
    Time(u64),
    DefaultType(u64),
    Other,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Stop {
    Cut,
    Malformed,
}

pub(super) struct Fields<'a> {
    size: usize,
    rest: &'a [u8],
    /// Where the last field starts.
    start: usize,
    /// Why they ended before the bytes did.
    pub(super) stop: Option<Stop>,
}

impl<'a> Fields<'a> {
    pub(super) fn new(bytes: &'a [u8]) -> Self {
        Self { size: bytes.len(), rest: bytes, start: 0, stop: None }
    }

    pub(super) fn place(&self) -> Place {
        Place::Byte(self.start as u64)
    }

    /// The message in the last field, or `None` and a loss.
    pub(super) fn decode<M: Message + Default>(
        &self,
        bytes: &[u8],
        out: &mut Builder,
    ) -> Result<Option<M>> {
        if bytes.len() > MESSAGE_BYTES {
            let message =
                format!("a record is larger than {} MiB, which is the limit", MESSAGE_BYTES >> 20);
            return Err(Error::limit(message)
                .with_help("check that the file is not damaged")
                .at(self.place()));
        }
        let message = M::decode(bytes).ok();
        if message.is_none() {
            out.lose(LossKind::Malformed, "skipped a record that cannot be read", self.place());
        }
        Ok(message)
    }

    fn varint(&mut self) -> Result<u64, Stop> {
        let last = self.rest.iter().take(10).position(|&byte| byte < 0x80);
        let last = last.ok_or(if self.rest.len() < 10 { Stop::Cut } else { Stop::Malformed })?;
        let bytes = self.bytes(last as u64 + 1)?;
        Ok(bytes.iter().rfold(0, |value, byte| value << 7 | u64::from(byte & 0x7f)))
    }

    fn bytes(&mut self, length: u64) -> Result<&'a [u8], Stop> {
        let length = usize::try_from(length).map_err(|_| Stop::Cut)?;
        self.rest.split_off(..length).ok_or(Stop::Cut)
    }

    fn delimited(&mut self) -> Result<&'a [u8], Stop> {
        self.varint().and_then(|length| self.bytes(length))
    }

    fn field(&mut self) -> Result<Field<'a>, Stop> {
        const VARINT: u64 = 0;
        const DELIMITED: u64 = 2;
        let key = self.varint()?;
        match (key >> 3, key & 7) {
            (1, DELIMITED) => self.delimited().map(Field::SampleType),
            (2, DELIMITED) => self.delimited().map(Field::Sample),
            (3, DELIMITED) => self.delimited().map(Field::Mapping),
            (4, DELIMITED) => self.delimited().map(Field::Location),
            (5, DELIMITED) => self.delimited().map(Field::Function),
            (6, DELIMITED) => self.delimited().map(Field::String),
            (7, VARINT) => self.varint().map(Field::DropFrames),
            (9, VARINT) => self.varint().map(Field::Time),
            (14, VARINT) => self.varint().map(Field::DefaultType),
            (8 | 10 | 12 | 13 | 15.., VARINT) => self.varint().map(|_| Field::Other),
            (11 | 13 | 16.., DELIMITED) => self.delimited().map(|_| Field::Other),
            (16.., 1) => self.bytes(8).map(|_| Field::Other),
            (16.., 5) => self.bytes(4).map(|_| Field::Other),
            _ => Err(Stop::Malformed),
        }
    }
}

impl<'a> Iterator for Fields<'a> {
    type Item = Field<'a>;

    fn next(&mut self) -> Option<Field<'a>> {
        if self.rest.is_empty() || self.stop.is_some() {
            return None;
        }
        self.start = self.size - self.rest.len();
        match self.field() {
            Ok(field) => Some(field),
            Err(stop) => {
                self.stop = Some(stop);
                None
            }
        }
    }
}
