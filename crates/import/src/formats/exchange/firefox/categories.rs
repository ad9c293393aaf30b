//! Categories, in which Firefox says what it was doing, and Firefox and samply say which tier ran.

use jitlens_model::{Activity, Result, TierClass};
use jitlens_vm::labels::KnownTier;

use crate::scan::columns::keep;
use crate::scan::json::Json;

#[derive(Default)]
pub(super) struct Categories {
    /// Each name, with its subcategories.
    list: Vec<(String, Vec<String>)>,
    is_firefox: bool,
}

impl Categories {
    pub(super) fn read(&mut self, json: &mut Json<'_>) -> Result<()> {
        json.each_item(|json| {
            let (mut name, mut inner) = (String::new(), Vec::new());
            if json.object()? {
                while let Some(key) = json.key()? {
                    match key {
                        b"name" => json.string_into(&mut name)?,
                        b"subcategories" => {
                            json.each_item(|json| {
                                keep(&mut inner, json.string()?.unwrap_or_default().to_owned())
                            })?;
                        }
                        _ => {}
                    }
                }
            }
            self.is_firefox |= name == "Layout";
            keep(&mut self.list, (name, inner))
        })
    }

    /// Whether every frame has a category that says what the VM was doing. Other producers' say
    /// where code lies.
    pub(super) fn is_firefox(&self) -> bool {
        self.is_firefox
    }

    /// A category's name and its subcategory's.
    pub(super) fn names(
        &self,
        category: usize,
        subcategory: Option<usize>,
    ) -> Option<(&str, &str)> {
        let (name, inner) = self.list.get(category)?;
        Some((name, subcategory.and_then(|index| inner.get(index)).map_or("", String::as_str)))
    }

    pub(super) fn activity(&self, names: (&str, &str)) -> Option<Activity> {
        match names {
            ("Idle", _) => Some(Activity::Idle),
            ("GC / CC" | "GC", _) => Some(Activity::Gc),
            ("JavaScript", "Parsing") => Some(Activity::Load),
            ("JavaScript", inner) if inner.starts_with("JIT Compile") => Some(Activity::Compile),
            _ if !self.is_firefox => None,
            ("JavaScript" | "Java" | "Kotlin", _) => Some(Activity::Application),
            _ => Some(Activity::Runtime),
        }
    }
}

/// The tier that a subcategory of Firefox's, a category of samply's or an old `implementation`
/// names.
pub(super) fn tier_named(name: &str) -> Option<KnownTier> {
    let (label, rank, class) = match name {
        "Interpreter" | "LLInt" => return Some(KnownTier::INTERPRETED),
        "Maglev" => return Some(KnownTier::MAGLEV),
        "Turbofan" => return Some(KnownTier::TURBOFAN),
        "JIT" => return Some(KnownTier::COMPILED),
        "JIT (baseline-interpreter)" | "BaselineInterpreter" | "blinterp" => {
            ("baseline interpreter", 0, TierClass::Interpreted)
        }
        "JIT (baseline)" | "Wasm (baseline)" | "Baseline" | "baseline" => {
            ("baseline", 1, TierClass::Baseline)
        }
        "JIT (ion)" | "Wasm (ion)" | "Ion" | "ion" => ("ion", 3, TierClass::Optimised),
        "DFG" => ("DFG", 2, TierClass::Optimised),
        "FTL" => ("FTL", 3, TierClass::Optimised),
        _ => return None,
    };
    Some(KnownTier { label, rank, class })
}
