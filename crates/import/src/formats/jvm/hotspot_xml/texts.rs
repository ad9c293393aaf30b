//! Gives the merge the names that a block's records refer to.

use std::borrow::Cow;

use bstr::ByteSlice;
use jitlens_model::{Builder, FunctionId, FunctionKind, StrId, Symbol};

use super::names::{Method, Names, Text};
use super::record::Site;

pub(super) struct Texts<'a> {
    names: &'a Names,
    /// All the text, if it is UTF-8. One check of it is far quicker than one of each name.
    checked: Option<&'a str>,
    /// The block's methods, as far as they have been interned.
    functions: Vec<Option<FunctionId>>,
}

impl<'a> Texts<'a> {
    pub(super) fn new(names: &'a Names) -> Self {
        let checked = str::from_utf8(&names.text).ok();
        Self { names, checked, functions: vec![None; names.methods.len()] }
    }

    pub(super) fn get(&self, range: &Text) -> Cow<'a, str> {
        match self.checked.and_then(|text| text.get(range.clone())) {
            Some(text) => text.into(),
            None => self.names.text[range.clone()].to_str_lossy(),
        }
    }

    pub(super) fn optional(&self, range: &Option<Text>) -> Option<Cow<'a, str>> {
        range.as_ref().map(|range| self.get(range))
    }

    pub(super) fn function(&mut self, method: Method, out: &mut Builder) -> FunctionId {
        if let Some(function) = self.functions[method] {
            return function;
        }
        let name = self.get(&self.names.methods[method].name);
        let signature = self.get(&self.names.methods[method].signature);
        let symbol = Symbol::new(&name, FunctionKind::Managed);
        let function = out.function(Symbol { signature: Some(&signature), ..symbol });
        self.functions[method] = Some(function);
        function
    }

    /// `Cart.total @ 12`.
    pub(super) fn site(&self, site: Site, out: &mut Builder) -> StrId {
        let name = self.get(&self.names.methods[site.method].name);
        match site.bytecode_index {
            Some(index) => out.text(&format!("{name} @ {index}")),
            None => out.text(&name),
        }
    }
}
