//! What gives an address its name, its instructions and its line.
//!
//! | module | reads |
//! | --- | --- |
//! | `elf`, `kernel` | programs and libraries, and the running kernel's symbols |
//! | `jitdump`, `hotspot`, `perf_map` | what a JIT says of its code, each as a `jit::JitFile` |
//! | `companions` | finds those files among the inputs |
//! | `decode` | x86-64 and AArch64 instructions, and a disassembler's text |

pub(crate) mod companions;
pub(crate) mod decode;
pub(crate) mod elf;
pub(crate) mod hotspot;
pub(crate) mod jit;
pub(crate) mod jitdump;
pub(crate) mod kernel;
pub(crate) mod perf_map;
pub(crate) mod positions;
pub(crate) mod ranges;
