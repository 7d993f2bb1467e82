//! The CryptoManiac's machines, without the hardware tools.

use cyclesmith_study::sim::{self, Build, Job, Subject};

use crate::support::{BURKE_CIPHERS, Folder};

/// Each cipher's rounds in 16 bytes, those of them in its round loops, and the paper's Table 1.
const TABLE_1: [(u64, u64, [u64; 4]); 8] = [
    (96, 96, [7, 8, 9, 12]),
    (32, 32, [4, 4, 6, 5]),
    (16, 16, [14, 14, 17, 15]),
    (16, 16, [9, 9, 9, 10]),
    (16, 16, [8, 8, 8, 9]),
    (20, 20, [7, 7, 7, 9]),
    (10, 9, [9, 11, 17, 10]),
    (16, 16, [7, 8, 11, 8]),
];

/// A run is checked against the interpreter, and a job against the native library.
#[test]
fn every_cipher_runs_both_ways_in_no_more_cycles_than_the_papers() {
    let mut lower = 0;
    for ((name, ..), (rounds, looped, published)) in BURKE_CIPHERS.into_iter().zip(TABLE_1) {
        let first = sim::target("cm-4wc", None, &[]).unwrap();
        let kernel = sim::Kernel::load(&Subject::find(name).unwrap(), &first).unwrap();
        for (machine, published) in ["cm-4wc", "cm-3wc", "cm-2wc", "cm-4wnc"]
            .into_iter()
            .zip(published)
        {
            let target = sim::target(machine, None, &[]).unwrap();
            let build = match (name, machine) {
                // Only the longer search finds this one's schedule.
                ("rc6-cbc", "cm-2wc") => {
                    Build::optimal(&kernel.subject, &target, std::time::Duration::from_secs(60))
                }
                _ => Build::compile(kernel.clone(), &target),
            };
            let build = build.unwrap();
            build
                .run(&Job::standard(&kernel, 64, true).unwrap())
                .unwrap();
            let (whole, in_rounds) = build
                .cycles_in_rounds(&Job::standard(&kernel, 256, false).unwrap())
                .unwrap();
            assert!(
                (1..=16 * looped * published).contains(&in_rounds) && in_rounds < whole,
                "{name} on {machine}: {in_rounds}"
            );
            lower += u32::from(in_rounds < 16 * looped * published);
            if machine == "cm-4wc" && name != "mars-cbc" {
                assert!(
                    10 * whole <= 13 * 16 * rounds * published,
                    "{name}: {whole}"
                );
            }
        }
    }
    assert!(lower >= 8);
}

#[test]
fn the_grid_says_where_tables_are_and_what_is_proven() {
    let text = Folder::new()
        .run("compile bf-cbc --machine cm-3wc --optimal")
        .text();
    assert!(
        text.contains("s2 = s[512..], p3 = s[768..]") && text.contains("proven shortest for"),
        "{text}"
    );
    let bundles = text.lines().filter(|line| line.starts_with("    "));
    assert!(
        bundles
            .map(|line| line.matches(" | ").count())
            .all(|bars| bars == 2)
    );
}

#[test]
fn hardware_that_is_not_there_is_named() {
    let folder = Folder::new();
    folder
        .run("compile bf-cbc --machine 4w --optimal")
        .fails(2, "no exact search");
    folder
        .run("sim bf-cbc --machine 4w --rtl")
        .fails(2, "there is no RTL for `4w`");
    folder
        .run("synth --machine cm-4wc --set units.memory.count=2")
        .fails(2, "`memory` has count 1");
    folder.write("empty.lib", "");
    folder
        .run("synth --machine cm-4wc --liberty empty.lib")
        .fails(1, "not a Liberty file");
    folder
        .shell("PATH=/nowhere $CYCLESMITH sim rc4 --machine cm-2wc --bytes 8 --rtl")
        .fails(1, "apt-get install verilator");
}

#[test]
fn reproduce_without_the_tools_says_that_the_clocks_are_the_papers() {
    let folder = Folder::new();
    let rows = folder
        .shell("PATH=/nowhere $CYCLESMITH reproduce cryptomaniac -o out --format json")
        .rows();
    let cells = rows
        .iter()
        .filter(|row| row["unit"] == "cycles per round" && row["bound"] == "at most");
    assert_eq!(cells.filter(|row| row["ours"].is_number()).count(), 8 * 4);
    let page = String::from_utf8(folder.read("out/cryptomaniac.html")).unwrap();
    assert!(page.contains("Nothing was synthesised") && page.contains("Figure 12"));
}
