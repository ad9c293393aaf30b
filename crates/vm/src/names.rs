//! How VMs, compilers and profilers spell a function.

pub mod demangle;
pub mod jvm;
pub mod key;
pub mod labels;
pub mod scope;
pub mod site;
