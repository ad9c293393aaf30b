//! What every command does the same way: open its inputs, and show its result.

use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::sync::Arc;

use jitlens::Profile;
use jitlens_import::Options;
use jitlens_model::{Error, Loss, Result};
use jitlens_render::page::{Page, Tone};
use jitlens_render::picture::Format;
use jitlens_render::{View, write_json};
use jitlens_vm::Rules;

use super::flags::{Flags, RuleFlags};
use super::inputs::Detail;
use super::{inputs, output, runs};

/// More losses than this are counted on the terminal, and listed only in JSON.
const LOSSES_SHOWN: usize = 10;

pub(crate) struct Context {
    pub(crate) flags: Flags,
    /// What profiles divide their stacks by.
    rules: Rules,
    /// Of all that was opened.
    losses: Vec<Loss>,
    /// Set it before opening the inputs.
    pub(crate) detail: Detail,
}

/// How an input is opened, where commands differ.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Opening {
    Usual,
    /// The command's result shows the losses, so no warning does.
    Quietly,
    /// It was opened before with others, and its losses have been reported.
    Again,
    /// The command only counts JIT events, which is far quicker without their functions.
    ForCounts,
}

impl Context {
    pub(crate) fn new(flags: Flags) -> Self {
        Self { flags, rules: Rules::default(), losses: Vec::new(), detail: Detail::Names }
    }

    /// Call it before opening the inputs.
    pub(crate) fn load_rules(&mut self, flags: &RuleFlags) -> Result<()> {
        self.rules = flags.load(self.output())?;
        Ok(())
    }

    pub(crate) fn rules(&self) -> &Rules {
        &self.rules
    }

    /// Reads and links the inputs, warns of their losses, and applies the user's selection.
    pub(crate) fn open(&mut self, paths: &[PathBuf]) -> Result<&'static Profile> {
        self.open_as(paths, Opening::Usual)
    }

    /// Opens each path as a run of its own, and a folder of recordings as several.
    pub(crate) fn open_runs(
        &mut self,
        paths: &[PathBuf],
        opening: Opening,
    ) -> Result<Vec<&'static Profile>> {
        let mut profiles = Vec::new();
        for path in runs::expand(paths) {
            profiles.push(self.open_as(&[path], opening)?);
        }
        Ok(profiles)
    }

    /// The profile is never freed: the process is about to end, and that is quicker.
    pub(crate) fn open_as(
        &mut self,
        paths: &[PathBuf],
        opening: Opening,
    ) -> Result<&'static Profile> {
        let passed_over = match self.output() {
            Some(output) => inputs::old_output_among(paths, output)?,
            None => None,
        };
        let selection = self.flags.selection();
        let names_events = opening != Opening::ForCounts
            || selection.filters().has_patterns()
            || self.flags.after_warmup;
        let whole = Arc::new(inputs::read(
            paths,
            &Options { names_events, passed_over, ..self.flags.reading() },
            self.detail,
        )?);
        let profile =
            Box::leak(Box::new(Profile::from_parts(whole, &selection, self.rules.clone())?));
        let losses = profile.losses();
        if opening != Opening::Again {
            self.losses.extend(losses.iter().cloned());
        }
        if matches!(opening, Opening::Usual | Opening::ForCounts) {
            output::to_stderr(&warnings(losses));
        }
        Ok(profile)
    }

    /// The path given with `-o`. `None` for standard output, by any of its names.
    pub(crate) fn output(&self) -> Option<&Path> {
        const STDOUT: [&str; 4] = ["-", "/dev/stdout", "/dev/fd/1", "/proc/self/fd/1"];
        self.flags.output.as_deref().filter(|&path| !STDOUT.map(Path::new).contains(&path))
    }

    /// The kind of picture that the output's name asks for. Fails if it cannot be drawn.
    pub(crate) fn picture_format(&self) -> Result<Option<Format>> {
        self.output().map(Format::of).transpose()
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
        if let Some(rows) = rows
            && flags.wants_data()
        {
            view.truncate(rows);
        }
        output::write(path, |out| {
            if flags.json {
                write_json(&view, &self.losses, out)?;
            } else if flags.csv {
                let Some(written) = view.write_csv(out) else {
                    return Err(Error::usage("this answer is not a table")
                        .with_help("use `--json` for its data"));
                };
                written?;
            } else if flags.markdown {
                // Markdown is read elsewhere, where standard error is not.
                let mut page = view.page(rows);
                if !view.shows_losses() {
                    page.gap();
                    page.append(warnings(&self.losses));
                }
                page.write_markdown(out)?;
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

fn warnings(losses: &[Loss]) -> Page {
    let mut warnings = Page::default();
    for loss in losses.iter().take(LOSSES_SHOWN) {
        warnings.labelled("warning", Tone::Warning, loss.to_string());
    }
    if losses.len() > LOSSES_SHOWN {
        let more = losses.len() - LOSSES_SHOWN;
        warnings.labelled(
            "warning",
            Tone::Warning,
            format!("{more} more losses; `--json` lists them all"),
        );
    }
    warnings
}
