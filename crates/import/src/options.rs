//! How input is read.

use crate::machine::companions::Companions;

/// The defaults suit every input.
#[derive(Clone, Debug)]
pub struct Options {
    /// An importer's name, in place of recognising the format.
    pub format: Option<String>,
    /// Neither this nor `block_bytes` changes any result.
    pub threads: usize,
    pub block_bytes: usize,
    /// If false, an importer may leave JIT events without their function. Finding it is much of
    /// the cost of a long log.
    pub names_events: bool,
    /// A file in one of the folders that is not to be read, such as the output of the last time.
    pub passed_over: Option<std::path::PathBuf>,
    /// If false, samples that have addresses get only their functions: no lines or instructions.
    pub reads_code: bool,
    /// How much of the hottest machine code keeps its instructions.
    pub listed_bytes: usize,
    /// [`read_files`](crate::read_files) fills it.
    pub companions: Companions,
    /// Whether to follow the source maps of the scripts that an input names.
    pub source_maps: bool,
}

impl Default for Options {
    fn default() -> Self {
        // A block stays in the cache of the core that read it.
        Self {
            format: None,
            threads: 0,
            block_bytes: 256 << 10,
            names_events: true,
            passed_over: None,
            reads_code: true,
            listed_bytes: 256 << 10,
            companions: Companions::default(),
            source_maps: true,
        }
    }
}

impl Options {
    /// `threads`, or one for each core if that is 0.
    pub(crate) fn thread_count(&self) -> usize {
        // Reading and merging take turns, so more threads than this only wait.
        const MOST_USEFUL: usize = 16;
        match self.threads {
            0 => std::thread::available_parallelism().map_or(1, usize::from).min(MOST_USEFUL),
            threads => threads,
        }
    }
}
