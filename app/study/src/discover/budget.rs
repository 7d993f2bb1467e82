//! The area that new instructions may take.

use std::str::FromStr;

use super::bench::Bench;
use super::limits::USUAL_READS;
use crate::Error;
use crate::synth::{self, CoreArea};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Budget {
    /// In thousands of two-input NAND gates.
    Kge(f64),
    /// Of the core's area, where 0.05 is 5%.
    Share(f64),
}

pub(super) struct Allowance {
    /// The most registers that an instruction reads.
    pub reads: usize,
    /// For the unit or the coprocessor.
    pub kge: f64,
    /// If the budget is a share of it.
    pub core: Option<CoreArea>,
}

impl FromStr for Budget {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let (number, unit) = text.split_at(
            text.rfind(|c: char| c.is_ascii_digit() || c == '.')
                .map_or(0, |last| last + 1),
        );
        let number = (number.trim().parse::<f64>().ok())
            .filter(|number| number.is_finite() && *number > 0.0);
        match (number, &*unit.trim().to_ascii_lowercase()) {
            (Some(number), "kge") => Ok(Self::Kge(number)),
            (Some(number), "ge") => Ok(Self::Kge(number / 1000.0)),
            (Some(number), "%") => Ok(Self::Share(number / 100.0)),
            _ => Err("give an area above zero with its unit, as in 3kGE, 800GE or 5%".into()),
        }
    }
}

impl Budget {
    /// One for each search, with the fewest reads first. A third read costs a core so much that its
    /// share may be better spent with two.
    pub(super) fn allowances(
        self,
        bench: &Bench<'_>,
        reads: usize,
    ) -> Result<Vec<Allowance>, Error> {
        let share = match self {
            Self::Kge(kge) => {
                return Ok(vec![Allowance {
                    reads,
                    kge,
                    core: None,
                }]);
            }
            Self::Share(share) => share,
        };
        let allowance = |reads| {
            let library = bench.library.as_ref().map_err(Error::clone);
            let measured =
                library.and_then(|library| synth::core_area(&bench.probe(reads)?.targets, library));
            let core = measured.map_err(|error| {
                let cause = format!("a share of the core needs the core's area, so give the area in gates, as in `--area 3kGE`: {error}");
                if error.is_usage() { Error::Usage(cause) } else { Error::Failed(cause) }
            })?;
            Ok(Allowance {
                reads,
                kge: share * core.core - core.interface,
                core: Some(core),
            })
        };
        let fewer = (bench.is_coprocessor() && reads > USUAL_READS).then_some(USUAL_READS);
        fewer.into_iter().chain([reads]).map(allowance).collect()
    }
}

impl Allowance {
    /// Of the core, with the core's own side of an interface.
    pub(super) fn share(&self, kge: f64) -> Option<f64> {
        self.core.map(|each| (kge + each.interface) / each.core)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_area_needs_a_size_and_a_unit() {
        assert_eq!("1.5 kge".parse(), Ok(Budget::Kge(1.5)));
        assert_eq!("500GE".parse(), Ok(Budget::Kge(0.5)));
        assert_eq!("5%".parse(), Ok(Budget::Share(0.05)));
        for wrong in ["5", "0%", "-1kGE", "kGE", "1,5kGE", "2mm2", "1e999%", "é"] {
            assert!(wrong.parse::<Budget>().is_err(), "{wrong}");
        }
    }
}
