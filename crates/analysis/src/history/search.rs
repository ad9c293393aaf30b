//! Finds the functions that a user means by a name, in whichever format's spelling.

use jitlens_model::jit::JitKind;
use jitlens_model::{Column, Error, FunctionId, Profile, Result};

/// From the closest to the loosest. Only the functions that match most closely are taken.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Closeness {
    Whole,
    /// `total` or `Cart.total` for `shop.Cart.total`.
    Ending,
    EndingInAnyCase,
    Part,
}

struct Query {
    name: String,
    lower: String,
    signature: Option<String>,
}

fn dotted(name: &str) -> String {
    name.replace("::", ".").replace(['/', '#'], ".")
}

impl Query {
    fn new(text: &str) -> Self {
        let text = text.trim();
        let start = text.find('(').filter(|&at| at > 0).or_else(|| text.find(" #"));
        let (name, signature) = text.split_at(start.unwrap_or(text.len()));
        // perf's map files write a class as `Lshop/Cart;`.
        let unwrapped = name
            .strip_prefix('L')
            .filter(|name| name.contains(';'))
            .map(|name| name.replace(';', ""));
        let name = dotted(unwrapped.as_deref().unwrap_or(name).trim());
        Self {
            lower: name.to_lowercase(),
            name,
            signature: start.map(|_| signature.trim().to_owned()),
        }
    }

    fn closeness(&self, profile: &Profile, function: FunctionId) -> Option<Closeness> {
        let signature = profile.text(profile.functions[function].signature);
        let fits = |wanted: &String| match signature {
            Some(signature) if wanted.starts_with('#') => signature == wanted,
            Some(signature) => signature.starts_with(wanted.as_str()),
            None => !wanted.starts_with('#') || wanted == "#1",
        };
        if !self.signature.as_ref().is_none_or(fits) {
            return None;
        }
        let name = dotted(profile.name(function));
        let lower = name.to_lowercase();
        let ends = |name: &str, end: &str| {
            name.strip_suffix(end)
                .is_some_and(|start| start.is_empty() || start.ends_with(['.', '$']))
        };
        match () {
            () if name == self.name => Some(Closeness::Whole),
            () if ends(&name, &self.name) => Some(Closeness::Ending),
            () if ends(&lower, &self.lower) => Some(Closeness::EndingInAnyCase),
            () => lower.contains(&self.lower).then_some(Closeness::Part),
        }
    }
}

/// Whether each function is meant. Only those that an event names can be.
pub(super) fn find(profile: &Profile, text: &str) -> Result<Column<FunctionId, bool>> {
    let mut has_events = profile.functions.map(|_| false);
    for event in &profile.jit {
        let callee =
            if let JitKind::Inlining { callee, .. } = event.kind { Some(callee) } else { None };
        for function in event.function.into_iter().chain(callee) {
            has_events[function] = true;
        }
    }
    let query = Query::new(text);
    let closeness: Column<FunctionId, _> =
        has_events.iter().map(|(id, _)| query.closeness(profile, id)).collect();
    let best = |is_eventful: bool| {
        closeness
            .iter()
            .filter(|&(id, _)| has_events[id] == is_eventful)
            .filter_map(|(id, &it)| Some((it?, id)))
            .min()
    };
    match (best(true), best(false)) {
        (eventful, Some((close, sampled)))
            if eventful.is_none_or(|(other, _)| other == Closeness::Part && close < other) =>
        {
            let is_selected = !profile.notes.is_empty();
            let help = if is_selected {
                "look at the whole recording"
            } else {
                "`jitlens doctor` says whether that matters"
            };
            Err(Error::missing(format!("{} has no JIT event here", profile.name(sampled)))
                .with_help(help))
        }
        (Some((best, _)), _) => {
            Ok(closeness.iter().map(|(id, &close)| has_events[id] && close == Some(best)).collect())
        }
        (None, _) => Err(Error::missing(format!(
            "no function in {} matches `{text}`",
            profile.describe_sources()
        ))
        .with_help(
            "try a part of its name; a function that never got hot, or is too big to compile, is \
             in no JIT log",
        )),
    }
}
