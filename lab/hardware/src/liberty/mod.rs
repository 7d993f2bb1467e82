//! The standard cells that a design may use, from one or more Liberty files.

mod logic;
mod mapping;
mod syntax;

use std::collections::BTreeMap;
use std::fmt::Write;
use std::fs::File;
use std::io::{self, BufRead, BufReader, Read};
use std::path::{Path, PathBuf};

use flate2::bufread::MultiGzDecoder;

use crate::Error;
use mapping::{Converter, Shapes};
use syntax::{Mistake, Statement};

const DEFAULT_LIBERTY: &str = "/usr/share/qflow/tech/osu018/osu018_stdcells.lib";
const GZIP_MAGIC: &[u8] = &[0x1f, 0x8b];

/// A cell with one of these is not for use, or not for plain logic even if its function looks so.
const MARKS: [&str; 7] = [
    "dont_use",
    "pad_cell",
    "is_macro_cell",
    "is_level_shifter",
    "is_isolation_cell",
    "is_clock_isolation_cell",
    "always_on",
];
/// Nor does mapping use a cell with one of these.
const FEATURES: [&str; 10] = [
    "bus",
    "bundle",
    "latch",
    "latch_bank",
    "ff_bank",
    "statetable",
    "test_cell",
    "clock_gating_integrated_cell",
    "retention_cell",
    "switch_cell_type",
];

#[derive(Clone, Debug, Default)]
pub struct Library {
    /// For each library read, its statements other than cells.
    headers: Vec<String>,
    /// In the order read, which breaks ties in mapping.
    cells: Vec<Cell>,
    shapes: Shapes,
}

#[derive(Clone, Debug)]
pub(crate) struct Cell {
    pub name: String,
    /// In square micrometres.
    pub area: f64,
    pub input_femtofarads: f64,
    inputs: usize,
    truth_table: Option<u8>,
    is_flip_flop: bool,
    header: usize,
    for_mapping: String,
    for_timing: String,
}

fn statements(path: &Path) -> io::Result<Result<Vec<Statement>, Mistake>> {
    let mut input = BufReader::new(File::open(path)?);
    let unpacked: Box<dyn Read> = match input.fill_buf()?.starts_with(GZIP_MAGIC) {
        true => Box::new(MultiGzDecoder::new(input)),
        false => Box::new(input),
    };
    Ok(syntax::parse(BufReader::new(cyclesmith_text::decoder(
        unpacked,
    ))))
}

impl Library {
    /// Reads Liberty files, each plain or gzipped, or with none the OSU 0.18 um cells.
    pub fn open(paths: &[PathBuf]) -> Result<Self, Error> {
        if paths.is_empty() {
            if !Path::new(DEFAULT_LIBERTY).exists() {
                return Err(Error::Missing {
                    what: "the OSU 0.18 um library".into(),
                    packages: "qflow-tech-osu018",
                });
            }
            return Self::open(&[DEFAULT_LIBERTY.into()]);
        }
        let (mut all, mut homes) = (Library::default(), BTreeMap::new());
        for path in paths {
            let shown = path.display();
            let placed = |Mistake(line, what)| Error::Failed(format!("{shown}:{line}: {what}"));
            let libraries = statements(path)
                .map_err(|error| Error::Failed(format!("can't read {shown}: {error}")))?
                .map_err(placed)?;
            let mut cells = libraries
                .iter()
                .flat_map(|library| library.all("cell"))
                .peekable();
            if cells.peek().is_none() {
                return Err(Error::Failed(format!(
                    "{shown} is not a Liberty file: it has no `cell`"
                )));
            }
            for cell in cells {
                if let Some(first) = homes.insert(cell.value().to_owned(), path) {
                    return Err(placed(cell.mistake(format!(
                        "`{}` is also in {}; give each cell once, from the files of one corner",
                        cell.value(),
                        first.display()
                    ))));
                }
            }
            libraries
                .iter()
                .try_for_each(|library| all.add(library))
                .map_err(placed)?;
        }
        all.smallest(1, logic::INVERTER)
            .ok_or_else(|| lacks("inverter"))?;
        all.buffer()?;
        if !all
            .cells
            .iter()
            .any(|cell| cell.inputs == 2 && cell.truth_table.is_some())
        {
            return Err(lacks("two-input gate"));
        }
        Ok(all)
    }

    fn add(&mut self, library: &Statement) -> Result<(), Mistake> {
        let mut converter = Converter::of(library, &mut self.shapes)?;
        for cell in library.all("cell") {
            self.cells
                .extend(Cell::usable(cell, &mut converter, self.headers.len())?);
        }
        let others = library
            .body()
            .iter()
            .filter(|each| !each.name.ends_with("cell"));
        self.headers
            .push(others.map(Statement::to_string).collect());
        Ok(())
    }

