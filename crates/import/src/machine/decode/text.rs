//! Instructions that a disassembler has printed already, for x86-64 in either syntax or AArch64.

use super::instruction::{Decoded, Flow};
use crate::scan::numbers::hex;

pub(crate) fn parse(offset: u32, text: &str) -> Decoded {
    let mnemonic = text.split(' ').next().unwrap_or_default();
    let flow = match mnemonic {
        "call" | "callq" | "bl" | "blr" => Flow::Call,
        "jmp" | "jmpq" | "ret" | "retq" | "hlt" | "ud2" | "b" | "br" | "brk" => Flow::Away,
        "cbz" | "cbnz" | "tbz" | "tbnz" => Flow::Branch,
        _ if mnemonic.starts_with('j') || mnemonic.starts_with("b.") => Flow::Branch,
        _ if mnemonic.starts_with("nop") || mnemonic == "data16" => Flow::Padding,
        _ => Flow::Next,
    };
    let mut target = None;
    if matches!(flow, Flow::Call | Flow::Away | Flow::Branch) {
        let operand = text.rsplit([' ', ',', '#']).next().unwrap_or_default();
        if operand.starts_with("0x") || operand.ends_with('h') {
            target = hex(operand.trim_end_matches('h').as_bytes());
        }
    }
    Decoded { offset, flow, target, text: text.to_owned() }
}
