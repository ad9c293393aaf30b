//! Gives the ticks their frames, once the whole log has been read.

use std::collections::BTreeMap;

use bstr::ByteSlice;
use foldhash::HashMap;
use jitlens_model::{
    Activity, Builder, Frame, FrameId, FunctionId, FunctionKind, Sample, StackId, Symbol, TableId,
    TierClass,
};
use jitlens_vm::demangle::demangle_name;
use jitlens_vm::labels::UNKNOWN;
use jitlens_vm::v8;

use super::code::{CodeId, Codes, Kind, Spot};
use super::fields::text_of;
use super::notes::Counts;
use super::paths::{Call, Paths, PlacedTick};
use super::positions::{Position, Positions};
use super::skipped_frame::{Clues, Skipped};

/// A restored function is taken to have been in a function that it inlined, if this part of its
/// own ticks are.
const USUAL_SHARE: f64 = 0.8;

/// A C++ function, from a line that `jitlens record` added.
pub(super) struct NativeSymbol {
    pub(super) end: u64,
    pub(super) mangled: Box<[u8]>,
    pub(super) frame: Option<FrameId>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Detail {
    /// One frame for each address, as `node --prof-process` has it.
    Plain,
    /// With lines, inlined functions and skipped frames.
    Full,
}

pub(super) struct Namer<'a> {
    pub(super) codes: &'a mut Codes,
    pub(super) positions: &'a mut Positions,
    /// By their starts.
    pub(super) symbols: &'a mut BTreeMap<u64, NativeSymbol>,
    pub(super) counts: &'a mut Counts,
    pub(super) detail: Detail,
    /// Before V8 6.2 there was no state for the parser, or for the bytecode compiler.
    pub(super) has_old_states: bool,
    pub(super) frames: HashMap<Spot, Vec<FrameId>>,
}

