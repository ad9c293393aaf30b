//! All that jitlens knows of VMs.
//!
//! Most of it is data: a file in `vms/` holds one VM's signs, activities, reasons and remedies, in
//! the format of users' own rules files. [`Vm`] is such a file, parsed. What data cannot express is
//! in `names/`, which takes apart the ways in which VMs spell a function, and in a module for each
//! VM whose logs jitlens reads.

mod built_in;
pub mod bun;
pub mod dotnet;
pub mod hotspot;
pub mod launch;
mod names;
pub mod openj9;
mod recognise;
mod rules;
pub mod troubles;
pub mod tuning;
pub mod v8;
pub mod v8_code;
pub mod v8_events;
mod vm;

pub use built_in::{BUILT_IN, BuiltIn};
pub use names::{demangle, jvm, key, labels, scope, site};
pub use recognise::{Names, recognise};
pub use rules::Rules;
pub use vm::pattern::{Patterns, user_regex};
pub use vm::{Jit, Reason, Rule, Vm};
