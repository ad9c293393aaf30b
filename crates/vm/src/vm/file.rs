//! The TOML of a rules file. Users keep these files, so a key may be added but never removed or
//! given a new meaning.

use std::collections::BTreeMap;

use jitlens_model::{Activity, Error, Place, Result, Signal, TierClass, VmId};
use serde::Deserialize;
use toml::Spanned;

use super::pattern::{Origin, Patterns};
use super::{Jit, Reason, Recorder, Rule, Threads, Vm};
use crate::tuning::Runtime;

const HELP: &str = "`jitlens rules` prints the built-in rules, which are in the same format";

#[derive(Clone, Debug, Default)]
pub(crate) struct RulesFile {
    /// These hold whatever the VM.
    pub(crate) rules: Vec<Rule>,
    pub(crate) vms: Vec<Vm>,
    pub(crate) libraries: Vec<Library>,
}

/// Code that is not the user's, whatever the VM.
#[derive(Clone, Debug)]
pub(crate) struct Library {
    pub(crate) frame: Patterns,
    pub(crate) module: Patterns,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct FileEntry {
    rule: Vec<Spanned<RuleEntry>>,
    vm: Vec<Spanned<VmEntry>>,
    library: Vec<LibraryEntry>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct LibraryEntry {
    frame: Option<OneOrMany>,
    module: Option<OneOrMany>,
}

/// [`Vm`] says what each key means.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct VmEntry {
    name: String,
    #[serde(default)]
    untried: bool,
    #[serde(default)]
    embedded: bool,
    instead_of: Option<String>,
    modules: Option<OneOrMany>,
    #[serde(default)]
    tiers: Vec<String>,
    scripts: Option<OneOrMany>,
    unless: Option<OneOrMany>,
    library: Option<OneOrMany>,
    library_files: Option<OneOrMany>,
    #[serde(default)]
    builtins_have_no_file: bool,
    recording: Option<String>,
    #[serde(default)]
    perf_variables: BTreeMap<String, String>,
    #[serde(default)]
    blind_spots: Vec<String>,
    #[serde(default)]
    perf_programs: Vec<String>,
    #[serde(default)]
    jit: JitEntry,
    #[serde(default)]
    recorder: RecorderEntry,
    #[serde(default)]
    threads: ThreadsEntry,
    #[serde(default)]
    how_to_record: BTreeMap<Signal, String>,
    #[serde(default)]
    remedies: BTreeMap<String, String>,
    #[serde(default)]
    reason: Vec<Reason>,
    #[serde(default)]
    runtime: Vec<Runtime>,
    #[serde(default)]
    rule: Vec<Spanned<RuleEntry>>,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct JitEntry {
    warms_up: bool,
    slow_tier: Option<TierClass>,
    falls_back_for_good: bool,
    size_limit: Option<String>,
    shared_stubs: Option<OneOrMany>,
    transient_failures: Vec<String>,
    lack_of_room: Vec<String>,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct RecorderEntry {
    threads: Option<OneOrMany>,
    code: Option<OneOrMany>,
    misses: Option<String>,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct ThreadsEntry {
    pauses: Option<OneOrMany>,
    runtime: Option<OneOrMany>,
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

pub(crate) fn parse(text: &str, origin: Origin) -> Result<RulesFile> {
    let parser = Parser { text, origin };
    let file: FileEntry = toml::from_str(text).map_err(|error| {
        let line = parser.line_at(error.span().map_or(0, |span| span.start));
        Error::usage(format!("not a rules file: {}", error.message())).with_help(HELP).at(line)
    })?;
    if file.rule.is_empty() && file.vm.is_empty() && file.library.is_empty() {
        return Err(Error::usage("there is no `[[rule]]` in it").with_help(HELP));
    }
    let rules = parser.rules(file.rule)?;
    let mut vms = Vec::new();
    for entry in file.vm {
        let start = entry.span().start;
        let mut entry = entry.into_inner();
        let rule_entries = std::mem::take(&mut entry.rule);
        let vm = parser.vm(entry).map_err(|error| error.at(parser.line_at(start)))?;
        vms.push(Vm { rules: parser.rules(rule_entries)?, ..vm });
    }
    let mut libraries = Vec::new();
    for LibraryEntry { frame, module } in file.library {
        libraries
            .push(Library { frame: parser.patterns(frame)?, module: parser.patterns(module)? });
    }
    Ok(RulesFile { rules, vms, libraries })
}

/// A built-in activity in any letter case, or a name of the user's own.
pub(crate) fn activity_name(name: &str) -> Result<String> {
    let name = name.trim();
    if name.is_empty() {
        return Err(Error::usage("a rule has no activity")
            .with_help("name one, such as `compile`, or one of your own"));
    }
    let built_in = Activity::ALL.into_iter().find(|known| known.name().eq_ignore_ascii_case(name));
    Ok(built_in.map_or(name, |activity| activity.name()).to_owned())
}

struct Parser<'a> {
    text: &'a str,
    origin: Origin,
}

impl Parser<'_> {
    fn line_at(&self, offset: usize) -> Place {
        let line_ends = self.text.bytes().take(offset).filter(|&byte| byte == b'\n').count();
        Place::Line(line_ends as u64 + 1)
    }

    /// All of a VM but its rules.
    fn vm(&self, entry: VmEntry) -> Result<Vm> {
        if let Some(name) = entry.runtime.iter().find_map(Runtime::first_bad_name) {
            return Err(Error::usage(format!("`{name}` cannot name a variable or a setting"))
                .with_help("use letters, digits and `_`; a setting's id may also have `-`"));
        }
        Ok(Vm {
            runtimes: entry.runtime,
            id: VmId::new(entry.name),
            is_untried: entry.untried,
            is_embedded: entry.embedded,
            instead_of: entry.instead_of.map(VmId::new),
            modules: self.patterns(entry.modules)?,
            tiers: entry.tiers,
            scripts: self.patterns(entry.scripts)?,
            unless: self.patterns(entry.unless)?,
            library: self.patterns(entry.library)?,
            library_files: self.patterns(entry.library_files)?,
            builtins_have_no_file: entry.builtins_have_no_file,
            recording: entry.recording,
            perf_variables: entry.perf_variables,
            perf_programs: entry.perf_programs,
            blind_spots: entry.blind_spots,
            jit: Jit {
                warms_up: entry.jit.warms_up,
                slow_tier: entry.jit.slow_tier,
                falls_back_for_good: entry.jit.falls_back_for_good,
                size_limit: entry.jit.size_limit,
                shared_stubs: self.patterns(entry.jit.shared_stubs)?,
                transient_failures: entry.jit.transient_failures,
                lack_of_room: entry.jit.lack_of_room,
            },
            recorder: Recorder {
                threads: self.patterns(entry.recorder.threads)?,
                code: self.patterns(entry.recorder.code)?,
                misses: entry.recorder.misses,
            },
            threads: Threads {
                pauses: self.patterns(entry.threads.pauses)?,
                runtime: self.patterns(entry.threads.runtime)?,
            },
            how_to_record: entry.how_to_record,
            rules: Vec::new(),
            remedies: entry.remedies,
            reasons: entry.reason,
        })
    }

    fn rules(&self, entries: Vec<Spanned<RuleEntry>>) -> Result<Vec<Rule>> {
        let mut rules = Vec::new();
        for entry in entries {
            let start = entry.span().start;
            let rule = self.rule(entry.into_inner());
            rules.push(rule.map_err(|error| error.at(self.line_at(start)))?);
        }
        Ok(rules)
    }

    fn rule(&self, entry: RuleEntry) -> Result<Rule> {
        let rule = Rule {
            activity: activity_name(&entry.activity)?,
            frame: self.patterns(entry.frame)?,
            module: self.patterns(entry.module)?,
            thread: self.patterns(entry.thread)?,
            tier: entry.tier,
            is_generic: entry.generic,
            is_fallback: entry.fallback,
        };
        let subjects = [&rule.frame, &rule.module, &rule.thread];
        if subjects.iter().all(|patterns| patterns.is_empty()) {
            let message = "this rule has no `frame`, `module` or `thread` to match";
            return Err(Error::usage(message).with_help(HELP));
        }
        // Checking a built-in example would compile patterns that the input may not need, so a test
        // does that.
        if self.origin == Origin::User
            && let Some(example) = entry.example
            && !subjects.iter().any(|patterns| patterns.matches(&example))
        {
            let message = format!("this rule does not match its own example `{example}`");
            return Err(Error::usage(message).with_help("mend the pattern or the example"));
        }
        Ok(rule)
    }

    fn patterns(&self, texts: Option<OneOrMany>) -> Result<Patterns> {
        match texts {
            Some(OneOrMany::One(text)) => Patterns::new(vec![text], self.origin),
            Some(OneOrMany::Many(texts)) => Patterns::new(texts, self.origin),
            None => Ok(Patterns::default()),
        }
    }
}
