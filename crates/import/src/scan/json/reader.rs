//! Follows the structure of a document, and gives the values that are asked for.

use std::io::Read;

use foldhash::HashMap;
use jitlens_model::{Builder, Error, LossKind, Place, Result, limits};

use super::scanner::{Fault, Scanner};
use crate::scan::numbers::{Decimal, integer, split_sign};
use crate::scan::weights::Fixed;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Kind {
    Object,
    Array,
    String,
    /// A number, `true`, `false` or `null`.
    Word,
}

/// What the reader stands before.
#[derive(Clone, Copy, PartialEq)]
enum Next {
    Value,
    /// The value of a key that has none, as Octave 7 writes an empty array. It reads as `null`.
    AbsentValue,
    FirstMember,
    Comma,
}

pub(crate) struct Json<'a> {
    scanner: Scanner<'a>,
    /// The brackets that will close what is open.
    closers: Vec<u8>,
    next: Next,
}

impl<'a> Json<'a> {
    /// Stands before the document, having passed over any title or code fence.
    pub(crate) fn new(reader: &'a mut dyn Read) -> Result<Self> {
        Ok(Self { scanner: Scanner::new(reader)?, closers: Vec::new(), next: Next::Value })
    }

    pub(crate) fn place(&self) -> Place {
        self.scanner.place()
    }

    /// How many objects and arrays are open.
    pub(crate) fn depth(&self) -> usize {
        self.closers.len()
    }

    /// Whether the last error was that the input ends too early.
    pub(crate) fn is_cut(&self) -> bool {
        self.scanner.fault == Some(Fault::Cut)
    }

    /// The kind of the value that comes next.
    #[inline]
    pub(crate) fn peek(&mut self) -> Result<Kind> {
        if self.next != Next::Value {
            return Ok(Kind::Word);
        }
        Ok(match self.scanner.peek()? {
            b'{' => Kind::Object,
            b'[' => Kind::Array,
            b'"' => Kind::String,
            _ => Kind::Word,
        })
    }

    /// Enters an object. If that gives true, call [`Json::key`] until it gives `None`.
    #[inline]
    pub(crate) fn object(&mut self) -> Result<bool> {
        Ok(self.is_next(Kind::Object)? && self.enter(b'}')?)
    }

    /// Enters an array. If that gives true, call [`Json::item`] until it gives false.
    #[inline]
    pub(crate) fn array(&mut self) -> Result<bool> {
        Ok(self.is_next(Kind::Array)? && self.enter(b']')?)
    }

    /// The next key of the innermost object, or `None` on leaving it.
    #[inline(always)]
    pub(crate) fn key(&mut self) -> Result<Option<&[u8]>> {
        self.skip()?;
        if self.depth() > 0
            && let Some(key) = self.scanner.plain_key(self.next == Next::Comma)
        {
            self.next = Next::Value;
            return Ok(Some(self.scanner.lend(key)));
        }
        if self.member()? { self.read_key().map(Some) } else { Ok(None) }
    }

    /// Moves to the next item of the innermost array, or leaves it and gives false.
    #[inline]
    pub(crate) fn item(&mut self) -> Result<bool> {
        self.skip()?;
        self.member()
    }

    /// Calls `read` before each item, if the value is an array.
    #[inline]
    pub(crate) fn each_item(
        &mut self,
        mut read: impl FnMut(&mut Self) -> Result<()>,
    ) -> Result<()> {
        if self.array()? {
            while self.item()? {
                read(self)?;
            }
        }
        Ok(())
    }

    /// Calls `read` before the value of the key `name`, if the value is an object that has it.
    pub(crate) fn field(
        &mut self,
        name: &str,
        mut read: impl FnMut(&mut Self) -> Result<()>,
    ) -> Result<()> {
        if self.object()? {
            while let Some(key) = self.key()? {
                if key == name.as_bytes() {
                    read(self)?;
                }
            }
        }
        Ok(())
    }

    /// A string, with what is not UTF-8 replaced.
    #[inline]
    pub(crate) fn string(&mut self) -> Result<Option<&str>> {
        if !self.is_next(Kind::String)? {
            return Ok(None);
        }
        self.next = Next::Comma;
        self.scanner.text().map(Some)
    }

