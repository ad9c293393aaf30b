//! Finds the function that a tick in a builtin has lost.
//!
//! V8 takes the program counter to stand for the innermost frame. Many builtins, such as
//! `LoadIC_Megamorphic`, have no frame, so they take the place of the function that called them:
//! if `outer` calls `total`, the tick has the builtin straight under `outer`.
//!
//! The tick still has the spot at which `outer` made its call. If other ticks show that this spot
//! calls JavaScript, a frame was skipped, and they show whose.

use std::collections::BTreeMap;

use foldhash::{HashMap, HashSet};

use super::code::{CodeId, Codes, Spot};
use super::paths::{CallId, Paths, PlacedTick};

/// The part of a spot's calls that must go to one function for that one to be restored.
const CERTAIN_SHARE: f64 = 0.9;
/// A spot that calls several functions may still call one when it is reached in one way. So many
/// calls must show that.
const LEAST_CALLS_IN_CONTEXT: u32 = 3;

#[derive(Clone, Copy)]
pub(super) enum Skipped {
    Nothing,
    Function(CodeId),
    /// Some function, and the log does not tell which.
    Unknown,
}

/// How often each piece of code was seen to be called.
type Callees = BTreeMap<CodeId, u32>;

/// A call, and the call that led to it.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Context {
    outer: Option<Spot>,
    spot: Spot,
}

#[derive(Default)]
struct BuiltinTicks {
    all: u32,
    under_calls_of_javascript: u32,
}

pub(super) struct Clues<'a> {
    paths: &'a Paths,
    by_spot: HashMap<Spot, Callees>,
    by_context: HashMap<Context, Callees>,
    /// The spots that were seen to call a builtin that has a frame, and that builtin.
    framed: HashSet<(Spot, CodeId)>,
    builtins: HashMap<CodeId, BuiltinTicks>,
}

impl<'a> Clues<'a> {
    pub(super) fn gather(paths: &'a Paths, codes: &Codes) -> Self {
        let mut clues = Self {
            paths,
            by_spot: HashMap::default(),
            by_context: HashMap::default(),
            framed: HashSet::default(),
            builtins: HashMap::default(),
        };
        for call in &paths.calls {
            let Some(parent) = call.parent else { continue };
            if codes[call.spot.code].is_function() {
                clues.saw_call(parent, call.spot.code);
            } else {
                clues.framed.insert((paths.call(parent).spot, call.spot.code));
            }
        }
        for tick in &paths.ticks {
            if let (Some(call), Some(leaf)) = (tick.call, tick.leaf)
                && codes[leaf.code].is_function()
            {
                clues.saw_call(call, leaf.code);
            }
        }
        for (call, builtin) in paths.ticks.iter().filter_map(|tick| in_builtin(tick, codes)) {
            let calls_javascript = clues.by_spot.contains_key(&paths.call(call).spot);
            let ticks = clues.builtins.entry(builtin).or_default();
            ticks.all += 1;
            ticks.under_calls_of_javascript += u32::from(calls_javascript);
        }
        clues
    }

    fn context(&self, call: CallId) -> Context {
        let call = self.paths.call(call);
        Context { outer: call.parent.map(|parent| self.paths.call(parent).spot), spot: call.spot }
    }

    fn saw_call(&mut self, call: CallId, callee: CodeId) {
        let context = self.context(call);
        *self.by_spot.entry(context.spot).or_default().entry(callee).or_default() += 1;
        *self.by_context.entry(context).or_default().entry(callee).or_default() += 1;
    }

    pub(super) fn skipped_in(&self, tick: &PlacedTick, codes: &Codes) -> Skipped {
        let Some((call, builtin)) = in_builtin(tick, codes) else { return Skipped::Nothing };
        let context = self.context(call);
        if self.framed.contains(&(context.spot, builtin)) {
            return Skipped::Nothing;
        }
        let Some(callees) = self.by_spot.get(&context.spot) else {
            // Either the spot calls the builtin itself, or its callee was never sampled. The
            // builtin's other ticks show whether it usually has a frame.
            let ticks = &self.builtins[&builtin];
            let is_frameless = ticks.under_calls_of_javascript * 2 >= ticks.all;
            return if is_frameless { Skipped::Unknown } else { Skipped::Nothing };
        };
        if let Some(code) = usual_callee(callees, 1, codes) {
            return Skipped::Function(code);
        }
        let callees = self.by_context.get(&context);
        let usual = callees.and_then(|it| usual_callee(it, LEAST_CALLS_IN_CONTEXT, codes));
        usual.map_or(Skipped::Unknown, Skipped::Function)
    }
}

/// The innermost call and the builtin, for a tick that may lack a frame between them.
fn in_builtin(tick: &PlacedTick, codes: &Codes) -> Option<(CallId, CodeId)> {
    let leaf = tick.leaf?.code;
    if tick.has_top || !codes[leaf].is_builtin() {
        return None;
    }
    Some((tick.call?, leaf))
}

/// The code that was called most, if nearly all calls went to its function, at whatever tier.
fn usual_callee(callees: &Callees, least_calls: u32, codes: &Codes) -> Option<CodeId> {
    let (&most, _) = callees.iter().max_by_key(|&(_, count)| count)?;
    let (mut all, mut same) = (0, 0);
    for (&code, &count) in callees {
        all += count;
        if codes[code].name == codes[most].name {
            same += count;
        }
    }
    if all < least_calls || f64::from(same) < f64::from(all) * CERTAIN_SHARE {
        return None;
    }
    Some(most)
}
