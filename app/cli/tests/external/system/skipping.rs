//! `run --skip`, `--skip-to` and `--disable`.

use serde_json::Value;

use super::{GCC, QEMU, RUN, build, count};

#[test]
fn timing_starts_where_it_is_told_to() {
    let folder = build(GCC, "phases.c", "");
    let expected = folder.shell(&format!("printf x | {QEMU} ./p")).text();
    let rows = |options: &str| -> Vec<Value> {
        let ran = folder.pipe(&format!("{RUN} {options} --by-symbol p"), b"x".to_vec());
        assert_eq!(ran.text(), expected, "{options}");
        serde_json::from_slice(&folder.read("s.json")).unwrap()
    };
    let of = |rows: &[Value], symbol: &str, column: &str| {
        let row = rows.iter().find(|row| row["symbol"] == symbol);
        row.map(|row| count(row, column))
    };
    for machine in ["u74", "p550 --cores 2"] {
        let whole = rows(machine);
        assert!(whole[0]["skipped_instructions"].is_null() && whole[0]["bytes"] == 1);
        assert_eq!(
            rows(&format!("{machine} --disable translation,memoisation")),
            whole
        );
        let mut from_start = rows(&format!("{machine} --skip 0"));
        (from_start.iter_mut()).for_each(|row| assert_eq!(row["skipped_instructions"].take(), 0));
        assert_eq!(from_start, whole);

        let [some, more] = [200_001, 200_004].map(|skip| {
            let rest = rows(&format!("{machine} --skip {skip}"));
            assert_eq!(rest[0]["skipped_instructions"], skip);
            of(&rest, "prepare", "instructions").unwrap()
        });
        assert_eq!(some - more, 3);

        let rest = rows(&format!("{machine} --skip-to work"));
        assert_eq!(
            (of(&rest, "prepare", "cycles"), &rest[0]["bytes"]),
            (None, &0.into())
        );
        for symbol in ["work", "step"] {
            assert_eq!(
                of(&rest, symbol, "instructions"),
                of(&whole, symbol, "instructions")
            );
        }
        let without = count(&whole[0], "cycles") - of(&whole, "prepare", "cycles").unwrap();
        assert!(
            (without / 3..without).contains(&count(&rest[0], "cycles")),
            "{}",
            rest[0]
        );
        let calls = rows(&format!("{machine} --skip-to work --function step"));
        assert_eq!(calls[0]["calls"], 10_000);
    }
    for (options, status, message) in [
        ("--skip 99999999", 1, "none was timed: skip fewer"),
        ("--skip-to unused", 1, "it never called `unused`"),
        ("--skip-to wrok", 2, "did you mean `work`?"),
        ("--skip 5 --functional", 2, "cannot be used with"),
        ("--skip 500 --max-instructions 100", 1, "100 instructions"),
    ] {
        folder
            .pipe(&format!("{RUN} u74 {options} p"), Vec::new())
            .fails(status, message);
    }
}