    fn smallest(&self, inputs: usize, truth_table: u8) -> Option<&Cell> {
        (self.cells.iter())
            .filter(|cell| (cell.inputs, cell.truth_table) == (inputs, Some(truth_table)))
            .min_by(|a, b| a.area.total_cmp(&b.area))
    }

    /// The smallest.
    pub(crate) fn buffer(&self) -> Result<&Cell, Error> {
        self.smallest(1, logic::BUFFER)
            .ok_or_else(|| lacks("buffer"))
    }

    /// The smallest of two inputs, whose area is one gate equivalent.
    pub(crate) fn nand(&self) -> Option<&Cell> {
        self.smallest(2, logic::NAND)
    }

    pub(crate) fn check_flip_flop(&self) -> Result<(), Error> {
        let found = self.cells.iter().any(|cell| cell.is_flip_flop);
        found.then_some(()).ok_or_else(|| lacks("flip-flop"))
    }

    pub(crate) fn cells(&self) -> &[Cell] {
        &self.cells
    }

    /// One library of every cell, for Yosys and ABC.
    pub(crate) fn for_mapping(&self) -> String {
        // ABC keeps two decimals of an area, so the smallest is brought to between 10 and 100.
        let smallest = self
            .cells
            .iter()
            .map(|cell| cell.area)
            .fold(f64::MAX, f64::min);
        let scale = 10f64.powf(1.0 - smallest.log10().floor());
        let mut text = mapping::header(&self.shapes);
        for cell in &self.cells {
            let area = (cell.area * scale) as f32;
            let _ = writeln!(
                text,
                "cell ({}) {{\narea : {area};\n{}}}",
                cell.name, cell.for_mapping
            );
        }
        text + "}\n"
    }

    /// Each library in its own units and with its own thresholds and voltages, for OpenSTA. It has
    /// only the cells that are `wanted`.
    pub(crate) fn for_timing(&self, wanted: impl Fn(&Cell) -> bool) -> Vec<String> {
        let library = |(number, header)| {
            let cells = (self.cells.iter()).filter(|cell| cell.header == number && wanted(cell));
            let cells: String = cells.map(|cell| cell.for_timing.as_str()).collect();
            format!("library (cells_{number}) {{\n{header}{cells}}}\n")
        };
        self.headers.iter().enumerate().map(library).collect()
    }
}

impl std::hash::Hash for Library {
    fn hash<H: std::hash::Hasher>(&self, state: &mut H) {
        self.headers.hash(state);
        for cell in &self.cells {
            (cell.header, &cell.for_mapping, &cell.for_timing).hash(state);
        }
    }
}

fn lacks(what: &str) -> Error {
    Error::Failed(format!(
        "the Liberty files have no usable {what}: a cell needs an area and delay tables, and must not \
         be marked `dont_use`; if the kit has several files, give them all to --liberty"
    ))
}

impl Cell {
    /// `None` for a cell that designs may not use. One with no area or no delays would seem free.
    fn usable(
        cell: &Statement,
        converter: &mut Converter,
        header: usize,
    ) -> Result<Option<Self>, Mistake> {
        let pins = |direction| {
            (cell.all("pin")).filter(move |pin| pin.text("direction") == Some(direction))
        };
        let is_special = MARKS.iter().any(|mark| cell.is_set(mark))
            || FEATURES.iter().any(|feature| cell.get(feature).is_some())
            || cell.all("pin").any(|pin| pin.get("three_state").is_some());
        let is_whole = |pin: &Statement| pin.get("function").is_some() && mapping::is_timed(pin);
        let (Some(input), Some(output)) = (pins("input").next(), pins("output").next()) else {
            return Ok(None);
        };
        if is_special || !pins("output").all(is_whole) {
            return Ok(None);
        }
        let Some(area) = cell.number("area")?.filter(|&area| area > 0.0) else {
            return Ok(None);
        };
        let inputs = pins("input").flat_map(|pin| &pin.values);
        let inputs: Vec<&str> = inputs.map(String::as_str).collect();
        let function = output
            .text("function")
            .filter(|_| pins("output").count() == 1);
        let capacitance = input
            .number("capacitance")?
            .or(input.number("rise_capacitance")?);
        Ok(Some(Cell {
            name: cell.value().into(),
            area,
            input_femtofarads: capacitance.unwrap_or(0.0) * converter.picofarads * 1e3,
            inputs: inputs.len(),
            truth_table: function.and_then(|function| logic::truth_table(function, &inputs)),
            is_flip_flop: cell.get("ff").is_some(),
            header,
            for_mapping: converter.cell(cell)?,
            for_timing: cell.to_string(),
        }))
    }
}
