//! Decodes the code that samples hit, and gives each of their addresses its place in the source.

mod lines;

use std::cmp::Reverse;
use std::collections::BTreeMap;

use foldhash::{HashMap, HashSet};
use jitlens_model::code::machine::{Address, Disassembled, SampledCode};
use jitlens_model::{Builder, Topic};
use jitlens_vm::labels::Label;

use super::frames::{Frames, Hit, Object};
use super::jit_files::BlobId;
use super::spaces::Role;
use crate::machine::decode::flow::{Graph, index_at};
use crate::machine::decode::{Cpu, Decoded, Flow, Wording, text};
use crate::machine::elf::dwarf::Sections;
use crate::machine::hotspot::Listing;
use crate::machine::jit::Contents;
use crate::machine::jitdump::v8::Functions;
use crate::machine::positions::Positions;
use lines::LineTable;

/// A longer one is a label that reaches to the next symbol, or damage.
const LARGEST_CODE: u64 = 4 << 20;

/// `listed_bytes` is how much of the hottest code keeps its instructions.
pub(super) fn add(frames: &Frames<'_>, listed_bytes: usize, out: &mut Builder) {
    let listed = hottest(frames, listed_bytes, out);
    let mut lister = Lister { frames, listed, positions: Positions::default() };
    // Each binary's debug information is unpacked once, and dropped before the next.
    let mut by_module = BTreeMap::<usize, Vec<usize>>::new();
    let mut by_file = BTreeMap::<usize, Vec<BlobId>>::new();
    for (&object, _) in frames.hits.iter().filter(|(_, hit)| !hit.addresses.is_empty()) {
        match object {
            Object::Native { module, function } => {
                by_module.entry(module).or_default().push(function);
            }
            Object::Jit(blob) => by_file.entry(blob.file).or_default().push(blob),
        }
    }
    for (module, functions) in by_module {
        lister.add_native(module, &functions, out);
    }
    for blobs in by_file.values() {
        lister.add_jit(blobs, out);
    }
    let mut places = frames.hits.values().flat_map(|hit| hit.addresses.keys());
    if places.any(|&(_, role)| role == Role::LeafWithSkid) {
        let text = "a sample stops just after the instruction that took the time, so lines go by \
                    the one before it; some stop two or three later";
        out.note(Topic::Code, text);
    }
}

/// The objects with most samples of their own. The very hottest is there whatever its size.
fn hottest(frames: &Frames<'_>, budget: usize, out: &Builder) -> HashSet<Object> {
    let profile = out.profile();
    let mut samples = profile.machine.addresses.map(|_| 0_u64);
    for sample in profile.tables.values().flat_map(|table| &table.rows) {
        if let Some(address) = profile.leaf(sample.stack).address {
            samples[address] += 1;
        }
    }
    let mut ranked = Vec::new();
    for (&object, hit) in &frames.hits {
        ranked.push((object, hit.addresses.values().map(|&id| samples[id]).sum::<u64>()));
    }
    ranked.sort_by_key(|&(_, count)| Reverse(count));
    let mut listed = HashSet::default();
    let mut bytes = 0_u64;
    for (object, count) in ranked {
        if count == 0 || bytes >= budget as u64 {
            break;
        }
        listed.insert(object);
        bytes = bytes.saturating_add(size_of(frames, object));
    }
    listed
}

fn size_of(frames: &Frames<'_>, object: Object) -> u64 {
    let range = match object {
        Object::Native { module, function } => {
            frames.modules.binary(module).map_or(0..0, |binary| binary.range(function))
        }
        Object::Jit(blob) => frames.jit.blob(blob).range.clone(),
    };
    range.end.saturating_sub(range.start)
}

struct Lister<'a> {
    frames: &'a Frames<'a>,
    listed: HashSet<Object>,
    positions: Positions,
}

/// One object, taken apart.
struct Code {
    object: Object,
    start: u64,
    /// Empty if they cannot be decoded.
    instructions: Vec<Decoded>,
}

