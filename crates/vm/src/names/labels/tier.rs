//! The tiers of compiled code that several formats name.

use jitlens_model::TierClass;

/// A tier that several formats share.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct KnownTier {
    pub label: &'static str,
    pub rank: u8,
    pub class: TierClass,
}

impl KnownTier {
    pub const INTERPRETED: Self = Self::new("interpreted", 0, TierClass::Interpreted);
    /// JIT code from a compiler that the file does not name.
    pub const COMPILED: Self = Self::new("compiled", 3, TierClass::Compiled);
    pub const C1: Self = Self::new("C1", 1, TierClass::Baseline);
    pub const SPARKPLUG: Self = Self::new("sparkplug", 1, TierClass::Baseline);
    pub const MAGLEV: Self = Self::new("maglev", 2, TierClass::Optimised);
    pub const TURBOFAN: Self = Self::new("turbofan", 3, TierClass::Optimised);
    /// V8's baseline compiler for WebAssembly.
    pub const LIFTOFF: Self = Self::new("liftoff", 1, TierClass::Baseline);
    /// This and the next were V8's compilers before 5.9.
    pub const FULL_CODEGEN: Self = Self::new("full-codegen", 1, TierClass::Baseline);
    pub const CRANKSHAFT: Self = Self::new("crankshaft", 2, TierClass::Optimised);

    const fn new(label: &'static str, rank: u8, class: TierClass) -> Self {
        Self { label, rank, class }
    }

    /// HotSpot's level: 0 is a native wrapper, 1 to 3 are C1, 4 is C2.
    pub fn hotspot(level: u8) -> Self {
        match level {
            0 => Self::new("tier 0", 0, TierClass::Native),
            1 => Self::new("tier 1", 1, TierClass::Baseline),
            2 => Self::new("tier 2", 2, TierClass::Baseline),
            3 => Self::new("tier 3", 3, TierClass::Baseline),
            _ => Self::new("tier 4", 4, TierClass::Optimised),
        }
    }

    /// The tier that a name in the Firefox Profiler's categories stands for: SpiderMonkey's, from
    /// Firefox itself, and V8's and JavaScriptCore's too, from samply.
    pub fn of_firefox_category(name: &str) -> Option<Self> {
        Some(match name {
            "Interpreter" | "LLInt" => Self::INTERPRETED,
            "Maglev" => Self::MAGLEV,
            "Turbofan" => Self::TURBOFAN,
            "JIT" => Self::COMPILED,
            "JIT (baseline-interpreter)" | "BaselineInterpreter" | "blinterp" => {
                Self::new("baseline interpreter", 0, TierClass::Interpreted)
            }
            "JIT (baseline)" | "Wasm (baseline)" | "Baseline" | "baseline" => {
                Self::new("baseline", 1, TierClass::Baseline)
            }
            "JIT (ion)" | "Wasm (ion)" | "Ion" | "ion" => Self::new("ion", 3, TierClass::Optimised),
            "DFG" => Self::new("DFG", 2, TierClass::Optimised),
            "FTL" => Self::new("FTL", 3, TierClass::Optimised),
            _ => return None,
        })
    }

    /// V8's mark, which can also hold `o` for on-stack replacement and `'` for specialised code.
    pub fn of_v8_mark(mark: &str) -> Option<Self> {
        let tiers = [
            ('*', Self::TURBOFAN),
            ('+', Self::MAGLEV),
            ('^', Self::SPARKPLUG),
            ('~', Self::INTERPRETED),
        ];
        tiers.into_iter().find(|&(sign, _)| mark.contains(sign)).map(|(_, tier)| tier)
    }
}
