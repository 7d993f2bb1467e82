//! What is said under a plan's table: the costs, the limits and the answer.

use cyclesmith_planner::{Limit, Status, System};
use cyclesmith_report::figures::{duration, percent};

use super::goal::Verdict;
use super::report::by_processor;
use super::{Goal, Processor, Row, Study, Traffic};

pub(super) fn notes(study: &Study<'_>, systems: &[System], rows: &[Row]) -> Vec<String> {
    let mut notes = Vec::new();
    for (processor, system) in study.processors.iter().zip(systems) {
        notes.extend(costs(processor, system));
    }
    notes.extend(handshakes(study, systems, rows));
    if study.replay
        && std::thread::available_parallelism().is_ok_and(|cores| study.counts.1 >= cores.get())
    {
        notes.push("The replay needs a core for each worker and one more; this CPU has too few for the larger counts.".into());
    }
    notes.extend(limits(study, rows));
    notes.extend(by_processor(rows).map(|rows| match &study.goal {
        Some(goal) => answer(goal, rows),
        None => answer_without_goal(rows),
    }));
    notes
}

fn handshakes(study: &Study<'_>, systems: &[System], rows: &[Row]) -> Vec<String> {
    if systems.iter().all(|system| system.traffic == Traffic::Disk) {
        let note = "A disk has one key, so no handshake or context load is counted.";
        let is_given = study.handshake.unwrap_or(0.0) + study.context_load > 0.0;
        return Vec::from_iter(is_given.then(|| note.into()));
    }
    if systems.iter().all(|system| system.handshake == 0.0) {
        return vec![
            "Handshakes aren't counted; `--tls` times them, or `--handshake` gives their time."
                .into(),
        ];
    }
    let timed = study.timed_tls();
    let mut notes = Vec::from_iter(timed.map(|tls| format!("The server has {tls}.")));
    for (system, rows) in systems.iter().zip(by_processor(rows)) {
        let mut each = duration(system.handshake);
        if system.resumed_share > 0.0 {
            let (share, time) = (
                percent(system.resumed_share),
                duration(system.resumed_handshake),
            );
            each += &format!(" ({time} for the {share} that are resumed)");
        }
        let busy = percent((rows.iter().map(|row| row.handshake_utilization)).fold(0.0, f64::max));
        let place = match system.handshake_units {
            Some(units) => format!("on {units} public-key units, which are {busy} busy"),
            None => "of the cores that serve the packets, and count in their utilisation".into(),
        };
        notes.push(format!(
            "On {}, handshakes take {each} {place}.",
            rows[0].processor
        ));
        notes.extend(system.cooling.last().map(|&(idle, factor)| {
            let (idle, time) = (duration(idle), duration(factor * system.handshake));
            format!("On a core that has slept for {idle}, a full handshake takes {time}.")
        }));
    }
    notes
}

/// Why the rows that don't hold the load don't.
fn limits(study: &Study<'_>, rows: &[Row]) -> Vec<String> {
    let causes = [
        (
            Limit::Elements,
            "work came faster than the processors could do it",
        ),
        (
            Limit::Units,
            "the public-key units fell behind (raise `--handshake-units`)",
        ),
        (
            Limit::Sessions,
            "one processor fell behind with sessions that no other can take",
        ),
        (
            Limit::Queue,
            "more than a tenth of the requests were in the queue at once",
        ),
    ];
    let stopped = format!(
        "the run stopped with over {} requests in the queue",
        study.max_queue
    );
    let statuses = [
        (Status::Saturated, None),
        (Status::Overloaded, Some(stopped)),
    ];
    let note = |(status, ending): (Status, Option<String>)| {
        let rows = || rows.iter().filter(|row| row.status == status);
        rows().next()?;
        let met = (causes.iter())
            .filter(|(limit, _)| rows().any(|row| row.limit == Some(*limit)))
            .filter(|(limit, _)| ending.is_none() || *limit != Limit::Queue);
        let cause = Vec::from_iter(met.map(|&(_, cause)| cause)).join(", or ");
        let parts = Vec::from_iter(
            (!cause.is_empty())
                .then_some(cause)
                .into_iter()
                .chain(ending),
        );
        Some(format!(
            "In the rows marked {status}, the system can't keep up with the load: {}.",
            parts.join(", and ")
        ))
    };
    statuses.into_iter().filter_map(note).collect()
}

