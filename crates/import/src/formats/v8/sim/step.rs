//! One trace line, in the shape of any CPU.
//!
//! ```text
//! 00141  b6c980610a  07f7           bcr 0xf,r7        s390 and ppc
//!   0x4150a09c  e12fff35       blx r5                 arm, mips and loong64
//!   0x7f3a10004058      00008067       ret            riscv
//! 0x00007fa4dff1f9c4  d65f03c0        ret             arm64
//! ```
//!
//! A file has millions of them, so words are read eight bytes at a time.

use crate::scan::words::{eight_bytes, hex_word, leading, within};

/// One executed instruction.
#[derive(Clone, Copy)]
pub(super) struct Step {
    pub(super) pc: u64,
    pub(super) encoding: u64,
    pub(super) mnemonic: Mnemonic,
}

impl Step {
    /// Whether it is the instruction that stands for a call into V8's C++, given that no listing
    /// holds it.
    pub(super) fn is_host_trap(&self) -> bool {
        const ARM64_TRAP: u64 = 0xd459_4220;
        let name = self.mnemonic.0.to_le_bytes();
        let name = name.split(|&byte| byte == 0).next().unwrap_or_default();
        matches!(name, b"trap4" | b"call" | b"svc" | b"break" | b"break," | b"ebreak" | b"ecall")
            || name == b"hlt" && self.encoding == ARM64_TRAP
    }
}

/// The first word of an instruction, up to eight bytes of it. Operands differ between a listing and
/// a trace.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub(super) struct Mnemonic(u64);

impl Mnemonic {
    #[inline]
    pub(super) fn of(text: &[u8]) -> Self {
        let bytes = eight_bytes(text);
        let blanks = within(bytes, 0, b' ');
        let before_first_blank = ((blanks & blanks.wrapping_neg()) >> 7).wrapping_sub(1);
        Self(bytes & before_first_blank)
    }

    /// An opcode that the disassembler lacks has no text, and agrees with any.
    #[inline]
    pub(super) fn agrees_with(self, listed: Self) -> bool {
        self == listed || self == Self::default()
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Shape {
    /// s390 and ppc. They number their lines.
    Numbered,
    Riscv,
    Other,
}

#[derive(Clone, Copy)]
pub(super) struct TraceLine<'a> {
    pub(super) step: Step,
    pub(super) shape: Shape,
    pub(super) size: u8,
    /// From the mnemonic on.
    pub(super) text: &'a [u8],
}

impl<'a> TraceLine<'a> {
    #[inline(always)]
    pub(super) fn parse(line: &'a [u8]) -> Option<Self> {
        const RISCV_GAP: usize = 6;
        let line = after_blanks(line);
        let (is_numbered, text) = match line.strip_prefix(b"0x") {
            Some(text) => (false, text),
            None => {
                let digits = line.iter().take_while(|byte| byte.is_ascii_digit()).count();
                if digits < 5 {
                    return None;
                }
                (true, after_gap(&line[digits..])?)
            }
        };
        let (pc, digits) = hex_word(text);
        if digits < 8 {
            return None;
        }
        let rest = after_gap(&text[digits..])?;
        let shape = match text.len() - digits - rest.len() {
            _ if is_numbered => Shape::Numbered,
            RISCV_GAP => Shape::Riscv,
            _ => Shape::Other,
        };
        let (encoding, digits) = hex_word(rest);
        let rest = &rest[digits..];
        let is_whole = match shape {
            Shape::Numbered => digits % 4 == 0 && (4..=12).contains(&digits),
            Shape::Riscv => matches!(digits, 4 | 8),
            Shape::Other => digits == 8,
        };
        // A compressed riscv instruction can be padded to eight digits.
        let size = if shape == Shape::Riscv && encoding & 3 != 3 { 2 } else { digits as u8 / 2 };
        if !is_whole || rest.first().is_some_and(|&byte| byte > b' ') {
            return if is_numbered && digits == 8 {
                Self::prefixed(pc, encoding, rest)
            } else {
                None
            };
        }
        let text = after_blanks(&rest[leading(within(eight_bytes(rest), b' ', b' '))..]);
        Some(Self { step: Step { pc, encoding, mnemonic: Mnemonic::of(text) }, shape, size, text })
    }

    #[cold]
    fn prefixed(pc: u64, prefix: u64, rest: &'a [u8]) -> Option<Self> {
        let (encoding, text) = with_suffix(prefix, rest)?;
        let step = Step { pc, encoding, mnemonic: Mnemonic::of(text) };
        Some(Self { step, shape: Shape::Numbered, size: 8, text })
    }

    /// Whether the file could have ended inside its encoding, so that it is not the instruction it
    /// seems to be.
    pub(super) fn may_be_cut(&self, line: &[u8]) -> bool {
        self.shape == Shape::Numbered
            && self.size < 6
            && self.text.is_empty()
            && !line.ends_with(b" ")
    }

    /// The address after it.
    #[inline]
    pub(super) fn end(&self) -> u64 {
        self.step.pc.wrapping_add(self.size.into())
    }
}

/// Power10 writes an instruction of eight bytes as `PREFIX|SUFFIX`. Given the prefix and what
/// follows it, returns the whole encoding and the text.
pub(super) fn with_suffix(prefix: u64, rest: &[u8]) -> Option<(u64, &[u8])> {
    let rest = rest.strip_prefix(b"|")?;
    let (suffix, digits) = hex_word(rest);
    (digits == 8).then(|| (prefix << 32 | suffix, after_blanks(&rest[digits..])))
}

#[inline]
fn after_blanks(mut text: &[u8]) -> &[u8] {
    while let [b' ' | b'\t', rest @ ..] = text {
        text = rest;
    }
    text
}

/// Columns are two blanks apart or more.
#[inline]
fn after_gap(text: &[u8]) -> Option<&[u8]> {
    Some(after_blanks(text)).filter(|rest| rest.len() + 2 <= text.len())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_mnemonic_is_the_first_word() {
        assert_eq!(Mnemonic::of(b"lay\tsp,-64(sp)"), Mnemonic::of(b"lay"));
        assert_ne!(Mnemonic::of(b"la r1"), Mnemonic::of(b"lay r1"));
        assert_eq!(Mnemonic::of(b"\r\n00002"), Mnemonic::default());
    }
}
