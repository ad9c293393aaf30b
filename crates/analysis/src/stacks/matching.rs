//! Which functions and stacks do a user's patterns match?

use jitlens_model::{Column, Function, FunctionId, FunctionKind, Profile, Result, StackId};
use jitlens_vm::demangle::demangle;
use jitlens_vm::user_regex;
use regex::Regex;

/// As [`functions_matching`], for the patterns given with `flag`.
pub(crate) fn functions_for_flag(
    profile: &Profile,
    patterns: &[String],
    flag: &str,
) -> Result<Column<FunctionId, bool>> {
    let patterns: Result<Vec<_>> = patterns.iter().map(|text| user_regex(text, flag)).collect();
    Ok(functions_matching(profile, &patterns?))
}

/// Whether each function's name matches any pattern, in any spelling that the user may have seen.
pub(crate) fn functions_matching(
    profile: &Profile,
    patterns: &[Regex],
) -> Column<FunctionId, bool> {
    if patterns.is_empty() {
        return profile.functions.map(|_| false);
    }
    let matches = |name: &str| patterns.iter().any(|pattern| pattern.is_match(name));
    let has_jit = profile.has_jit();
    let mut functions = Column::default();
    for function in profile.functions.values() {
        let name = &profile.strings[function.name];
        let mut is_match = matches(name) || matches(&demangle(name));
        if !is_match && has_jit {
            is_match = spellings_in_logs(function, name).iter().any(|name| matches(name));
        }
        functions.push(is_match);
    }
    for frame in profile.frames.values() {
        functions[frame.function] |= profile.text(frame.spelling).is_some_and(matches);
    }
    functions
}

/// JIT logs spell `pkg.Class.method` as `pkg.Class::method` or `pkg/Class.method`.
fn spellings_in_logs(function: &Function, name: &str) -> Vec<String> {
    match name.rsplit_once('.') {
        Some((class, method))
            if function.kind == FunctionKind::Managed && function.line.is_none() =>
        {
            vec![format!("{class}::{method}"), format!("{}.{method}", class.replace('.', "/"))]
        }
        _ => Vec::new(),
    }
}

/// Whether each stack has one of these functions anywhere.
pub(crate) fn stacks_with(
    profile: &Profile,
    functions: &Column<FunctionId, bool>,
) -> Column<StackId, bool> {
    let mut stacks = Column::<StackId, bool>::default();
    for stack in profile.stacks.values() {
        let is_in_callers = stack.parent.is_some_and(|parent| stacks[parent]);
        stacks.push(is_in_callers || functions[profile.frames[stack.frame].function]);
    }
    stacks
}