/// `rows` are one processor's.
fn answer_without_goal(rows: &[Row]) -> String {
    let (name, first, last) = (
        &rows[0].processor,
        rows[0].count,
        rows[rows.len() - 1].count,
    );
    match rows.iter().find(|row| row.status == Status::Held) {
        Some(&Row { count, .. }) if count > 1 && count == first => {
            format!("The smallest count of {name} tried, {count}, keeps up with the load.")
        }
        Some(Row { count, .. }) => {
            format!("The smallest count of {name} that keeps up with the load is {count}.")
        }
        None => format!("No count of {name} up to {last} keeps up with the load."),
    }
}

fn answer(goal: &Goal, rows: &[Row]) -> String {
    let (name, last) = (&rows[0].processor, &rows[rows.len() - 1]);
    let cause = match rows.iter().find(|row| row.meets_target == Some(true)) {
        Some(Row { count, .. }) if *count > 1 && *count == rows[0].count => {
            return format!("The smallest count of {name} tried, {count}, meets {goal}.");
        }
        Some(Row { count, .. }) => {
            return format!("The smallest count of {name} that meets {goal} is {count}.");
        }
        None => match last.verdict {
            Some(Verdict::BrokenByNoise(seconds)) => format!(
                " Delays from this machine's operating system alone can reach {}.",
                duration(seconds)
            ),
            Some(Verdict::BrokenInReplay(seconds)) => format!(
                " The predicted times meet it, but the replay measured {}.",
                duration(seconds)
            ),
            _ => where_time_goes(last).unwrap_or_default(),
        },
    };
    format!(
        "No count of {name} up to {} meets {goal}.{cause}",
        last.count
    )
}

/// Shows whether more processors, more public-key units or only faster ones would help.
fn where_time_goes(row: &Row) -> Option<String> {
    let time = row.session_time;
    let others = [
        (time.awaiting_unit, "waiting for a public-key unit"),
        (time.handshaking, "in handshakes"),
        (time.delayed, "on this machine's wake-ups and pauses"),
    ];
    let total =
        time.awaiting_element + time.running + others.iter().map(|other| other.0).sum::<f64>();
    let share = |seconds: f64| percent(seconds / total);
    let others = (others.iter().filter(|(seconds, _)| *seconds > 0.0))
        .map(|(seconds, what)| format!(" {} {what},", share(*seconds)));
    (total > 0.0 && row.status != Status::Overloaded).then(|| {
        format!(
            " With {}, busy sessions spend {} of their time waiting for a processor,{} and {} on their \
             own packets, which only a faster processor shortens.",
            row.count,
            share(time.awaiting_element),
            String::from_iter(others),
            share(time.running),
        )
    })
}

fn costs(processor: &Processor, system: &System) -> Option<String> {
    let costs = &system.processor;
    if let Processor::Fixed(..) = processor {
        return None;
    }
    let shown = |cost: cyclesmith_planner::Cost| {
        format!(
            "{} per packet and {} per byte",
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
    if let Some(noise) = &system.noise {
        let times = noise.wake_up_times();
        note += &format!(
            ". A worker woke in {} (median) and {} (p99), was paused {} of the time, and answered {} \
             late at worst",
            duration(times.quantile(0.5)),
            duration(times.quantile(0.99)),
            percent(noise.paused()),
            duration(noise.longest_delay())
        );
    }
    Some(note + ".")
}
