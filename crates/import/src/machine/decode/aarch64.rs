//! AArch64. A word that the decoder does not know, such as one of SVE, is shown as a number.

use yaxpeax_arch::{Decoder, U8Reader};
use yaxpeax_arm::armv8::a64::{InstDecoder, Instruction, Opcode, Operand};

use super::instruction::{Decoded, Flow, Wording};

pub(super) fn decode(bytes: &[u8], start: u64, wording: Wording) -> Vec<Decoded> {
    let decoder = InstDecoder::default();
    let mut decoded = Vec::new();
    for (index, word) in bytes.as_chunks::<4>().0.iter().enumerate() {
        let offset = index as u32 * 4;
        let mut row = Decoded { offset, flow: Flow::Next, target: None, text: String::new() };
        match decoder.decode(&mut U8Reader::new(word)) {
            Ok(instruction) => {
                row.flow = flow(&instruction);
                if row.flow != Flow::Next {
                    row.target = target(&instruction, start.wrapping_add(offset.into()));
                }
                if wording == Wording::WithText {
                    row.text = text(&instruction, row.target);
                }
            }
            Err(_) => row.text = format!(".inst {:#010x}", u32::from_le_bytes(*word)),
        }
        decoded.push(row);
    }
    decoded
}

fn flow(instruction: &Instruction) -> Flow {
    match instruction.opcode {
        Opcode::BL | Opcode::BLR => Flow::Call,
        Opcode::B | Opcode::BR | Opcode::RET | Opcode::BRK | Opcode::UDF => Flow::Away,
        Opcode::Bcc(_) | Opcode::CBZ | Opcode::CBNZ | Opcode::TBZ | Opcode::TBNZ => Flow::Branch,
        _ => Flow::Next,
    }
}

fn target(instruction: &Instruction, address: u64) -> Option<u64> {
    for operand in instruction.operands {
        if let Operand::PCOffset(distance) = operand {
            return Some(address.wrapping_add_signed(distance));
        }
    }
    None
}

/// The decoder writes a target as its distance: `$+0x54`.
fn text(instruction: &Instruction, target: Option<u64>) -> String {
    let mut text = instruction.to_string();
    if let (Some(target), Some(at)) = (target, text.rfind('$')) {
        text.replace_range(at.., &format!("{target:#x}"));
    }
    text
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn branches_have_targets_and_unknown_words_are_numbers() {
        let words = [0x9ac1_0c00_u32, 0x54ff_ffe1, 0x9400_0010, 0x04a0_e3e0, 0xd65f_03c0];
        let decoded = decode(&words.map(u32::to_le_bytes).concat(), 0x1000, Wording::WithText);
        let texts: Vec<_> = decoded.iter().map(|it| it.text.as_str()).collect();
        assert_eq!(
            texts,
            ["sdiv x0, x0, x1", "b.ne 0x1000", "bl 0x1048", ".inst 0x04a0e3e0", "ret"]
        );
        assert_eq!((decoded[1].flow, decoded[2].flow), (Flow::Branch, Flow::Call));
    }
}
