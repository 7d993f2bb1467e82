//! The manual's worked examples, run as they are printed.

use crate::support::Folder;
use crate::support::manual::{self, Block};

/// Saves each listing that starts with its file's name, and runs each `console` line.
fn follow(page: &str) -> (Folder, Vec<String>) {
    let folder = Folder::new();
    let mut printed = Vec::new();
    for block in manual::blocks(page) {
        match block {
            Block::File(name, text) => folder.write(name, text),
            Block::Console(lines) => {
                printed.extend(lines.iter().map(|line| folder.shell(line).text()))
            }
            _ => {}
        }
    }
    (folder, printed)
}

#[test]
fn the_tutorial_works_and_what_it_says_is_true() {
    let (folder, printed) = follow(include_str!("../../../../docs/tutorial.md"));
    let printed = printed.concat().replace('\n', " ");
    assert!(printed.contains("chain of dependences"), "{printed}");
    assert!(printed.contains("18 simulated"));
    assert!(
        String::from_utf8(folder.read("speck.s"))
            .unwrap()
            .contains("speck.kernel:11")
    );
    let cycles = |isa: &str| {
        let command = format!("sim speck.kernel --machine 4w --isa alpha{isa} --format json");
        folder.run(&command).rows()[0]["cycles"].as_f64().unwrap()
    };
    assert!(cycles("+rotate") < 0.8 * cycles(""));
    assert!(cycles("+burke+./addxor.isa") < 0.7 * cycles("+burke"));
}

#[test]
fn the_sweep_example_runs() {
    let (_, printed) = follow(include_str!("../../../../docs/sweep.md"));
    assert!(printed[0].contains("96 simulated"));
}
