//! `reproduce`.

use crate::support::{Folder, manual};

#[test]
fn burkes_findings_are_measurements_that_anybody_can_repeat() {
    let folder = Folder::new();
    let rows = manual::reproduce("burke", &folder);
    for row in &rows {
        assert!(row["ours"].is_number(), "{row}");
        if let (true, Some(published)) = (row["unit"] == "speedup", row["published"].as_f64()) {
            let gains = (row["ours"].as_f64().unwrap() - 1.0) / (published - 1.0);
            assert_eq!(
                row["verdict"] == "agrees",
                (0.9..=1.1).contains(&gains),
                "{row}"
            );
        }
        assert_eq!(row["published"].is_null(), row["verdict"] == "unpublished");
    }
    let row = |item: &str| rows.iter().find(|row| row["item"] == item).unwrap();
    for item in [
        "Figure 5: slowed by branch",
        "Figure 5: RC4 under alias",
        "Figure 6: Blowfish's setup, dearest first",
    ] {
        assert_eq!(row(item)["verdict"], "agrees", "{item}");
    }

    let sim = "sim aes-128-cbc --machine 4w-base --isa alpha --format json";
    let cycles = folder.run(sim).rows()[0]["cycles"].as_f64().unwrap();
    let ours = row("Figure 4: Rijndael on 4W")["ours"].as_f64().unwrap();
    assert!((ours - 4096e3 / cycles).abs() < 1e-9);

    assert!(
        folder
            .read("out/burke.csv")
            .starts_with(b"paper,item,unit,published,ours,verdict")
    );
    for figure in [2, 4, 5, 6, 7, 10] {
        assert!(
            folder
                .read(&format!("out/burke-figure-{figure}.svg"))
                .starts_with(b"<svg")
        );
    }
}

#[test]
fn a_near_miss_gets_a_suggestion() {
    Folder::new()
        .run("reproduce burk")
        .fails(2, "did you mean `burke`");
}

#[test]
fn guerons_claims_follow_from_the_figures_and_a_masked_feature_is_listed() {
    let folder = Folder::new();
    let masked = "CYCLESMITH_DISABLE=pclmul,avx2,shani $CYCLESMITH";
    let rows = folder
        .shell(&format!("{masked} reproduce gueron -o out --format json"))
        .rows();
    for row in &rows {
        let ran = row["verdict"] != "not run";
        assert!(
            row["ours"].is_number() == ran && row["spread"].is_number() == ran,
            "{row}"
        );
    }
    let row = |item: &str| rows.iter().find(|row| row["item"] == item).unwrap();
    let lacking = row("GCM: the new instructions beat tables");
    assert!(lacking["verdict"] == "not run" && lacking["published"] == 3.9);
    assert!(folder.read("out/gueron.html").starts_with(b"<!doctype"));
    if cfg!(target_arch = "x86_64") {
        assert_eq!(
            row("SHA-256, 8 KiB: 8 schedules, RORX")["note"],
            "Needs avx2."
        );
        assert_eq!(row("SHA-256, 8 KiB: library shani")["note"], "Needs shani.");
        let ours = |item| row(item)["ours"].as_f64().unwrap();
        let speedup = ours("SHA-1, 1 KiB: LEA, ROL") / ours("SHA-1, 1 KiB: LEA, SHLD");
        assert!((ours("SHA-1: SHLD beats ROL") / speedup - 1.0).abs() < 1e-9);
    }
}
