//! The page's one list of functions. A row stands for a function in the samples, the JIT's log and
//! the listings alike.
//!
//! The link stage says which functions are one method. A row is coarser than a method only as a row
//! of `top` is: overloads, which have the same name and place, share it.

use foldhash::{HashMap, HashSet};
use jitlens_analysis::Study;
use jitlens_analysis::groups::Name;
use jitlens_model::{Column, FunctionId, Profile, StrId};
use serde::Serialize;

use crate::wording::places::places;

/// A name that more functions than this share says nothing about any of them.
const MOST_NAMESAKES: usize = 64;

/// The groups of `top` come first, under their own numbers.
#[derive(Default)]
pub(super) struct Rows {
    pub(super) names: Vec<Name>,
    pub(super) of_function: Column<FunctionId, u32>,
    namesakes: Vec<Namesakes>,
}

/// The rows as the page has them.
#[derive(Default, Serialize)]
pub(super) struct RowColumns {
    names: Vec<String>,
    places: Vec<String>,
    /// The whole path of the file, else of the module.
    paths: Vec<String>,
    /// The rows whose name says too little without their place.
    ambiguous: Vec<usize>,
    /// 1 for the user's own code. It ends with the last row that has samples.
    own: Vec<u8>,
    of_function: Column<FunctionId, u32>,
    namesakes: Vec<Namesakes>,
}

/// Two rows that the files do not tell apart: the logged one's events may be the sampled one's.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Serialize)]
struct Namesakes {
    sampled: u32,
    logged: u32,
}

/// What overloads have in common.
#[derive(PartialEq, Eq, Hash)]
struct NameAndPlace {
    name: StrId,
    file: Option<StrId>,
    line: Option<u32>,
}

/// The row of each function that has a frame.
type Sampled = Column<FunctionId, Option<u32>>;

impl Rows {
    pub(super) fn of(study: &Study) -> Self {
        let groups = study.functions();
        let mut rows = Self { names: groups.names(), ..Self::default() };
        let sampled = groups.of_functions();
        // Linking is costly, and a plain profile has no need of it.
        if sampled.values().all(Option::is_some) {
            rows.of_function = sampled.values().flatten().copied().collect();
        } else {
            rows.place_all_functions(study, &sampled);
            rows.find_namesakes(study, &sampled);
        }
        rows
    }

    pub(super) fn push(&mut self, name: Name) -> u32 {
        self.names.push(name);
        self.names.len() as u32 - 1
    }

    pub(super) fn into_columns(self, study: &Study) -> RowColumns {
        let Self { names, of_function, namesakes } = self;
        let own = study.own_functions().into_iter().map(u8::from).collect();
        let mut columns = RowColumns { own, of_function, namesakes, ..RowColumns::default() };
        for (row, place) in places(&names).into_iter().enumerate() {
            columns.ambiguous.extend(place.is_needed.then_some(row));
            columns.places.push(place.text);
        }
        for name in names {
            columns.names.push(name.demangled.unwrap_or(name.name));
            columns.paths.push(name.file.or(name.module).unwrap_or_default());
        }
        columns
    }

    /// A function with no frame takes the row of its method's samples, else that of an overload,
    /// else a new one.
    fn place_all_functions(&mut self, study: &Study, sampled: &Sampled) {
        let (profile, methods) = (study.profile(), study.methods());
        let mut by_name = HashMap::default();
        for (function, &row) in sampled.iter() {
            if let Some(row) = row {
                by_name.insert(NameAndPlace::of(profile, function), row);
            }
        }
        for (function, &own_row) in sampled.iter() {
            // A method's first spelling is that of the samples, if they have it.
            let first =
                methods.of_function(function).map_or(function, |it| methods.all[it].function);
            let row = match own_row.or(sampled[first]) {
                Some(row) => row,
                None => *by_name
                    .entry(NameAndPlace::of(profile, first))
                    .or_insert_with(|| self.push(name_of(profile, first))),
            };
            self.of_function.push(row);
        }
    }

    fn find_namesakes(&mut self, study: &Study, sampled: &Sampled) {
        let methods = study.methods();
        let mut seen = HashSet::default();
        for (id, method) in methods.all.iter().filter(|(_, method)| !method.is_sampled) {
            let others = methods.namesakes(id);
            if others.len() > MOST_NAMESAKES {
                continue;
            }
            let logged = self.of_function[method.function];
            for sampled in others.iter().filter_map(|&other| sampled[methods.all[other].function]) {
                let pair = Namesakes { sampled, logged };
                if sampled != logged && seen.insert(pair) {
                    self.namesakes.push(pair);
                }
            }
        }
    }
}

impl NameAndPlace {
    fn of(profile: &Profile, id: FunctionId) -> Self {
        let function = &profile.functions[id];
        Self { name: function.name, file: function.file, line: function.line }
    }
}

fn name_of(profile: &Profile, id: FunctionId) -> Name {
    let function = &profile.functions[id];
    let mut name = Name::new(profile.name(id));
    name.file = profile.text(function.file).map(str::to_owned);
    name.line = function.line;
    name
}
