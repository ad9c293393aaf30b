//! Works out which code is running at an address whose listing is missing or wrong.
//!
//! The collector moves code, and V8 copies some stubs, without printing either. Code starts on a
//! 32-byte boundary and keeps its offsets, which leaves few candidates. All functions begin alike,
//! so each is compared with thousands of the instructions that come next.

use std::ops::Range;

use foldhash::HashMap;

use super::calls::Calls;
use super::code_map::{CodeMap, Object, ObjectId, Placement, UNLISTED};
use super::step::{Mnemonic, Step};

/// How many trace lines are compared.
pub(super) const LOOK_AHEAD: usize = 3000;
const ALIGNMENT: u64 = 32;
/// V8 patches code after listing it, so this many other mnemonics do not show that it has gone.
const PATCHED_ROWS: u32 = 2;
/// The comparisons allowed at the start, and for each instruction that has run. That keeps the time
/// linear for any input.
const FIRST_ALLOWANCE: u64 = 100_000_000;
const ALLOWANCE_PER_INSTRUCTION: u64 = 200;
const MOST_VERDICTS: usize = 1 << 18;

/// An object, and a base at which it may be.
#[derive(Clone, Copy, PartialEq)]
pub(super) struct Candidate {
    pub(super) id: ObjectId,
    pub(super) base: u64,
}

impl Candidate {
    fn extent(&self, code: &CodeMap) -> Range<u64> {
        self.base..self.base.saturating_add(code.objects[self.id].listing.size)
    }
}

/// How execution came to the address that is in doubt.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Arrival {
    Jump,
    /// From the instruction before it.
    Midway,
}

/// The nearest callers, at the bases that would make `pc` their return address.
pub(super) fn returns_to(pc: u64, calls: &Calls) -> impl Iterator<Item = Candidate> {
    calls
        .return_offsets()
        .filter_map(move |(id, offset)| Some(Candidate { id, base: pc.checked_sub(offset)? }))
        .filter(|candidate| candidate.base.is_multiple_of(ALIGNMENT))
}

#[derive(Default)]
pub(super) struct Moves {
    by_first_mnemonic: HashMap<Mnemonic, Vec<ObjectId>>,
    /// Searches that moved nothing since the last listing or collection, by address and encoding.
    verdicts: HashMap<(u64, u64), ObjectId>,
    /// How many times a caller has been found somewhere else. Any code may have moved with it.
    pub(super) collections: u64,
    comparisons: u64,
    pub(super) has_given_up: bool,
}

/// How well a listing agrees with the distinct instructions that ran inside it.
#[derive(Default)]
struct Fit {
    matches: u32,
    misses: u32,
    equal_encodings: u32,
}

impl Fit {
    /// `steps` are distinct, and inside `object` if that is at `base`.
    fn of(object: &Object, base: u64, steps: &[&Step]) -> Self {
        let mut fit = Self::default();
        for step in steps {
            match object.row_at(step.pc - base).map(|row| &object.listing.rows[row]) {
                Some(row) if step.mnemonic.agrees_with(row.mnemonic) => {
                    fit.matches += 1;
                    fit.equal_encodings += u32::from(row.encoding == step.encoding);
                }
                _ => fit.misses += 1,
            }
            // It can no longer be good.
            if fit.misses > PATCHED_ROWS && fit.misses as usize * 5 > steps.len() {
                break;
            }
        }
        fit
    }

    fn is_good(&self) -> bool {
        self.matches >= 3 && self.misses * 4 <= self.matches
    }
}

/// Orders good candidates. The fields are compared in turn, and the greatest wins.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Rank {
    score: u32,
    equal_encodings: u32,
    stays: bool,
    last_seen: u64,
}

impl Moves {
    pub(super) fn add(&mut self, id: ObjectId, code: &mut CodeMap) {
        let object = &mut code.objects[id];
        object.checked_at = self.collections;
        let alike = self.by_first_mnemonic.entry(object.listing.rows[0].mnemonic).or_default();
        if alike.last() != Some(&id) {
            alike.push(id);
        }
        // A new map, since clearing takes as long as the old one was large.
        self.verdicts = HashMap::default();
    }

