//! The text that a block's records refer to, unescaped into one buffer.

use std::ops::Range;

use bstr::ByteSlice;

use crate::scan::markup::push_unescaped;

/// A range of [`Names::text`].
pub(super) type Text = Range<usize>;

/// An index into [`Names::methods`].
pub(super) type Method = usize;

pub(super) struct MethodName {
    pub(super) name: Text,
    pub(super) signature: Text,
}

#[derive(Default)]
pub(super) struct Names {
    pub(super) text: Vec<u8>,
    pub(super) methods: Vec<MethodName>,
}

impl Names {
    pub(super) fn keep(&mut self, escaped: &[u8]) -> Text {
        let start = self.text.len();
        push_unescaped(&mut self.text, escaped);
        start..self.text.len()
    }

    /// Keeps `pkg.Class.name`.
    pub(super) fn keep_name(&mut self, class: &[u8], name: &[u8]) -> Text {
        let class = self.keep(class);
        replace(&mut self.text[class.clone()], b'/', b'.');
        self.text.push(b'.');
        class.start..self.keep(name).end
    }

    /// Keeps `CLASS NAME DESCRIPTOR`, where only the name can hold spaces.
    pub(super) fn keep_method(&mut self, value: Option<&[u8]>) -> Option<Method> {
        let (class, rest) = value?.split_once_str(" ")?;
        let (name, signature) = rest.rsplit_once_str(" ")?;
        let method =
            MethodName { name: self.keep_name(class, name), signature: self.keep(signature) };
        Some(self.add_method(method))
    }

    pub(super) fn add_method(&mut self, method: MethodName) -> Method {
        self.methods.push(method);
        self.methods.len() - 1
    }
}

/// Writes every byte, which lets the loop be vectorised.
#[inline]
pub(super) fn replace(text: &mut [u8], old: u8, new: u8) {
    for byte in text {
        *byte = if *byte == old { new } else { *byte };
    }
}
