//! What a log of inline caches says of a function, as evidence.

use std::cmp::Reverse;

use jitlens_model::caches::{CacheSite, CodePlace};
use jitlens_model::{FunctionId, Signal, list_some};
use jitlens_vm::labels::base_name;

use super::shared::blame::Culprit;
use super::shared::case::Case;
use super::shared::check::Found;
use super::slow_paths::hottest_line;

const PROPERTIES_SHOWN: usize = 3;

/// One function's sites of one kind, those that met the most shapes first.
pub(super) struct Sites<'a>(Vec<&'a CacheSite>);

impl<'a> Sites<'a> {
    pub(super) fn of(case: &Case<'a>, id: FunctionId, is_wanted: fn(&CacheSite) -> bool) -> Self {
        let profile = case.profile;
        let function = &profile.functions[id];
        let mut sites = Vec::new();
        for site in profile.sources.iter().flat_map(|source| &source.caches) {
            if function.line == Some(site.place.function_line)
                && profile.name(id) == site.place.function
                && profile.text(function.file) == Some(&site.place.file)
                && is_wanted(site)
            {
                sites.push(site);
            }
        }
        sites.sort_by_key(|site| (Reverse(site.shapes), site.place.line));
        Self(sites)
    }

    /// The site on the line that the samples point at, or else the first.
    pub(super) fn likeliest(&self, case: &Case<'_>, culprit: Culprit) -> Option<&'a CacheSite> {
        let first = self.0.first()?;
        let line = culprit.line.or_else(|| hottest_line(case, culprit.function));
        Some(self.0.iter().find(|site| Some(site.place.line) == line).unwrap_or(first))
    }

    /// `.kind at line 7 (at least 32 shapes), .flags at line 9 (…) and 2 more`
    pub(super) fn list(&self) -> Option<String> {
        // A site that gives up has met five, though the log may have fewer.
        let describe = |site: &&CacheSite| {
            format!("{} (at least {} shapes)", access(site), site.shapes.max(5))
        };
        let sites: Vec<String> = self.0.iter().map(describe).collect();
        (!sites.is_empty()).then(|| list_some(&sites, PROPERTIES_SHOWN))
    }
}

/// `.kind at line 7`
pub(super) fn access(site: &CacheSite) -> String {
    match &site.property {
        Some(property) => format!(".{property} at line {}", site.place.line),
        None => format!("[…] at line {}", site.place.line),
    }
}

/// `makeRow, at rows.js:12`
pub(super) fn place(place: &CodePlace) -> String {
    format!("{}, at {}:{}", place.function, base_name(&place.file), place.line)
}

/// Says once that such a log would tell more, if the input has none.
pub(super) fn note_if_absent(case: &Case<'_>, found: &mut Found) {
    if !case.profile.records(Signal::InlineCaches)
        && let Some(how) =
            case.study.vm().and_then(|it| it.how_to_record.get(&Signal::InlineCaches))
    {
        let note = format!("the samples do not show which properties and shapes are slow; {how}");
        if !found.notes.contains(&note) {
            found.notes.push(note);
        }
    }
}
