//! Figure 13: response times for a web server and a disk array.

use cyclesmith_report::{Chart, Style};

use crate::Report;
use crate::finding::Finding;
use crate::finding::Published::{self, About, AtMost};
use cyclesmith_plan::{Counts, Plan, Processor, Status, Study, Synthetic, Traffic, Workload};
use cyclesmith_study::Error;

const MOST: usize = 8;

/// The paper's name, ours, and an instruction set. The last has only 3DES.
const PROCESSORS: [(&str, &str, Option<&str>); 4] = [
    ("Alpha", "4w-base", Some("alpha")),
    ("Alpha+", "4w", Some("alpha+burke")),
    ("CM", "cm-4wc", None),
    ("HiFn 7751", "10.375MB/s", None),
];

fn plan(algorithm: &str, processors: &[Processor], traffic: &Synthetic) -> Result<Plan, Error> {
    let study = Study {
        processors,
        algorithm: Some(algorithm.as_ref()),
        counts: Counts(1, MOST),
        tls: None,
        handshake: Some(3.2e-3),
        handshake_units: Some(2),
        context_load: 720e-9,
        idle: f64::INFINITY,
        speed_up: 1.0,
        max_queue: 10_000,
        goal: None,
        replay: false,
    };
    study.run(Workload::synthetic(traffic))
}

/// The count that the paper's text finds enough.
fn published(traffic: Traffic, cipher: &str, processor: &str) -> Option<Published> {
    match (traffic, cipher, processor) {
        (Traffic::Web, "3DES", "Alpha") => Some(About(6.0)),
        (Traffic::Web, "3DES", "Alpha+") => Some(About(4.0)),
        (Traffic::Web, "3DES", _) => Some(About(3.0)),
        (Traffic::Web, ..) => Some(AtMost(2.0)),
        (Traffic::Disk, "3DES", _) => None,
        _ => Some(About(1.0)),
    }
}

pub(super) fn response_times(report: &mut Report) -> Result<(), Error> {
    let web = Synthetic::new(Traffic::Web, 1971.0);
    let disk = Synthetic::new(Traffic::Disk, 0.0);
    let disk = Synthetic {
        requests_per_second: 16.7e6 / disk.mean_bytes as f64,
        ..disk
    };
    let processors = PROCESSORS
        .iter()
        .map(|(_, name, isa)| Processor::find(name.as_ref(), isa.map(AsRef::as_ref), &[]));
    let processors: Vec<Processor> = processors.collect::<Result<_, _>>()?;
    report
        .page
        .heading("Figure 13: response time, on synthetic traffic");
    report.page.paragraph(&format!(
        "The paper's traces aren't available, so these are synthetic, at its 8.75 and 16.7 MB/s. \
         Web: {web}. Disk: {disk}. It gives neither the spread of sizes nor the rate of new \
         sessions, so those are our choices. A handshake takes 3.2 ms on one of two units, and a \
         context load 720 ns. The paper finds that no count meets the disk's budget with 3DES, but \
         prints that budget as 800 ns; 5% of its 16 ms is 800 µs, which is used here."
    ));
    for (kind, traffic, budget_us) in [("web", &web, 1000.0), ("disk", &disk, 800.0)] {
        for (cipher, algorithm, count) in
            [("3DES", "des-ede3-cbc", 4), ("Rijndael", "aes-128-cbc", 3)]
        {
            let plan = plan(algorithm, &processors[..count], traffic)?;
            let title = format!("{cipher} on synthetic {kind} traffic");
            let mut chart = Chart::new(
                Style::LogLines,
                title,
                ("processors", 1..=MOST),
                "mean response, µs",
            );
            let mut findings = Vec::new();
            for ((name, ..), rows) in PROCESSORS.iter().zip(plan.rows.chunks(MOST)) {
                let means = rows
                    .iter()
                    .map(|row| row.mean_response_us.filter(|_| row.status == Status::Held));
                chart = chart.series(*name, means.clone());
                let enough = means
                    .zip(1..)
                    .find(|(mean, _)| mean.is_some_and(|mean| mean <= budget_us));
                // One more than were tried stands for "more".
                let enough = enough.map_or(MOST + 1, |(_, count)| count);
                let item = format!("Figure 13: {name} for {cipher}, synthetic {kind}");
                let load = rows[MOST - 1].utilization * MOST as f64;
                findings.push(
                    Finding::new(
                        item,
                        "processors",
                        enough as f64,
                        published(traffic.traffic, cipher, name),
                    )
                    .observed(format!(
                        "Our synthetic traffic fills {load:.2} of these processors."
                    )),
                );
            }
            let file = format!("figure-13-{kind}-{}", cipher.to_lowercase());
            let caption = format!(
                "The dashed line is the paper's budget. A gap is a count that can't hold the load, and a finding of {} means more than {MOST}.",
                MOST + 1
            );
            report.chart(&file, &chart.level(budget_us), &caption);
            report.findings(findings);
        }
    }
    Ok(())
}
