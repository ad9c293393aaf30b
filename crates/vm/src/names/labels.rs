//! What a frame's text says beside the function's name: V8's marks, FlameGraph's suffixes, modules
//! in brackets.

mod compiled;
mod javascript;
mod label;
mod labelling;
mod modules;
mod tier;

pub use javascript::{ANONYMOUS, javascript_symbol, split_line_and_column};
pub use label::{Label, UNKNOWN};
pub use labelling::Labelling;
pub use modules::{base_name, is_jit_module};
pub use tier::KnownTier;
