//! A plan for a person: its table, its notes and its page.

use cyclesmith_planner::System;
use cyclesmith_report::figures::{duration, or_dash, percent, rounded};
use cyclesmith_report::{Chart, Page, Style, Table};

use super::{Plan, Processor, Replay, Row, Study, Traffic};

fn time(microseconds: Option<f64>) -> String {
    or_dash(microseconds, |value| duration(value / 1e6))
}

/// `rows` are those of the table.
pub fn columns<'a>(table: Table<'a, Row>, rows: &[Row]) -> Table<'a, Row> {
    let table = (table.text("processor", |row| &row.processor))
        .figure("count", |row| row.count)
        .figure("utilisation", |row| percent(row.utilization));
    let replayed =
        |show: fn(&Replay) -> String| move |row: &Row| or_dash(row.replay.as_ref(), show);
    let table = match rows.iter().any(|row| row.replay.is_some()) {
        true => (table.figure("predicted mean", |row| time(row.mean_response_us)))
            .figure(
                "measured",
                replayed(|replay| time(Some(replay.measured_mean_response_us))),
            )
            .figure("predicted p99", |row| time(row.p99_response_us))
            .figure(
                "measured",
                replayed(|replay| time(Some(replay.measured_p99_response_us))),
            )
            .figure(
                "predicted saturation",
                replayed(|replay| rounded(replay.predicted_saturation_rate) + "/s"),
            )
            .figure(
                "measured",
                replayed(|replay| rounded(replay.measured_saturation_rate) + "/s"),
            ),
        false => (table.figure("mean", |row| time(row.mean_response_us)))
            .figure("median", |row| time(row.p50_response_us))
            .figure("p99", |row| time(row.p99_response_us))
            .figure("max", |row| time(row.max_response_us))
            .figure("longest queue", |row| row.longest_queue),
    };
    table.text("load", |row| match row.meets_target {
        Some(true) => "held, meets the target",
        _ => row.status,
    })
}

fn by_processor(rows: &[Row]) -> impl Iterator<Item = &[Row]> {
    rows.chunk_by(|a, b| a.count < b.count)
}

pub(super) fn notes(study: &Study<'_>, systems: &[System], rows: &[Row]) -> Vec<String> {
    let mut notes = Vec::new();
    for (processor, system) in study.processors.iter().zip(systems) {
        notes.extend(costs(processor, &system.processor));
    }
    let is_web = systems.iter().any(|system| system.traffic == Traffic::Web);
    let busiest_pool = rows
        .iter()
        .map(|row| row.handshake_utilization)
        .fold(0.0, f64::max);
    if !is_web && study.handshake + study.context_load > 0.0 {
        notes.push("A disk has one key, so no handshake or context load is counted.".into());
    } else if is_web && study.handshake == 0.0 {
        notes.push("Handshakes aren't counted; `--handshake` gives their time.".into());
    } else if is_web {
        let (each, units) = (duration(study.handshake), study.handshake_units);
        notes.push(format!(
            "Handshakes take {each} on {units} public-key units, which are {} busy.",
            percent(busiest_pool)
        ));
    }
    if study.replay
        && std::thread::available_parallelism().is_ok_and(|cores| study.counts.1 >= cores.get())
    {
        notes.push("The replay needs a core for each worker and one more; this CPU has too few for the larger counts.".into());
    }
    for (status, meaning) in [
        (
            "saturated",
            "work came faster than it was done, so the times would grow with the trace".into(),
        ),
        (
            "overloaded",
            format!(
                "the run stopped with over {} requests in the queue",
                study.max_queue
            ),
        ),
    ] {
        if rows.iter().any(|row| row.status == status) {
            notes.push(format!(
                "The load can't be held where a row says {status}: {meaning}."
            ));
        }
    }
    if busiest_pool > 0.99 && rows.iter().all(|row| row.status != "held") {
        notes.push("The public-key units are the limit; raise `--handshake-units`.".into());
    }
    if let Some(goal) = &study.goal {
        notes.extend(by_processor(rows).map(|rows| {
            match rows.iter().find(|row| row.meets_target == Some(true)) {
                Some(row) if row.count > 1 && row.count == study.counts.0 => format!(
                    "The smallest count of {} tried, {}, meets {goal}.",
                    row.processor, row.count
                ),
                Some(row) => format!(
                    "The smallest count of {} that meets {goal} is {}.",
                    row.processor, row.count
                ),
                None => format!(
                    "No count of {} up to {} meets {goal}.{}",
                    rows[0].processor,
                    study.counts.1,
                    rows.last().and_then(where_time_goes).unwrap_or_default()
                ),
            }
        }));
    }
    notes
}

