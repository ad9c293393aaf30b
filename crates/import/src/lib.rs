//! Turns bytes into a [`Profile`](jitlens_model::Profile).
//!
//! | module | job |
//! | --- | --- |
//! | `files` | finds the files, and reads them side by side |
//! | `read` | reads one input with the importer that recognises it |
//! | `input/` | unpacks, decodes and tidies the bytes |
//! | `formats/` | an importer for each format, by family, and the list of them |
//! | `machine/` | gives an address its name, instructions and line, from binaries and JITs' files |
//! | `scan/` | takes text apart: blocks on many threads, lines, numbers, JSON and markup |
//! | `source_maps/` | leads places in generated JavaScript back to the sources |
//! | `stacks/` | builds stacks from text, from pictures and from call graphs |

mod files;
mod formats;
mod importer;
mod input;
mod machine;
mod options;
mod read;
mod scan;
mod source_maps;
mod stacks;

pub use files::{Opener, Reader, expand_folders, is_data, open_file, read_files, read_text};
pub use formats::{
    IMPORTERS, Mentions, is_perf_data, jfr_end, mentioned_in, unescape_tick_log, why_perf_is_needed,
};
pub use importer::{Confidence, Importer};
pub use input::Input;
pub use machine::elf::locate::KEPT_BINARIES;
pub use options::Options;
pub use read::read;
pub use source_maps::{ScriptMap, Start, line_lengths, script_text};
