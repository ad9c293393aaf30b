//! Makes a frame of an address, by what a process has there now.

use foldhash::HashMap;
use indexmap::IndexMap;
use jitlens_model::code::machine::Address;
use jitlens_model::{AddressId, Builder, Frame, FrameId, FunctionKind, Symbol, Topic};
use jitlens_vm::labels::{Label, Labelling, UNKNOWN};

use super::jit_files::{BlobId, JitFiles};
use super::modules::Modules;
use super::recording::{KERNEL_PID, Mapping, Recording};
use super::spaces::{Role, Spaces};
use crate::Options;
use crate::machine::jit::Contents;
use crate::machine::kernel;

pub(super) struct Frames<'a> {
    pub(super) recording: &'a Recording,
    pub(super) modules: Modules<'a>,
    pub(super) jit: JitFiles,
    pub(super) spaces: Spaces,
    /// In the order in which they were first hit.
    pub(super) hits: IndexMap<Object, Hit>,
    pub(super) reads_code: bool,
    kernel: Option<kernel::Symbols>,
    /// Each process's first mapping of each module.
    first_mappings: HashMap<(u32, usize), &'a Mapping>,
}

/// A piece of code with a name.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Object {
    Native { module: usize, function: usize },
    Jit(BlobId),
}

pub(super) struct Hit {
    /// With no address.
    pub(super) frame: Frame,
    /// The places in it that samples have. `listings` fills in their rows.
    pub(super) addresses: IndexMap<(u32, Role), AddressId>,
}

impl<'a> Frames<'a> {
    pub(super) fn new(
        recording: &'a Recording,
        modules: Modules<'a>,
        jit: JitFiles,
        kernel: Option<kernel::Symbols>,
        options: &Options,
    ) -> Self {
        let mut first_mappings = HashMap::default();
        for mapping in recording.mappings.iter().rev() {
            first_mappings.insert((mapping.pid, mapping.module), mapping);
        }
        Self {
            recording,
            modules,
            jit,
            spaces: Spaces::default(),
            hits: IndexMap::default(),
            reads_code: options.reads_code,
            kernel,
            first_mappings,
        }
    }

    /// `pid` is [`KERNEL_PID`] for an address of the kernel.
    #[inline]
    pub(super) fn at(&mut self, pid: u32, address: u64, role: Role, out: &mut Builder) -> FrameId {
        match self.spaces.get(pid).and_then(|space| space.frame(address, role)) {
            Some(frame) => frame,
            None => self.name(pid, address, role, out),
        }
    }

    fn name(&mut self, pid: u32, address: u64, role: Role, out: &mut Builder) -> FrameId {
        let frame = if pid == KERNEL_PID {
            self.kernel_frame(address, out)
        } else if let Some((object, offset)) = self.object_at(pid, address) {
            self.frame_in(object, offset, role, out)
        } else {
            let module = self.mapping_at(pid, address).map(|mapping| self.module_name(mapping));
            out.labelled(Label::of_symbol(UNKNOWN, module.as_deref()))
        };
        let frame = out.frame(frame);
        self.spaces.of(pid).remember(address, role, frame);
        frame
    }

