//! Bare numbers, whose units are asked for and never guessed.

use cyclesmith_planner::Traffic;
use cyclesmith_planner::trace::Options;

use crate::traces::{Requests, read};

fn requests(
    file: &str,
    time_unit: Option<i64>,
    size_unit: Option<u64>,
) -> Result<Requests, String> {
    let options = Options {
        traffic: Some(Traffic::Disk),
        time_unit,
        size_unit,
        ..Options::default()
    };
    read(file.as_bytes(), options).map(|(requests, _)| requests)
}

#[test]
fn each_missing_unit_is_asked_for_by_its_flag() {
    for (file, time_unit, size_unit) in [
        ("5.0 0 77 4 0\n6.0 0 10 1 1\n", Some(1_000_000), None),
        (
            "0.005 0 77 4 0\n0.006 0 10 1 1\n",
            Some(1_000_000_000),
            None,
        ),
        ("5000000 0 77 4 0\n6000000 0 10 1 1\n", Some(1), None),
        ("5000 0 77 2048 0\n6000 0 10 512 1\n", Some(1000), Some(1)),
        (
            "0,h,1,Read,0,2048,1\n10000,h,1,Write,0,512,9\n",
            Some(100),
            None,
        ),
        (
            "1600000000000000000,h,1,Read,0,2048,1\n1600000000001000000,h,1,Read,0,512,9\n",
            Some(1),
            None,
        ),
        (
            "time,session,bytes\n1600000000000,a,2048\n1600000000001,a,512\n",
            Some(1_000_000),
            None,
        ),
        ("time,session,size\n0.0,a,4\n0.001,a,1\n", None, Some(512)),
    ] {
        let error = requests(file, None, None).unwrap_err();
        assert_eq!(
            error.contains("`--time-unit`"),
            time_unit.is_some(),
            "{error}"
        );
        assert_eq!(
            error.contains("`--size-unit`"),
            size_unit.is_some(),
            "{error}"
        );
        assert_eq!(
            requests(file, time_unit, size_unit),
            Ok(vec![(0, 0, 2048), (1000, 0, 512)])
        );
    }
}

#[test]
fn times_that_are_unlikely_to_be_seconds_stop_even_with_a_stray_row() {
    let table = |heading: &str, time: fn(u64) -> String| {
        let rows = String::from_iter((0..30).map(|n| time(n) + ",a,512\n"));
        requests(
            &format!("{heading},session,bytes\n0,a,512\n{rows}"),
            None,
            None,
        )
    };
    let doubtful: [fn(u64) -> String; 3] = [
        |n| format!("45000.{n:05}"),
        |n| format!("{}", 1_600_000_000_000 + n),
        |n| format!("{}", 900_000 + 2500 * n),
    ];
    for time in doubtful {
        assert!(table("time", time).unwrap_err().contains("`--time-unit`"));
        assert_eq!(table("time_ms", time).unwrap().len(), 31);
    }
    assert!(table("time", |n| format!("{}", 1_600_000_000 + 600 * n)).is_ok());
}

#[test]
fn a_unit_that_the_file_states_is_not_overridden() {
    for (file, time_unit, size_unit) in [
        ("time_ms,session,bytes\n1,a,512\n", Some(1), None),
        ("time,session,bytes\n10:00:00,a,512\n", Some(1), None),
        ("time,session,bytes\n1,a,512\n", None, Some(512)),
        ("R Hit 10 1 5.0 5.0\n", Some(1), None),
    ] {
        assert!(
            requests(file, time_unit, size_unit)
                .unwrap_err()
                .contains("leave that out")
        );
    }
}
