//! Writes the line that takes settings to a VM, through whatever starts it.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::fs;
use std::path::{self, Path, PathBuf};

use jitlens_model::{Error, Result};
use jitlens_vm::tuning::{CACHE, Candidate, Runtime};

use super::cache::Cache;
use super::run::SeenVm;
use super::shell::{before_variable, quote, quote_program};
use super::target::Target;
use crate::os;

pub struct Launcher<'a> {
    target: &'a Target,
    cache: Cache,
    /// The routes that were seen not to get through, each with the runtime's name.
    blocked: Vec<(String, Route)>,
}

/// How flags get to a runtime.
#[derive(Clone, PartialEq)]
enum Route {
    CommandLine,
    Variable(String),
    /// A script with the runtime's name, first on `PATH`, adds them.
    Shim,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Purpose {
    Timing,
    /// To fill the settings' caches.
    Training,
}

#[derive(Default)]
pub struct Line {
    pub text: String,
    /// The folders that it names.
    folders: Vec<String>,
    /// Those of them that training must fill.
    caches: Vec<String>,
    deliveries: Vec<Delivery>,
}

/// Flags on their way to one runtime.
struct Delivery {
    vm: String,
    runtime: String,
    route: Route,
    /// How the first of them begins.
    sign: String,
}

/// A line in the making. All is quoted already.
struct Draft {
    line: Line,
    variables: BTreeMap<String, String>,
    start: Vec<String>,
}

impl Line {
    pub fn has_empty_cache(&self) -> bool {
        self.caches.iter().any(|path| fs::read_dir(path).map_or(true, |mut it| it.next().is_none()))
    }

    /// The same, after making the folders of its caches.
    pub fn with_new_folders(&self) -> String {
        let folders: Vec<String> = self.caches.iter().map(quote).collect();
        format!("mkdir -p {} && {}", folders.join(" "), self.text)
    }
}

impl<'a> Launcher<'a> {
    /// `cache` is the folder below which files are kept, if it is not the user's usual one.
    pub fn new(target: &'a Target, cache: Option<PathBuf>) -> Self {
        Self { target, cache: Cache::new(cache), blocked: Vec::new() }
    }