/// Shows whether more processors, more public-key units or only faster ones would help.
fn where_time_goes(row: &Row) -> Option<String> {
    let time = row.session_time;
    let total = time.awaiting_element + time.awaiting_unit + time.handshaking + time.running;
    let share = |seconds: f64| percent(seconds / total);
    let handshakes = (time.handshaking > 0.0).then(|| {
        let (waiting, shaking) = (share(time.awaiting_unit), share(time.handshaking));
        format!(" {waiting} waiting for a public-key unit, {shaking} in handshakes,")
    });
    (total > 0.0 && row.status != "overloaded").then(|| {
        format!(
            " With {}, busy sessions spend {} of their time waiting for a processor,{} and {} on their \
             own packets, which only a faster processor shortens.",
            row.count,
            share(time.awaiting_element),
            handshakes.unwrap_or_default(),
            share(time.running),
        )
    })
}

fn costs(processor: &Processor, costs: &cyclesmith_planner::Processor) -> Option<String> {
    if let Processor::Fixed(..) = processor {
        return None;
    }
    let shown = |cost: cyclesmith_planner::Cost| {
        format!(
            "{} a packet and {} a byte",
            duration(cost.per_packet),
            duration(cost.per_byte)
        )
    };
    let mut note = format!(
        "{} ({}): {}",
        processor.name(),
        processor.origin(),
        shown(costs.alone())
    );
    if costs.lanes() > 1 {
        note += &format!("; in {} lanes, {}", costs.lanes(), shown(costs.cheapest()));
    }
    if costs.latency() > 0.0 {
        note += &format!("; {} to wake a worker", duration(costs.latency()));
    }
    Some(note + ".")
}

impl Plan {
    /// A line for each processor, with a gap where it can't hold the load.
    fn chart(
        &self,
        style: Style,
        title: &str,
        y_label: &str,
        value: fn(&Row) -> Option<f64>,
    ) -> Chart {
        let counts = by_processor(&self.rows)
            .take(1)
            .flatten()
            .map(|row| row.count);
        by_processor(&self.rows).fold(
            Chart::new(style, title, ("processors", counts), y_label),
            |chart, rows| {
                chart.series(
                    &rows[0].processor,
                    rows.iter()
                        .map(|row| value(row).filter(|_| row.status == "held")),
                )
            },
        )
    }

    /// One HTML file.
    pub fn page(&self) -> String {
        let trace = self.rows.first().map_or("", |row| &row.trace);
        let mut page = Page::new(&format!("Processors for the traffic: {trace}"));
        page.table(&columns(Table::new(&self.rows), &self.rows).notes(&self.notes));
        let mean = self.chart(
            Style::LogLines,
            "Mean response time",
            "microseconds",
            |row| row.mean_response_us,
        );
        let tail = self.chart(
            Style::LogLines,
            "99th percentile of response time",
            "microseconds",
            |row| row.p99_response_us,
        );
        for (chart, quantile) in [(mean, None), (tail, Some(0.99))] {
            match self.goal.as_ref().filter(|goal| goal.quantile == quantile) {
                Some(goal) => page.chart(
                    &chart.level(goal.seconds * 1e6),
                    "The dashed line is the target. A gap is a count that can't hold the load.",
                ),
                None => page.chart(&chart, "A gap is a count that can't hold the load."),
            }
        }
        let busy = self.chart(Style::Lines, "Utilisation", "percent", |row| {
            Some(100.0 * row.utilization)
        });
        page.chart(&busy, "The share of the run in which a processor has work.");
        page.html()
    }
}
