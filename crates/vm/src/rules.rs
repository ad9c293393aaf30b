//! The rules in force: the user's, then the built-in ones.

use jitlens_model::{Result, VmId};

use crate::vm::file::{self, RulesFile};
use crate::vm::pattern::{Origin, Patterns};
use crate::{BUILT_IN, BuiltIn, Rule, Vm};

/// How stacks are divided into activities. The default is the built-in rules alone.
#[derive(Clone, Debug, Default)]
pub struct Rules {
    /// From `--rule`. If there are any, no other rule applies.
    replacing: Vec<Rule>,
    added: RulesFile,
}

impl Rules {
    /// Adds the rules in a TOML file's text. They come before the built-in ones. `name` is for
    /// messages.
    pub fn add_toml(&mut self, name: &str, text: &str) -> Result<()> {
        let mut file = file::parse(text, Origin::User).map_err(|error| error.in_file(name))?;
        self.added.rules.append(&mut file.rules);
        self.added.vms.append(&mut file.vms);
        self.added.libraries.append(&mut file.libraries);
        Ok(())
    }

    /// Counts every stack that has a frame matching `pattern` for `activity`, and turns all other
    /// rules off.
    pub fn replace_with(&mut self, activity: &str, pattern: &str) -> Result<()> {
        let frame = Patterns::new(vec![pattern.to_owned()], Origin::User)?;
        let activity = file::activity_name(activity)?;
        self.replacing.push(Rule { activity, frame, ..Rule::default() });
        Ok(())
    }
}

#[doc(hidden)]
impl Rules {
    /// Whether `--rule` has turned all other rules off.
    pub fn are_replaced(&self) -> bool {
        !self.replacing.is_empty()
    }

    /// The user's rules that hold whatever the VM.
    pub fn of_user(&self) -> &[Rule] {
        if self.are_replaced() { &self.replacing } else { &self.added.rules }
    }

    /// The built-in rules that hold whatever the VM.
    pub fn of_system() -> impl Iterator<Item = &'static Rule> {
        BUILT_IN.iter().flat_map(|file| &file.parsed().rules)
    }

    /// The user's VMs, then the built-in ones.
    pub fn vms(&self) -> impl Iterator<Item = &Vm> {
        self.added.vms.iter().chain(BuiltIn::vms().map(|vm| vm as &Vm))
    }

    /// Whether a function is of some VM's standard library. Such names are the same in any profile,
    /// so the VM need not have been recognised.
    pub fn is_library(&self, name: &str) -> bool {
        self.vms().any(|vm| vm.library.matches(name))
    }

    /// Whether a function is of a library that any program may use, such as libc.
    pub fn is_system_library(&self, name: &str, module: Option<&str>) -> bool {
        let built_in = BUILT_IN.iter().flat_map(|file| &file.parsed().libraries);
        self.added.libraries.iter().chain(built_in).any(|library| {
            library.frame.matches(name) || module.is_some_and(|it| library.module.matches(it))
        })
    }

    /// What is known of a VM. A user's file of the same name only adds rules to a built-in VM.
    pub fn vm(&self, id: &VmId) -> Option<&Vm> {
        let built_in = BuiltIn::vms().find(|vm| vm.id == *id);
        built_in.or_else(|| self.added.vms.iter().find(|vm| vm.id == *id))
    }
}
