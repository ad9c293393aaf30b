//! Reads a command line: which runtime it starts, with which options, to run what.

use std::ffi::OsString;

use jitlens_vm::labels::base_name;
use jitlens_vm::launch::{NODE, Recipe, SHELLS, recipes};

pub(crate) fn words(arguments: &[OsString]) -> Vec<String> {
    arguments.iter().map(|word| word.to_string_lossy().into_owned()).collect()
}

/// `java` for `C:\jdk\bin\JAVA.exe`.
pub(crate) fn program_name(path: &str) -> String {
    let name = base_name(path).to_lowercase();
    name.trim_end_matches(".exe").trim_end_matches(".cmd").trim_end_matches(".bat").to_owned()
}

pub(crate) fn recipe_for(program: &str) -> Option<&'static Recipe> {
    let name = program_name(program);
    recipes().into_iter().find(|recipe| recipe.programs.contains(&name))
}

/// The arguments before the main class or script.
pub(crate) fn options_of<'a>(recipe: &Recipe, arguments: &'a [String]) -> &'a [String] {
    let mut count = 0;
    while let Some(word) = arguments.get(count)
        && word.starts_with(['-', '@'])
    {
        count += if recipe.options_with_value.contains(word) { 2 } else { 1 };
    }
    &arguments[..count.min(arguments.len())]
}

/// `command` begins with Node's script.
pub(crate) fn is_idle_launcher(command: &[String]) -> bool {
    let names: Vec<String> = command.iter().map(|word| base_name(word).to_owned()).collect();
    names.first().is_some_and(|script| NODE.launchers.contains(script))
        && names.iter().any(|name| NODE.idle_launcher_words.contains(name))
}

/// Whether a process with this command and title is a launcher, given that it has children.
pub(crate) fn can_be_launcher(command: &[String], title: &str) -> bool {
    let program = command.first().map(|program| program_name(program)).unwrap_or_default();
    let mut launchers = recipes().into_iter().flat_map(|recipe| &recipe.launchers);
    SHELLS.contains(&program.as_str()) || launchers.any(|name| is_title_of(title, name))
}

/// A jar's name may go on with its version.
fn is_title_of(title: &str, launcher: &str) -> bool {
    title == launcher || title.ends_with(".jar") && title.starts_with(launcher)
}

/// The main class, jar or script, or else the program's name.
pub(crate) fn title(command: &[String]) -> String {
    let Some((program, arguments)) = command.split_first() else { return String::new() };
    let name = base_name(program);
    let subject = match recipe_for(program) {
        Some(recipe) if !recipe.options_with_value.is_empty() => {
            arguments.get(options_of(recipe, arguments).len())
        }
        // An interpreter's script is a file with an extension, or a path.
        _ if is_interpreter(name) && !arguments.iter().any(|word| word == "-c") => {
            arguments.iter().find(|word| is_file_name(word))
        }
        _ => None,
    };
    subject.map_or(name, |subject| base_name(subject)).to_owned()
}

pub(crate) fn starts_with_any(name: &str, beginnings: &[String]) -> bool {
    beginnings.iter().any(|beginning| name.starts_with(beginning))
}

fn is_file_name(word: &str) -> bool {
    !word.starts_with('-') && word.contains(['.', '/']) && !word.contains(['(', ';', '\n'])
}

fn is_interpreter(name: &str) -> bool {
    const INTERPRETERS: [&str; 13] = [
        "sh", "bash", "dash", "zsh", "python", "pypy", "ruby", "perl", "julia", "luajit", "dotnet",
        "deno", "bun",
    ];
    INTERPRETERS.contains(&name.trim_end_matches(|c: char| c.is_ascii_digit() || c == '.'))
}

/// From the JVM's own `MAIN ARGUMENTS`, which also knows what an `@file` held.
pub(crate) fn jvm_title(java_command: &str) -> Option<String> {
    let mut words = java_command.split(' ');
    let mut main = words.next().filter(|main| !main.is_empty())?;
    if main.contains("javac.launcher.") {
        main = words.next()?;
    }
    Some(base_name(main).to_owned())
}

/// The options that tune the VM. A value that is free text or a path could be a secret, and is
/// left out.
pub(crate) fn tuning_flags(recipe: &Recipe, options: &[String]) -> Vec<String> {
    let mut flags = Vec::new();
    for option in options {
        if !starts_with_any(option, &recipe.tuning_prefixes) {
            continue;
        }
        let flag = match option.split_once('=') {
            Some((name, value)) if !is_setting(name, value) => name,
            _ if option.contains('/') => option.split(':').next().unwrap_or(option),
            _ => option,
        };
        // The last of two counts.
        flags.retain(|known| known != flag);
        flags.push(flag.to_owned());
    }
    flags
}

/// A number, a size, or the parts of `-Xjit:count=0,optLevel=hot` and `-XX:CompileCommand=…`.
fn is_setting(name: &str, value: &str) -> bool {
    let is_number =
        value.starts_with(|c: char| c.is_ascii_digit() || c == '-') && value.len() <= 12;
    let is_known = ["-Xjit", "-Xaot", "-Xgc", "-XX:Compil", "-XX:AOTMode"];
    !value.contains('/') && (is_number || is_known.iter().any(|known| name.starts_with(known)))
}
