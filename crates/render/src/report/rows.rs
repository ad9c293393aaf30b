//! The page's one list of functions. A row stands for a function in the samples, the JIT's log and
//! the listings alike.

use foldhash::HashMap;
use jitlens_analysis::groups::{Groups, Name};
use jitlens_link::match_functions;
use jitlens_model::{Column, FunctionId, Profile};
use jitlens_vm::key::FunctionKey;
use serde::Serialize;

use crate::page::location;

/// The groups of `top` come first, under their own numbers.
#[derive(Default, Serialize)]
pub(super) struct Rows {
    names: Vec<String>,
    places: Vec<String>,
    modules: Vec<String>,
    pub(super) of_function: Column<FunctionId, u32>,
    /// A sampled function, and a logged one that may be it or one of its namesakes.
    namesakes: Vec<(u32, u32)>,
}

impl Rows {
    pub(super) fn of(profile: &Profile, groups: &Groups) -> Self {
        let mut rows = Self::default();
        (0..groups.count() as u32).for_each(|group| _ = rows.push(&groups.name(group)));
        let mut of_function = groups.of_functions();
        if of_function.values().any(Option::is_none) {
            rows.join_unsampled(profile, &mut of_function);
        }
        Self {
            of_function: of_function.map(|row| row.expect("every function has been given a row")),
            ..rows
        }
    }

    pub(super) fn push(&mut self, name: &Name) -> u32 {
        self.names.push(name.readable().to_owned());
        // Code with no symbols is named after its module.
        self.places.push(
            Some(location(name))
                .filter(|place| name.name != format!("[{place}]"))
                .unwrap_or_default(),
        );
        self.modules.push(name.module.clone().unwrap_or_default());
        self.names.len() as u32 - 1
    }

    /// Gives each function with no frame the row of the sampled one that it is, across spellings,
    /// or a new row.
    fn join_unsampled(
        &mut self,
        profile: &Profile,
        of_function: &mut Column<FunctionId, Option<u32>>,
    ) {
        // Overloads share a row, as in `top`.
        let key = |&function: &FunctionId| FunctionKey {
            signature: None,
            ..FunctionKey::of(profile, function)
        };
        let ids = of_function.iter().map(|(function, _)| function);
        let (sampled, logged): (Vec<_>, Vec<_>) =
            ids.partition(|&function| of_function[function].is_some());
        let [left, right] =
            [&sampled, &logged].map(|functions| Vec::from_iter(functions.iter().map(key)));
        let mut added = HashMap::default();
        for found in match_functions(&left, &right) {
            let is_crowded = found.left.len() > MOST_NAMESAKES;
            for &index in &found.right {
                let same = found
                    .left
                    .iter()
                    .filter(|&&other| !is_crowded && agree(&left[other], &right[index]));
                let mut candidates: Vec<_> =
                    same.filter_map(|&other| of_function[sampled[other]]).collect();
                candidates.sort_unstable();
                candidates.dedup();
                let row = match candidates[..] {
                    [only] => only,
                    _ => *added.entry(&right[index]).or_insert_with(|| {
                        let row = self.push(&name_of(profile, logged[index]));
                        self.namesakes.extend(candidates.iter().map(|&candidate| (candidate, row)));
                        row
                    }),
                };
                of_function[logged[index]] = Some(row);
            }
        }
    }
}

/// A name that more functions than this share says nothing about any of them.
const MOST_NAMESAKES: usize = 64;

/// Within one process, what differs is another function: a match may only fill in what one file
/// leaves out.
fn agree(a: &FunctionKey, b: &FunctionKey) -> bool {
    let files = a.file.as_ref().zip(b.file.as_ref());
    a.path == b.path
        && files.is_none_or(|(a, b)| a == b)
        && a.line.zip(b.line).is_none_or(|(a, b)| a == b)
}

fn name_of(profile: &Profile, id: FunctionId) -> Name {
    let function = &profile.functions[id];
    let mut name = Name::new(profile.name(id));
    (name.file, name.line) = (profile.text(function.file).map(str::to_owned), function.line);
    name
}
