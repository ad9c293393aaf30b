//! Turns bytes into a [`Profile`](jitlens_model::Profile): unpack, decode, tidy, recognise, import,
//! join.

mod blocks;
mod call_graph;
mod columns;
mod files;
mod flame_graph;
mod foreign;
mod formats;
mod importer;
mod input;
mod json;
mod lines;
mod numbers;
mod ordered;
mod printed_stack;
mod text_stacks;
mod weights;

pub use files::{Opener, Reader, expand_folders, open_file, read_files, read_text};
pub use formats::IMPORTERS;
pub use importer::{Confidence, Importer, Options, read};
pub use input::Input;
