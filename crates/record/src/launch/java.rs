//! Gives JVMs the flags that they can bear.
//!
//! A flag that a JVM does not know kills it. Where jitlens sees the command line, it asks that very
//! JVM. The variables for the rest must suit every JVM that the command is likely to start.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

use jitlens_model::manifest::Mode;
use jitlens_vm::launch::{HOTSPOT, OPENJ9, Recipe, Sampling, Situation, has_option};

use super::program::{Program, on_path, small_text};
use crate::describe::{options_of, program_name, words};
use crate::kit::Kit;
use crate::os;

/// Where an application that brings its own JVM keeps it, from the folder of its start script.
const BUNDLED: [&str; 8] = [
    "java",
    "jre/bin/java",
    "runtime/bin/java",
    "../jre/bin/java",
    "../jdk/bin/java",
    "../jbr/bin/java",
    "../runtime/bin/java",
    "../lib/runtime/bin/java",
];
/// Before this version, only standard error can take JFR's greeting.
const FIRST_QUIET_VERSION: u32 = 17;

#[derive(Clone, Copy)]
pub(super) struct Jvm {
    is_openj9: bool,
    version: u32,
    has_jfr: bool,
}

/// How flags get to a JVM whose command line is in reach.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Route {
    /// Its children get them too, but it prints a notice.
    Variables,
    CommandLine,
}

/// The JVMs that this command is likely to start.
pub(super) fn nearby(kit: &Kit, program: &Program, arguments: &[OsString]) -> Vec<Jvm> {
    let name = program_name(&program.name().to_string_lossy());
    if HOTSPOT.executables().any(|known| *known == name) {
        return Vec::from_iter(probe(kit, &java_of(program.path())));
    }
    let mut paths = Vec::from_iter(on_path("java".as_ref(), &kit.path_without_shims()));
    paths.extend(env::var_os("JAVA_HOME").map(|home| Path::new(&home).join("bin/java")));
    let script = fs::canonicalize(program.path()).unwrap_or_default();
    let script_folder = script.parent().unwrap_or(&script);
    paths.extend(BUNDLED.map(|path| script_folder.join(path)));
    for word in mentioned(program, arguments) {
        let value = word.rsplit('=').next().unwrap_or_default();
        if value.ends_with("/java") {
            paths.push(value.into());
            // As in `$DIR/image/bin/java`.
            paths.extend(value.split_once('/').map(|(_, rest)| script_folder.join(rest)));
        } else if word.contains("JAVA_HOME=") {
            paths.push(Path::new(value).join("bin/java"));
        }
    }
    let mut paths: Vec<PathBuf> = paths.iter().flat_map(fs::canonicalize).collect();
    paths.retain(|path| os::is_executable(path));
    paths.sort();
    paths.dedup();
    paths.iter().filter_map(|path| probe(kit, path)).collect()
}

/// The words of a command, of its scripts, and of the variables that hold options.
fn mentioned(program: &Program, arguments: &[OsString]) -> Vec<String> {
    let mut text = format!("{} {}", program.script(), words(arguments).join(" "));
    // As in `sh run.sh`.
    if let Some(first) = arguments.first()
        && jitlens_vm::launch::SHELLS.contains(&&*program_name(&program.name().to_string_lossy()))
    {
        text = format!("{text} {}", small_text(first.as_ref()));
    }
    for (name, value) in env::vars_os() {
        if name.to_string_lossy().ends_with("_OPTS") {
            text = format!("{text} {}", value.to_string_lossy());
        }
    }
    let pieces = text.split(|c: char| c.is_whitespace() || c == ';');
    pieces.map(|word| word.replace(['"', '\''], "")).collect()
}

/// The `java` that comes with a tool such as `javac`.
fn java_of(program: &Path) -> PathBuf {
    if HOTSPOT.programs.contains(&program_name(&program.to_string_lossy())) {
        return program.into();
    }
    let java = format!("java{}", env::consts::EXE_SUFFIX);
    fs::canonicalize(program).unwrap_or_default().with_file_name(java)
}

fn probe(kit: &Kit, java: &Path) -> Option<Jvm> {
    if let Some(jvm) = from_release_file(java) {
        return Some(jvm);
    }
    let banner = kit.ask(java, "-version");
    let (version, update) = version(banner.split_once("version \"")?.1)?;
    let is_openj9 = banner.contains("OpenJ9") || banner.contains("IBM J9");
    let has_jfr = match version {
        _ if is_openj9 => false,
        8 => update >= 272 && banner.contains("OpenJDK"),
        11.. => kit.ask(java, "--list-modules").contains("jdk.jfr"),
        _ => false,
    };
    Some(Jvm { is_openj9, version, has_jfr })
}

/// This saves starting the JVM twice more.
fn from_release_file(java: &Path) -> Option<Jvm> {
    let java = fs::canonicalize(java).ok()?;
    let release = fs::read_to_string(java.parent()?.parent()?.join("release")).ok()?;
    let (version, _) = version(release.split_once("JAVA_VERSION=\"")?.1)?;
    let modules = release.split_once("MODULES=\"")?.1.split('"').next()?;
    let is_openj9 = release.to_lowercase().contains("openj9");
    let has_jfr = !is_openj9 && version >= 11 && modules.split(' ').any(|name| name == "jdk.jfr");
    Some(Jvm { is_openj9, version, has_jfr })
}

