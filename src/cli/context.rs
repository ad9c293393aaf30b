//! What every command does the same way: open its inputs, and show its result.

use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use jitlens_analysis::select::{Selection, select};
use jitlens_import::Options;
use jitlens_model::{Error, Loss, Profile, Result};
use jitlens_render::page::{Page, Tone};
use jitlens_render::{View, write_json};

use super::{Flags, commands, inputs, output};

/// More losses than this are counted on the terminal, and listed only in JSON.
const LOSSES_SHOWN: usize = 10;

pub(crate) struct Context {
    pub(crate) flags: Flags,
    pub(crate) needs: Needs,
    /// Of all that was opened.
    losses: Vec<Loss>,
}

/// What a command wants of the profiles that it opens, where commands differ.
pub(crate) struct Needs {
    pub(crate) names_of_events: bool,
    pub(crate) unfocused_profile: bool,
}

impl Context {
    pub(crate) fn new(flags: Flags) -> Self {
        Self {
            flags,
            needs: Needs { names_of_events: true, unfocused_profile: false },
            losses: Vec::new(),
        }
    }

    /// Reads and joins the inputs, warns of their losses, and applies the user's selection.
    ///
    /// The profile is never freed: the process is about to end, and that is quicker.
    pub(crate) fn open(&mut self, paths: &[PathBuf]) -> Result<&'static Profile> {
        let profile = self.open_quietly(paths)?;
        let mut warnings = Page::default();
        for loss in profile.losses.iter().take(LOSSES_SHOWN) {
            warnings.labelled("warning", Tone::Warning, loss.to_string());
        }
        if let more @ 1.. = profile.losses.len().saturating_sub(LOSSES_SHOWN) {
            warnings.labelled(
                "warning",
                Tone::Warning,
                format!("{more} more losses; `--json` lists them all"),
            );
        }
        output::to_stderr(&warnings);
        Ok(profile)
    }

    /// As [`Context::open`], for a command whose result shows the losses.
    pub(crate) fn open_quietly(&mut self, paths: &[PathBuf]) -> Result<&'static Profile> {
        if let Some(output) = self.output() {
            inputs::refuse_as_output(paths, output)?;
        }
        let mut selection =
            Selection { keeps_unfocused: self.needs.unfocused_profile, ..self.flags.selection() };
        let names_events =
            self.needs.names_of_events || selection.has_patterns() || self.flags.after_warmup;
        let profile = inputs::read(paths, &Options { names_events, ..self.flags.reading() })?;
        if self.flags.after_warmup {
            selection.since = Some(commands::warmup::steady_since(&profile)?);
        }
        self.losses.extend(profile.losses.iter().cloned());
        Ok(Box::leak(Box::new(select(profile, &selection)?)))
    }

    /// One of the inputs by itself, whose losses have been reported already.
    pub(crate) fn reopen(&mut self, path: &Path) -> Result<&'static Profile> {
        let reported = self.losses.len();
        let profile = self.open_quietly(&[path.to_owned()]);
        self.losses.truncate(reported);
        profile
    }

    /// The path given with `-o`. `-` stands for standard output.
    pub(crate) fn output(&self) -> Option<&Path> {
        self.flags.output.as_deref().filter(|&path| path != Path::new("-"))
    }

    /// The extension of the output, in lower case.
    pub(crate) fn output_extension(&self) -> Option<String> {
        Some(self.output()?.extension()?.to_string_lossy().to_lowercase())
    }

    /// Writes to the `-o` file, else to standard output.
    pub(crate) fn write(&self, write: impl FnOnce(&mut dyn Write) -> Result<()>) -> Result<()> {
        output::write(self.output(), write)
    }

    /// Shows a result in the form that the flags ask for, in the `-o` file or on standard output.
    pub(crate) fn show(&self, view: impl View) -> Result<ExitCode> {
        if let Some(extension @ ("svg" | "png" | "html")) = self.output_extension().as_deref() {
            return Err(Error::usage(format!(
                "this command prints text, and cannot write a .{extension} file"
            ))
            .with_help(
                "`jitlens flame`, `timeline` and `warmup` draw pictures, and `jitlens report` \
                 writes a page",
            ));
        }
        self.show_at(self.output(), view)
    }

    /// Shows a result on standard output, for a command that has put something else in the `-o`
    /// file.
    pub(crate) fn show_beside_output(&self, view: impl View) -> Result<ExitCode> {
        self.show_at(None, view)
    }

    fn show_at(&self, path: Option<&Path>, mut view: impl View) -> Result<ExitCode> {
        let flags = &self.flags;
        let rows = flags.limit.map(|rows| if rows == 0 { usize::MAX } else { rows });
        if let Some(rows) = rows.filter(|_| flags.wants_data()) {
            view.truncate(rows);
        }
        output::write(path, |out| {
            if flags.json {
                write_json(&view, &self.losses, out)?;
            } else if flags.csv {
                let no_table = || {
                    Error::usage("this answer is not a table")
                        .with_help("use `--json` for its data")
                };
                view.records().ok_or_else(no_table)?.write(out)?;
            } else if flags.markdown {
                view.page(rows).write_markdown(out)?;
            } else {
                path.map_or_else(output::stdout_terminal, |_| Default::default())
                    .write(&view.page(rows), out)?;
            }
            Ok(())
        })?;
        // A large result is not worth freeing either.
        std::mem::forget(view);
        Ok(ExitCode::SUCCESS)
    }
}
