//! A plan for a person: its table and its page.

use cyclesmith_report::figures::{duration, or_dash, percent, rounded};
use cyclesmith_report::{Chart, Page, Style, Table};

use super::{Plan, Replay, Row, Status};

fn time(microseconds: Option<f64>) -> String {
    or_dash(microseconds, |value| duration(value / 1e6))
}

/// `rows` are those of the table.
pub fn columns<'a>(table: Table<'a, Row>, rows: &[Row]) -> Table<'a, Row> {
    let table = (table.text("processor", |row| &row.processor)).figure("count", |row| row.count);
    let table = match rows.iter().any(|row| row.sessions.is_some()) {
        true => table.figure("sessions", |row| {
            or_dash(row.sessions, |count| count.to_string())
        }),
        false => table,
    };
    let table = (table.figure("utilisation", |row| percent(row.utilization)))
        .figure("peak load", |row| or_dash(row.peak_load, percent));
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
        Some(true) => format!("{}, meets the target", row.status),
        _ => row.status.to_string(),
    })
}

pub(super) fn by_processor(rows: &[Row]) -> impl Iterator<Item = &[Row]> {
    rows.chunk_by(|a, b| a.count < b.count)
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
                        .map(|row| value(row).filter(|_| row.status == Status::Held)),
                )
            },
        )
    }

    /// One HTML file.
    pub fn page(&self) -> String {
        let trace = self.rows.first().map_or("", |row| &row.trace);
        let mut page = Page::new(&format!("Processors for the traffic: {trace}"));
        let (notes, answers) =
            (self.notes).split_at(self.notes.len() - by_processor(&self.rows).count());
        answers.iter().for_each(|answer| page.paragraph(answer));
        page.table(&columns(Table::new(&self.rows), &self.rows).notes(notes));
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
                    "The dashed line is the target. A gap marks a count that can't keep up with the load.",
                ),
                None => page.chart(&chart, "A gap marks a count that can't keep up with the load."),
            }
        }
        let busy = self.chart(Style::Lines, "Utilisation", "percent", |row| {
            Some(100.0 * row.utilization)
        });
        page.chart(&busy, "The share of the run in which a processor has work.");
        page.html()
    }
}
