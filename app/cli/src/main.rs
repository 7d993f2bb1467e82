//! The `cyclesmith` command: arguments in, one call, rows out.

#![forbid(unsafe_code)]

mod arguments;
mod commands;
mod failure;
mod lab_arguments;
mod program_arguments;
mod progress;
mod rows;
mod rtl_arguments;
mod trial_arguments;

use std::process::ExitCode;

use clap::Parser;
use cyclesmith_study::threads;

use crate::failure::Failure;

/// How fast can this cryptography go? Runs it at this CPU's limit, and simulates it on processors
/// that you could build.
#[derive(Parser)]
#[command(
    name = "cyclesmith",
    version,
    after_help = "Exit status: 0 on success, 1 for a failed check or bad data, 2 for a usage error.\n\
                  CYCLESMITH_DISABLE=vaes,avx2,... turns off the use of those CPU features."
)]
struct Cli {
    #[command(subcommand)]
    command: commands::Command,
}

fn main() -> ExitCode {
    match run(Cli::parse().command) {
        Ok(()) => ExitCode::SUCCESS,
        Err(failure) => failure.report(),
    }
}

fn run(command: commands::Command) -> Result<(), Failure> {
    check_environment()?;
    threads::fit_to_address_space()?;
    command.run()
}

/// A misspelt feature would leave it on, and put the wrong backend's figures under its name.
fn check_environment() -> Result<(), Failure> {
    let list = std::env::var_os("CYCLESMITH_DISABLE").unwrap_or_default();
    match cyclesmith_crypto::unknown_cpu_feature(&list.to_string_lossy()) {
        None => Ok(()),
        Some(name) => Err(Failure::Usage(format!(
            "CYCLESMITH_DISABLE names `{name}`, which is not a CPU feature; choose from \
             avx512, ifma, vaes, vpclmulqdq, aesni, pclmul, shani, avx2, avx, bmi2, adx, sse4.1 and all"
        ))),
    }
}
