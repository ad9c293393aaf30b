//! The name of each function's class or package, as a row of `top` has it.

use jitlens_model::runtime::metrics;
use jitlens_model::{Column, FunctionId, FunctionKind, Profile, Symbol};
use jitlens_vm::scope::Scope;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Level {
    Class,
    Package,
}

pub(super) fn scope_names(profile: &Profile, level: Level) -> Column<FunctionId, String> {
    let is_class = frames_that_are_classes(profile);
    let mut names = Column::default();
    for (id, function) in profile.functions.iter() {
        let name = profile.name(id);
        let scope = if is_class[id] {
            Some(Scope::of_class(name))
        } else {
            let file = profile.text(function.file);
            Scope::of(Symbol { file, ..Symbol::new(name, function.kind) })
        };
        names.push(match (scope, level) {
            (Some(scope), Level::Class) => scope.class,
            (Some(scope), Level::Package) => scope.package,
            // Such as `(garbage collector)`, which says more than that it has no class.
            (None, _) if function.kind == FunctionKind::Label => name.to_owned(),
            (None, Level::Class) => "[no class]".to_owned(),
            (None, Level::Package) => "[no package]".to_owned(),
        });
    }
    names
}

/// Some metrics end each stack with the class that was allocated or defined.
fn frames_that_are_classes(profile: &Profile) -> Column<FunctionId, bool> {
    let mut is_class = profile.functions.map(|_| false);
    for table in profile.tables.values() {
        let mut names = table.weights.iter().map(|column| column.metric.name.as_str());
        if names.any(|name| [metrics::ALLOC_CLASS, metrics::CLASS_DEFINITIONS].contains(&name)) {
            for sample in &table.rows {
                let function = profile.leaf(sample.stack).function;
                is_class[function] = profile.functions[function].kind == FunctionKind::Label;
            }
        }
    }
    is_class
}
