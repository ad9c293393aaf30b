//! The temporary folder that a recording's flags point into.
//!
//! ```text
//! plan.json      what the shims need to know
//! settings.jfc   and the other support files
//! out            a link to the recording's folder
//! bin/           the shims, first on the program's PATH
//! facts/         what VMs leave for the manifest, and the answers of VMs that were asked
//! ```
//!
//! Its path has no character that a VM's options would treat specially, whatever the recording's
//! has. And a linter that searches the working folder finds nothing of ours.

use std::ffi::OsString;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::{self, Path, PathBuf};
use std::process::{Command, Stdio};
use std::{env, fs};

use jitlens_model::manifest::Mode;
use jitlens_model::{Error, Result};
use jitlens_vm::launch::{SUPPORT_FILES, Sampling, recipes};
use serde::{Deserialize, Serialize};
use tempfile::TempDir;

use crate::os;

const PLAN: &str = "plan.json";
/// V8 cuts some paths at 128 bytes.
const LONGEST_TEMPORARY_PATH: usize = 80;

#[derive(Clone, Default, Serialize, Deserialize)]
pub(crate) struct Plan {
    pub(crate) mode: Mode,
    /// perf samples every process, and VMs write their code.
    pub(crate) machine_code: bool,
    pub(crate) inline_caches: bool,
    /// The jitlens that runs as a shim.
    pub(crate) helper: PathBuf,
    /// The device and inode of the standard error from which the JVM's notices are filtered.
    pub(crate) filtered_stderr: Option<(u64, u64)>,
    /// The inodes of the pipes that stand for files. Node must write to them as it would to those.
    pub(crate) pipes_for_files: Vec<u64>,
}

#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Kit {
    root: String,
    out: String,
    #[serde(flatten)]
    pub(crate) plan: Plan,
    /// Every run of flags that jitlens may add.
    #[serde(skip)]
    own_flags: Vec<Vec<String>>,
    /// Then the variables of this process hold our flags already.
    #[serde(skip)]
    is_in_shim: bool,
}

impl Kit {
    /// The folder is removed when the second value is dropped.
    pub(crate) fn create(folder: &Path, plan: Plan) -> Result<(Self, TempDir)> {
        let parent = temporary_folder();
        let in_parent = |error| Error::from(error).in_file(parent.display());
        let owner = TempDir::with_prefix_in("jitlens-", &parent).map_err(in_parent)?;
        let root = owner.path();
        os::share(root)?;
        fs::create_dir(root.join("bin"))?;
        fs::create_dir(root.join("facts"))?;
        for (name, content) in SUPPORT_FILES {
            fs::write(root.join(name), content).map_err(in_parent)?;
        }
        let folder = path::absolute(folder)?;
        let mut out = root.join("out");
        if os::link(&folder, &out).is_err() {
            out = folder;
        }
        let mut kit = Self {
            root: text(root),
            out: text(&out),
            plan,
            own_flags: Vec::new(),
            is_in_shim: false,
        };
        kit.list_own_flags();
        kit.save()?;
        Ok((kit, owner))
    }

    /// For a shim: the kit that holds `path`.
    pub(crate) fn around(path: &Path) -> Option<Self> {
        let plan = path.ancestors().find_map(|folder| fs::read(folder.join(PLAN)).ok())?;
        let mut kit: Self = serde_json::from_slice(&plan).ok()?;
        kit.is_in_shim = true;
        kit.list_own_flags();
        Some(kit)
    }

    pub(crate) fn save(&self) -> Result<()> {
        let plan = serde_json::to_vec(self).map_err(std::io::Error::from)?;
        Ok(fs::write(self.path(PLAN), plan)?)
    }

    fn list_own_flags(&mut self) {
        for recipe in recipes() {
            for options in &recipe.options {
                if self.plan.machine_code || options.sampling != Some(Sampling::Perf) {
                    self.own_flags.push(options.flags.iter().map(|flag| self.fill(flag)).collect());
                }
            }
            for value in recipe.variables.values().chain(recipe.variables_under_perf.values()) {
                self.own_flags.push(vec![self.fill(value)]);
            }
        }
    }

    pub(crate) fn is_in_shim(&self) -> bool {
        self.is_in_shim
    }

    pub(crate) fn path(&self, name: &str) -> PathBuf {
        Path::new(&self.root).join(name)
    }

