//! What V8's builtins and C++ functions do for the JavaScript that calls them.

/// A kind of work that optimised code does not need when all is well.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Work {
    /// `object.name`, where the code has met more than four shapes.
    MegamorphicRead,
    /// `object[key]`, where the code has given up on shapes and keys.
    MegamorphicKeyedRead,
    /// `object.name` through an inline cache. Optimised code does so only for a dictionary.
    CachedRead,
    /// `object.name = value` through an inline cache, whatever its state.
    CachedWrite,
    /// `new`, where the code does not know which constructor it calls.
    GenericNew,
    /// A property is looked up in C++.
    SlowLookup,
    NumberToString,
    /// A property or a prototype is defined, replaced or deleted by a call.
    Reshaping,
    /// Getting memory, and telling the collector of pointers to it.
    Allocation,
    /// Matching a regular expression.
    Matching,
}

const BUILTINS: &[(&str, Work)] = &[
    ("LoadIC_Megamorphic", Work::MegamorphicRead),
    ("LoadICTrampoline_Megamorphic", Work::MegamorphicRead),
    ("KeyedLoadIC_Megamorphic", Work::MegamorphicKeyedRead),
    ("KeyedLoadICTrampoline_Megamorphic", Work::MegamorphicKeyedRead),
    ("LoadIC", Work::CachedRead),
    ("LoadICTrampoline", Work::CachedRead),
    ("StoreIC", Work::CachedWrite),
    ("StoreICTrampoline", Work::CachedWrite),
    ("StoreIC_Megamorphic", Work::CachedWrite),
    ("StoreICTrampoline_Megamorphic", Work::CachedWrite),
    ("JSConstructStubGeneric", Work::GenericNew),
    ("RecordWriteSaveFP", Work::Allocation),
    ("RecordWriteIgnoreFP", Work::Allocation),
    ("GrowFastSmiOrObjectElements", Work::Allocation),
    ("GrowFastDoubleElements", Work::Allocation),
];

/// By the last part of the name.
const FUNCTIONS: &[(&str, Work)] = &[
    ("Runtime_GetProperty", Work::SlowLookup),
    ("Runtime_KeyedGetProperty", Work::SlowLookup),
    ("SmiToString", Work::NumberToString),
    ("NumberToString", Work::NumberToString),
    ("HeapNumberToString", Work::NumberToString),
    ("NumberToStringCacheGet", Work::NumberToString),
    ("Runtime_DeleteProperty", Work::Reshaping),
    ("Builtin_ObjectDefineProperty", Work::Reshaping),
    ("Runtime_JSReceiverSetPrototypeOfThrow", Work::Reshaping),
    ("Runtime_AllocateInYoungGeneration", Work::Allocation),
    ("Runtime_AllocateInOldGeneration", Work::Allocation),
    ("Runtime_GrowArrayElements", Work::Allocation),
];

impl Work {
    /// `name` is a frame's, as a tick log or perf spells it.
    pub fn of(name: &str) -> Option<Self> {
        if pattern_of(name).is_some() {
            return Some(Self::Matching);
        }
        if let Some(builtin) = name.strip_prefix("Builtin:").or(name.strip_prefix("Builtins_")) {
            return find(BUILTINS, builtin);
        }
        find(FUNCTIONS, name.strip_prefix("v8::internal::")?.rsplit("::").next()?)
    }
}

fn find(table: &[(&str, Work)], name: &str) -> Option<Work> {
    table.iter().find(|(known, _)| *known == name).map(|&(_, work)| work)
}

/// The regular expression that a frame is the compiled code of.
pub fn pattern_of(name: &str) -> Option<&str> {
    let pattern = name.strip_prefix("RegExp:")?;
    if pattern.starts_with(':') { None } else { Some(pattern.trim_start()) }
}
