//! Follows a sample's stack through the tables. Only the stacks that samples use are built: markers
//! have many more.

use foldhash::HashMap;
use jitlens_model::{Activity, Builder, Frame, FrameId, FunctionKind, LossKind, StackId, Topic};
use jitlens_vm::labels::{ANONYMOUS, KnownTier, Label, Labelling, UNKNOWN};

use super::document::{Process, Tables};
use super::location::label_of;
use super::table::{Column, Table};
use crate::scan::numbers::hex;

const ROOT: &str = "(root)";
/// Stands for a row that the tables should have and lack.
const DAMAGED: usize = usize::MAX;

/// A row of the frame table.
#[derive(Clone, Copy)]
struct Described<'a> {
    frame: FrameId,
    text: &'a str,
    activity: Option<Activity>,
    /// Whether the text is V8's for a function at one tier.
    is_marked: bool,
}

/// A row of the stack table.
#[derive(Clone, Copy, Default)]
struct Built<'a> {
    /// `None` for `(root)`.
    stack: Option<StackId>,
    text: &'a str,
    activity: Option<Activity>,
}

pub(super) struct Stacks<'a> {
    process: &'a Process,
    own: &'a Tables,
    built: Vec<Option<Built<'a>>>,
    described: HashMap<Option<usize>, Described<'a>>,
}

impl<'a> Stacks<'a> {
    /// `own` has the stack table. Any other that it lacks is the process's.
    pub(super) fn new(process: &'a Process, own: &'a Tables) -> Self {
        Self {
            process,
            own,
            built: vec![None; own.stacks.column(Column::Frame).len()],
            described: HashMap::default(),
        }
    }

    /// The stack in this row, and what the VM was doing in it. This goes up to the nearest caller
    /// that has been built, and builds the rest on the way back.
    pub(super) fn of(
        &mut self,
        index: Option<f64>,
        out: &mut Builder,
    ) -> (StackId, Option<Activity>) {
        let Some(index) = index else { return (out.stack_of([]), None) };
        let mut path = Vec::new();
        let mut next = Some(if index < 0.0 { DAMAGED } else { index as usize });
        let mut built = loop {
            let Some(index) = next else { break Built::default() };
            match self.built.get(index) {
                Some(&Some(built)) => break built,
                Some(None) => path.push(index),
                None => {
                    let frame = missing(out);
                    break Built { stack: Some(out.stack(None, frame)), ..Built::default() };
                }
            }
            // A caller comes before its callee, or the file is damaged and may hold a cycle.
            next = self.caller(index).map(|caller| if caller < index { caller } else { DAMAGED });
        };
        for index in path.into_iter().rev() {
            built = self.extend(built, self.own.stacks.index(Column::Frame, index), out);
            self.built[index] = Some(built);
        }
        let mut activity = built.activity;
        if activity.is_none() && self.process.meta.categories.is_firefox() {
            activity = Some(Activity::Unattributed);
        }
        (built.stack.unwrap_or_else(|| out.label_stack(ROOT)), activity)
    }

    /// The row of a stack's caller. Versions give it as a row, or as a distance back.
    fn caller(&self, index: usize) -> Option<usize> {
        let table = &self.own.stacks;
        match table.index(Column::PrefixOffset, index) {
            Some(0) => None,
            Some(offset) => Some(index.checked_sub(offset).unwrap_or(DAMAGED)),
            None if index < table.column(Column::Prefix).len() => {
                table.index(Column::Prefix, index)
            }
            None if index == 0 => None,
            None => Some(DAMAGED),
        }
    }

    fn extend(&mut self, caller: Built<'a>, frame: Option<usize>, out: &mut Builder) -> Built<'a> {
        let Described { frame, text, activity, is_marked } = self.described(frame, out);
        let mut parent = caller.stack;
        // samply puts a label with the same name above each JavaScript frame, which would count as
        // a second call.
        if is_marked
            && text.split_once(['~', '^', '+', '*']).is_some_and(|(_, rest)| rest == caller.text)
        {
            parent = parent.and_then(|label| out.profile().stacks[label].parent);
        }
        let is_root = parent.is_none() && text == ROOT;
        let stack = if is_root { None } else { Some(out.stack(parent, frame)) };
        Built { stack, text, activity: activity.or(caller.activity) }
    }

    fn described(&mut self, row: Option<usize>, out: &mut Builder) -> Described<'a> {
        if let Some(&known) = self.described.get(&row) {
            return known;
        }
        let described = match row.and_then(|row| self.describe(row, out)) {
            Some(described) => described,
            None => {
                Described { frame: missing(out), text: UNKNOWN, activity: None, is_marked: false }
            }
        };
        self.described.insert(row, described);
        described
    }

    /// The thread's own table if that has the `needed` column, and otherwise the process's.
    fn table(&self, pick: impl Fn(&'a Tables) -> &'a Table, needed: Column) -> &'a Table {
        pick(if pick(self.own).has(needed) { self.own } else { &self.process.shared })
    }

