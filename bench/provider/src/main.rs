//! Races OpenSSL 3.0 and 4 with the provider against themselves without it, and prints the tables
//! of `docs/systems/openssl.md`.

#![allow(unsafe_code)]

mod api;
mod cases;
mod side;
mod timing;

use std::path::{Path, PathBuf};
use std::process::ExitCode;

use clap::Parser;

use crate::cases::{LONG, Row};
use crate::side::Pair;

/// An operation may take this many times as long with the provider's defaults.
const TOLERANCE: f64 = 1.05;

#[derive(Parser)]
#[command(about)]
struct Arguments {
    /// Run only the rows whose names contain one of these
    filters: Vec<String>,
    /// Run only the cases whose names contain this
    #[arg(long, default_value = "")]
    case: String,
    /// The lengths of messages, besides 16384
    #[arg(
        long,
        value_delimiter = ',',
        default_value = "16,17,31,32,48,64,96,100,128,255,256,1024",
        value_parser = clap::value_parser!(u16).range(16..=LONG as i64),
    )]
    lengths: Vec<u16>,
    /// Race only with this line in the provider's section, such as `algorithms = RSA`
    #[arg(long)]
    setting: Option<String>,
    /// Also list every case's ratio, on standard error
    #[arg(long)]
    all: bool,
}

fn main() -> ExitCode {
    match race(&Arguments::parse()) {
        Ok(()) => ExitCode::SUCCESS,
        Err(message) => {
            eprintln!("error: {message}");
            ExitCode::FAILURE
        }
    }
}

fn race(arguments: &Arguments) -> Result<(), String> {
    let rows = chosen_rows(arguments)?;
    let fourth = std::env::var_os("CYCLESMITH_OPENSSL4").ok_or(
        "the race needs OpenSSL 4: run `micromamba create -y -p DIR -c conda-forge openssl=4` \
         and set CYCLESMITH_OPENSSL4 to DIR/bin/openssl",
    )?;
    let libraries = [
        PathBuf::from("libssl.so.3"),
        Path::new(&fourth).with_file_name("../lib/libssl.so.4"),
    ];
    let folder = tempfile::tempdir().map_err(|error| error.to_string())?;
    side::make_keys(fourth.as_ref(), folder.path())?;
    let table = |setting: &str, rows: Vec<&Row>| {
        let pairs = libraries
            .iter()
            .map(|libssl| Pair::new(libssl, setting, folder.path()));
        print_table(
            &pairs.collect::<Result<Vec<_>, _>>()?,
            setting,
            &rows,
            arguments.all,
        )
    };
    if let Some(setting) = &arguments.setting {
        return table(setting, rows.iter().collect()).map(drop);
    }
    let slower = table("", rows.iter().collect())?;
    let optional: Vec<_> = rows.iter().filter(|row| row.optional).collect();
    if !optional.is_empty() {
        println!();
        table("algorithms = all", optional)?;
    }
    match slower.is_empty() {
        true => Ok(()),
        false => Err(format!(
            "over 5% slower with the defaults:\n{}",
            slower.join("\n")
        )),
    }
}

fn chosen_rows(arguments: &Arguments) -> Result<Vec<Row>, String> {
    let short = arguments.lengths.iter().map(|&len| len.into());
    let mut rows = cases::rows(&[LONG].into_iter().chain(short).collect::<Vec<_>>());
    let filters = &arguments.filters;
    rows.retain_mut(|row| {
        row.cases.retain(|case| case.name.contains(&arguments.case));
        let named = filters.is_empty() || filters.iter().any(|part| row.name.contains(part));
        named && !row.cases.is_empty()
    });
    match rows.is_empty() {
        true => Err("no case has such a name".into()),
        false => Ok(rows),
    }
}

/// Returns the worst case of each row where that is past [`TOLERANCE`].
fn print_table(
    pairs: &[Pair],
    setting: &str,
    rows: &[&Row],
    all: bool,
) -> Result<Vec<String>, String> {
    match setting {
        "" => print!("| With the defaults |"),
        _ => print!("| With `{setting}` |"),
    }
    for pair in pairs {
        print!(" OpenSSL {} | Its worst case |", pair.version);
    }
    println!("\n|---|{}", "--:|---|".repeat(pairs.len()));
    let mut slower = Vec::new();
    for row in rows {
        let mut line = format!("| {} |", row.name);
        for pair in pairs {
            if row.is_recent && pair.version.starts_with("3.0") {
                line += " | |";
                continue;
            }
            let ratios = timing::ratios(pair, row)?;
            let describe = |index: usize| {
                let (ratio, case) = (ratios[index], &row.cases[index].name);
                format!("{ratio:.3} in {}: {}: {case}", pair.version, row.name)
            };
            if all {
                (0..ratios.len()).for_each(|index| eprintln!("{}", describe(index)));
            }
            let worst = timing::lowest(&ratios);
            line += &format!(
                " {:.2} | {:.2} ({}) |",
                ratios[0], ratios[worst], row.cases[worst].name
            );
            if row.is_judged && ratios[worst] * TOLERANCE < 1.0 {
                slower.push(describe(worst));
            }
        }
        println!("{line}");
    }
    Ok(slower)
}
