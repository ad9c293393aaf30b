//! Tells calls and returns from other instructions, on every CPU.

use super::step::{Shape, TraceLine};
use crate::scan::lines::first_word;

#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(super) enum Flow {
    /// Anything else, branches included.
    #[default]
    Plain,
    Call,
    Return,
}

/// How a run of straight-line code ends.
#[derive(Clone, Copy, Default)]
pub(super) struct Exit {
    pub(super) flow: Flow,
    /// Where execution goes on if there is no jump, and where a call returns to.
    pub(super) next: u64,
    /// On mips the instruction after a branch runs with it, and is printed before it.
    pub(super) has_delay_slot: bool,
}

const ARM_CONDITIONS: &[u8] = b"eqnecshscclomiplvsvchilsgeltgtle";

impl Exit {
    pub(super) fn after(line: &TraceLine<'_>) -> Self {
        let text = line.text;
        let (mnemonic, operands) = first_word(text);
        let flow = match line.shape {
            Shape::Numbered => on_s390_or_ppc(mnemonic, operands),
            Shape::Riscv | Shape::Other => on_other_cpus(mnemonic, operands),
        };
        // Only mips pads its mnemonics to eight columns. Its compact branches, such as `balc`, have
        // no slot.
        let has_delay_slot = line.shape == Shape::Other
            && text.len() - operands.len() == 8
            && matches!(mnemonic, [b'b' | b'j', ..])
            && !mnemonic.ends_with(b"c");
        Self {
            flow,
            next: line.end().wrapping_add(if has_delay_slot { 4 } else { 0 }),
            has_delay_slot,
        }
    }
}

fn on_s390_or_ppc(mnemonic: &[u8], operands: &[u8]) -> Flow {
    match mnemonic {
        b"basr" | b"bras" | b"brasl" | b"bl" | b"bcl" | b"bctrl" | b"blrl" => Flow::Call,
        b"beql" | b"bnel" | b"bltl" | b"blel" | b"bgtl" | b"bgel" => Flow::Call,
        b"blr" => Flow::Return,
        b"bcr" | b"br" | b"b" if operands.trim_ascii_end().ends_with(b"r14") => Flow::Return,
        _ => Flow::Plain,
    }
}

fn on_other_cpus(mnemonic: &[u8], operands: &[u8]) -> Flow {
    let is = |stem: &[u8]| mnemonic.strip_prefix(stem).is_some_and(is_arm_condition);
    let first_operand = first_word(operands).0;
    match mnemonic {
        b"ret" | b"retaa" | b"retab" => Flow::Return,
        b"jr" | b"jic" | b"jrc" if matches!(first_operand, b"ra" | b"ra,") => Flow::Return,
        b"jirl" if operands.starts_with(b"zero_reg, ra,") => Flow::Return,
        b"jal" | b"jalr" | b"jirl" if first_operand.starts_with(b"zero") => Flow::Plain,
        b"jal" | b"jalr" | b"jirl" | b"jialc" | b"bal" | b"balc" | b"bgezal" | b"bltzal"
        | b"blr" => Flow::Call,
        _ if is(b"bl") || is(b"blx") => Flow::Call,
        _ if is(b"bx") && first_operand == b"lr" => Flow::Return,
        _ if is(b"mov") && operands.starts_with(b"pc, lr") => Flow::Return,
        [b'l', b'd', b'm', ..] | b"pop" if operands.trim_ascii_end().ends_with(b"pc}") => {
            Flow::Return
        }
        _ => Flow::Plain,
    }
}

/// Whether `suffix` is a condition, or empty. `blt`, `ble` and `bls` are `b` with a condition, and
/// `blls` is `bl` with one.
fn is_arm_condition(suffix: &[u8]) -> bool {
    suffix.is_empty() || ARM_CONDITIONS.chunks(2).any(|known| known == suffix)
}