    /// The code that runs `ahead[0]`, which is then mapped there.
    ///
    /// The code that is mapped there already stays if it fits perfectly, and no caller could be
    /// returning to the address instead. Otherwise it competes with those callers, and with all
    /// code that begins with the same mnemonic.
    pub(super) fn find(
        &mut self,
        ahead: &[Step],
        arrival: Arrival,
        calls: &Calls,
        code: &mut CodeMap,
    ) -> ObjectId {
        let step = ahead[0];
        let present = code.at(step.pc);
        if let Some(&id) = self.verdicts.get(&(step.pc, step.encoding))
            && (id == UNLISTED || Some(id) == present)
        {
            return id;
        }
        let is_plausible = present
            .is_some_and(|id| arrival == Arrival::Midway || code.objects[id].agrees_with(&step));
        if self.comparisons > FIRST_ALLOWANCE + ALLOWANCE_PER_INSTRUCTION * code.clock {
            self.has_given_up = true;
            return match present {
                Some(id) if is_plausible => id,
                _ => UNLISTED,
            };
        }

        let staying = present.map(|id| Candidate { id, base: code.objects[id].base });
        let misses = staying.map(|staying| self.compare(&[staying], ahead, code)[0].misses);
        let returns = match arrival {
            Arrival::Jump => returns_to(step.pc, calls).collect(),
            Arrival::Midway => Vec::new(),
        };
        let has_rival = returns.iter().any(|&other| Some(other) != staying);
        let mut best = staying;
        if misses != Some(0) || !is_plausible || has_rival {
            let mut candidates = match (arrival, staying) {
                // A mismatch midway shows that the entry before it was into other code, which
                // begins alike.
                (Arrival::Midway, Some(Candidate { id, base })) => {
                    self.beginning_with(first_mnemonic(&code.objects[id]), base)
                }
                _ => self.beginning_with(step.mnemonic, step.pc),
            };
            candidates.extend(&returns);
            candidates.extend(staying);
            best = self.best(&candidates, staying, ahead, code);
            if is_plausible && misses.is_some_and(|misses| misses <= PATCHED_ROWS) {
                best = best.or(staying);
            }
        }

        let id = best.map_or(UNLISTED, |best| best.id);
        if let Some(moved) = best
            && best != staying
        {
            if returns.contains(&moved) {
                self.collections += 1;
                self.verdicts = HashMap::default();
            }
            code.place(id, moved.base, Placement::Inferred);
        } else if self.verdicts.len() < MOST_VERDICTS {
            self.verdicts.insert((step.pc, step.encoding), id);
        }
        code.objects[id].checked_at = self.collections;
        id
    }

    /// All code that begins with this mnemonic, if code can begin at `base`.
    fn beginning_with(&self, first: Mnemonic, base: u64) -> Vec<Candidate> {
        match self.by_first_mnemonic.get(&first) {
            Some(alike) if base.is_multiple_of(ALIGNMENT) => {
                alike.iter().map(|&id| Candidate { id, base }).collect()
            }
            _ => Vec::new(),
        }
    }

    fn best(
        &mut self,
        candidates: &[Candidate],
        staying: Option<Candidate>,
        ahead: &[Step],
        code: &CodeMap,
    ) -> Option<Candidate> {
        let mut best: Option<(Rank, Candidate)> = None;
        for (&candidate, fit) in candidates.iter().zip(self.compare(candidates, ahead, code)) {
            let object = &code.objects[candidate.id];
            if !fit.is_good() || ahead[0].pc.wrapping_sub(candidate.base) >= object.listing.size {
                continue;
            }
            let rank = Rank {
                score: fit.matches - 3 * fit.misses,
                equal_encodings: fit.equal_encodings,
                stays: Some(candidate) == staying,
                last_seen: object.last_seen,
            };
            if best.as_ref().is_none_or(|(highest, _)| rank >= *highest) {
                best = Some((rank, candidate));
            }
        }
        best.map(|(_, candidate)| candidate)
    }

    /// Compares each candidate's listing with the distinct instructions that run inside it.
    fn compare(&mut self, candidates: &[Candidate], ahead: &[Step], code: &CodeMap) -> Vec<Fit> {
        let extents = candidates.iter().map(|candidate| candidate.extent(code));
        let hull = |a: Range<u64>, b: Range<u64>| a.start.min(b.start)..a.end.max(b.end);
        let Some(all) = extents.reduce(hull) else { return Vec::new() };
        let ahead = &ahead[..ahead.len().min(LOOK_AHEAD)];
        let mut steps: Vec<_> = ahead.iter().filter(|step| all.contains(&step.pc)).collect();
        steps.sort_by_key(|step| step.pc);
        steps.dedup_by_key(|step| step.pc);
        self.comparisons += (ahead.len() + candidates.len()) as u64;

        let mut fits = Vec::with_capacity(candidates.len());
        for candidate in candidates {
            let extent = candidate.extent(code);
            let from = steps.partition_point(|step| step.pc < extent.start);
            let to = steps.partition_point(|step| step.pc < extent.end);
            let fit = Fit::of(&code.objects[candidate.id], candidate.base, &steps[from..to]);
            self.comparisons += u64::from(fit.matches + fit.misses);
            fits.push(fit);
        }
        fits
    }
}

fn first_mnemonic(object: &Object) -> Mnemonic {
    object.listing.rows[0].mnemonic
}
