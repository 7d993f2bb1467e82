//! `--format`, and printing rows in it.

use cyclesmith_files::Output;
use cyclesmith_report::Table;
use serde::Serialize;

use crate::failure::Failure;

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
pub(crate) enum Format {
    Table,
    Json,
    Csv,
}

#[derive(clap::Args)]
pub(crate) struct FormatOption {
    /// A table for people, or JSON or CSV for programs
    #[arg(long, value_enum, default_value = "table")]
    pub(crate) format: Format,
}

impl FormatOption {
    /// `columns` lays the rows out for people.
    pub(crate) fn render<'a, R: Serialize>(
        &self,
        rows: &'a [R],
        columns: impl FnOnce(Table<'a, R>) -> Table<'a, R>,
    ) -> Result<String, Failure> {
        Ok(match self.format {
            Format::Table => columns(Table::new(rows)).to_string(),
            Format::Json => cyclesmith_report::json(rows)?,
            Format::Csv => cyclesmith_report::csv(rows)?,
        })
    }

    pub(crate) fn print<'a, R: Serialize>(
        &self,
        rows: &'a [R],
        columns: impl FnOnce(Table<'a, R>) -> Table<'a, R>,
    ) -> Result<(), Failure> {
        print(self.render(rows, columns)?)
    }
}

/// Unlike `print!`, this returns a closed pipe or a full disk as a failure.
pub(crate) fn print(text: impl AsRef<[u8]>) -> Result<(), Failure> {
    Ok(Output::write_whole(None, text.as_ref())?)
}
