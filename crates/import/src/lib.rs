//! Turns bytes into a [`Profile`](jitlens_model::Profile): unpack, decode, tidy, recognise, import,
//! join.

mod files;
mod formats;
mod importer;
mod input;
mod scan;
mod stacks;

pub use files::{Opener, Reader, expand_folders, open_file, read_files, read_text};
pub use formats::IMPORTERS;
pub use importer::{Confidence, Importer, Options, read};
pub use input::Input;
