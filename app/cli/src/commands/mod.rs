//! The list of commands. Each has a module with its arguments and a `run`.

mod cipher;
mod compare;
mod compile;
mod discover;
mod encrypt;
mod explain;
mod hash;
mod keygen;
mod list;
mod manual;
mod plan;
mod reproduce;
mod run;
mod show;
mod sign;
mod sim;
mod speed;
mod sweep;
mod synth;
mod try_extension;

use crate::failure::Failure;

#[derive(clap::Subcommand)]
pub(crate) enum Command {
    /// Run an algorithm on every backend and modelled machine, check that they agree, and show their speeds
    Compare(compare::Arguments),
    /// Time algorithms on this CPU
    Speed(speed::Arguments),
    /// List the algorithms, backends, machines or instruction sets
    List(list::Arguments),
    /// Make a key file
    Keygen(keygen::Arguments),
    /// Encrypt and authenticate a file, in Tink's streaming AES-GCM format
    Encrypt(encrypt::Arguments),
    /// Check and decrypt what `encrypt` wrote
    Decrypt(encrypt::Arguments),
    /// Run a raw cipher with no authentication, as `openssl enc -K -iv` does
    Cipher(cipher::Arguments),
    /// Compute or check checksums, as sha256sum and similar programs do
    Hash(hash::Arguments),
    /// Sign a file with a private key, as `openssl dgst -sign` does
    Sign(sign::Sign),
    /// Check a file's signature against a public key, a private key or a certificate
    Verify(sign::Verify),
    /// Compile a kernel and simulate it, cycle by cycle
    Sim(sim::Arguments),
    /// Show what limits a kernel on a machine, and where its cycles go
    Explain(explain::Arguments),
    /// Evaluate your own instruction: each algorithm's or program's speedup, where it is used, and its area and delay
    Try(try_extension::Arguments),
    /// Design the instructions that speed a workload up most within an area
    Discover(discover::Arguments),
    /// Simulate every combination in a study file, and chart the results
    Sweep(sweep::Arguments),
    /// Recompute a paper's figures and show them beside the published ones
    Reproduce(reproduce::Arguments),
    /// Compile a kernel to assembly text or a Linux program, or an extension to a C header
    Compile(compile::Arguments),
    /// Run a static Linux program on a modelled machine
    Run(run::Arguments),
    /// Find how many processors a workload needs, or the clock rate that a handshake or a link needs
    Plan(Box<plan::Arguments>),
    /// Synthesise an extension, a real core or a CryptoManiac, for delay, area and power
    Synth(synth::Arguments),
    /// Print a built-in kernel, instruction set or machine, to copy and edit
    Show(show::Arguments),
    /// Print a shell's completion script
    Completions(manual::Completions),
    /// Print the manual page
    Man,
}

impl Command {
    pub(crate) fn run(self) -> Result<(), Failure> {
        cyclesmith_study::reads::protect_lab_files();
        match self {
            Self::Compare(arguments) => arguments.run(),
            Self::Speed(arguments) => arguments.run(),
            Self::List(arguments) => arguments.run(),
            Self::Keygen(arguments) => arguments.run().map_err(Failure::of_data),
            Self::Encrypt(arguments) => arguments.encrypt().map_err(Failure::of_data),
            Self::Decrypt(arguments) => arguments.decrypt().map_err(Failure::of_data),
            Self::Cipher(arguments) => arguments.run().map_err(Failure::of_data),
            Self::Hash(arguments) => arguments.run().map_err(Failure::of_data),
            Self::Sign(arguments) => arguments.run().map_err(Failure::of_data),
            Self::Verify(arguments) => arguments.run(),
            Self::Sim(arguments) => arguments.run(),
            Self::Explain(arguments) => arguments.run(),
            Self::Try(arguments) => arguments.run(),
            Self::Discover(arguments) => arguments.run(),
            Self::Sweep(arguments) => arguments.run(),
            Self::Reproduce(arguments) => arguments.run(),
            Self::Compile(arguments) => arguments.run(),
            Self::Run(arguments) => arguments.run(),
            Self::Plan(arguments) => arguments.run(),
            Self::Synth(arguments) => arguments.run(),
            Self::Show(arguments) => arguments.run(),
            Self::Completions(arguments) => arguments.run(),
            Self::Man => manual::man(),
        }
    }
}
