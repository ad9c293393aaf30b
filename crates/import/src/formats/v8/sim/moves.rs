//! Works out which code is running at an address whose listing is missing or wrong.
//!
//! The collector moves code, and V8 copies some stubs, without printing either. Code starts on a
//! 32-byte boundary and keeps its offsets, which leaves few candidates. All functions begin alike,
//! so each is compared with thousands of the instructions that come next.

use std::ops::Range;

use foldhash::HashMap;

use super::calls::Calls;
use super::code_map::{CodeMap, Object, ObjectId, UNLISTED};
use super::step::{Mnemonic, Step};

/// How many trace lines are compared.
pub(super) const LOOK_AHEAD: usize = 3000;
const ALIGNMENT: u64 = 32;
/// V8 patches code after listing it, so this many other mnemonics do not show that it has gone.
const PATCHED_ROWS: u32 = 2;
/// The comparisons allowed at the start and for each instruction, which keeps the time linear for
/// any input.
const ALLOWANCE: (u64, u64) = (100_000_000, 200);

/// An object, and a base at which it may be.
pub(super) type Candidate = (ObjectId, u64);

/// The nearest callers, at the bases that would make `pc` their return address.
pub(super) fn returns_to(pc: u64, calls: &Calls) -> impl Iterator<Item = Candidate> {
    let candidates =
        calls.return_offsets().filter_map(move |(id, offset)| Some((id, pc.checked_sub(offset)?)));
    candidates.filter(|(_, base)| base.is_multiple_of(ALIGNMENT))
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

#[derive(Default)]
struct Fit {
    matches: u32,
    misses: u32,
    equal_encodings: u32,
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

    /// The code that runs `ahead[0]`, which is then mapped there. `is_midway` says that no jump led
    /// to it.
    pub(super) fn find(
        &mut self,
        ahead: &[Step],
        is_midway: bool,
        calls: &Calls,
        code: &mut CodeMap,
    ) -> ObjectId {
        const MOST_VERDICTS: usize = 1 << 18;
        let step = ahead[0];
        let present = code.at(step.pc);
        let verdict = self.verdicts.get(&(step.pc, step.encoding)).copied();
        if let Some(id) = verdict.filter(|&id| id == UNLISTED || Some(id) == present) {
            return id;
        }
        let is_plausible =
            present.is_some_and(|id| is_midway || code.objects[id].agrees_with(&step));
        if self.comparisons > ALLOWANCE.0 + ALLOWANCE.1 * code.clock {
            self.has_given_up = true;
            return present.filter(|_| is_plausible).unwrap_or(UNLISTED);
        }

        let staying = present.map(|id| (id, code.objects[id].base));
        let misses = staying.map(|staying| self.compare(&[staying], ahead, code)[0].misses);
        let returns: Vec<_> = returns_to(step.pc, calls).filter(|_| !is_midway).collect();
        let best = if misses == Some(0)
            && is_plausible
            && returns.iter().all(|&other| Some(other) == staying)
        {
            staying
        } else {
            // A mismatch midway shows that the entry before it was into other code, which begins
            // alike.
            let entry = staying.filter(|_| is_midway).map_or(step.pc, |(_, base)| base);
            let first = present
                .filter(|_| is_midway)
                .map_or(step.mnemonic, |id| first_mnemonic(&code.objects[id]));
            let alike =
                self.by_first_mnemonic.get(&first).filter(|_| entry.is_multiple_of(ALIGNMENT));
            let entries = alike.into_iter().flatten().map(|&id| (id, entry));
            let candidates: Vec<_> =
                entries.chain(returns.iter().copied()).chain(staying).collect();
            let is_patched = is_plausible && misses.is_some_and(|misses| misses <= PATCHED_ROWS);
            self.best(&candidates, staying, ahead, code).or(staying.filter(|_| is_patched))
        };

        let id = best.map_or(UNLISTED, |(id, _)| id);
        match best.filter(|&best| Some(best) != staying) {
            Some(moved) => {
                if returns.contains(&moved) {
                    self.collections += 1;
                    self.verdicts = HashMap::default();
                }
                code.place(id, moved.1, true);
            }
            None if self.verdicts.len() < MOST_VERDICTS => {
                self.verdicts.insert((step.pc, step.encoding), id);
            }
            None => {}
        }
        code.objects[id].checked_at = self.collections;
        id
    }

    fn best(
        &mut self,
        candidates: &[Candidate],
        staying: Option<Candidate>,
        ahead: &[Step],
        code: &CodeMap,
    ) -> Option<Candidate> {
        let fits = candidates.iter().copied().zip(self.compare(candidates, ahead, code));
        let holds_pc =
            |(id, base): Candidate| ahead[0].pc.wrapping_sub(base) < code.objects[id].listing.size;
        let good = fits
            .filter(|(it, fit)| holds_pc(*it) && fit.matches >= 3 && fit.misses * 4 <= fit.matches);
        let rank = |(candidate, fit): &(Candidate, Fit)| {
            let last_seen = code.objects[candidate.0].last_seen;
            (
                fit.matches - 3 * fit.misses,
                fit.equal_encodings,
                Some(*candidate) == staying,
                last_seen,
            )
        };
        good.max_by_key(rank).map(|(candidate, _)| candidate)
    }

    /// Compares each candidate's listing with the distinct instructions that run inside it.
    fn compare(&mut self, candidates: &[Candidate], ahead: &[Step], code: &CodeMap) -> Vec<Fit> {
        let extent =
            |&(id, base): &Candidate| base..base.saturating_add(code.objects[id].listing.size);
        let hull = |a: Range<u64>, b: Range<u64>| a.start.min(b.start)..a.end.max(b.end);
        let Some(all) = candidates.iter().map(extent).reduce(hull) else { return Vec::new() };
        let ahead = &ahead[..ahead.len().min(LOOK_AHEAD)];
        let mut steps: Vec<_> = ahead.iter().filter(|step| all.contains(&step.pc)).collect();
        steps.sort_by_key(|step| step.pc);
        steps.dedup_by_key(|step| step.pc);
        self.comparisons += (ahead.len() + candidates.len()) as u64;

        let fit = |candidate: &Candidate| {
            let (object, extent) = (&code.objects[candidate.0], extent(candidate));
            let [from, to] = [extent.start, extent.end]
                .map(|bound| steps.partition_point(|step| step.pc < bound));
            let mut fit = Fit::default();
            for step in &steps[from..to] {
                let row =
                    object.row_at(step.pc - extent.start).map(|row| &object.listing.rows[row]);
                match row.filter(|row| step.mnemonic.agrees_with(row.mnemonic)) {
                    Some(row) => {
                        fit.matches += 1;
                        fit.equal_encodings += u32::from(row.encoding == step.encoding);
                    }
                    None => fit.misses += 1,
                }
                if fit.misses > PATCHED_ROWS && fit.misses as usize * 5 > to - from {
                    break;
                }
            }
            self.comparisons += u64::from(fit.matches + fit.misses);
            fit
        };
        candidates.iter().map(fit).collect()
    }
}

fn first_mnemonic(object: &Object) -> Mnemonic {
    object.listing.rows[0].mnemonic
}
