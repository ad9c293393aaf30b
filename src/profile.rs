//! Reading a profile, and picking a part of it.

use std::io::Read;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use jitlens_analysis::Study;
use jitlens_analysis::warmup::steady_since;
use jitlens_import::Options;

use crate::{Loss, Metric, Result, Rules, Selection};

/// Everything that was read from one or more files. It is cheap to clone, and what several
/// questions need is worked out once.
#[derive(Clone)]
pub struct Profile(Arc<Study>);

/// Reads files and folders into one profile, on all cores. Each format is told from its content.
///
/// # Errors
///
/// If a file cannot be read, is in no known format, or holds nothing usable. A file that is only
/// partly damaged is read, and adds to [`Profile::losses`].
pub fn open(paths: impl IntoIterator<Item = impl AsRef<Path>>) -> Result<Profile> {
    let paths: Vec<PathBuf> = paths.into_iter().map(|path| path.as_ref().to_owned()).collect();
    jitlens_import::read_files(&paths, &Options::default(), &jitlens_import::open_file)
        .map(Profile::new)
}

/// As [`open()`], for one stream. `name` stands for it in errors and losses.
///
/// ```
/// let profile = jitlens::read("example", "main;work 9\nnot a stack\nmain 1\n".as_bytes())?;
/// assert_eq!(profile.top()?.total.as_u64(), Some(10));
/// assert_eq!(profile.losses()[0].places, [jitlens::Place::Line(2)]);
/// # Ok::<(), jitlens::Error>(())
/// ```
pub fn read(name: &str, reader: impl Read + Send) -> Result<Profile> {
    jitlens_import::read(name, reader, &Options::default()).map(Profile::new)
}

impl Profile {
    fn new(profile: jitlens_model::Profile) -> Self {
        Study::of(profile).into()
    }

    /// What the files should hold and this profile lacks. It is empty if they were whole and
    /// readable.
    pub fn losses(&self) -> &[Loss] {
        &self.0.profile().losses
    }

    /// The measures that the files hold, the default first.
    pub fn metrics(&self) -> Vec<&Metric> {
        self.0.profile().metrics()
    }

    /// The same profile, with its stacks weighed by another of its [`metrics`](Self::metrics).
    ///
    /// # Errors
    ///
    /// If a file with stacks does not have that metric.
    pub fn with_metric(self, name: &str) -> Result<Self> {
        let mut selection = self.0.selection().clone();
        selection.metric = Some(name.to_owned());
        Ok(self.0.with_selection(selection)?.into())
    }

    /// The same profile, with rules of your own for every question.
    #[must_use]
    pub fn with_rules(&self, rules: &Rules) -> Self {
        self.0.with_rules(rules.clone()).into()
    }

    /// A part of all that was read. It takes the place of any earlier selection and metric.
    ///
    /// ```
    /// let profile = jitlens::read("example", "main;parse;split 3\nmain;print 1\n".as_bytes())?;
    /// let part = profile.select(&jitlens::Selection::default().focus("^parse$").hide("^split$"))?;
    /// let top = part.top()?;
    /// assert_eq!((top.functions[0].name.readable(), top.total.as_u64()), ("parse", Some(3)));
    /// # Ok::<(), jitlens::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// If a pattern is no regular expression, or the files do not record what it picks by.
    pub fn select(&self, selection: &Selection) -> Result<Self> {
        Self::from_parts(self.0.shared_whole(), selection, self.0.rules().clone())
    }
}

/// For the binary, which reads with a progress bar and draws pictures. These are not part of the API.
#[doc(hidden)]
impl Profile {
    pub fn from_parts(
        whole: Arc<jitlens_model::Profile>,
        selection: &Selection,
        rules: Rules,
    ) -> Result<Self> {
        let mut filters = selection.filters.clone();
        if selection.is_after_warmup {
            let processes = filters.processes.clone();
            let whole_run = jitlens_analysis::Selection { processes, ..Default::default() };
            let whole_run = Study::new(Arc::clone(&whole), whole_run, Rules::default())?;
            filters.since = Some(steady_since(&whole_run)?);
        }
        Ok(Study::new(whole, filters, rules)?.into())
    }

    pub fn study(&self) -> &Study {
        &self.0
    }

    pub fn studies<'a>(runs: &[&'a Self]) -> Vec<&'a Study> {
        runs.iter().map(|run| run.study()).collect()
    }
}

#[doc(hidden)]
impl From<Study> for Profile {
    fn from(study: Study) -> Self {
        Self(Arc::new(study))
    }
}

impl std::fmt::Debug for Profile {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_tuple("Profile").field(&self.0.profile().describe_sources()).finish()
    }
}
