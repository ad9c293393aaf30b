//! The bounds past which input is refused. `docs/limits.md` states them for users.

/// Bytes in one line, sample or other record.
pub const RECORD_BYTES: usize = 64 << 20;
/// Bytes in anything that has to be read whole.
pub const WHOLE_BYTES: usize = 512 << 20;
/// Frames in one stack.
pub const STACK_DEPTH: usize = 200_000;
/// Levels of JSON, XML or MAT. A call tree takes two or three a frame.
pub const NESTING: usize = 700_000;
/// Distinct stacks, counting each prefix of a stack as one.
pub const STACKS: usize = 100_000_000;
/// Bytes of distinct names.
pub const TEXT_BYTES: usize = 1 << 30;
pub const JIT_EVENTS: usize = 50_000_000;
/// Samples that keep their own time. Later ones keep it to the second, and have room before the
/// tables double at 2^24.
pub const TIMED_SAMPLES: usize = 12_000_000;
/// Samples of a perf.data, which are all held until its end.
pub const RAW_SAMPLES: usize = 16_000_000;
/// Addresses in the distinct call chains of a perf.data.
pub const RAW_ADDRESSES: usize = 120_000_000;
/// Mappings and changes of threads in a perf.data, counting the mappings that a fork copies.
pub const MAPPINGS: usize = 8_000_000;
/// Decimal places of a weight. Finer fractions are rounded.
pub const DECIMALS: u8 = 9;
/// Distinct metrics in one profile.
pub const METRICS: usize = 1_000;
/// Compressed input that has passed this size may not be more than `UNPACK_RATIO` times its packed
/// size.
pub const UNPACK_ALLOWANCE: u64 = 256 << 20;
pub const UNPACK_RATIO: u64 = 400;