    fn mapping_at(&self, pid: u32, address: u64) -> Option<&'a Mapping> {
        Some(&self.recording.mappings[self.spaces.mapping_at(pid, address)?])
    }

    /// perf calls a JIT's memory after the map that would name it, and so do the rules of `split`.
    fn module_name(&self, mapping: &Mapping) -> String {
        let module = &self.recording.modules[mapping.module];
        if module.is_anonymous() { map_name(mapping.pid) } else { module.path.clone() }
    }

    fn kernel_frame(&self, address: u64, out: &mut Builder) -> Frame {
        let name = self.kernel.as_ref().and_then(|symbols| symbols.name_at(address));
        let path = self.mapping_at(KERNEL_PID, address).map(|it| self.modules.path(it.module));
        let module = path.filter(|path| !path.starts_with(kernel::MODULE));
        let symbol = Symbol::new(name.unwrap_or(UNKNOWN), FunctionKind::Kernel);
        Frame::of(out.function(Symbol { module: module.or(Some(kernel::MODULE)), ..symbol }))
    }

    /// The code at an address, and the address's offset in it.
    pub(super) fn object_at(&self, pid: u32, address: u64) -> Option<(Object, u64)> {
        let Some(mapping) = self.mapping_at(pid, address) else {
            // The record of its mapping may have been lost.
            return self.jit_object_at(pid, address);
        };
        let file_offset = (address - mapping.range.start).wrapping_add(mapping.file_offset);
        if let Some(binary) = self.modules.binary(mapping.module) {
            let linked = binary.address_of(file_offset)?;
            let function = binary.function_at(linked);
            if let Some(function) = function {
                let offset = linked - binary.range(function).start;
                return Some((Object::Native { module: mapping.module, function }, offset));
            }
        }
        // A forked process runs its parent's code.
        let own = self.jit_object_at(pid, address);
        let found = own.or_else(|| self.jit_object_at(mapping.pid, address));
        if found.is_some() || !self.recording.modules[mapping.module].is_file() {
            return found;
        }
        // Node 20 maps its builtins a second time, and logs only the first place.
        let first = self.first_mappings[&(mapping.pid, mapping.module)];
        let there = first.range.start.checked_add(file_offset.checked_sub(first.file_offset)?)?;
        if first.range.contains(&there) { self.jit_object_at(pid, there) } else { None }
    }

    fn jit_object_at(&self, pid: u32, address: u64) -> Option<(Object, u64)> {
        let blob = self.spaces.blob_at(pid, address)?;
        Some((Object::Jit(blob), address - self.jit.blob(blob).range.start))
    }

    fn frame_in(&mut self, object: Object, offset: u64, role: Role, out: &mut Builder) -> Frame {
        if !self.hits.contains_key(&object) {
            let frame = self.describe(object, out);
            self.hits.insert(object, Hit { frame, addresses: IndexMap::default() });
        }
        let keeps_address = self.reads_code && self.has_detail(object, role);
        let hit = &mut self.hits[&object];
        let (Ok(offset), true) = (u32::try_from(offset), keeps_address) else { return hit.frame };
        let new_row = || out.machine_mut().addresses.push(Address::default());
        let address = *hit.addresses.entry((offset, role)).or_insert_with(new_row);
        Frame { address: Some(address), ..hit.frame }
    }

    /// Addresses make stacks differ, so a caller keeps its own only if that gives a line.
    fn has_detail(&self, object: Object, role: Role) -> bool {
        let blob = match object {
            Object::Native { module, .. } => {
                return role != Role::Caller
                    || self.modules.binary(module).is_some_and(|binary| binary.has_lines);
            }
            Object::Jit(blob) => blob,
        };
        match (self.jit.contents(blob), self.jit.blob(blob).body) {
            (Contents::Dump(dump), Some(load)) => role != Role::Caller || dump.has_lines(load),
            (_, body) => body.is_some(),
        }
    }

    fn describe(&self, object: Object, out: &mut Builder) -> Frame {
        let text = self.name_of(object);
        let module = match object {
            Object::Native { module, .. } => self.modules.path(module).to_owned(),
            Object::Jit(blob) => map_name(self.jit.pid(blob)),
        };
        let mut label = Label::of_symbol(&text, Some(&module));
        if let Object::Jit(blob) = object {
            let blob = self.jit.blob(blob);
            label.tier = blob.tier.or(label.tier);
            label.symbol.signature = blob.signature.as_deref();
        }
        out.labelled(label)
    }

    /// As perf would print it.
    pub(super) fn name_of(&self, object: Object) -> String {
        let name = match object {
            Object::Native { module, function } => {
                self.modules.binary(module).and_then(|binary| binary.name(function))
            }
            Object::Jit(blob) => Some(self.jit.blob(blob).name.clone()),
        };
        name.filter(|name| !name.is_empty()).unwrap_or(UNKNOWN.to_owned())
    }

    pub(super) fn explain_gaps(&self, out: &mut Builder) {
        self.modules.explain_gaps(out);
        if self.recording.has_kernel_frames && self.kernel.is_none() {
            let text = "the kernel's code has no names: they are in `/proc/kallsyms` of the kernel \
                        that was recorded, for a user who may read its addresses";
            out.note(Topic::Stacks, text);
        }
    }
}

fn map_name(pid: u32) -> String {
    format!("/tmp/perf-{pid}.map")
}
