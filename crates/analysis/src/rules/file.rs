//! The TOML of a rules file. Users keep these files, so a key may be added but never removed or
//! given a new meaning.

use jitlens_model::{Error, Place, Result, TierClass};
use serde::Deserialize;
use toml::Spanned;

use super::pattern::{Origin, Patterns};
use super::{Rule, RuleSet, Vm, activity_name};

const HELP: &str = "`jitlens rules` prints the built-in rules, which are in the same format";

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct File {
    #[serde(default)]
    rule: Vec<Spanned<RuleEntry>>,
    #[serde(default)]
    vm: Vec<Spanned<VmEntry>>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct VmEntry {
    name: String,
    #[serde(default)]
    untried: bool,
    modules: Option<OneOrMany>,
    unless: Option<OneOrMany>,
    recording: Option<String>,
    #[serde(default)]
    blind_spots: Vec<String>,
    #[serde(default)]
    rule: Vec<Spanned<RuleEntry>>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct RuleEntry {
    activity: String,
    frame: Option<OneOrMany>,
    module: Option<OneOrMany>,
    thread: Option<OneOrMany>,
    tier: Option<TierClass>,
    #[serde(default)]
    generic: bool,
    #[serde(default)]
    fallback: bool,
    example: Option<String>,
}

#[derive(Deserialize)]
#[serde(untagged, expecting = "expected a regular expression in quotes, or a list of them")]
enum OneOrMany {
    One(String),
    Many(Vec<String>),
}

pub(super) fn parse(text: &str, origin: Origin) -> Result<RuleSet> {
    let line_at = |offset: usize| {
        Place::Line(text.bytes().take(offset).filter(|&byte| byte == b'\n').count() as u64 + 1)
    };
    let file: File = toml::from_str(text).map_err(|error| {
        let refusal =
            Error::usage(format!("not a rules file: {}", error.message())).with_help(HELP);
        refusal.at(line_at(error.span().map_or(0, |span| span.start)))
    })?;
    if file.rule.is_empty() && file.vm.is_empty() {
        return Err(Error::usage("there is no `[[rule]]` in it").with_help(HELP));
    }
    let rules = |entries: Vec<Spanned<RuleEntry>>| -> Result<Vec<Rule>> {
        let checked = |entry: Spanned<RuleEntry>| {
            let start = entry.span().start;
            rule(entry.into_inner(), origin).map_err(|error| error.at(line_at(start)))
        };
        entries.into_iter().map(checked).collect()
    };
    let vm = |entry: Spanned<VmEntry>| {
        let (start, vm) = (entry.span().start, entry.into_inner());
        let patterns = |texts| patterns(texts, origin).map_err(|error| error.at(line_at(start)));
        Ok(Vm {
            name: vm.name,
            is_untried: vm.untried,
            modules: patterns(vm.modules)?,
            unless: patterns(vm.unless)?,
            recording: vm.recording,
            blind_spots: vm.blind_spots,
            rules: rules(vm.rule)?,
        })
    };
    Ok(RuleSet {
        rules: rules(file.rule)?,
        vms: file.vm.into_iter().map(vm).collect::<Result<_>>()?,
    })
}

fn patterns(texts: Option<OneOrMany>, origin: Origin) -> Result<Patterns> {
    match texts {
        Some(OneOrMany::One(text)) => Patterns::new(vec![text], origin),
        Some(OneOrMany::Many(texts)) => Patterns::new(texts, origin),
        None => Ok(Patterns::default()),
    }
}

fn rule(entry: RuleEntry, origin: Origin) -> Result<Rule> {
    let rule = Rule {
        activity: activity_name(&entry.activity)?,
        frame: patterns(entry.frame, origin)?,
        module: patterns(entry.module, origin)?,
        thread: patterns(entry.thread, origin)?,
        tier: entry.tier,
        is_generic: entry.generic,
        is_fallback: entry.fallback,
    };
    let subjects = [&rule.frame, &rule.module, &rule.thread];
    if subjects.iter().all(|patterns| patterns.is_empty()) {
        return Err(
            Error::usage("this rule has no `frame`, `module` or `thread` to match").with_help(HELP)
        );
    }
    // Checking a built-in example would compile patterns that the input may not need, so a test
    // does that.
    match entry.example.filter(|_| origin == Origin::User) {
        Some(example) if subjects.iter().all(|patterns| patterns.find(&example).is_none()) => {
            Err(Error::usage(format!("this rule does not match its own example `{example}`"))
                .with_help("mend the pattern or the example"))
        }
        _ => Ok(rule),
    }
}
