//! Pulls values from JSON of any size and depth, with no document tree.
//!
//! ```text
//! json.object()?;
//! while let Some(key) = json.key()? {
//!     match key {
//!         b"name" => name = json.string()?.map(str::to_owned),
//!         b"ids" => json.each_item(|json| Ok(ids.extend(json.unsigned()?)))?,
//!         _ => {}
//!     }
//! }
//! ```
//!
//! A value that is not asked for is skipped. So is one of another type than was asked for, which
//! gives `None`. Producers' slips are accepted: a comma before a closing bracket, `NaN` and
//! `Infinity`, and a key with no value.

mod scanner;
mod sniff;

use std::io::Read;

use jitlens_model::{Builder, Error, LossKind, Place, Result, limits};

use crate::scan::numbers::{Decimal, integer};
use crate::scan::weights::Fixed;
use scanner::{Fault, Scanner};
pub(crate) use sniff::{has_path, may_go_on};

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
    #[inline]
    pub(crate) fn key(&mut self) -> Result<Option<&[u8]>> {
        self.skip()?;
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
    #[inline]
    pub(crate) fn unsigned(&mut self) -> Result<Option<u64>> {
        Ok(self
            .scalar()?
            .and_then(|text| integer(text).or_else(|| Decimal::parse(text)?.scaled(0))))
    }

    /// [`Json::unsigned`], if it fits in 32 bits, as a line or an index does.
    #[inline]
    pub(crate) fn small(&mut self) -> Result<Option<u32>> {
        Ok(self.unsigned()?.and_then(|number| number.try_into().ok()))
    }

    /// A number times 10^`power`, exactly and then rounded: microseconds give nanoseconds with 3.
    /// `None` on overflow.
    #[inline]
    pub(crate) fn scaled(&mut self, power: u32) -> Result<Option<i64>> {
        let Some(text) = self.scalar()? else { return Ok(None) };
        let (sign, digits) = text.strip_prefix(b"-").map_or((1, text), |digits| (-1, digits));
        let size = match integer(digits) {
            Some(whole) => whole.checked_mul(10u64.pow(power)),
            None => Decimal::parse(digits).and_then(|number| number.scaled(power as i32)),
        };
        Ok(size.and_then(|size| i64::try_from(size).ok()).map(|size| sign * size))
    }

    /// A weight, or a time whose unit is not known yet.
    pub(crate) fn fixed(&mut self) -> Result<Option<Fixed>> {
        self.scalar()?.map_or(Ok(None), Fixed::parse).map_err(|error| error.at(self.place()))
    }

    /// A finite number.
    pub(crate) fn float(&mut self) -> Result<Option<f64>> {
        let parse = |text| {
            integer(text)
                .map(|whole| whole as f64)
                .or_else(|| str::from_utf8(text).ok()?.parse().ok())
        };
        Ok(self.scalar()?.and_then(parse).filter(|number| number.is_finite()))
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
                out.lose(
                    LossKind::Malformed,
                    "the JSON is broken, and the rest of it was skipped",
                    self.place(),
                );
            }
            (Err(error), _) => return Err(error),
        }
        Ok(())
    }

    /// Skips a value of any other kind.
    #[inline]
    fn is_next(&mut self, kind: Kind) -> Result<bool> {
        if self.peek()? == kind { Ok(true) } else { self.skip().map(|()| false) }
    }

    #[inline]
    fn enter(&mut self, closer: u8) -> Result<bool> {
        if self.depth() >= limits::NESTING {
            let message = format!(
                "the JSON is nested more than {} deep, which is the limit",
                limits::NESTING
            );
            return Err(Error::limit(message)
                .with_help("record again with shallower stacks")
                .at(self.place()));
        }
        self.scanner.advance();
        self.closers.push(closer);
        self.next = Next::FirstMember;
        Ok(true)
    }

    /// Moves to the next member of the innermost object or array, or leaves it and gives false.
    #[inline]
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

#[cfg(test)]
mod tests {
    use super::*;

    /// The strings under `"names"`, and the kinds of loss.
    fn names(mut text: &[u8]) -> (Vec<String>, Vec<LossKind>) {
        let (mut names, mut out) = (Vec::new(), Builder::new("test"));
        let mut json = Json::new(&mut text).unwrap();
        let outcome = json.field("names", |json| {
            json.each_item(|json| json.string().map(|name| names.extend(name.map(str::to_owned))))
        });
        json.finish(outcome, true, &mut out).unwrap();
        (names, out.profile().losses.iter().map(|loss| loss.kind).collect())
    }

    #[test]
    fn escapes_are_undone_and_bad_text_is_replaced() {
        let text = b"{\"names\":[\"a\\\"\\n\\u00e9\\ud83d\\ude00\", \"\\ud83d!\", \"\xff\"]}";
        assert_eq!(names(text).0, ["a\"\né😀", "\u{fffd}!", "\u{fffd}"]);
    }

    #[test]
    fn a_title_a_fence_and_producers_slips_are_no_loss() {
        let text =
            b"[1] My run\n```json\n{\"a\":[{\"Children\"}, NaN,],\n\"names\" : [\"x\", 1]}\n```\n";
        assert_eq!(names(text), (vec!["x".to_owned()], vec![]));
    }

    #[test]
    fn a_cut_is_told_from_damage() {
        let text = br#"{"a":{"b":[true,-1.5e3]},"names":["x\u0041","y"]}"#;
        for end in 1..text.len() {
            assert_eq!(names(&text[..end]).1, [LossKind::Cut], "{end}");
        }
        assert_eq!(
            names(br#"{"names":["x" "y"]}"#),
            (vec!["x".to_owned()], vec![LossKind::Malformed])
        );
        assert_eq!(names(br#"{"names":[]}{"names":[]}"#).1, [LossKind::Malformed]);
    }

    #[test]
    fn a_token_may_be_longer_than_the_window() {
        let long = "ab\\\\".repeat(100_000);
        assert_eq!(
            names(format!(r#"{{"{long}" :1,"names":["{long}"]}}"#).as_bytes()).0,
            ["ab\\".repeat(100_000)]
        );
    }

    #[test]
    fn nesting_is_refused_only_past_the_limit() {
        let skip = |depth| {
            Json::new(&mut ["[".repeat(depth), "]".repeat(depth)].concat().as_bytes())?.skip()
        };
        assert!(skip(limits::NESTING).is_ok());
        assert_eq!(skip(limits::NESTING + 1).unwrap_err().kind(), jitlens_model::ErrorKind::Limit);
    }

    #[test]
    fn a_path_is_of_keys_and_not_of_text() {
        assert!(has_path(br#"{"x":1,"nodes":[{"id":1,"callFrame":{"#, &["nodes", "callFrame"]));
        assert!(!has_path(br#"{"x":"\"nodes\":","y":{"nodes":1}}"#, &["nodes"]));
        assert!(!has_path(br#"main;{"nodes":1} 3"#, &["nodes"]));
    }
}
