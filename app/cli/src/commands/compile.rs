//! `compile`.

use std::io::{self, IsTerminal};
use std::path::{Path, PathBuf};

use cyclesmith_files::Output;

use crate::failure::Failure;
use crate::lab_arguments::KernelOptions;

#[derive(clap::Args)]
pub(crate) struct Arguments {
    #[command(flatten)]
    kernel: KernelOptions,
    /// What to write
    #[arg(long, value_enum, default_value = "asm")]
    emit: Emit,
    /// Make the ELF program decrypt
    #[arg(short, long, conflicts_with = "operation")]
    decrypt: bool,
    /// The entry point that the ELF program runs [default: as in `sim`]
    #[arg(long, value_name = "OP")]
    operation: Option<String>,
    /// The length of the key that the ELF program reads [default: the algorithm's usual one]
    #[arg(long, value_name = "N")]
    key_bytes: Option<usize>,
    /// The file to write [default: standard output]
    #[arg(short, long, value_name = "OUT")]
    output: Option<PathBuf>,
}

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
enum Emit {
    /// Assembly text, with source lines
    Asm,
    /// A static Linux program that reads the key, the IV and then the data from standard input
    Elf,
}

impl Arguments {
    pub(super) fn run(self) -> Result<(), Failure> {
        let path = self
            .output
            .as_deref()
            .filter(|path| path.as_os_str() != "-");
        if self.emit == Emit::Elf && path.is_none() && io::stdout().is_terminal() {
            return Err(Failure::Usage(
                "an ELF file is not text; name a file with -o".into(),
            ));
        }
        let build = self.kernel.build()?;
        match self.emit {
            Emit::Asm => Output::write_whole(path, build.assembly().as_bytes())?,
            Emit::Elf => {
                let operation = (self.operation.as_deref()).or(self.decrypt.then_some("decrypt"));
                Output::write_whole(path, &build.elf(operation, self.key_bytes)?)?;
                path.map_or(Ok(()), make_executable)?;
            }
        }
        Ok(())
    }
}

/// Lets whoever may read a regular file run it too.
#[cfg(unix)]
fn make_executable(path: &Path) -> io::Result<()> {
    use std::os::unix::fs::PermissionsExt;
    let metadata = path.metadata()?;
    let mode = metadata.permissions().mode();
    match metadata.is_file() {
        true => {
            std::fs::set_permissions(path, PermissionsExt::from_mode(mode | (mode & 0o444) >> 2))
        }
        false => Ok(()),
    }
}

#[cfg(not(unix))]
fn make_executable(_: &Path) -> io::Result<()> {
    Ok(())
}
