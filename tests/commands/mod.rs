//! What each command answers.

mod advice;
mod browser;
mod check;
mod command_line;
mod compiles;
mod convert;
mod diff;
mod doctor;
mod doctor_node;
mod flame;
mod folders;
mod gate;
mod output;
mod own_code;
mod processes;
mod record;
mod report;
mod split;
mod stacks;
mod timeline;
#[cfg(target_os = "linux")]
mod tune;
mod warmup;
