//! The flags that record a JVM.
//!
//! They go on the command line, so `JAVA_TOOL_OPTIONS` stays as it is and child processes do not
//! inherit them.

use std::ffi::OsStr;
use std::fs;
use std::path::Path;
use std::process::Command;

use jitlens_model::{Error, Result};
use tempfile::TempPath;

use super::{Launch, ask};

/// Only the events that jitlens reads, so that no environment variable or system property is
/// recorded.
const SETTINGS: &str = include_str!("settings.jfc");
const SETTINGS_FILE: &str = ".settings.jfc";

pub(super) fn launch(program: &OsStr, folder: &Path) -> Result<Launch> {
    let flags = flags(&ask(program, "-version")?, folder)?;
    let settings = folder.join(SETTINGS_FILE);
    fs::write(&settings, SETTINGS).map_err(|error| Error::from(error).in_file(folder.display()))?;
    let mut command = Command::new(program);
    command.args(flags);
    Ok(Launch { command, scratch: Some(TempPath::try_from_path(settings)?) })
}

/// `banner` is the output of `java -version`.
fn flags(banner: &str, folder: &Path) -> Result<Vec<String>> {
    let is_openj9 = banner.contains("OpenJ9") || banner.contains("IBM J9");
    let is_usable = |path: &&str| {
        !(path.contains('"')
            || path.contains("%p")
            || path.contains("%t")
            || is_openj9 && path.contains(','))
    };
    let folder = folder.to_str().filter(is_usable).ok_or_else(|| {
        Error::usage(format!("the JVM's options cannot hold the path {}", folder.display()))
            .with_help("name a folder with plain letters, digits and spaces")
    })?;
    if is_openj9 {
        return Ok(vec![format!("-Xjit:verbose={{compilePerformance}},vlog={folder}/jit.vlog")]);
    }
    let (major, update) = version(banner).ok_or_else(|| {
        Error::invalid(format!(
            "`java -version` names no version: {}",
            banner.lines().next().unwrap_or_default()
        ))
        .with_help("check that java runs by itself")
    })?;
    // DebugNonSafepoints puts a sample in the inlined method that it hit, and not at the next
    // safepoint.
    let mut flags = Vec::from(
        ["-XX:+UnlockDiagnosticVMOptions", "-XX:+DebugNonSafepoints", "-XX:+LogCompilation"]
            .map(String::from),
    );
    flags.push(format!("-XX:LogFile={folder}/jit-%p.xml"));
    let has_flight_recorder =
        major >= 11 || major == 8 && update >= 272 && banner.contains("OpenJDK");
    if has_flight_recorder {
        // Given a folder, JFR puts the process id in the file's name.
        let file = if major >= 17 { folder.to_owned() } else { format!("{folder}/samples.jfr") };
        flags.push(format!(
            "-XX:StartFlightRecording=filename=\"{file}\",settings=\"{folder}/{SETTINGS_FILE}\""
        ));
        // A VM that is killed writes no file, but leaves its chunks in the repository.
        flags.push(format!("-XX:FlightRecorderOptions=stackdepth=1024,repository=\"{folder}\""));
    }
    if major >= 17 {
        flags.push("-Xlog:jfr+startup=off".to_owned());
    }
    Ok(flags)
}

/// The major version, and the update for those that are called `1.8.0_472`.
fn version(banner: &str) -> Option<(u32, u32)> {
    let text = banner.split_once("version \"")?.1.split('"').next()?;
    let number = |text: &str| text.split(|c: char| !c.is_ascii_digit()).next()?.parse().ok();
    let update = text.split_once('_').and_then(|(_, update)| number(update));
    Some((number(text.strip_prefix("1.").unwrap_or(text))?, update.unwrap_or(0)))
}
