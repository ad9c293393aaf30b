//! The `jitlens` command. Only this crate prints, exits or reads the environment.

mod cli;

/// Page faults are a fifth of the time on a large input. This allocator asks for huge pages, and
/// reuses what is freed.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> std::process::ExitCode {
    cli::main()
}
