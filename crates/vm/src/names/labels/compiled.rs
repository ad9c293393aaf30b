//! The tier that .NET and OpenJ9 append to a method's name in their perf maps.
//!
//! ```text
//! bool [shop] Cart::IsEmpty(int32)[OptimizedTier1]
//! shop/Cart.total(I)J_very-hot
//! ```

use super::tier::KnownTier;
use crate::{dotnet, openj9};

/// A method's name without its tier, and the tier.
pub(super) fn split_tier(text: &str) -> Option<(&str, KnownTier)> {
    match text.strip_suffix(']') {
        Some(rest) => of_dotnet(rest),
        None => of_openj9(text),
    }
}

fn of_dotnet(text: &str) -> Option<(&str, KnownTier)> {
    let (name, mark) = text.rsplit_once('[')?;
    if name.ends_with(')') { Some((name, dotnet::tier_named(mark)?)) } else { None }
}

fn of_openj9(text: &str) -> Option<(&str, KnownTier)> {
    const LEVELS: [&str; 7] =
        ["no-opt", "cold", "reducedWarm", "warm", "hot", "very-hot", "scorching"];
    let (name, mark) = text.rsplit_once('_')?;
    let label = LEVELS.into_iter().find(|level| *level == mark)?;
    let (_, result) = name.rsplit_once(')')?;
    // Folded stacks have `:` in place of `;`.
    let is_type = match result.trim_start_matches('[').as_bytes() {
        [letter] => b"VZBCSIJFD".contains(letter),
        [b'L', .., b';' | b':'] => true,
        _ => false,
    };
    let (rank, class) = openj9::rank_of_level(label);
    is_type.then_some((name, KnownTier { label, rank, class }))
}
