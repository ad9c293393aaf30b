//! Finds the functions that a user means by a name, in whichever format's spelling. Every command
//! that takes `--function` asks here.

use jitlens_model::{FunctionId, FunctionKind, Profile, Symbol};
use jitlens_vm::demangle::demangle;
use jitlens_vm::key::FunctionKey;

/// From the closest to the loosest.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Closeness {
    Whole,
    /// `total` or `Cart.total` for `shop.Cart.total`.
    Ending,
    EndingInAnyCase,
    Part,
}

/// A name as a user wrote it: `Cart::total`, `shop/Cart.total(I)J`, `Cart#total` or `tot`.
pub struct Query {
    text: String,
    /// Without the signature, and with dots between its parts.
    dotted: String,
    lower: String,
    /// The start of a JVM descriptor, or the number that a V8 trace gives a namesake: `#2`.
    signature: Option<String>,
}

impl Query {
    pub fn new(text: &str) -> Self {
        let text = text.trim();
        // A name can start with a parenthesis, as `(anonymous)` does.
        let signature_start = text.find('(').filter(|&at| at > 0).or_else(|| text.find(" #"));
        let (name, signature) = match signature_start {
            Some(at) => (&text[..at], Some(text[at..].trim().to_owned())),
            None => (text, None),
        };
        // perf's map files write a class as `Lshop/Cart;`.
        let dotted = match name.strip_prefix('L') {
            Some(class) if class.contains(';') => dotted(&class.replace(';', "")),
            _ => dotted(name),
        };
        Self { text: text.to_owned(), lower: dotted.to_lowercase(), dotted, signature }
    }

    /// Those of the candidates that match most closely, and how closely that is.
    pub fn closest(
        &self,
        profile: &Profile,
        candidates: impl IntoIterator<Item = FunctionId>,
    ) -> Option<(Closeness, Vec<FunctionId>)> {
        let mut matches = Vec::new();
        for function in candidates {
            if let Some(closeness) = self.closeness(profile, function) {
                matches.push((closeness, function));
            }
        }
        let (best, _) = *matches.iter().min()?;
        matches.retain(|&(closeness, _)| closeness == best);
        Some((best, matches.into_iter().map(|(_, function)| function).collect()))
    }

    fn closeness(&self, profile: &Profile, function: FunctionId) -> Option<Closeness> {
        let spelled = profile.name(function);
        let readable = demangle(spelled);
        if spelled == self.text || readable == self.text {
            return Some(Closeness::Whole);
        }
        // The key has the name without the result, parameters and address that some files add.
        let key = FunctionKey::new(Symbol::new(spelled, FunctionKind::Native));
        let stated = profile.text(profile.functions[function].signature);
        if self.fits_signature(stated.or(key.signature.as_deref())) {
            let closest = [self.compare(&dotted(&readable)), self.compare(&key.path)];
            if let Some(closeness) = closest.into_iter().flatten().min() {
                return Some(closeness);
            }
        }
        // What looked like a signature may be a part of the name: `http.(*conn).serve`.
        if readable.to_lowercase().contains(&self.text.to_lowercase()) {
            return Some(Closeness::Part);
        }
        None
    }

    fn fits_signature(&self, signature: Option<&str>) -> bool {
        let Some(wanted) = &self.signature else { return true };
        let is_number = wanted.starts_with('#');
        match signature {
            Some(signature) if is_number => signature == wanted,
            Some(signature) => signature.starts_with(wanted.as_str()),
            // The first of several namesakes has no number.
            None if is_number => wanted == "#1",
            // In `http.(*conn).serve` the parenthesis opens no signature.
            None => !self.dotted.ends_with('.'),
        }
    }

    fn compare(&self, name: &str) -> Option<Closeness> {
        if name == self.dotted {
            return Some(Closeness::Whole);
        }
        if ends_with_part(name, &self.dotted) {
            return Some(Closeness::Ending);
        }
        let lower = name.to_lowercase();
        if ends_with_part(&lower, &self.lower) {
            return Some(Closeness::EndingInAnyCase);
        }
        lower.contains(&self.lower).then_some(Closeness::Part)
    }
}

fn dotted(name: &str) -> String {
    name.trim().replace("::", ".").replace(['/', '#'], ".")
}

/// Whether `end` is the last whole parts of a dotted name.
fn ends_with_part(name: &str, end: &str) -> bool {
    name.strip_suffix(end).is_some_and(|start| start.is_empty() || start.ends_with(['.', '$']))
}

#[cfg(test)]
mod tests {
    use jitlens_model::Builder;

    use super::*;

    fn found(query: &str, names: &[&str]) -> Vec<String> {
        let mut builder = Builder::new("test");
        let ids: Vec<_> = names
            .iter()
            .map(|name| builder.function(Symbol::new(name, FunctionKind::Managed)))
            .collect();
        let profile = builder.finish().unwrap();
        let (_, found) =
            Query::new(query).closest(&profile, ids).unwrap_or((Closeness::Part, vec![]));
        found.into_iter().map(|id| profile.name(id).to_owned()).collect()
    }

    #[test]
    fn every_spelling_of_a_query_finds_every_spelling_of_a_name() {
        for name in ["shop.Cart.total", "long shop.Cart.total(int)", "Lshop/Cart;::total"] {
            for query in ["Cart#total", "Cart::total", "shop/Cart.total", "Lshop/Cart;::total"] {
                assert_eq!(found(query, &[name, "shop.Cart.totalTax"]), [name], "{query}");
            }
        }
    }

    #[test]
    fn a_looser_match_is_taken_only_if_there_is_no_closer_one() {
        let names = ["parse", "Json.parse", "Xml.Parse", "parser"];
        assert_eq!(found("parse", &names), ["parse"]);
        assert_eq!(found("parse", &names[1..]), ["Json.parse"]);
        assert_eq!(found("parse", &names[2..]), ["Xml.Parse"]);
        assert_eq!(found("parse", &names[3..]), ["parser"]);
    }

    #[test]
    fn a_parenthesis_inside_a_name_is_no_signature() {
        let names = ["net/http.(*conn).serve", "net/http.ListenAndServe"];
        assert_eq!(found("http.(*conn).serve", &names), [names[0]]);
    }
}