    /// Replaces `text` with a string, or empties it if the value is none.
    pub(crate) fn string_into(&mut self, text: &mut String) -> Result<()> {
        self.string()?.unwrap_or_default().clone_into(text);
        Ok(())
    }

    /// A number, `true`, `false` or `null`, as it is written.
    #[inline]
    pub(crate) fn word(&mut self) -> Result<Option<&[u8]>> {
        if !self.is_next(Kind::Word)? {
            return Ok(None);
        }
        match std::mem::replace(&mut self.next, Next::Comma) {
            Next::Value => self.scanner.word().map(Some),
            _ => Ok(Some(b"null")),
        }
    }

    /// A string's bytes or a word, for what producers write either way, such as a process id.
    /// `None` for `null`.
    #[inline]
    pub(crate) fn scalar(&mut self) -> Result<Option<&[u8]>> {
        if self.peek()? != Kind::String {
            return Ok(self.word()?.filter(|word| word != b"null"));
        }
        self.next = Next::Comma;
        self.scanner.string().map(Some)
    }

    /// A number that is not negative, rounded. Like the other numbers, it may be in quotes.
    #[inline(always)]
    pub(crate) fn unsigned(&mut self) -> Result<Option<u64>> {
        match self.plain_integer() {
            Some(whole) => Ok(Some(whole)),
            None => self.any_unsigned(),
        }
    }

    fn any_unsigned(&mut self) -> Result<Option<u64>> {
        let Some(text) = self.scalar()? else { return Ok(None) };
        Ok(integer(text).or_else(|| Decimal::parse(text)?.scaled(0)))
    }

    /// [`Json::unsigned`], if it fits in 32 bits, as a line or an index does.
    #[inline]
    pub(crate) fn small(&mut self) -> Result<Option<u32>> {
        Ok(self.unsigned()?.and_then(|number| number.try_into().ok()))
    }

    /// A number times 10^`power`, exactly and then rounded: microseconds give nanoseconds with 3.
    /// `None` on overflow.
    #[inline(always)]
    pub(crate) fn scaled(&mut self, power: u32) -> Result<Option<i64>> {
        match self.plain_integer() {
            Some(whole) => Ok((whole as i64).checked_mul(10i64.pow(power))),
            None => self.any_scaled(power),
        }
    }

    fn any_scaled(&mut self, power: u32) -> Result<Option<i64>> {
        let Some(text) = self.scalar()? else { return Ok(None) };
        let (sign, digits) = split_sign(text);
        let size = match integer(digits) {
            Some(whole) => whole.checked_mul(10u64.pow(power)),
            None => Decimal::parse(digits).and_then(|number| number.scaled(power as i32)),
        };
        Ok(size.and_then(|size| i64::try_from(size).ok()).map(|size| i64::from(sign) * size))
    }

    /// A weight, or a time whose unit is not known yet.
    pub(crate) fn fixed(&mut self) -> Result<Option<Fixed>> {
        let Some(text) = self.scalar()? else { return Ok(None) };
        Fixed::parse(text).map_err(|error| error.at(self.place()))
    }

    /// A finite number.
    pub(crate) fn float(&mut self) -> Result<Option<f64>> {
        let Some(text) = self.scalar()? else { return Ok(None) };
        if let Some(whole) = integer(text) {
            return Ok(Some(whole as f64));
        }
        let number = str::from_utf8(text).ok().and_then(|text| text.parse::<f64>().ok());
        Ok(number.filter(|number| number.is_finite()))
    }

    /// Gives what `read` makes of the next value. An object on one line, with no object in it, is looked up in
    /// `known` by its bytes, and so is parsed only once however often it recurs.
    #[inline]
    pub(crate) fn recurring<T: Copy>(
        &mut self,
        known: &mut HashMap<Vec<u8>, T>,
        read: impl FnOnce(&mut Self) -> Result<T>,
    ) -> Result<T> {
        const MOST_KNOWN: usize = 50_000;
        const LONGEST_KNOWN: usize = 1000;
        let is_object = self.peek()? == Kind::Object;
        let bytes = if is_object { self.scanner.through_brace(LONGEST_KNOWN) } else { None };
        let Some(bytes) = bytes else {
            return read(self);
        };
        if let Some(&value) = known.get(bytes) {
            self.scanner.advance_by(bytes.len());
            self.next = Next::Comma;
            return Ok(value);
        }
        let (bytes, start) = (bytes.to_vec(), self.scanner.offset());
        let value = read(self)?;
        // The brace may have been in a string, or that of an inner object.
        if self.scanner.offset() - start == bytes.len() as u64 && known.len() < MOST_KNOWN {
            known.insert(bytes, value);
        }
        Ok(value)
    }