impl Namer<'_> {
    pub(super) fn add_samples(&mut self, paths: &Paths, table: TableId, out: &mut Builder) {
        let mut stacks: Vec<StackId> = Vec::with_capacity(paths.calls.len());
        for call in &paths.calls {
            let parent = call.parent.map(|parent| stacks[parent as usize]);
            stacks.push(self.push_spot(parent, call.spot, out));
        }
        let mut clues = None;
        let mut usual_frames = HashMap::default();
        if self.detail == Detail::Full {
            clues = Some(Clues::gather(paths, self.codes));
            usual_frames = self.usual_frames(paths, out);
        }
        for tick in &paths.ticks {
            let mut stack = tick.call.map(|call| stacks[call as usize]).or(tick.stack);
            if let Some(clues) = &clues {
                let skipped = clues.skipped_in(tick, self.codes);
                // Code with no table does not say where it called a builtin either.
                if let (Skipped::Nothing, Some(call), Some(leaf)) = (&skipped, tick.call, tick.leaf)
                    && let Call { parent, spot } = paths.calls[call as usize]
                    && self.codes[leaf.code].is_builtin()
                    && !self.positions.has_table(spot.code)
                    && let Some(frames) = usual_frames.get(&spot.code)
                {
                    stack = push_frames(parent.map(|parent| stacks[parent as usize]), frames, out);
                }
                stack = self.push_skipped(stack, skipped, &usual_frames, out);
            }
            let stack = self.push_leaf(stack, tick, out);
            let activity = Some(self.activity(tick));
            out.sample(
                table,
                Sample { time: Some(tick.time), activity, ..Sample::of(stack) },
                &[1],
            );
        }
    }

    #[inline]
    fn push_spot(&mut self, parent: Option<StackId>, spot: Spot, out: &mut Builder) -> StackId {
        if let Some(frame) = self.native_frame(spot, out) {
            return out.stack(parent, frame);
        }
        if self.detail == Detail::Plain || self.codes[spot.code].source.is_none() {
            let frame = self.codes.frame(spot.code, out);
            return out.stack(parent, frame);
        }
        let frames = self.frames_at(spot, out);
        push_frames(parent, frames, out).expect("a spot has at least its own function's frame")
    }

    /// Outermost first.
    fn frames_at(&mut self, spot: Spot, out: &mut Builder) -> &[FrameId] {
        if !self.frames.contains_key(&spot) {
            let whole = self.codes.frame(spot.code, out);
            let tier = out.profile().frames[whole].tier;
            let mut frames = Vec::new();
            for position in self.positions.at(spot, self.codes) {
                let frame = self.frame_at(position, out);
                frames.push(out.frame(Frame { tier, inlined: !frames.is_empty(), ..frame }));
            }
            self.frames.insert(spot, frames);
        }
        &self.frames[&spot]
    }

    fn frame_at(&mut self, position: Position, out: &mut Builder) -> Frame {
        let function = self.codes.function(position.function, out);
        let Some((line, column)) = position.line_and_column else { return Frame::of(function) };
        if !self.codes.maps.is_empty()
            && let Some(declaration) = self.codes[position.function].declaration()
        {
            return self.codes.maps.frame(function, &declaration.script, line, Some(column), out);
        }
        Frame { line: Some(line), ..Frame::of(function) }
    }

    /// For each function's code, the frames that most of its own ticks start with. A skipped frame
    /// has no spot, so this is all that tells which inlined function called the builtin.
    fn usual_frames(&mut self, paths: &Paths, out: &mut Builder) -> HashMap<CodeId, Vec<FrameId>> {
        // In order, as frames are made on the way.
        let mut chains = BTreeMap::<CodeId, BTreeMap<Vec<FrameId>, u32>>::new();
        for leaf in paths.ticks.iter().filter_map(|tick| tick.leaf) {
            if self.codes[leaf.code].is_function() {
                let chain = self.frames_at(leaf, out).to_vec();
                *chains.entry(leaf.code).or_default().entry(chain).or_default() += 1;
            }
        }
        let mut usual: HashMap<_, _> =
            chains.iter().map(|(&code, chains)| (code, usual_start(chains, out))).collect();
        let ticks =
            chains.into_iter().map(|(code, chains)| (code, chains.values().sum())).collect();
        self.borrow_inlining(paths, &ticks, &mut usual, out);
        usual
    }

    /// Maglev inlines too, but its code has no table. Where TurboFan's code of the same function is
    /// usually in a callee, and Maglev's is hardly seen to call anything, it has inlined that too.
    fn borrow_inlining(
        &mut self,
        paths: &Paths,
        ticks: &BTreeMap<CodeId, u32>,
        usual: &mut HashMap<CodeId, Vec<FrameId>>,
        out: &mut Builder,
    ) {
        let mut ticks_in_callees = HashMap::<CodeId, u32>::default();
        for tick in &paths.ticks {
            if let (Some(leaf), Some(call)) = (tick.leaf, tick.call)
                && self.codes[leaf.code].is_function()
            {
                *ticks_in_callees.entry(paths.calls[call as usize].spot.code).or_default() += 1;
            }
        }
        // For each function, its busiest code with a table.
        let mut with_table = HashMap::<FunctionId, CodeId>::default();
        for (&code, &count) in ticks.iter().filter(|(code, _)| self.positions.has_table(**code)) {
            let function = out.profile().frames[usual[&code][0]].function;
            let busiest = with_table.entry(function).or_insert(code);
            if count > ticks[busiest] {
                *busiest = code;
            }
        }
        for (&code, &count) in ticks.iter().filter(|(code, _)| !self.positions.has_table(**code)) {
            let own = out.profile().frames[usual[&code][0]];
            if out.profile().tier_class(&own) != Some(TierClass::Optimised) {
                continue;
            }
            self.counts.without_table += u64::from(count);
            let calling = ticks_in_callees.get(&code).copied().unwrap_or(0);
            if let Some(other) = with_table.get(&own.function)
                && f64::from(count) >= f64::from(count + calling) * USUAL_SHARE
            {
                let mut frames = Vec::new();
                for &frame in &usual[other] {
                    frames.push(out.frame(Frame { tier: own.tier, ..out.profile().frames[frame] }));
                }
                usual.insert(code, frames);
            }
        }
    }

    fn push_skipped(
        &mut self,
        stack: Option<StackId>,
        skipped: Skipped,
        usual_frames: &HashMap<CodeId, Vec<FrameId>>,
        out: &mut Builder,
    ) -> Option<StackId> {
        let frame = match skipped {
            Skipped::Nothing => return stack,
            Skipped::Function(code) => {
                self.counts.restored += 1;
                if let Some(frames) = usual_frames.get(&code) {
                    return push_frames(stack, frames, out);
                }
                self.codes.frame(code, out)
            }
            Skipped::Unknown => {
                self.counts.marked += 1;
                out.named_frame(v8::SKIPPED_FRAME, FunctionKind::Managed)
            }
        };
        Some(out.stack(stack, frame))
    }

    fn push_leaf(
        &mut self,
        stack: Option<StackId>,
        tick: &PlacedTick,
        out: &mut Builder,
    ) -> StackId {
        let Some(leaf) = tick.leaf else {
            self.counts.unknown += 1;
            let frame = out.named_frame(UNKNOWN, FunctionKind::Unknown);
            return out.stack(stack, frame);
        };
        let code = &self.codes[leaf.code];
        self.counts.unrestored += u64::from(self.detail == Detail::Plain && code.is_builtin());
        if code.is_library() {
            match (self.native_frame(leaf, out), stack) {
                (None, _) => self.counts.unnamed_native += 1,
                // The function that JavaScript called is the one that is running.
                (Some(frame), Some(stack)) if out.profile().stacks[stack].frame == frame => {
                    return stack;
                }
                _ => {}
            }
        }
        self.push_spot(stack, leaf, out)
    }

    fn native_frame(&mut self, spot: Spot, out: &mut Builder) -> Option<FrameId> {
        let Kind::Library { start } = self.codes[spot.code].kind else { return None };
        let address = start.saturating_add(spot.offset.into());
        let (_, symbol) = self.symbols.range_mut(..=address).next_back()?;
        if address >= symbol.end {
            return None;
        }
        if symbol.frame.is_none() {
            let mangled = symbol.mangled.to_str_lossy();
            let (name, path) = (demangle_name(&mangled), text_of(&self.codes[spot.code].name));
            let named = Symbol { module: Some(&path), ..Symbol::new(&name, FunctionKind::Native) };
            let function = out.function(named);
            symbol.frame = Some(out.frame(Frame::of(function)));
        }
        symbol.frame
    }

    fn activity(&self, tick: &PlacedTick) -> Activity {
        let mut state = tick.state;
        if self.has_old_states && state >= 2 {
            state = state.saturating_add(2);
        }
        let is_native = tick.leaf.is_some_and(|leaf| self.codes[leaf.code].is_library());
        match state {
            // JavaScript has called into V8's C++, for a slow path.
            0 if is_native => Activity::Runtime,
            0 => Activity::Application,
            1 => Activity::Gc,
            2 | 3 => Activity::Load,
            4 => Activity::Compile,
            5 | 6 | 9 => Activity::Runtime,
            7 | 8 | 10 => Activity::Idle,
            _ => Activity::Unattributed,
        }
    }
}

fn push_frames(parent: Option<StackId>, frames: &[FrameId], out: &mut Builder) -> Option<StackId> {
    frames.iter().fold(parent, |parent, &frame| Some(out.stack(parent, frame)))
}

/// The longest run of functions that most of the chains start with. The last has no line, and the
/// others have those of their calls.
fn usual_start(chains: &BTreeMap<Vec<FrameId>, u32>, out: &mut Builder) -> Vec<FrameId> {
    let mut starts = BTreeMap::<Vec<FrameId>, u32>::new();
    for (chain, &ticks) in chains {
        for (depth, &last) in chain.iter().enumerate() {
            let mut start = chain[..depth].to_vec();
            start.push(out.frame(Frame { line: None, ..out.profile().frames[last] }));
            *starts.entry(start).or_default() += ticks;
        }
    }
    let least = f64::from(chains.values().sum::<u32>()) * USUAL_SHARE;
    starts.retain(|_, ticks| f64::from(*ticks) >= least);
    starts.into_keys().max_by_key(Vec::len).expect("all chains start with the same function")
}
