//! An explanation as flat rows, for JSON and CSV.

use serde::Serialize;

use super::Explanation;

#[derive(Debug, Serialize)]
pub struct Row<'a> {
    pub algorithm: &'a str,
    pub machine: &'a str,
    pub isa: &'a str,
    pub section: &'static str,
    pub item: String,
    pub value: Option<f64>,
    pub unit: &'static str,
    pub detail: String,
}

impl Explanation {
    pub fn rows(&self) -> Vec<Row<'_>> {
        let Self {
            run,
            bottlenecks,
            profile,
            ..
        } = self;
        let mut rows = Vec::new();
        let mut add = |section, item: &str, value: Option<f64>, unit, detail: &str| {
            let (algorithm, machine, isa) = (&*run.algorithm, &*run.machine, &*run.isa);
            rows.push(Row {
                algorithm,
                machine,
                isa,
                section,
                item: item.into(),
                value,
                unit,
                detail: detail.into(),
            });
        };
        let count = |count: u64| Some(count as f64);
        add("limit", &self.limit.name(), None, "", &self.summary);
        add("run", "bytes", count(run.bytes), "bytes", "");
        add(
            "run",
            "instructions",
            count(run.instructions),
            "instructions",
            "",
        );
        add("run", "cycles", count(bottlenecks.cycles), "cycles", "");
        add(
            "run",
            "dataflow_cycles",
            count(bottlenecks.dataflow_cycles),
            "cycles",
            "",
        );
        add(
            "run",
            "setup_cycles",
            run.setup_cycles.and_then(count),
            "cycles",
            "",
        );
        for effect in &bottlenecks.each {
            let (name, detail) = (effect.bottleneck.name(), effect.bottleneck.describe());
            add(
                "bottleneck_alone",
                name,
                count(effect.alone),
                "cycles",
                detail,
            );
            add(
                "bottleneck_lifted",
                name,
                count(effect.without),
                "cycles",
                detail,
            );
        }
        for &(class, instructions) in &profile.mix {
            add("mix", class.name(), count(instructions), "instructions", "");
        }
        for &(spent, share) in &profile.critical_path {
            add(
                "critical_path",
                &spent.describe(),
                Some(share),
                "fraction",
                "",
            );
        }
        for function in &profile.functions {
            let (name, file) = (&function.name, &function.file);
            if !self.is_program {
                add(
                    "function_cycles",
                    name,
                    count(function.cycles),
                    "cycles",
                    file,
                );
            }
            add(
                "function_own_cycles",
                name,
                count(function.own_cycles),
                "cycles",
                file,
            );
        }
        for line in &profile.lines {
            let (place, text) = (&line.line.place, &line.line.text);
            add("line_cycles", place, count(line.cycles), "cycles", text);
            add(
                "line_instructions",
                place,
                count(line.instructions),
                "instructions",
                text,
            );
            add(
                "line_critical",
                place,
                Some(line.critical),
                "fraction",
                text,
            );
        }
        for setup in &self.setup_shares {
            let how = if setup.extrapolated {
                "extrapolated"
            } else {
                "simulated"
            };
            add(
                "setup_share",
                &setup.bytes.to_string(),
                Some(setup.share),
                "fraction",
                how,
            );
        }
        let values = profile.values;
        add("value_prediction", "all", values.all, "fraction", "");
        add(
            "value_prediction",
            "message_dependent",
            values.message_dependent,
            "fraction",
            "",
        );
        add(
            "value_prediction",
            "best_instruction",
            values.best.map(|(rate, _)| rate),
            "fraction",
            &self.best_predicted().unwrap_or_default(),
        );
        for leak in &self.leaks {
            add(
                leak.channel.section(),
                &leak.line.place,
                None,
                "",
                &leak.line.text,
            );
        }
        rows
    }

    /// The instruction whose results were easiest to predict, and its line.
    pub fn best_predicted(&self) -> Option<String> {
        let sites = &self.profile.sites;
        let site = &sites.all[sites.at(self.profile.values.best?.1)?];
        Some(format!(
            "`{}` at {}",
            site.text, sites.lines[site.line].place
        ))
    }
}
