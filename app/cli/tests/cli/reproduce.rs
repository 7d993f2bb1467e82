//! `reproduce`.

use crate::support::Folder;

#[test]
fn burkes_findings_show_or_are_explained() {
    let folder = Folder::new();
    let rows = folder.run("reproduce burke -o out --format json").rows();
    for row in &rows {
        assert!(row["ours"].is_number(), "{row}");
        let differs = row["verdict"] == "higher" || row["verdict"] == "lower";
        assert_eq!(row["note"].is_string(), differs, "{row}");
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

    // A row is a measurement that anybody can repeat.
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
