//! What to synthesise, and the Yosys commands that read it.

use std::fmt::Write;

use crate::design::ELEMENT;
use crate::{Design, ram};

const CLOCK_GATES: &str = include_str!("../../synthesis/clock_gates.v");

/// SystemVerilog that Yosys can read.
#[derive(Clone, Debug, Default)]
pub struct Circuit {
    /// Each file's name and text.
    pub sources: Vec<(String, String)>,
    /// If it has an input `clk_i`, that is its clock.
    pub top: String,
    pub parameters: Vec<(&'static str, String)>,
    /// Modules that are mapped on their own, and once. ABC can't see through RAM, and would let the
    /// paths to and from one grow as long as the longest in their module.
    pub kept_whole: Vec<&'static str>,
    /// The total size of its instances of `cm_ram`.
    pub ram_bytes: usize,
    /// The process's feature size, which scales only RAM's estimates.
    pub feature_nm: Option<f64>,
    /// For sources that use more of the language than Yosys's own reader knows.
    pub slang: Option<Slang>,
    /// If only some of its logic is wanted.
    pub cone: Option<Cone>,
    /// The ports of a unit that joins a core, whose paths are timed apart.
    pub data_ports: Option<DataPorts>,
    /// Maps it for area alone. A trifling change moves a core's usual area by some percent, and
    /// this one hardly at all, so only this shows what an option adds.
    pub for_area: bool,
    /// For a part of a core, which need be no faster than the core's clock. Mapped for speed alone,
    /// a small one doubles in size or not by chance.
    pub cycle: Option<Cycle>,
}

/// The logic that fits in a cycle, as adders in series.
#[derive(Clone, Copy, Debug)]
pub struct Cycle {
    pub adders: f64,
    pub bits: u32,
}

#[derive(Clone, Debug, Default)]
pub struct Slang {
    /// Files that are only included.
    pub headers: Vec<(String, String)>,
    pub options: Vec<String>,
    /// A module whose connections become ports, in place of its logic.
    pub left_out: Option<&'static str>,
}

/// The logic between a signal and the nearest registers, with those registers.
#[derive(Clone, Copy, Debug)]
pub enum Cone {
    Before(&'static str),
    After(&'static str),
}

/// Patterns for the ports' names.
#[derive(Clone, Copy, Debug)]
pub struct DataPorts {
    pub operands: &'static str,
    pub results: &'static str,
}

impl Cone {
    fn expose(self) -> String {
        match self {
            Cone::Before(signal) => format!(
                "select -assert-any w:{signal}; delete -output o:*; expose w:{signal}; opt_clean"
            ),
            Cone::After(signal) => {
                format!("select -assert-any w:{signal}; expose -input w:{signal}; opt_clean")
            }
        }
    }

    /// What other logic drove becomes an input.
    fn trim(self) -> String {
        let wanted = match self {
            Cone::Before(_) => "select -set logic o:* %cie*; select -set wanted @logic %ci1".into(),
            Cone::After(signal) => format!(
                "select -set logic i:{signal} %coe*; select -set wanted @logic %co1
setattr -set keep 1 @wanted @logic %d c:* %i; delete -output o:* @logic %d"
            ),
        };
        format!("{wanted}\ndelete c:* @wanted %d; setundef -undriven -expose; opt_clean")
    }
}

impl Circuit {
    /// A whole processing element.
    pub fn element(design: &Design, feature_nm: Option<f64>) -> Self {
        Circuit {
            sources: ELEMENT
                .iter()
                .map(|&(name, text)| (name.into(), text.into()))
                .collect(),
            top: "cm_element".into(),
            parameters: design.parameters(),
            kept_whole: vec![
                "cm_register_file",
                "cm_multiplier",
                "cm_bypass",
                "cm_logic",
                "cm_short",
                "cm_unit",
            ],
            ram_bytes: design.code_bytes + design.data_bytes + design.width * 1024,
            feature_nm,
            ..Circuit::default()
        }
    }

    /// All that [`reading`](Self::reading) needs.
    pub(super) fn files(&self) -> Vec<(String, String)> {
        let mut files = self.sources.clone();
        match &self.slang {
            Some(slang) => {
                files.extend_from_slice(&slang.headers);
                files.push(("clock_gates.v".into(), CLOCK_GATES.into()));
            }
            None => files.push(("ram_box.v".into(), ram::BOX.into())),
        }
        files
    }

    /// Leaves a flat design of whole words, in which nothing is undriven.
    pub(super) fn reading(&self) -> String {
        let Circuit { top, .. } = self;
        let files = Vec::from_iter(self.sources.iter().map(|(name, _)| name.as_str())).join(" ");
        let mut script = match &self.slang {
            Some(Slang { options, .. }) => {
                format!(
                    "read_slang -j 1 -I . {} {files} --top {top}",
                    options.join(" ")
                )
            }
            None => format!(
                "read_verilog -sv -defer {files}\nread_verilog ram_box.v\nhierarchy -top {top}"
            ),
        };
        for (name, value) in &self.parameters {
            let _ = match self.slang {
                Some(_) => write!(script, " -G {name}={value}"),
                None => write!(script, " -chparam {name} {value}"),
            };
        }
        if let Some(slang) = &self.slang {
            if let Some(module) = slang.left_out {
                let _ = write!(
                    script,
                    " --blackboxed-module {module}\nexpose -evert t:{module}"
                );
            }
            script += "\ntechmap -map clock_gates.v";
        }
        for module in &self.kept_whole {
            let _ = write!(
                script,
                "\nsetattr -mod -set keep_hierarchy 1 *{module} *{module}\\*"
            );
        }
        script += "\nproc; flatten\n";
        match self.cone {
            Some(cone) => format!("{script}{}\n{}\n", cone.expose(), cone.trim()),
            None => script + "opt_clean; check -assert\n",
        }
    }

    /// For once the words are split into bits, which shows more logic to be outside a cone.
    pub(super) fn trimming(&self) -> String {
        (self.cone).map_or(String::new(), |cone| {
            format!("splitnets\n{}\n", cone.trim())
        })
    }
}
