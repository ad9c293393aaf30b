//! Which frames count as one row of a table, or one node of a tree.

use std::borrow::Cow;
use std::collections::BTreeSet;
use std::sync::Arc;

use foldhash::HashMap;
use jitlens_model::{Column, Frame, FrameId, FunctionId, FunctionKind, Profile, StackId, StrId};
use jitlens_vm::demangle::demangle;
use jitlens_vm::labels::ANONYMOUS;
use serde::Serialize;

use super::scopes::{Level, scope_names};

/// What the rows of `top` are.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum By {
    /// A function, over all its tiers and overloads.
    #[default]
    Function,
    /// A line of a function.
    Line,
    /// A source file.
    File,
    /// A binary or library.
    Module,
    /// A thread's name.
    Thread,
    /// A function of the user's own, with the time of the builtins, the standard library and the VM
    /// that it calls.
    Own,
    /// The class that declares a method. For a script's functions, the file. For allocations, the
    /// class of the objects, where the input has that.
    Class,
    /// As [`By::Class`], but always the class of the method, also for allocations.
    MethodClass,
    /// A JVM's package or a C++ namespace. For a script's functions, the installed package that
    /// the file is in, or else its folder.
    Package,
}

/// What a row stands for.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Name {
    /// As the file spells it.
    pub name: String,
    /// The readable form of a mangled C++ or Rust name.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub demangled: Option<String>,
    /// The binary or library, if the file gives exactly one.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub module: Option<String>,
    /// The source file, if the file gives exactly one.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub file: Option<String>,
    /// The line on which the function starts, or the row's own line.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub line: Option<u32>,
}

impl Name {
    #[doc(hidden)]
    pub fn new(name: &str) -> Self {
        let demangled = match demangle(name) {
            Cow::Owned(readable) => Some(readable),
            Cow::Borrowed(_) => None,
        };
        Self { name: name.to_owned(), demangled, ..Self::default() }
    }

    /// The name to show to people.
    pub fn readable(&self) -> &str {
        self.demangled.as_deref().unwrap_or(&self.name)
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
struct Key {
    name: Option<StrId>,
    module: Option<StrId>,
    file: Option<StrId>,
    line: Option<u32>,
}

/// Groups are numbered in order of name, so sorting by number breaks ties the same way in every
/// run.
pub struct Groups {
    profile: Arc<Profile>,
    pub(crate) by: By,
    pub of_frame: Column<FrameId, u32>,
    /// For each group, what all its frames agree on.
    shared: Vec<Key>,
    /// The groups' names, where those are not among the profile's strings.
    labels: Vec<String>,
}

impl Groups {
    /// Threads are not a property of frames, so `By::Thread` gives one group.
    pub(crate) fn new(profile: &Arc<Profile>, by: By) -> Self {
        if matches!(by, By::Class | By::MethodClass | By::Package) {
            let level = if by == By::Package { Level::Package } else { Level::Class };
            return Self::of_labels(profile, by, &scope_names(profile, level));
        }
        // Groups are first numbered as they are met.
        let mut numbers = HashMap::default();
        let mut shared: Vec<Key> = Vec::new();
        let mut of_frame = Column::default();
        for frame in profile.frames.values() {
            let (key, known) = keys(profile, frame, by);
            let number = *numbers.entry(key).or_insert(shared.len() as u32);
            match shared.get_mut(number as usize) {
                Some(agreed) => agreed.keep_what_agrees(known),
                None => shared.push(known),
            }
            of_frame.push(number);
        }

        let mut order: Vec<_> = shared.iter().map(|key| key.words(profile)).zip(0usize..).collect();
        order.sort_unstable();
        let mut ranks = vec![0; order.len()];
        let mut sorted = Vec::with_capacity(order.len());
        for (_, number) in order {
            ranks[number] = sorted.len() as u32;
            sorted.push(shared[number]);
        }
        for number in of_frame.values_mut() {
            *number = ranks[*number as usize];
        }
        Self { profile: Arc::clone(profile), by, of_frame, shared: sorted, labels: Vec::new() }
    }

    /// One group for each distinct label.
    fn of_labels(profile: &Arc<Profile>, by: By, of_function: &Column<FunctionId, String>) -> Self {
        let labels = Vec::from_iter(BTreeSet::from_iter(of_function.values().cloned()));
        let numbers = of_function.map(|own| labels.partition_point(|label| label < own) as u32);
        let of_frame = profile.frames.map(|frame| numbers[frame.function]);
        let shared = vec![Key::default(); labels.len()];
        Self { profile: Arc::clone(profile), by, of_frame, shared, labels }
    }

    /// The group of a stack's last frame.
    #[inline]
    pub fn of_stack(&self, stack: StackId) -> usize {
        self.of_frame[self.profile.stacks[stack].frame] as usize
    }

    pub fn count(&self) -> usize {
        self.shared.len()
    }

    /// The group of each function that has a frame.
    pub fn of_functions(&self) -> Column<FunctionId, Option<u32>> {
        let mut groups = self.profile.functions.map(|_| None);
        for (id, frame) in self.profile.frames.iter() {
            groups[frame.function] = Some(self.of_frame[id]);
        }
        groups
    }

    /// A group's name as the file spells it.
    pub fn spelling(&self, group: u32) -> &str {
        if let Some(label) = self.labels.get(group as usize) {
            return label;
        }
        let absent = if self.by == By::Module { "[no module]" } else { "[no file]" };
        self.profile.text(self.shared[group as usize].name).unwrap_or(absent)
    }

    /// In the order of their numbers.
    pub fn names(&self) -> Vec<Name> {
        (0..self.count() as u32).map(|group| self.name(group)).collect()
    }

    pub fn name(&self, group: u32) -> Name {
        let key = self.shared[group as usize];
        let text = |id| self.profile.text(id).map(str::to_owned);
        Name {
            module: text(key.module),
            file: text(key.file),
            line: key.line,
            ..Name::new(self.spelling(group))
        }
    }
}

impl Key {
    /// What groups are sorted by.
    fn words(self, profile: &Profile) -> impl Ord {
        (profile.text(self.name), profile.text(self.file), self.line, profile.text(self.module))
    }

    fn keep_what_agrees(&mut self, other: Self) {
        // An inlined copy has no module, and does not contradict one.
        self.module = match (self.module, other.module) {
            (Some(own), Some(other)) if own != other => None,
            (own, other) => own.or(other),
        };
        if self.file != other.file {
            self.file = None;
        }
        if self.line != other.line {
            self.line = None;
        }
    }
}

/// What makes a frame's group, and all that the frame says about that group.
fn keys(profile: &Profile, frame: &Frame, by: By) -> (Key, Key) {
    let function = &profile.functions[frame.function];
    let named = |name| Key { name, ..Key::default() };
    let known = Key {
        name: Some(function.name),
        module: function.module,
        file: function.file,
        line: function.line,
    };
    // A name alone is one function, unless the file places it exactly or the name says nothing.
    let key = match function.kind {
        FunctionKind::Unknown => Key { module: known.module, ..named(known.name) },
        _ if known.line.is_some() || &profile.strings[function.name] == ANONYMOUS => {
            Key { module: None, ..known }
        }
        _ => named(known.name),
    };
    match by {
        By::Function | By::Own => (key, known),
        By::Line => {
            let line = frame.line.or(known.line);
            (Key { file: known.file, line, ..key }, Key { line, ..known })
        }
        By::File => (named(known.file), named(known.file)),
        By::Module => (named(known.module), named(known.module)),
        By::Thread | By::Class | By::MethodClass | By::Package => (Key::default(), Key::default()),
    }
}
