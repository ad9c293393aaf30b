//! Records any other program with Linux's `perf`.

use std::ffi::OsStr;
use std::path::Path;
use std::process::Command;
use std::{env, io};

use jitlens_model::{Error, Result};

use super::{Launch, ask, cannot_start};

pub(super) fn launch(program: &OsStr, folder: &Path) -> Result<Launch> {
    // Ubuntu's `perf` is a script that is there even when the tool is not.
    if !ask("perf".as_ref(), "--version").is_ok_and(|banner| banner.starts_with("perf version")) {
        let message = format!(
            "`{}` is not java or node, and `perf`, which records the rest, is missing",
            program.display()
        );
        return Err(Error::missing(message).with_help(
            "install perf (Linux only), or give jitlens the file that the runtime's own profiler \
             writes",
        ));
    }
    // perf would report this as a recording of a program that failed.
    let is_on_path = || {
        env::split_paths(&env::var_os("PATH").unwrap_or_default())
            .any(|it| it.join(program).is_file())
    };
    let is_bare_name = Path::new(program).components().count() == 1;
    if !(if is_bare_name { is_on_path() } else { Path::new(program).is_file() }) {
        return Err(cannot_start(
            program,
            &io::Error::new(io::ErrorKind::NotFound, "there is no such program"),
        ));
    }
    let mut command = Command::new("perf");
    command
        .args(["record", "-g", "-F", "999", "-o"])
        .arg(folder.join("perf.data"))
        .arg("--")
        .arg(program);
    Ok(Launch { command, scratch: None })
}
