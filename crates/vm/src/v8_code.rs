//! The kinds of code that V8 names in its listings and traces.

use crate::labels::KnownTier;

/// The tier of a listing with this `kind` and `compiler`. `None` for a stub or a builtin.
pub fn tier_of_listing(kind: &str, compiler: &str) -> Option<KnownTier> {
    let is_turbofan = compiler.eq_ignore_ascii_case("turbofan");
    Some(match kind {
        "BYTECODE_HANDLER" => KnownTier::INTERPRETED,
        "FUNCTION" => KnownTier::FULL_CODEGEN,
        "BASELINE" => KnownTier::SPARKPLUG,
        "MAGLEV" => KnownTier::MAGLEV,
        "TURBOFAN" | "TURBOFAN_JS" => KnownTier::TURBOFAN,
        "OPTIMIZED_FUNCTION" | "WASM_FUNCTION" | "wasm function" if is_turbofan => {
            KnownTier::TURBOFAN
        }
        "OPTIMIZED_FUNCTION" => KnownTier::CRANKSHAFT,
        "WASM_FUNCTION" | "wasm function" => KnownTier::LIFTOFF,
        _ => return None,
    })
}

/// The tier that `--trace-opt` gives as a compilation's target, in lower case.
pub fn tier_of_target(target: &str) -> Option<KnownTier> {
    match target {
        "baseline" => Some(KnownTier::SPARKPLUG),
        "maglev" => Some(KnownTier::MAGLEV),
        "turbofan" | "turbofan_js" => Some(KnownTier::TURBOFAN),
        _ => None,
    }
}

/// Whether C++ enters JavaScript through the stub of this name.
pub fn is_entry_stub(name: &str) -> bool {
    const NAMES: [&str; 5] = [
        "JSEntryStub",
        "JSConstructEntryStub",
        "JSEntry",
        "JSConstructEntry",
        "JSRunMicrotasksEntry",
    ];
    NAMES.contains(&name)
}
