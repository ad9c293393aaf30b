//! What holds for every format and every command.

mod bad_files;
mod invariants;
mod limits;
mod manual;
mod ordinary_files;
mod stored;