    /// Passes over the value that comes next, if there is one.
    #[inline]
    pub(crate) fn skip(&mut self) -> Result<()> {
        if matches!(self.next, Next::Value | Next::AbsentValue) {
            self.skip_to(self.depth())
        } else {
            Ok(())
        }
    }

    /// Passes over everything until only `depth` objects and arrays are open.
    fn skip_to(&mut self, depth: usize) -> Result<()> {
        loop {
            match self.next {
                Next::Value | Next::AbsentValue => match self.peek()? {
                    Kind::Object => drop(self.enter(b'}')?),
                    Kind::Array => drop(self.enter(b']')?),
                    Kind::String | Kind::Word => drop(self.scalar()?),
                },
                _ if self.depth() <= depth => return Ok(()),
                _ => {
                    if self.member()? && self.closers.last() == Some(&b'}') {
                        self.read_key()?;
                    }
                }
            }
        }
    }

    /// Ends the reading, whose result was `outcome`. If the JSON was cut or broken, that is a loss
    /// where the importer `has_data` from before that place, and otherwise the error. A second
    /// document is a loss too.
    pub(crate) fn finish(
        mut self,
        outcome: Result<()>,
        has_data: bool,
        out: &mut Builder,
    ) -> Result<()> {
        match (outcome.and_then(|()| self.skip_to(0)), self.scanner.fault) {
            (Ok(()), _) => {
                if self.scanner.finds_another_document()? {
                    let message = "more JSON follows the first document and was skipped: give \
                                   each a file of its own";
                    out.lose(LossKind::Malformed, message, self.place());
                }
            }
            (Err(_), Some(Fault::Cut)) if has_data => {
                out.lose(LossKind::Cut, "the file is cut short: the JSON ends early", self.place());
            }
            (Err(_), Some(Fault::Malformed)) if has_data => {
                let message = "the JSON is broken, and the rest of it was skipped";
                out.lose(LossKind::Malformed, message, self.place());
            }
            (Err(error), _) => return Err(error),
        }
        Ok(())
    }

    #[inline(always)]
    fn plain_integer(&mut self) -> Option<u64> {
        if self.next != Next::Value {
            return None;
        }
        let number = self.scanner.plain_integer()?;
        self.next = Next::Comma;
        Some(number)
    }

    /// Whether the next value is of this kind. If it is not, it is skipped.
    #[inline]
    fn is_next(&mut self, kind: Kind) -> Result<bool> {
        if self.peek()? == kind {
            return Ok(true);
        }
        self.skip()?;
        Ok(false)
    }

    #[inline]
    fn enter(&mut self, closer: u8) -> Result<bool> {
        if self.depth() >= limits::NESTING {
            return Err(nesting_exceeded().at(self.place()));
        }
        self.scanner.advance();
        self.closers.push(closer);
        self.next = Next::FirstMember;
        Ok(true)
    }

    /// Moves to the next member of the innermost object or array, or leaves it and gives false.
    #[inline(always)]
    fn member(&mut self) -> Result<bool> {
        let Some(&closer) = self.closers.last() else { return Ok(false) };
        let mut byte = self.scanner.peek()?;
        if self.next == Next::Comma && byte != closer {
            if byte != b',' {
                return Err(self.scanner.malformed("a comma or a closing bracket"));
            }
            self.scanner.advance();
            byte = self.scanner.peek()?;
        }
        self.next = if byte == closer { Next::Comma } else { Next::Value };
        if byte == closer {
            self.scanner.advance();
            self.closers.pop();
        }
        Ok(byte != closer)
    }

    #[inline]
    fn read_key(&mut self) -> Result<&[u8]> {
        let (key, has_value) = self.scanner.key()?;
        self.next = if has_value { Next::Value } else { Next::AbsentValue };
        Ok(key)
    }
}

fn nesting_exceeded() -> Error {
    let limit = limits::NESTING;
    Error::limit(format!("the JSON is nested more than {limit} deep, which is the limit"))
        .with_help("record again with shallower stacks")
}