    pub(crate) fn fill(&self, template: &str) -> String {
        // A shim becomes the VM, so the id is the VM's.
        let pid = std::process::id().to_string();
        template.replace("{pid}", &pid).replace("{kit}", &self.root).replace("{out}", &self.out)
    }

    pub(crate) fn is_named_in(&self, words: &[String]) -> bool {
        words.iter().any(|word| word.contains(&self.root))
    }

    /// Takes out one of each of our runs of flags, and only whole. A flag that the user gives too, or
    /// that we give only to another kind of VM, so stays.
    pub(crate) fn without_own_flags(&self, words: &[String]) -> Vec<String> {
        let mut words = words.to_vec();
        // These can hold another process's id.
        let facts = format!("={}/facts/", self.root);
        let is_same = |(word, flag): (&String, &String)| {
            word.trim_start_matches("-J") == flag || word.contains(&facts) && flag.contains(&facts)
        };
        for flags in &self.own_flags {
            let is_ours = |run: &[String]| run.iter().zip(flags).all(is_same);
            if let Some(at) = words.windows(flags.len()).position(is_ours) {
                words.drain(at..at + flags.len());
            }
        }
        words
    }

    /// The value of a variable as it would be without jitlens.
    pub(crate) fn users_value(&self, value: &str) -> String {
        let words: Vec<String> = value.split(' ').map(String::from).collect();
        self.without_own_flags(&words).join(" ")
    }

    /// Gives `command` this variable with `flags` before the user's own value, which so wins.
    pub(crate) fn set_variable(&self, command: &mut Command, name: &str, flags: &[String]) {
        let inherited = env::var_os(name).unwrap_or_default();
        let users = match inherited.to_str() {
            Some(text) if self.is_in_shim => self.users_value(text).into(),
            _ => inherited.clone(),
        };
        if flags.is_empty() && env::var_os(name).is_some_and(|value| value.is_empty()) {
            command.env(name, "");
            return;
        }
        let value = joined(&flags.join(" "), " ", users);
        if value.is_empty() {
            command.env_remove(name);
        } else {
            command.env(name, value);
        }
    }

    /// What `program` prints when it is given `flag`. Each program is asked once a recording.
    pub(crate) fn ask(&self, program: &Path, flag: &str) -> String {
        let mut hasher = DefaultHasher::new();
        (fs::canonicalize(program).ok(), flag).hash(&mut hasher);
        let saved = self.path(&format!("facts/answer-{:x}", hasher.finish()));
        if let Ok(answer) = fs::read_to_string(&saved) {
            return answer;
        }
        let mut command = Command::new(program);
        // No agent of the user's must run twice, and no wrapper must come back to a shim.
        for recipe in recipes() {
            for variable in &recipe.option_variables {
                command.env_remove(variable);
            }
        }
        command.env("PATH", self.path_without_shims());
        let Ok(output) = command.arg(flag).stdin(Stdio::null()).output() else {
            return String::new();
        };
        let answer = String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into_owned();
        // Another shim may be reading it.
        let draft = saved.with_extension(std::process::id().to_string());
        let _ = fs::write(&draft, &answer).and_then(|()| fs::rename(&draft, &saved));
        answer
    }

    pub(crate) fn path_without_shims(&self) -> OsString {
        let path = env::var_os("PATH").unwrap_or_default();
        let folders = env::split_paths(&path).filter(|folder| !folder.starts_with(&self.root));
        env::join_paths(folders).unwrap_or(path.clone())
    }
}

pub(crate) fn joined(first: &str, separator: &str, second: OsString) -> OsString {
    let mut value = OsString::from(first);
    if !first.is_empty() && !second.is_empty() {
        value.push(separator);
    }
    value.push(second);
    value
}

fn temporary_folder() -> PathBuf {
    let folder = env::temp_dir();
    let bytes = folder.as_os_str().as_encoded_bytes();
    let is_plain = bytes.iter().all(|byte| byte.is_ascii_alphanumeric() || b"/._-".contains(byte));
    let is_usable = is_plain && bytes.len() <= LONGEST_TEMPORARY_PATH && folder.is_absolute();
    if !cfg!(unix) || is_usable && folder.is_dir() { folder } else { PathBuf::from("/tmp") }
}

fn text(path: &Path) -> String {
    path.to_string_lossy().into_owned()
}