    fn text(&self, index: usize) -> Option<&'a str> {
        let tables = if self.own.strings.is_empty() { &self.process.shared } else { self.own };
        tables.strings.get(index).map(String::as_str)
    }

    fn describe(&self, index: usize, out: &mut Builder) -> Option<Described<'a>> {
        let is_gecko = self.own.frames.has(Column::Location);
        let frames = if is_gecko {
            &self.own.frames
        } else {
            self.table(|tables| &tables.frames, Column::Function)
        };
        let (text, mut label) =
            if is_gecko { self.gecko_label(index)? } else { self.processed_label(frames, index)? };
        let is_marked = label.tier.is_some();
        let categories = &self.process.meta.categories;
        let names = frames.index(Column::Category, index);
        let names = names.and_then(|category| {
            categories.names(category, frames.index(Column::Subcategory, index))
        });
        let implementation =
            frames.index(Column::Implementation, index).and_then(|text| self.text(text));
        let symbol = &mut label.symbol;
        match (symbol.kind, names) {
            (FunctionKind::Native | FunctionKind::Unknown, Some(("Kernel", _))) => {
                symbol.kind = FunctionKind::Kernel
            }
            (FunctionKind::Native, Some((name, _)))
                if KnownTier::of_firefox_category(name).is_some() =>
            {
                symbol.kind = FunctionKind::Managed
            }
            (FunctionKind::Unknown, _) if text.starts_with("0x") => out.note(
                Topic::Stacks,
                "some native frames are only addresses: open the file with `samply load` or in \
                 the Firefox Profiler, and download it again with their names",
            ),
            _ => {}
        }
        let is_managed = symbol.kind == FunctionKind::Managed;
        if is_managed && !is_marked {
            let by_category = names.and_then(|(name, inner)| {
                KnownTier::of_firefox_category(inner).or(KnownTier::of_firefox_category(name))
            });
            // Where the column is in use, only the interpreter leaves it empty.
            let by_absence = categories.is_firefox()
                && frames.has(Column::Implementation)
                && implementation.is_none();
            label.tier = implementation.and_then(KnownTier::of_firefox_category).or(by_category);
            if label.tier.is_none() && by_absence {
                label.tier = Some(KnownTier::INTERPRETED);
            }
        }
        label.inlined = frames.index(Column::InlineDepth, index).is_some_and(|depth| depth > 0);
        let frame = Frame { line: line(frames, index), ..out.labelled(label) };
        let activity = match names {
            Some(names) => categories.activity(names),
            None if is_managed && categories.is_firefox() => Some(Activity::Application),
            None => None,
        };
        Some(Described { frame: out.frame(frame), text, activity, is_marked })
    }

    fn gecko_label(&self, frame: usize) -> Option<(&'a str, Label<'a>)> {
        let text = self.text(self.own.frames.index(Column::Location, frame)?)?;
        let mut label = label_of(text);
        if label.symbol.kind == FunctionKind::Unknown
            && let Some(address) = hex(text.as_bytes())
        {
            // Gecko lists them in order of address.
            let libs = &self.process.shared.libs;
            let lib = libs.get(libs.partition_point(|lib| lib.addresses.end <= address));
            label.symbol.module =
                lib.filter(|lib| lib.addresses.contains(&address)).map(|lib| lib.name.as_str());
        }
        Some((text, label))
    }

    fn processed_label(&self, frames: &Table, frame: usize) -> Option<(&'a str, Label<'a>)> {
        let functions = self.table(|tables| &tables.functions, Column::Name);
        let function = frames.index(Column::Function, frame)?;
        let text = self.text(functions.index(Column::Name, function)?)?;

        let resources = self.table(|tables| &tables.resources, Column::Lib);
        let by_resource =
            || resources.index(Column::Lib, functions.index(Column::Resource, function)?);
        let libs =
            if self.own.libs.is_empty() { &self.process.shared.libs } else { &self.own.libs };
        let lib =
            frames.index(Column::Lib, frame).or_else(by_resource).and_then(|lib| libs.get(lib));
        let mut label = Label::of_symbol(
            if text.is_empty() { ANONYMOUS } else { text },
            lib.map(|lib| &*lib.name),
        );

        let sources = &self.process.shared.sources;
        let by_source = || sources.index(Column::File, functions.index(Column::Source, function)?);
        let file = functions.index(Column::File, function).or_else(by_source);
        let symbol = &mut label.symbol;
        symbol.file = file.and_then(|file| self.text(file)).or(symbol.file);
        symbol.line = line(functions, function).or(symbol.line);
        if functions.index(Column::IsJs, function) == Some(1) {
            symbol.kind = FunctionKind::Managed;
        }
        Some((text, label))
    }
}

fn line(table: &Table, row: usize) -> Option<u32> {
    table.index(Column::Line, row).and_then(|line| line.try_into().ok()).filter(|&line| line > 0)
}

fn missing(out: &mut Builder) -> FrameId {
    let message =
        "a stack, a frame or its name is missing from the tables, and is shown as `[unknown]`";
    out.lose_many(LossKind::Malformed, message, 1);
    out.named_frame(UNKNOWN, FunctionKind::Unknown)
}
