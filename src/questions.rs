//! The questions. Each is a command of the binary too.

use jitlens_analysis as analysis;

use crate::{
    By, Profile, Result, Rules, annotate, callers, compiles, doctor, history, split, summary,
    timeline, top, tree, warmup,
};

/// What changed between the runs before and the runs after, beyond noise. Each profile is one run.
///
/// ```
/// let before = jitlens::read("before", "parse 900\nprice 800\nstore 700\nlog 600\n".as_bytes())?;
/// let after = jitlens::read("after", "parse 900\nprice 2400\nstore 700\nlog 600\n".as_bytes())?;
/// let diff = jitlens::diff(&[&before], &[&after])?;
/// let worse: Vec<_> = diff.functions.iter().filter(|row| row.regression).map(|row| row.name.readable()).collect();
/// assert_eq!(worse, ["price"]);
/// # Ok::<(), jitlens::Error>(())
/// ```
///
/// # Errors
///
/// If a side is empty, or the runs have no metric in common.
pub fn diff(before: &[&Profile], after: &[&Profile]) -> Result<crate::diff::Diff> {
    diff_with(before, after, &crate::diff::Options::default())
}

/// As [`diff()`], where you know more of the runs than their files tell.
pub fn diff_with(
    before: &[&Profile],
    after: &[&Profile],
    options: &crate::diff::Options,
) -> Result<crate::diff::Diff> {
    analysis::diff::diff(&Profile::studies(before), &Profile::studies(after), options)
}

impl Profile {
    /// The first rows of every answer that the files support. `paths` stand for the files in the
    /// commands that it suggests, and `rows` limits its tables.
    pub fn summary(&self, paths: &[String], rows: Option<usize>) -> Result<summary::Summary> {
        analysis::summary::summary(self.study(), paths, rows)
    }

    /// Which functions are hot?
    ///
    /// # Errors
    ///
    /// If there are no stacks, or the files' metrics cannot be added.
    pub fn top(&self) -> Result<top::Top> {
        self.top_by(By::Function)
    }

    /// As [`top`](Self::top), for your own functions, lines, classes, files, modules or threads.
    pub fn top_by(&self, by: By) -> Result<top::Top> {
        self.top_rows(by, None)
    }

    /// As [`top_by`](Self::top_by), but only the first `most` rows, which is quicker.
    pub fn top_rows(&self, by: By, most: Option<usize>) -> Result<top::Top> {
        analysis::top::top(self.study(), by, most)
    }

    /// Who calls whom, and with which weight? It fails as [`top`](Self::top) does.
    ///
    /// ```
    /// let mut options = jitlens::tree::Options::default();
    /// options.bottom_up = true;
    /// let tree = jitlens::read("example", "main;add 3\nmain 1\n".as_bytes())?.tree(options)?;
    /// let nodes: Vec<_> = tree.nodes.iter().map(|node| (node.depth, node.name.readable())).collect();
    /// assert_eq!(nodes, [(0, "add"), (1, "main"), (0, "main")]);
    /// # Ok::<(), jitlens::Error>(())
    /// ```
    pub fn tree(&self, options: tree::Options) -> Result<tree::Tree> {
        analysis::tree::tree(self.study(), options)
    }

    /// Who calls one function, and what does it call? `name` is its whole name, or a part of it.
    ///
    /// # Errors
    ///
    /// If there are no stacks, or the name fits no function.
    pub fn callers(&self, name: &str) -> Result<callers::Callers> {
        analysis::callers::callers(self.study(), name)
    }

    /// How much is the program, and how much is the VM? It fails as [`top`](Self::top) does.
    pub fn split(&self) -> Result<split::Split> {
        analysis::split::split(self.study())
    }

    /// As [`split`](Self::split), with rules of your own.
    ///
    /// ```
    /// let mut rules = jitlens::Rules::default();
    /// rules.add_toml("mine", "[[rule]]\nactivity = 'database'\nframe = '^sqlite3_'")?;
    /// let split = jitlens::read("example", "main;sqlite3_step;read 3\nmain 1\n".as_bytes())?.split_with(&rules)?;
    /// assert_eq!(split.activity("database").map(|database| database.share), Some(0.75));
    /// # Ok::<(), jitlens::Error>(())
    /// ```
    pub fn split_with(&self, rules: &Rules) -> Result<split::Split> {
        analysis::split::split(self.with_rules(rules).study())
    }

    /// What did the JIT compile, fail to compile and throw away?
    ///
    /// ```
    /// let log = "    454  201       3       Shop::checksum (30 bytes)\n    460  202       4       Shop::checksum (30 bytes)\n";
    /// let compiles = jitlens::read("jit.log", log.as_bytes())?.compiles()?;
    /// assert_eq!((compiles.compiled, compiles.levels["tier 4"]), (2, 1));
    /// # Ok::<(), jitlens::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// If no file is a record of a JIT's work.
    pub fn compiles(&self) -> Result<compiles::Compiles> {
        analysis::compiles::compiles(self.study())
    }

    /// What did the JIT do with the functions of this name, event by event?
    ///
    /// # Errors
    ///
    /// If no file is a record of a JIT's work, or the name fits no function in it.
    pub fn history(&self, name: &str) -> Result<history::Histories> {
        analysis::history::history(self.study(), name)
    }

    /// When did the VM compile, deoptimise and collect, and what ran meanwhile?
    ///
    /// # Errors
    ///
    /// If nothing has a time, or there would be too many intervals.
    pub fn timeline(&self, options: &timeline::Options) -> Result<timeline::Timeline> {
        analysis::timeline::timeline(self.study(), options)
    }

    /// Which instructions and lines are hot? The lines have no text: the library reads no sources.
    ///
    /// # Errors
    ///
    /// If there is neither a simulator's trace nor sampled machine code.
    pub fn annotate(&self, options: &annotate::Options) -> Result<annotate::Annotate> {
        analysis::annotate::annotate(self.study(), options)
    }

    /// When did the VM settle, if ever?
    ///
    /// # Errors
    ///
    /// If there are too few iteration times, timed compilations or samples to tell.
    pub fn warmup(&self, options: &warmup::Options) -> Result<warmup::Warmup> {
        analysis::warmup::warmup(self.study(), options)
    }

    /// What is wrong, and what do I do about it?
    ///
    /// ```
    /// let doctor = jitlens::open(["examples/jvm/recording"])?.doctor()?;
    /// let first = &doctor.findings[0];
    /// assert_eq!((first.kind, first.function.as_deref()), ("hot-not-compiled", Some("Shop.taxRate")));
    /// # Ok::<(), jitlens::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// If the files hold nothing that could be examined.
    pub fn doctor(&self) -> Result<doctor::Doctor> {
        analysis::doctor::doctor(self.study())
    }
}
