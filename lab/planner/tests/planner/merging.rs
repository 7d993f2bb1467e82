//! Several files as one trace.

use std::cell::Cell;
use std::io::{Cursor, Read};
use std::rc::Rc;

use cyclesmith_planner::Request;
use cyclesmith_planner::trace::{Input, Options, Summary, Trace, zone};

/// It holds `open` for as long as it lives.
struct Counted {
    text: Cursor<String>,
    _open: Rc<()>,
}

impl Read for Counted {
    fn read(&mut self, buffer: &mut [u8]) -> std::io::Result<usize> {
        self.text.read(buffer)
    }
}

/// With the most files that were open at once.
fn merge(files: &[String], options: Options) -> Result<(Vec<Request>, Summary, usize), String> {
    let (open, most) = (Rc::new(()), Cell::new(0));
    let inputs = files.iter().enumerate().map(|(place, text)| Input {
        name: format!("f{place}"),
        open: Box::new(|| {
            most.set(most.get().max(Rc::strong_count(&open)));
            Ok(Box::new(Counted {
                text: Cursor::new(text.clone()),
                _open: open.clone(),
            }))
        }),
        reopens: true,
    });
    let mut trace = Trace::merge(inputs.collect(), options).map_err(|error| error.to_string())?;
    let requests = Result::from_iter(trace.by_ref()).map_err(|error| error.to_string())?;
    Ok((requests, trace.summary(), most.get()))
}

fn line(number: u64, fraction: &str) -> String {
    let (minute, second) = (number / 5 / 60, number / 5 % 60);
    format!(
        "10.0.0.{} - - [03/Mar/2025:10:{minute:02}:{second:02}{fraction} +0000] \"GET /\" 200 {number}\n",
        number % 7
    )
}

fn log(numbers: impl Iterator<Item = u64>) -> String {
    numbers.map(|number| line(number, "")).collect()
}

#[test]
fn rotated_files_and_several_servers_give_what_one_file_does() {
    let (whole, ..) = merge(&[log(0..3000)], Options::default()).unwrap();
    let servers = Vec::from_iter((0..3).map(|server| log((server..3000).step_by(3))));
    assert_eq!(merge(&servers, Options::default()).unwrap().0, whole);
    let mut rotated = Vec::from_iter((0..250).rev().map(|part| log(12 * part..12 * (part + 1))));
    rotated.push("\n".into());
    let (requests, summary, most_open) = merge(&rotated, Options::default()).unwrap();
    assert_eq!(
        (requests, summary.spread, summary.empty),
        (whole, 3000, vec!["f250".into()])
    );
    assert!(most_open < 20, "{most_open}");
}

#[test]
fn whole_seconds_are_spread_among_another_files_exact_times() {
    let files = [log(0..10), line(0, ".500") + &line(5, ".000")];
    let (requests, summary, _) = merge(&files, Options::default()).unwrap();
    assert!(requests.is_sorted_by_key(|request| request.time));
    let exact = requests
        .iter()
        .filter(|request| [0.5, 1.0].contains(&request.time));
    assert_eq!((requests.len(), exact.count(), summary.spread), (12, 2, 10));
}

#[test]
fn files_that_do_not_go_together_are_named() {
    let local = line(5, "").replace(":10:", ":11:").replace(" +0000", "");
    for (other, cause) in [
        (
            &*local,
            "f1 and f0 can't be merged: the first has no time zone",
        ),
        (
            "time,session,bytes\n0,a,1\n",
            "f0 and f1 can't be merged: the first has dates",
        ),
        ("R Hit 100 8 1500.5 200\n", "a disk's traffic"),
        ("what\n", "f1: it is not an access log"),
    ] {
        let refusal = merge(&[log(0..1), other.into()], Options::default()).unwrap_err();
        assert!(refusal.contains(cause), "{refusal}");
    }
    let options = || Options {
        time_zone: zone("+01:00"),
        ..Options::default()
    };
    assert_eq!(
        merge(&[log(0..1), local], options()).unwrap().0[1].time,
        1.0
    );
    assert!(
        merge(&[log(0..1)], options())
            .unwrap_err()
            .contains("no use for `--time-zone`")
    );
    let (_, summary, _) = merge(&[log(0..1), log(1..2) + "oops"], Options::default()).unwrap();
    assert!(summary.first_unreadable.unwrap().starts_with("f1, line 2"));
}