impl Lister<'_> {
    fn add_native(&mut self, module: usize, functions: &[usize], out: &mut Builder) {
        let Some(binary) = self.frames.modules.binary(module) else { return };
        let sections = Sections::of(binary);
        let lines = sections.as_ref().and_then(Sections::lines);
        if binary.has_lines && lines.is_none() {
            let path = self.frames.modules.path(module);
            out.note(Topic::Code, format!("the debug information of {path} cannot be read"));
        }
        for &function in functions {
            let object = Object::Native { module, function };
            let mut code =
                Code { object, start: binary.range(function).start, instructions: vec![] };
            let was_running = !sampled_offsets(&self.frames.hits[&object]).is_empty();
            if was_running && size_of(self.frames, object) <= LARGEST_CODE {
                self.decode(&mut code, binary.cpu, binary.code(function).unwrap_or_default(), out);
            }
            let name = self.frames.name_of(object);
            let outer = Label::of_symbol(&name, Some(self.frames.modules.path(module))).symbol;
            let table = match &lines {
                Some(lines) => LineTable::Dwarf { lines, start: code.start, outer },
                None => LineTable::Ranges(Vec::new()),
            };
            self.add_code(&code, &table, out);
        }
    }

    /// They are all of one file.
    fn add_jit(&mut self, blobs: &[BlobId], out: &mut Builder) {
        let jit = &self.frames.jit;
        let file = &jit.files[blobs[0].file].file;
        let mut functions = None;
        if let Contents::Dump(dump) = &file.contents
            && dump.is_from_v8
        {
            functions = Some(Functions::of(dump, &file.blobs));
        }
        for &id in blobs {
            let (blob, object) = (jit.blob(id), Object::Jit(id));
            let Some(body) = blob.body else { continue };
            let mut code = Code { object, start: blob.range.start, instructions: Vec::new() };
            let outer = self.frames.hits[&object].frame;
            let table = match &file.contents {
                Contents::Dump(dump) => {
                    self.decode(&mut code, Cpu::of_elf_machine(dump.machine), dump.code(body), out);
                    let positions = &mut self.positions;
                    lines::of_dump(dump, blob, functions.as_ref(), outer, positions, out)
                }
                Contents::Listings(all) => {
                    self.decode_listing(&mut code, &all.listings[body], out);
                    let positions = &mut self.positions;
                    lines::of_listing(all, body, &code.instructions, outer, positions, out)
                }
                Contents::NamesOnly => continue,
            };
            self.add_code(&code, &table, out);
        }
    }

    fn decode(&self, code: &mut Code, cpu: Option<Cpu>, bytes: &[u8], out: &mut Builder) {
        let Some(cpu) = cpu else {
            return out.note(Topic::Code, "only x86-64 and AArch64 code can be decoded");
        };
        let is_listed = self.listed.contains(&code.object);
        let wording = if is_listed { Wording::WithText } else { Wording::WithoutText };
        let sampled = sampled_offsets(&self.frames.hits[&code.object]);
        if bytes.len() as u64 <= LARGEST_CODE {
            code.instructions = cpu.decode(bytes, code.start, &sampled, wording);
        }
    }

    fn decode_listing(&self, code: &mut Code, listing: &Listing, out: &mut Builder) {
        if listing.texts.is_empty() {
            // A recording that was cut short does not name its CPU.
            let named = self.frames.recording.features.architecture.as_deref();
            let cpu = Cpu::named(named.unwrap_or(std::env::consts::ARCH));
            self.decode(code, cpu, &listing.bytes, out);
        } else {
            let texts = listing.texts.iter();
            code.instructions = texts.map(|(offset, text)| text::parse(*offset, text)).collect();
        }
        // The remark stands before the four bytes in which its instruction starts.
        for (offset, callee) in &listing.callees {
            let first = code.instructions.partition_point(|it| it.offset < *offset);
            let mut near = code.instructions[first..].iter_mut().take(4);
            if let Some(call) = near.find(|it| it.target.is_some() && it.offset - offset <= 4) {
                call.text += &format!(" <{callee}>");
                call.target = None;
            }
        }
    }

    fn add_code(&mut self, code: &Code, table: &LineTable<'_, '_>, out: &mut Builder) {
        let hit = &self.frames.hits[&code.object];
        let graph = Graph::of(&code.instructions, code.start);
        let mut id = None;
        if !sampled_offsets(hit).is_empty() {
            let mut instructions = Vec::new();
            if self.listed.contains(&code.object) {
                instructions = self.listing(code, &graph, table, out);
            }
            let (function, tier) = (hit.frame.function, hit.frame.tier);
            let row = SampledCode { function, tier, start: code.start, instructions };
            id = Some(out.machine_mut().code.push(row));
        }
        for (&(offset, role), &address) in &hit.addresses {
            let blamed = match (role, index_at(&code.instructions, offset)) {
                (Role::Leaf, _) => offset,
                (Role::LeafWithSkid, Some(index)) => code.instructions[graph.before(index)].offset,
                _ => offset.saturating_sub(1),
            };
            let position = table.at(blamed, &mut self.positions, out);
            let code = if role == Role::Caller { None } else { id };
            out.machine_mut().addresses[address] = Address { code, offset, blamed, position };
        }
    }

    fn listing(
        &mut self,
        code: &Code,
        graph: &Graph<'_>,
        table: &LineTable<'_, '_>,
        out: &mut Builder,
    ) -> Vec<Disassembled> {
        let mut names = HashMap::default();
        let mut rows = Vec::new();
        for (instruction, loop_start) in code.instructions.iter().zip(&graph.loop_starts) {
            let mut text = instruction.text.clone();
            if let Some(target) = instruction.target
                && let Some(name) = names
                    .entry(target)
                    .or_insert_with(|| self.name_of_target(code, target, instruction.flow))
            {
                text += &format!(" <{name}>");
            }
            rows.push(Disassembled {
                offset: instruction.offset,
                text: out.text(&text),
                position: table.at(instruction.offset, &mut self.positions, out),
                loop_start: loop_start.map(|index| code.instructions[index].offset),
            });
        }
        rows
    }

    /// `+OFFSET` inside the code itself, and else the name of the other code.
    fn name_of_target(&self, code: &Code, target: u64, flow: Flow) -> Option<String> {
        let frames = self.frames;
        if let Some(offset) = target.checked_sub(code.start)
            && offset < size_of(frames, code.object)
            && (offset > 0 || flow != Flow::Call)
        {
            return Some(format!("+{offset}"));
        }
        let (callee, offset) = match code.object {
            Object::Native { module, .. } => {
                let function = frames.modules.binary(module)?.function_at(target)?;
                (Object::Native { module, function }, 0)
            }
            Object::Jit(blob) => frames.object_at(frames.jit.pid(blob), target)?,
        };
        if let (Object::Jit(caller), Object::Jit(callee)) = (code.object, callee) {
            // Later code may lie where the callee was.
            let is_later = frames.jit.blob(callee).time > frames.jit.blob(caller).time;
            if is_later && caller.file == callee.file {
                return None;
            }
        }
        // A constant that only happens to lie in some code is no call.
        if flow == Flow::Next && offset > 0 {
            return None;
        }
        Some(Label::of_symbol(&frames.name_of(callee), None).symbol.name.to_owned())
    }
}

/// In order, those at which the code was running.
fn sampled_offsets(hit: &Hit) -> Vec<u32> {
    let leaves = hit.addresses.keys().filter(|(_, role)| *role != Role::Caller);
    let mut offsets: Vec<u32> = leaves.map(|&(offset, _)| offset).collect();
    offsets.sort_unstable();
    offsets
}
