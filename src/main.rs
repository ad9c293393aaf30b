//! The `jitlens` command. Only this crate prints, exits or reads the environment.

mod cli;

fn main() -> std::process::ExitCode {
    cli::main()
}
