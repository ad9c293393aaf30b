//! Remembers the function of each method.
//!
//! A long log names so many methods that looking one up is mostly waiting for memory. Here a whole
//! block's methods are looked up a step at a time, so that the processor waits for many at once.

use std::hash::BuildHasher;
use std::ops::Range;

use foldhash::fast::FixedState;
use jitlens_model::{FunctionId, Id, Profile};
use jitlens_vm::jvm::push_dotted;
use memchr::memrchr;

const SLOTS: usize = 1 << 19;

/// A method in a block's text, where its signature follows its name.
pub(super) struct Method {
    pub(super) name: Range<usize>,
    pub(super) signature: Range<usize>,
    slot: usize,
}

impl Method {
    /// Appends `pkg/Class.name(I)V` to `text`.
    pub(super) fn keep(method: &[u8], text: &mut Vec<u8>) -> Self {
        let (name, signature) = method.split_at(memrchr(b'(', method).unwrap_or(method.len()));
        let (start, middle) = (text.len(), text.len() + name.len());
        push_dotted(text, name);
        text.extend_from_slice(signature);
        let slot = FixedState::default().hash_one(method) as usize % SLOTS;
        Self { name: start..middle, signature: middle..text.len(), slot }
    }
}

/// Each slot holds the last function that hashed to it, counted from 1.
pub(super) struct Memory(Vec<u32>);

impl Default for Memory {
    fn default() -> Self {
        Self(vec![0; SLOTS])
    }
}

impl Memory {
    /// The function of each method, where it is remembered. A slot is only a guess, so the name is
    /// checked. Each `collect` is one step for all methods, and joining them would undo the gain.
    pub(super) fn recall(
        &self,
        methods: &[Method],
        text: &[u8],
        profile: &Profile,
    ) -> Vec<Option<FunctionId>> {
        let slots: Vec<u32> = methods.iter().map(|method| self.0[method.slot]).collect();
        let mut found: Vec<_> = slots
            .iter()
            .map(|&slot| Some(FunctionId::new(slot.checked_sub(1)? as usize)))
            .collect();
        let functions: Vec<_> = found.iter().flatten().map(|&id| profile.functions[id]).collect();
        let names: Vec<_> =
            functions.iter().map(|function| profile.strings[function.name].as_bytes()).collect();
        let guesses = found.iter_mut().zip(methods).filter(|(guess, _)| guess.is_some());
        for ((guess, method), (function, name)) in guesses.zip(functions.iter().zip(names)) {
            let signature = profile.text(function.signature).unwrap_or_default().as_bytes();
            if *name != text[method.name.clone()] || *signature != text[method.signature.clone()] {
                *guess = None;
            }
        }
        found
    }

    pub(super) fn remember(&mut self, method: &Method, function: FunctionId) {
        self.0[method.slot] = function.index() as u32 + 1;
    }
}
