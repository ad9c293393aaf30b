//! The types, classes and methods that a task declares, and then refers to by id.

use foldhash::HashMap;

use super::names::{Method, MethodName, Names, replace};
use super::record::number;
use crate::scan::markup::Tag;

#[derive(Clone, Copy)]
pub(super) enum Symbol<'a> {
    Primitive(&'a [u8]),
    Class(&'a [u8]),
    /// Its name is put together only if a decision needs it.
    Method(Tag<'a>),
    /// A method whose name has been put together.
    Kept(Method),
}

#[derive(Default)]
pub(super) struct Symbols<'a> {
    /// With the number of the declaring task, which is cheaper than emptying the table for each.
    by_id: HashMap<u32, (u32, Symbol<'a>)>,
    task: u32,
}

impl<'a> Symbols<'a> {
    pub(super) fn start_task(&mut self) {
        self.task += 1;
    }

    pub(super) fn declare(&mut self, id: Option<&[u8]>, symbol: Symbol<'a>) {
        if let Some(id) = number(id) {
            self.by_id.insert(id, (self.task, symbol));
        }
    }

    fn get(&self, id: u32) -> Option<Symbol<'a>> {
        let &(task, symbol) = self.by_id.get(&id)?;
        if task == self.task { Some(symbol) } else { None }
    }

    /// Names the method with this id. Its signature is left empty if a type in it is unknown.
    pub(super) fn method(&mut self, id: u32, names: &mut Names) -> Option<Method> {
        let tag = match self.get(id)? {
            Symbol::Kept(method) => return Some(method),
            Symbol::Method(tag) => tag,
            _ => return None,
        };
        let [holder, name, result, arguments] =
            tag.values(["holder", "name", "return", "arguments"]);
        // A method that cannot be named is not looked at twice.
        self.by_id.remove(&id);
        let Symbol::Class(class) = self.get(number(holder)?)? else { return None };
        let name = names.keep_name(class, name?);
        // `arguments` is left out when there are none.
        if self.keep_signature(arguments.unwrap_or_default(), result, names).is_none() {
            names.text.truncate(name.end);
        }
        let signature = name.end..names.text.len();
        let method = names.add_method(MethodName { name, signature });
        self.by_id.insert(id, (self.task, Symbol::Kept(method)));
        Some(method)
    }

    /// Appends a descriptor such as `(ILjava/lang/String;)V`, from the ids of its types.
    fn keep_signature(
        &self,
        arguments: &[u8],
        result: Option<&[u8]>,
        names: &mut Names,
    ) -> Option<()> {
        /// The most that a class file allows.
        const LONGEST: usize = 65_535;
        let start = names.text.len();
        names.text.push(b'(');
        for id in arguments.split(|&byte| byte == b' ').filter(|id| !id.is_empty()) {
            self.keep_type(Some(id), names)?;
            if names.text.len() - start > LONGEST {
                return None;
            }
        }
        names.text.push(b')');
        self.keep_type(result, names)?;
        replace(&mut names.text[start..], b'.', b'/');
        Some(())
    }

    fn keep_type(&self, id: Option<&[u8]>, names: &mut Names) -> Option<()> {
        match self.get(number(id)?)? {
            Symbol::Primitive(b"boolean") => names.text.push(b'Z'),
            Symbol::Primitive(b"long") => names.text.push(b'J'),
            Symbol::Primitive(name) => names.text.push(name.first()?.to_ascii_uppercase()),
            Symbol::Class(array @ [b'[', ..]) => {
                names.keep(array);
            }
            Symbol::Class(name) => {
                names.text.push(b'L');
                names.keep(name);
                names.text.push(b';');
            }
            Symbol::Method(_) | Symbol::Kept(_) => return None,
        }
        Some(())
    }
}