    /// Fails if these settings cannot be given to the command, and says why.
    pub fn line(&mut self, candidates: &[Candidate<'_>], purpose: Purpose) -> Result<Line> {
        let start = vec![quote_program(&self.target.name)];
        let mut draft = Draft { line: Line::default(), variables: BTreeMap::new(), start };
        let mut by_runtime = BTreeMap::<&str, Vec<Candidate<'_>>>::new();
        for candidate in candidates {
            by_runtime.entry(&candidate.runtime.name).or_default().push(*candidate);
        }
        for candidates in by_runtime.values() {
            let mut flags = Vec::new();
            for candidate in candidates {
                flags.extend(self.add_setting(&mut draft, candidate, purpose)?);
            }
            if !flags.is_empty() {
                self.deliver(&mut draft, candidates, &flags)?;
            }
        }
        Ok(Line { text: self.target.line(&draft.variables, &draft.start), ..draft.line })
    }

    /// Whether a launcher kept the flags of a run from its VM, as a script does that sets the same
    /// variable. Later lines then take another route.
    pub fn was_blocked(&mut self, line: &Line, seen: &[SeenVm]) -> bool {
        for delivery in &line.deliveries {
            let of_vm = seen.iter().filter(|it| it.vm == delivery.vm);
            let Some(busiest) = of_vm.max_by_key(|it| it.cpu) else { continue };
            let is_blocked = match delivery.route {
                Route::Variable(_) => !has_sign(&busiest.options_in_variables, &delivery.sign),
                // A command of one word has been overwritten with a title.
                _ => busiest.command.len() > 1 && !has_sign(&busiest.command, &delivery.sign),
            };
            if is_blocked {
                self.blocked.push((delivery.runtime.clone(), delivery.route.clone()));
                return true;
            }
        }
        false
    }

    /// Keeps the files of this line for good, removes all others, and returns their folder.
    pub fn keep(&mut self, line: &Line) -> Result<Option<String>> {
        self.cache.keep(&line.folders)
    }

    /// Sets its variables, and returns its flags.
    fn add_setting(
        &mut self,
        draft: &mut Draft,
        candidate: &Candidate<'_>,
        purpose: Purpose,
    ) -> Result<Vec<String>> {
        let setting = candidate.setting;
        let mut cache = String::new();
        if setting.needs_cache() {
            cache = self.folder(draft, &setting.id)?;
            draft.line.caches.push(cache.clone());
        }
        for (name, value) in &setting.variables {
            draft.variables.insert(name.clone(), quote(value.replace(CACHE, &cache)));
        }
        let flags = match &setting.training {
            Some(training) if purpose == Purpose::Training => training,
            _ => &setting.flags,
        };
        Ok(flags.iter().map(|flag| flag.replace(CACHE, &cache)).collect())
    }

    fn folder(&mut self, draft: &mut Draft, name: &str) -> Result<String> {
        let folder = self.cache.entry(name).map_err(|error| {
            Error::missing(format!(
                "its files have no place ({error}); name one with `--cache-dir`"
            ))
        })?;
        draft.line.folders.push(folder.clone());
        Ok(folder)
    }

    /// The candidates are all of one runtime.
    fn deliver(
        &mut self,
        draft: &mut Draft,
        candidates: &[Candidate<'_>],
        flags: &[String],
    ) -> Result<()> {
        let Candidate { vm, runtime, .. } = candidates[0];
        let mut routes = self.routes(candidates);
        routes.retain(|route| !self.blocked.contains(&(runtime.name.clone(), route.clone())));
        let Some(route) = routes.into_iter().next() else {
            return Err(Error::missing(format!(
                "the launcher lets no such flag through to {}, so it must go into the launcher",
                runtime.name
            )));
        };
        match &route {
            Route::CommandLine => {
                draft.start = self.target.with_flags(runtime, flags).unwrap_or_default();
            }
            Route::Variable(name) => {
                draft.variables.insert(name.clone(), self.value_with(runtime, name, flags));
            }
            Route::Shim => {
                let ids: Vec<&str> = candidates.iter().map(|it| it.setting.id.as_str()).collect();
                let folder = self.folder(draft, &format!("bin+{}", ids.join("+")))?;
                self.write_shim(runtime, Path::new(&folder), flags)?;
                let path = self.target.assignments.get("PATH");
                let rest = path.map_or("\"$PATH\"".to_owned(), quote);
                let value = draft.variables.entry("PATH".to_owned()).or_insert(rest);
                *value = format!("{}:{value}", quote(folder));
            }
        }
        // What follows may be a path with spaces, at which the words that were seen are split.
        let sign = flags[0].split('=').next().unwrap_or_default().to_owned();
        let runtime = runtime.name.clone();
        draft.line.deliveries.push(Delivery { vm: vm.to_owned(), runtime, route, sign });
        Ok(())
    }

    /// The best first. The command line is the plainest, but only a variable reaches every process.
    fn routes(&self, candidates: &[Candidate<'_>]) -> Vec<Route> {
        let Candidate { runtime, is_only_process, .. } = candidates[0];
        let is_direct = runtime.command_line && self.target.with_flags(runtime, &[]).is_some();
        let mut routes = Vec::new();
        if !candidates.iter().any(|candidate| candidate.setting.command_line_only) {
            routes.extend(runtime.variables.iter().cloned().map(Route::Variable));
        }
        if is_direct {
            routes.insert(if is_only_process { 0 } else { routes.len() }, Route::CommandLine);
        }
        if runtime.command_line && self.executable(runtime).is_some() {
            routes.push(Route::Shim);
        }
        routes
    }

    fn executable(&self, runtime: &Runtime) -> Option<PathBuf> {
        path::absolute(self.target.find(runtime.programs.first()?)?).ok()
    }

    /// The user's own options come last, and so win. They are written out, since they may have been
    /// set for this one command.
    fn value_with(&self, runtime: &Runtime, name: &str, flags: &[String]) -> String {
        let flags: Vec<String> = flags.iter().map(|flag| as_one_option(flag)).collect();
        let flags = flags.join(&runtime.separator);
        match self.target.variable(name) {
            Some(users) if !users.is_empty() => {
                let mut value = OsString::from(flags + &runtime.separator);
                value.push(users);
                quote(value)
            }
            _ => before_variable(&flags, &runtime.separator, name),
        }
    }

    fn write_shim(&self, runtime: &Runtime, folder: &Path, flags: &[String]) -> Result<()> {
        let shim = folder.join(&runtime.programs[0]);
        if !shim.exists() {
            let real = quote(self.executable(runtime).unwrap_or_default());
            let flags: Vec<String> = flags.iter().map(quote).collect();
            fs::write(&shim, format!("#!/bin/sh\nexec {real} {} \"$@\"\n", flags.join(" ")))?;
            os::share(&shim)?;
        }
        Ok(())
    }
}

/// The JVM and Node both split their variables at spaces, but not within double quotes.
fn as_one_option(flag: &str) -> String {
    if flag.contains([' ', '\'']) { format!("\"{flag}\"") } else { flag.to_owned() }
}

fn has_sign(words: &[String], sign: &str) -> bool {
    words.iter().any(|word| word.contains(sign))
}

#[cfg(all(test, unix))]
mod tests {
    use jitlens_vm::BuiltIn;

    use super::*;

    /// The line for a command in a folder, `DIR`, that has `node`, a script for it, and a launcher.
    fn line(command: &str, id: &str, is_only_process: bool) -> String {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().to_str().unwrap();
        for (name, text) in [("node", ""), ("lint", "#!/usr/bin/env node"), ("npm", "#!/bin/sh")] {
            fs::write(folder.path().join(name), text).unwrap();
            os::share(&folder.path().join(name)).unwrap();
        }
        let words = format!("env NODE_OPTIONS=--own PATH={path} {command}");
        let words: Vec<OsString> = words.split(' ').map(OsString::from).collect();
        let target = Target::new(&words, None).unwrap();
        let mut runtimes = BuiltIn::vms().flat_map(|vm| &vm.runtimes);
        let runtime = runtimes.find(|runtime| runtime.name == "Node").unwrap();
        let setting = runtime.settings.iter().find(|setting| setting.id == id).unwrap();
        let candidate = Candidate { vm: "V8", runtime, setting, is_only_process };
        let mut launcher = Launcher::new(&target, Some(folder.path().into()));
        launcher.line(&[candidate], Purpose::Timing).unwrap().text.replace(path, "DIR")
    }

    #[test]
    fn flags_take_the_plainest_route_that_reaches_every_process() {
        let users = "NODE_OPTIONS=--own PATH=DIR";
        assert_eq!(line("node a.js", "no-turbofan", true), format!("{users} node --no-opt a.js"));
        assert_eq!(
            line("lint a", "no-turbofan", true),
            format!("{users} node --no-opt DIR/lint a")
        );
        assert_eq!(
            line("node a.js", "small-semi-space", false),
            "PATH=DIR NODE_OPTIONS='--max-semi-space-size=2 --own' node a.js"
        );
        assert!(line("npm test", "no-turbofan", false).ends_with("/bin+no-turbofan:DIR npm test"));
    }
}
