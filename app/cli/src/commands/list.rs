//! `list`.

use cyclesmith_crypto::Backend;
use cyclesmith_registry::{self as registry, Operation};
use cyclesmith_report::figures;
use cyclesmith_study::catalog;
use serde::Serialize;

use crate::failure::Failure;
use crate::rows::FormatOption;

#[derive(clap::Args)]
pub(crate) struct Arguments {
    #[arg(value_enum)]
    subject: Subject,
    #[command(flatten)]
    format: FormatOption,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Subject {
    /// The algorithms, with their operations and the backends that run them on this CPU
    Algorithms,
    /// The backends (implementations for one set of CPU features) that this CPU can run
    Backends,
    /// The modelled machines
    Machines,
    /// The base instruction sets, and their extensions
    Isas,
}

#[derive(Serialize)]
struct AlgorithmRow {
    algorithm: &'static str,
    operations: String,
    backends: String,
    aliases: String,
    legacy: bool,
}

#[derive(Serialize)]
struct BackendRow {
    backend: &'static str,
    /// The algorithms that run on it unless told otherwise.
    default_for: String,
}

impl Arguments {
    pub(super) fn run(self) -> Result<(), Failure> {
        match self.subject {
            Subject::Algorithms => algorithms(&self.format),
            Subject::Backends => backends(&self.format),
            Subject::Machines => machines(&self.format),
            Subject::Isas => isas(&self.format),
        }
    }
}

fn algorithms(format: &FormatOption) -> Result<(), Failure> {
    let rows = registry::all().iter().map(|algorithm| AlgorithmRow {
        algorithm: &algorithm.name,
        operations: Vec::from_iter(algorithm.operations().into_iter().map(Operation::name))
            .join(" "),
        backends: algorithm
            .backends()
            .iter()
            .map(|backend| backend.name())
            .collect::<Vec<_>>()
            .join(" "),
        aliases: algorithm.aliases.join(" "),
        legacy: algorithm.legacy,
    });
    format.print(&rows.collect::<Vec<_>>(), |table| {
        (table.text("algorithm", |row| row.algorithm))
            .text("operations", |row| &row.operations)
            .text("backends, fastest first", |row| &row.backends)
            .text("", |row| if row.legacy { "legacy" } else { "" })
            .text("aliases", |row| &row.aliases)
    })
}

fn backends(format: &FormatOption) -> Result<(), Failure> {
    let rows = Backend::ALL
        .iter()
        .filter(|backend| backend.is_available())
        .map(|&backend| {
            let served = registry::all()
                .iter()
                .filter(|algorithm| algorithm.backends()[0] == backend);
            BackendRow {
                backend: backend.name(),
                default_for: served
                    .map(|algorithm| &*algorithm.name)
                    .collect::<Vec<_>>()
                    .join(" "),
            }
        });
    format.print(&rows.collect::<Vec<_>>(), |table| {
        table
            .text("backend", |row| row.backend)
            .text("the default for", |row| {
                let names: Vec<_> = row.default_for.split_whitespace().collect();
                match names.len() {
                    0..=5 => names.join(", "),
                    count => format!("{} and {} more", names[..4].join(", "), count - 4),
                }
            })
    })
}

fn machines(format: &FormatOption) -> Result<(), Failure> {
    format.print(&catalog::machines()?, |table| {
        (table.text("machine", |row| row.machine))
            .text("model", |row| row.model)
            .text("isa", |row| &row.isa)
            .figure("clock", |row| figures::scaled(row.clock_hz, "Hz"))
            .text("", |row| &row.description)
    })
}

fn isas(format: &FormatOption) -> Result<(), Failure> {
    format.print(&catalog::isas(), |table| {
        (table.text("isa", |row| row.isa))
            .text("kind", |row| row.kind)
            .text("", |row| &row.description)
    })
}
