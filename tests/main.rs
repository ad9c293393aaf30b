//! The tests that run the binary. They are one program, so that the library is linked once.

mod commands;
mod formats;
mod properties;
mod support;
