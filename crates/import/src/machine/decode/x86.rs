//! x86-64, in Intel's syntax.

use iced_x86::{Decoder, DecoderOptions, FastFormatter, Instruction, Mnemonic, OpKind};

use super::instruction::{Decoded, Flow, Wording};

pub(super) fn decode(bytes: &[u8], start: u64, sampled: &[u32], wording: Wording) -> Vec<Decoded> {
    let mut formatter = FastFormatter::new();
    let options = formatter.options_mut();
    options.set_space_after_operand_separator(true);
    options.set_use_hex_prefix(true);
    options.set_uppercase_hex(false);

    let mut decoder = Decoder::new(64, bytes, DecoderOptions::NONE);
    let mut decoded = Vec::new();
    let mut offset = 0;
    while offset < bytes.len() && decoder.set_position(offset).is_ok() {
        decoder.set_ip(start.wrapping_add(offset as u64));
        let instruction = decoder.decode();
        // Data among the code puts a decoder out of step, and a sample shows where it should be.
        let next_sampled = sampled.get(sampled.partition_point(|&it| it as usize <= offset));
        let hides_one = next_sampled.is_some_and(|&it| (it as usize) < offset + instruction.len());
        let mut row =
            Decoded { offset: offset as u32, flow: Flow::Next, target: None, text: String::new() };
        if instruction.is_invalid() || hides_one {
            row.text = format!(".byte {:#04x}", bytes[offset]);
            offset += 1;
        } else {
            row.flow = flow(&instruction);
            row.target = target(&instruction);
            if wording == Wording::WithText {
                formatter.format(&instruction, &mut row.text);
                trim_address(&instruction, &mut row.text);
            }
            offset += instruction.len();
        }
        decoded.push(row);
    }
    decoded
}

fn flow(instruction: &Instruction) -> Flow {
    match instruction.mnemonic() {
        Mnemonic::Call => Flow::Call,
        Mnemonic::Nop => Flow::Padding,
        Mnemonic::Jmp | Mnemonic::Ret | Mnemonic::Ud2 | Mnemonic::Hlt | Mnemonic::Int3 => {
            Flow::Away
        }
        _ if instruction.op0_kind() == OpKind::NearBranch64 => Flow::Branch,
        _ => Flow::Next,
    }
}

/// A JIT calls what is far away by loading its address first.
fn target(instruction: &Instruction) -> Option<u64> {
    if instruction.op0_kind() == OpKind::NearBranch64 {
        Some(instruction.near_branch64())
    } else if instruction.op1_kind() == OpKind::Immediate64 {
        Some(instruction.immediate64())
    } else {
        None
    }
}

/// The formatter pads a jump's target to 16 digits.
fn trim_address(instruction: &Instruction, text: &mut String) {
    if instruction.op0_kind() == OpKind::NearBranch64
        && let Some(at) = text.rfind("0x")
    {
        text.replace_range(at.., &format!("{:#x}", instruction.near_branch64()));
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn texts(bytes: &[u8], sampled: &[u32]) -> Vec<String> {
        let decoded = decode(bytes, 0x1000, sampled, Wording::WithText);
        decoded.into_iter().map(|it| it.text).collect()
    }

    #[test]
    fn a_jump_shows_where_it_goes() {
        assert_eq!(texts(b"\x48\xf7\xff\x75\xfb\xc3", &[]), ["idiv rdi", "jne 0x1000", "ret"]);
    }

    #[test]
    fn a_sample_puts_the_decoder_back_in_step() {
        assert_eq!(texts(b"\xb8\x48\xf7\xff\xc3", &[1]), [".byte 0xb8", "idiv rdi", "ret"]);
    }
}
