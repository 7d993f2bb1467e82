//! `compile`.

use std::io::{self, IsTerminal, Write};
use std::path::{Path, PathBuf};

use clap::builder::{PossibleValuesParser, TypedValueParser};
use cyclesmith_files::Output;
use cyclesmith_files::disk::make_folder;
use cyclesmith_study::header::header;
use cyclesmith_study::sim::{Pass, library, print_after};

use crate::failure::Failure;
use crate::lab_arguments::KernelOptions;

/// A header needs neither a kernel nor a machine, so `kernel` checks for them.
fn optional(argument: clap::Arg) -> clap::Arg {
    match argument.get_id().as_str() {
        "kernel" | "machine" => argument
            .required(false)
            .default_value("")
            .hide_default_value(true),
        _ => argument,
    }
}

#[derive(clap::Args)]
#[command(mut_args(optional))]
pub(crate) struct Arguments {
    #[command(flatten)]
    kernel: KernelOptions,
    /// What to write
    #[arg(long, value_enum, default_value = "asm")]
    emit: Emit,
    /// Stop after this pass of the compiler, and print its graph or instructions in place of assembly
    #[arg(long, value_name = "PASS", value_parser = passes(), conflicts_with_all = ["emit", "optimal"])]
    print_after: Option<Pass>,
    /// The same as --operation decrypt
    #[arg(short, long, conflicts_with = "operation")]
    decrypt: bool,
    /// The entry point that the ELF program runs, or the only one besides key setup that the library has [default: the one that `sim` runs; for a library, all]
    #[arg(long, value_name = "OP")]
    operation: Option<String>,
    /// The length of the key that the ELF program reads [default: the algorithm's usual one]
    #[arg(long, value_name = "N")]
    key_bytes: Option<usize>,
    /// The length of the associated data that the ELF program reads [default: 0]
    #[arg(long, value_name = "N")]
    ad_bytes: Option<usize>,
    /// The bytes that a library's caller aligns every buffer to, which makes it faster [default: 1]
    #[arg(long, value_name = "N", value_parser = alignments())]
    align: Option<u32>,
    /// The file to write, or the folder for a library [default: standard output]
    #[arg(short, long, value_name = "OUT")]
    output: Option<PathBuf>,
}

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
enum Emit {
    /// Assembly text, with source lines
    Asm,
    /// A static Linux program that reads the key, the IV, any associated data and then the message from standard input
    Elf,
    /// C wrappers for the instructions of an .isa file, or of the extensions in --isa
    Header,
    /// RISC-V assembly and a header that GCC or Clang links into a C program
    Library,
}

fn passes() -> impl TypedValueParser<Value = Pass> {
    PossibleValuesParser::new(Pass::ALL.map(Pass::name)).try_map(|name| {
        let found = Pass::ALL.into_iter().find(|pass| pass.name() == name);
        found.ok_or("there is no such pass")
    })
}

fn alignments() -> impl TypedValueParser<Value = u32> {
    PossibleValuesParser::new(["1", "2", "4", "8", "16"]).try_map(|bytes| bytes.parse::<u32>())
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
        if self.operation().is_some() && !matches!(self.emit, Emit::Elf | Emit::Library) {
            return Err(Failure::Usage(
                "`--decrypt` and `--operation` are for `--emit elf` and `--emit library`; a listing has every entry point".into(),
            ));
        }
        if self.key_bytes.or(self.ad_bytes).is_some() && self.emit != Emit::Elf {
            return Err(Failure::Usage(
                "`--key-bytes` and `--ad-bytes` are for `--emit elf`".into(),
            ));
        }
        if self.align.is_some() && self.emit != Emit::Library {
            return Err(Failure::Usage("`--align` is for `--emit library`".into()));
        }
        match self.emit {
            Emit::Library => self.library(path)?,
            Emit::Asm => Output::write_whole(path, self.listing()?.as_bytes())?,
            Emit::Header => Output::write_whole(path, self.header()?.as_bytes())?,
            Emit::Elf => {
                Output::write_whole(
                    path,
                    &self.kernel()?.build()?.elf(
                        self.operation(),
                        self.key_bytes,
                        self.ad_bytes,
                    )?,
                )?;
                path.map_or(Ok(()), make_executable)?;
            }
        }
        Ok(())
    }

    fn operation(&self) -> Option<&str> {
        (self.operation.as_deref()).or(self.decrypt.then_some("decrypt"))
    }

    fn listing(&self) -> Result<String, Failure> {
        let kernel = self.kernel()?;
        Ok(match self.print_after {
            Some(pass) => print_after(&kernel.subject()?, &kernel.target.names().target()?, pass)?,
            None => kernel.build()?.assembly(),
        })
    }

    fn library(&self, folder: Option<&Path>) -> Result<(), Failure> {
        let kernel = self.kernel()?;
        let Some(folder) = folder else {
            return Err(Failure::Usage(
                "a library is two files; name a folder with -o".into(),
            ));
        };
        if kernel.optimal {
            return Err(Failure::Usage(
                "`--optimal` is for a CryptoManiac, and a library is for RISC-V".into(),
            ));
        }
        let target = kernel.target.names().target()?;
        let library = library(
            &kernel.subject()?,
            &target,
            self.operation(),
            self.align.unwrap_or(1),
        )?;
        make_folder(folder)?;
        // Both are written before either takes its place, so that a failure leaves no odd pair.
        let mut outputs = Vec::new();
        for (extension, text) in [("S", &library.assembly), ("h", &library.header)] {
            let mut output = Output::create(Some(
                &folder.join(&library.prefix).with_extension(extension),
            ))?;
            output.write_all(text.as_bytes())?;
            outputs.push(output);
        }
        Ok(outputs.into_iter().try_for_each(Output::commit)?)
    }

    fn kernel(&self) -> Result<&KernelOptions, Failure> {
        if self.kernel.kernel.is_empty() || self.kernel.target.machine.is_empty() {
            return Err(Failure::Usage(
                "name an algorithm or a kernel, and a machine, as in `compile bf-cbc --machine 4w`"
                    .into(),
            ));
        }
        Ok(&self.kernel)
    }

    fn header(&self) -> Result<String, Failure> {
        if self.kernel.shapes_a_kernel() {
            return Err(Failure::Usage(
                "`--param`, `--small` and `--optimal` are for a kernel, and a header has none"
                    .into(),
            ));
        }
        let target = self.kernel.target.names();
        let [file, machine] =
            [&*self.kernel.kernel, target.machine].map(|name| (!name.is_empty()).then_some(name));
        Ok(header(file, machine, target.isa, target.overrides)?)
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
