//! What follows from the jumps of one code object: its loops, and what ran before a sample.

use foldhash::HashMap;

use super::instruction::{Decoded, Flow};

/// The search for loops looks at each instruction this many times at most, on average.
const STEPS_PER_INSTRUCTION: usize = 200;

/// Instructions are named by their index.
pub(crate) struct Graph<'a> {
    instructions: &'a [Decoded],
    /// Where each one jumps to, if that is in the same code.
    targets: Vec<Option<usize>>,
    /// For a jump that closes a loop, the loop's first instruction.
    pub(crate) loop_starts: Vec<Option<usize>>,
    /// The jumps to each instruction that has any, in order.
    jumps_to: HashMap<usize, Vec<usize>>,
}

/// The instruction that holds this offset.
pub(crate) fn index_at(instructions: &[Decoded], offset: u32) -> Option<usize> {
    instructions.partition_point(|it| it.offset <= offset).checked_sub(1)
}

impl<'a> Graph<'a> {
    /// `start` is the address of offset 0.
    pub(crate) fn of(instructions: &'a [Decoded], start: u64) -> Self {
        let mut graph = Self {
            instructions,
            targets: instructions.iter().map(|it| target_of(it, instructions, start)).collect(),
            loop_starts: vec![None; instructions.len()],
            jumps_to: HashMap::default(),
        };
        let mut steps_left = instructions.len() * STEPS_PER_INSTRUCTION;
        for index in 0..instructions.len() {
            let Some(target) = graph.targets[index] else { continue };
            graph.jumps_to.entry(target).or_default().push(index);
            if target <= index && index - target <= steps_left {
                steps_left -= index - target;
                if graph.leads_forward(target, index) {
                    graph.loop_starts[index] = Some(target);
                }
            }
        }
        graph
    }

    /// A slow path that lies out of line jumps back too, but is not reached from where it goes.
    fn leads_forward(&self, first: usize, last: usize) -> bool {
        let mut is_reached = vec![false; last - first + 1];
        is_reached[0] = true;
        for index in first..last {
            if !is_reached[index - first] {
                continue;
            }
            is_reached[index + 1 - first] |= self.instructions[index].flow != Flow::Away;
            if let Some(target) = self.targets[index]
                && (index..=last).contains(&target)
            {
                is_reached[target - first] = true;
            }
        }
        is_reached[last - first]
    }

    /// The instruction that most likely ran just before this one, and so took a sample's time.
    pub(crate) fn before(&self, index: usize) -> usize {
        let jumps = self.jumps_to.get(&index).map_or(&[][..], Vec::as_slice);
        // A loop is repeated more often than it is entered.
        if let Some(&closing) = jumps.iter().find(|&&jump| self.loop_starts[jump].is_some()) {
            return closing;
        }
        let earlier = self.instructions[..index].iter().rev().take(4);
        let falls_through = earlier.map(|it| it.flow).find(|&flow| flow != Flow::Padding);
        match (falls_through, jumps) {
            (Some(Flow::Away), [only]) => *only,
            (Some(Flow::Away), _) => index,
            _ => index.saturating_sub(1),
        }
    }
}

fn target_of(jump: &Decoded, instructions: &[Decoded], start: u64) -> Option<usize> {
    if !matches!(jump.flow, Flow::Branch | Flow::Away) {
        return None;
    }
    let offset = u32::try_from(jump.target?.checked_sub(start)?).ok()?;
    instructions.binary_search_by_key(&offset, |it| it.offset).ok()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::machine::decode::text::parse;

    #[test]
    fn a_sample_is_blamed_on_what_ran_before_it() {
        let texts = ["xor", "idiv", "jo 0x7", "inc", "jl 0x1", "pop", "ret", "call", "jmp 0x5"];
        let instructions: Vec<_> = texts.iter().zip(0..).map(|(it, at)| parse(at, it)).collect();
        let graph = Graph::of(&instructions, 0);
        assert_eq!((graph.loop_starts[4], graph.loop_starts[8]), (Some(1), None));
        assert_eq!([0, 1, 2, 7].map(|index| graph.before(index)), [0, 4, 1, 2]);
    }
}
