//! The Kanata log format, version 4.

use std::fmt::Write;

use super::{Pipeline, Step};

const STAGES: [&str; 5] = ["F", "Wait", "X", "Done", "Cm"];
const EXECUTE: usize = 2;

/// The cycle in which each stage starts, and last the one in which the instruction is gone.
fn boundaries(step: &Step) -> [u64; 6] {
    [
        step.fetch,
        step.dispatched,
        step.issue,
        step.complete,
        step.commit,
        step.commit + 1,
    ]
}

/// Tabs and line ends would start another field or command.
fn field(text: &str) -> String {
    text.replace(char::is_control, " ")
}

impl Pipeline {
    pub fn kanata(&self) -> String {
        // Each event starts a stage that lasts, and ends the one before it.
        let mut events: Vec<(u64, usize, Option<usize>, usize)> = Vec::new();
        for (id, step) in self.steps.iter().enumerate() {
            let cycles = boundaries(step);
            let mut ending = None;
            for stage in
                (0..cycles.len()).filter(|&stage| cycles.get(stage + 1) != Some(&cycles[stage]))
            {
                events.push((cycles[stage], id, ending.replace(stage), stage));
            }
        }
        events.sort_unstable();
        let mut now = events.first().map_or(0, |event| event.0);
        let mut log = format!("Kanata\t0004\nC=\t{now}\n");
        for (cycle, id, ending, starting) in events {
            if cycle > now {
                let _ = writeln!(log, "C\t{}", cycle - std::mem::replace(&mut now, cycle));
            }
            let _ = match ending {
                Some(stage) => writeln!(log, "E\t{id}\t0\t{}", STAGES[stage]),
                None => log.write_str(&self.introduction(id)),
            };
            let _ = match STAGES.get(starting) {
                Some(stage) => writeln!(log, "S\t{id}\t0\t{stage}"),
                None => writeln!(log, "R\t{id}\t{id}\t0"),
            };
            if let Some(producer) = self.steps[id].waited_for.filter(|_| starting == EXECUTE) {
                let _ = writeln!(log, "W\t{id}\t{producer}\t0");
            }
        }
        log
    }

    /// Declares an instruction, with its label and the text shown on hover.
    fn introduction(&self, id: usize) -> String {
        let step = &self.steps[id];
        let code = &self.code[step.code];
        let stalls: String = step
            .stalls
            .iter()
            .map(|(cause, cycles)| format!("; {cause}: {cycles}"))
            .collect();
        let label = field(&format!("{}: {}", code.address, code.text));
        let detail = field(&format!("{}: {}{stalls}", code.place, code.source));
        let in_run = self.first + id;
        format!("I\t{id}\t{in_run}\t0\nL\t{id}\t0\t{label}\nL\t{id}\t1\t{detail}\n")
    }
}
