//! `jitlens tune`.

mod bench;
mod input;
mod progress;
mod recording;

use std::ffi::OsString;
use std::path::PathBuf;
use std::process::ExitCode;
use std::sync::mpsc;

use clap::{ValueEnum, ValueHint};
use jitlens_analysis::Study;
use jitlens_analysis::tune::{self, Bench, Options, Tune};
use jitlens_analysis::words::duration;
use jitlens_model::{Error, Nanos, Profile, Result};
use jitlens_record::trial::{Launcher, Runner, Target};
use jitlens_render::View;
use jitlens_render::page::{Page, Tone};
use jitlens_render::report::Report;
use jitlens_vm::tuning::Aim;

use crate::cli::flags::RuleFlags;
use crate::cli::interrupt::on_interrupt;
use crate::cli::{Context, output, pages, values};
use bench::Machine;
use input::Input;

/// Which of the VM's settings make it faster, by measurement?
///
/// This runs the command many times. It records it once, picks settings from what that shows, times
/// them with no recorder, combines the winners, and confirms the best on fresh runs that alternate
/// with plain ones. It prints a line to paste, or says that nothing helps.
///
/// A setting is dropped if the command then fails, hangs, or prints something else. Ctrl-C gives
/// what is known so far.
#[derive(clap::Args)]
#[command(after_help = "Examples:
  jitlens tune -- java -jar app.jar input.csv
  jitlens tune --prepare 'rm -rf target' -- mvn -o compile
  jitlens tune -o tuned.html -- node build.js
  jitlens tune --for cpu --budget 5m --ignore-failure -- npx eslint src")]
pub(crate) struct Args {
    /// The program and its arguments. No shell reads them
    #[arg(value_name = "COMMAND", required = true, trailing_var_arg = true)]
    #[arg(value_hint = ValueHint::CommandWithArguments)]
    command: Vec<OsString>,

    /// Take at most this long
    #[arg(long, value_name = "TIME", default_value = "2m", value_parser = values::duration)]
    budget: Nanos,

    /// Confirm on at most this many pairs of runs; more of them narrow the interval
    #[arg(long, value_name = "N", default_value_t = 20)]
    #[arg(value_parser = clap::value_parser!(u16).range(tune::FEWEST_PAIRS as i64..))]
    pairs: u16,

    /// What is to get smaller
    #[arg(long = "for", value_name = "AIM", default_value = "wall", ignore_case = true)]
    aim: AimFlag,

    /// Run this line for `sh` before each run, untimed
    #[arg(long, value_name = "LINE")]
    prepare: Option<String>,

    /// Give each run this file as standard input; `-` is that of jitlens
    #[arg(long, value_name = "FILE", value_hint = ValueHint::FilePath)]
    input: Option<PathBuf>,

    /// Accept a command that exits with a failure, as long as it is always the same
    #[arg(long)]
    ignore_failure: bool,

    /// Keep a setting even if the command then prints something else
    #[arg(long)]
    ignore_output: bool,

    /// Keep the files that the line needs below this folder [default: ~/.cache/jitlens]
    #[arg(long, value_name = "FOLDER", value_hint = ValueHint::DirPath)]
    cache_dir: Option<PathBuf>,

    #[command(flatten)]
    rules: RuleFlags,
}

#[derive(Clone, Copy, ValueEnum)]
enum AimFlag {
    Wall,
    Cpu,
    Memory,
}

impl Args {
    pub(crate) fn run(self, context: &mut Context) -> Result<ExitCode> {
        self.check(context)?;
        context.load_rules(&self.rules)?;
        let input = Input::of(self.input.as_deref())?;
        let target = Target::new(&self.command, input.named.clone())?;
        self.announce(&input);

        let (sender, interrupts) = mpsc::channel();
        let guard = on_interrupt(move || {
            let _ = sender.send(());
        });
        let runner = Runner { input: input.copy(), interrupts: &interrupts };
        let launcher = Launcher::new(&target, self.cache_dir.clone());
        let prepare = self.prepare.as_deref();
        let mut machine = Machine::new(launcher, runner, prepare, self.budget, context.rules());
        let (mut answer, recorded) = self.tune(&mut machine, &target, context)?;
        answer.notes.extend(machine.finish());
        answer.notes.extend(input.note());
        drop(guard);
        if !pages::asks_for_page(context, false)? {
            return context.show(answer);
        }
        // Minutes of trials must not be lost for want of a recording.
        let study = recorded.unwrap_or_else(|| Box::leak(Box::new(Study::of(Profile::default()))));
        let page = answer.page(None);
        let report = Report::new(study).with_tuning(&page);
        context.write(|out| report.write(context.output(), out).map(drop))?;
        context.show_beside_output(answer)
    }

    /// Tuning takes minutes, so what can be refused is refused before it.
    fn check(&self, context: &Context) -> Result<()> {
        if self.budget == 0 {
            return Err(Error::usage("`--budget` is 0").with_help("give a time such as 2m"));
        }
        if matches!(context.output_extension().as_deref(), Some("svg" | "png")) {
            return Err(Error::usage("`tune` draws no picture")
                .with_help("give `-o` a name that ends in .txt, .md, .json, .csv or .html"));
        }
        pages::asks_for_page(context, false)?;
        if let Some(output) = context.output() {
            let folder = std::path::absolute(output)?.with_file_name("");
            if output.is_dir() || !folder.is_dir() {
                let error = Error::usage("cannot be written").in_file(output.display());
                return Err(error.with_help("give `-o` a file in a folder that exists"));
            }
        }
        Ok(())
    }

    fn announce(&self, input: &Input) {
        let mut page = Page::default();
        page.line(format!(
            "The command will run many times, for up to {}, with its output hidden. Ctrl-C gives \
             what is known by then.",
            duration(self.budget)
        ));
        if let Some(note) = input.note() {
            page.labelled("warning", Tone::Warning, note);
        }
        output::to_stderr(&page);
    }

    fn tune(
        &self,
        machine: &mut Machine<'_>,
        target: &Target,
        context: &mut Context,
    ) -> Result<(Tune, Option<&'static Study>)> {
        let aim = match self.aim {
            AimFlag::Wall => Aim::Wall,
            AimFlag::Cpu => Aim::Cpu,
            AimFlag::Memory => Aim::Memory,
        };
        let options = Options {
            aim,
            budget: self.budget,
            most_pairs: self.pairs.into(),
            ignores_failure: self.ignore_failure,
            ignores_output: self.ignore_output,
        };
        let Some(start) = tune::warm_up(machine, options)? else {
            return Ok((Tune::interrupted(aim, machine.now()), None));
        };
        let Some(recording) = recording::make(machine, target, &start, context)? else {
            return Ok((Tune::interrupted(aim, machine.now()), None));
        };
        let plan = tune::plan(context.rules(), &recording.evidence(target), aim)?;
        let mut answer = tune::tune(machine, &plan, &start, options)?;
        answer.notes.extend(recording.notes);
        Ok((answer, recording.study))
    }
}