/// The major version, and the update for those that are called `1.8.0_472`.
fn version(text: &str) -> Option<(u32, u32)> {
    let text = text.split('"').next()?;
    let update = text.split_once('_').and_then(|(_, update)| leading_number(update));
    Some((leading_number(text.strip_prefix("1.").unwrap_or(text))?, update.unwrap_or(0)))
}

fn leading_number(text: &str) -> Option<u32> {
    text.split(|c: char| !c.is_ascii_digit()).next()?.parse().ok()
}

/// For the JVMs whose command lines are out of reach.
pub(super) fn reach_by_variables(
    kit: &Kit,
    command: &mut Command,
    jvms: &[Jvm],
    program: &Program,
    arguments: &[OsString],
) {
    let options = with_indirect_options(kit, mentioned(program, arguments));
    let hotspots: Vec<Jvm> = jvms.iter().filter(|jvm| !jvm.is_openj9).copied().collect();
    let situation = Situation {
        sampling: sampling(kit, &hotspots, &options),
        version: hotspots.iter().map(|jvm| jvm.version).min(),
        listing: None,
        mode: kit.plan.mode,
        users_options: &options,
    };
    if !hotspots.is_empty() {
        set_variables(kit, command, &HOTSPOT, Some(&situation));
    }
    if hotspots.len() < jvms.len() {
        set_variables(kit, command, &OPENJ9, Some(&situation));
    }
}

/// For one JVM. The user's `arguments` are still to be added.
pub(super) fn prepare(
    kit: &Kit,
    command: &mut Command,
    program: &Path,
    arguments: &[OsString],
    route: Route,
) {
    let name = program_name(&program.to_string_lossy());
    let is_tool = !HOTSPOT.programs.contains(&name);
    let arguments = words(arguments);
    let is_query =
        !arguments.is_empty() && arguments.iter().all(|word| HOTSPOT.queries.contains(word));
    set_variables(kit, command, &HOTSPOT, None);
    set_variables(kit, command, &OPENJ9, None);
    if is_query || kit.is_in_shim() && HOTSPOT.sdk_helpers.contains(&name) {
        return;
    }
    let Some(jvm) = probe(kit, &java_of(program)) else { return };
    let options = with_indirect_options(kit, options_of(&HOTSPOT, &arguments).to_vec());
    let mut sampling = sampling(kit, &[jvm], &options);
    if route == Route::CommandLine
        && sampling == Sampling::FromStart
        && jvm.version < FIRST_QUIET_VERSION
        && cfg!(target_os = "linux")
    {
        sampling = Sampling::Late;
    }
    let situation = Situation {
        sampling,
        version: Some(jvm.version),
        listing: None,
        mode: kit.plan.mode,
        users_options: &options,
    };
    let recipe: &Recipe = if jvm.is_openj9 { &OPENJ9 } else { &HOTSPOT };
    if route == Route::Variables {
        set_variables(kit, command, recipe, Some(&situation));
    }
    let prefix = if is_tool { "-J" } else { "" };
    for options in recipe.options.iter().filter(|options| !options.only_in_variable) {
        // A tool does not read the variable of the newer options.
        let is_needed = route == Route::CommandLine
            || options.also_on_command_line
            || is_tool && options.since.is_some();
        if is_needed && options.suit(&situation) && options.are_known_to(situation.version) {
            command.args(options.flags.iter().map(|flag| format!("{prefix}{}", kit.fill(flag))));
        }
    }
}

fn sampling(kit: &Kit, jvms: &[Jvm], options: &[String]) -> Sampling {
    let able = jvms.iter().filter(|jvm| jvm.has_jfr).count();
    if kit.plan.machine_code {
        Sampling::Perf
    } else if kit.plan.mode == Mode::Light || able == 0 {
        Sampling::Off
    } else if able < jvms.len() || has_option(options, &HOTSPOT.late_sampling_with) {
        Sampling::Late
    } else {
        Sampling::FromStart
    }
}

/// Adds the user's options from variables, and from the files that options name.
fn with_indirect_options(kit: &Kit, mut options: Vec<String>) -> Vec<String> {
    for name in &HOTSPOT.option_variables {
        let value = kit.users_value(&env::var(name).unwrap_or_default());
        options.extend(value.split_whitespace().map(String::from));
    }
    let mut from_files = Vec::new();
    for option in &options {
        if let Some(file) = option.strip_prefix('@').or(option.strip_prefix("-XX:VMOptionsFile=")) {
            let text = small_text(file.as_ref());
            from_files.extend(text.split_whitespace().map(|word| word.replace('"', "")));
        }
    }
    options.extend(from_files);
    options
}

/// With no situation, it takes jitlens's flags out of them.
fn set_variables(
    kit: &Kit,
    command: &mut Command,
    recipe: &Recipe,
    situation: Option<&Situation<'_>>,
) {
    let mut values = BTreeMap::<&str, Vec<String>>::new();
    for options in &recipe.options {
        let Some(name) = &options.variable else { continue };
        let flags = values.entry(name).or_default();
        if situation.is_some_and(|situation| options.suit(situation)) {
            flags.extend(options.flags.iter().map(|flag| kit.fill(flag)));
        }
    }
    for (name, flags) in values {
        kit.set_variable(command, name, &flags);
    }
}
