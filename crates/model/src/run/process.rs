//! Processes, their threads, and the VMs that they run.

use std::borrow::Cow;
use std::fmt;
use std::num::NonZeroU32;

use crate::StrId;

/// Names a VM, as the `name` in its rules file does. It is only a key: to learn anything about the
/// VM, look it up with `jitlens_vm::Rules::vm`.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct VmId(Cow<'static, str>);

impl VmId {
    pub const fn built_in(name: &'static str) -> Self {
        Self(Cow::Borrowed(name))
    }

    pub fn new(name: impl Into<String>) -> Self {
        Self(Cow::Owned(name.into()))
    }

    pub fn as_str(&self) -> &str {
        &self.0
    }
}

impl fmt::Display for VmId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&self.0)
    }
}

/// A process id in the four bytes that a sample has room for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Pid(NonZeroU32);

impl Pid {
    /// `None` for 0, which is the kernel's idle task, and for a number that no system hands out.
    pub fn new(number: u64) -> Option<Self> {
        NonZeroU32::new(u32::try_from(number).ok()?).map(Self)
    }

    pub fn get(self) -> u64 {
        self.0.get().into()
    }
}

/// One process, which any number of files may tell of. The link stage decides which do.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Process {
    pub pid: Option<u64>,
    /// The VM, where a file of the process says. Else only its frames can tell.
    pub vm: Option<VmId>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Thread {
    pub name: StrId,
    pub id: Option<i64>,
}
