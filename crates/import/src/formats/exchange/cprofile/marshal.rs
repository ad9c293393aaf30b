//! As much of Python's `marshal` format as a profile uses.

use std::rc::Rc;

use crate::scan::binary::Fields;

/// On a value's tag: later values may refer to it, by its number among those so marked.
const IS_SHARED: u8 = 0x80;
/// A profile has tuples in a dictionary in a tuple, and nothing deeper.
const DEEPEST: usize = 3;
const LONGEST_TEXT: usize = 64 << 10;

#[derive(Clone)]
pub(super) enum Value {
    None,
    Number(f64),
    Text(Rc<str>),
    Tuple(Rc<[Value]>),
    Dictionary(Rc<[(Value, Value)]>),
}

impl Value {
    pub(super) fn number(&self) -> Option<f64> {
        match *self {
            Self::Number(number) if number.is_finite() => Some(number),
            _ => None,
        }
    }

    pub(super) fn items(&self) -> Option<&[Self]> {
        if let Self::Tuple(items) = self { Some(items) } else { None }
    }

    fn is_container(&self) -> bool {
        matches!(self, Self::Tuple(_) | Self::Dictionary(_))
    }
}

/// Reads the outermost dictionary an entry at a time. `None` means that the data is cut or damaged.
pub(super) struct Reader<'a> {
    bytes: Fields<'a>,
    shared: Vec<Value>,
    /// Python 2 shares only strings, and numbers them apart.
    interned: Vec<Value>,
}

impl<'a> Reader<'a> {
    pub(super) fn of_dictionary(bytes: &'a [u8]) -> Option<Self> {
        let mut reader =
            Self { bytes: Fields::little_endian(bytes), shared: Vec::new(), interned: Vec::new() };
        let tag = reader.bytes.u8()?;
        if tag & IS_SHARED != 0 {
            reader.shared.push(Value::None);
        }
        (tag & !IS_SHARED == b'{').then_some(reader)
    }

    pub(super) fn bytes_left(&self) -> usize {
        self.bytes.rest.len()
    }

    /// Passes the end of a dictionary, if that is next.
    pub(super) fn ends_dictionary(&mut self) -> bool {
        self.bytes.rest.starts_with(b"0") && self.bytes.u8().is_some()
    }

    pub(super) fn entry(&mut self) -> Option<(Value, Value)> {
        Some((self.value(1)?, self.value(1)?))
    }

    /// This recurses no deeper than [`DEEPEST`].
    fn value(&mut self, depth: usize) -> Option<Value> {
        let tag = self.bytes.u8()?;
        let slot = self.shared.len();
        if tag & IS_SHARED != 0 {
            self.shared.push(Value::None);
        }
        let value = self.content(tag & !IS_SHARED, depth)?;
        // Only flat values are shared, so that references cannot build a deep or a huge one.
        let is_flat = match &value {
            Value::Tuple(items) => !items.iter().any(Value::is_container) && items.len() <= 5,
            other => !other.is_container(),
        };
        if tag & IS_SHARED != 0 && is_flat {
            self.shared[slot] = value.clone();
        }
        Some(value)
    }

    fn content(&mut self, tag: u8, depth: usize) -> Option<Value> {
        Some(match tag {
            b'N' | b'T' | b'F' => Value::None,
            b'i' => Value::Number((self.bytes.u32()? as i32).into()),
            b'I' => Value::Number(self.bytes.u64()? as i64 as f64),
            b'l' => Value::Number(self.long()?),
            b'g' => Value::Number(self.bytes.f64()?),
            b'z' | b'Z' => {
                let length = self.bytes.u8()?;
                self.text(length.into())?
            }
            b'a' | b'A' | b'u' | b's' | b't' => {
                let length = self.bytes.u32()?;
                let text = self.text(length as usize)?;
                if tag == b't' {
                    self.interned.push(text.clone());
                }
                text
            }
            b'r' => self.shared.get(self.bytes.u32()? as usize)?.clone(),
            b'R' => self.interned.get(self.bytes.u32()? as usize)?.clone(),
            b')' | b'(' if depth <= DEEPEST => {
                let count = if tag == b')' { self.bytes.u8()?.into() } else { self.bytes.u32()? };
                Value::Tuple((0..count).map(|_| self.value(depth + 1)).collect::<Option<_>>()?)
            }
            b'{' if depth <= DEEPEST => {
                let mut entries = Vec::new();
                while !self.ends_dictionary() {
                    entries.push((self.value(depth + 1)?, self.value(depth + 1)?));
                }
                Value::Dictionary(entries.into())
            }
            _ => return None,
        })
    }

    fn text(&mut self, length: usize) -> Option<Value> {
        let bytes = self.bytes.take(length)?;
        Some(Value::Text(String::from_utf8_lossy(&bytes[..length.min(LONGEST_TEXT)]).into()))
    }

    /// A count of digits with the number's sign, and then those digits of 15 bits, lowest first.
    fn long(&mut self) -> Option<f64> {
        let count = self.bytes.u32()? as i32;
        let (mut number, mut scale) = (0.0, f64::from(count.signum()));
        for _ in 0..count.unsigned_abs() {
            number += f64::from(self.bytes.u16()?) * scale;
            scale *= 32_768.0;
        }
        Some(number)
    }
}
