//! The charts of `sweep`, as the files that it saves.

use std::fs;

use crate::support::Folder;

const KERNEL: &str = "entry encrypt(input: &[u8], output: &mut [u8; input.len()]) {
    for i in 0..input.len() { output[i] = input[i] + 1 }
}";

fn study(rest: &str) -> Folder {
    let folder = Folder::new();
    folder.write("k.kernel", KERNEL);
    folder.write("s.toml", format!("algorithms = 'k.kernel'\n{rest}"));
    folder
}

fn charts(folder: &Folder) -> Vec<String> {
    let entries = fs::read_dir(folder.path("out/charts")).unwrap();
    let mut names = Vec::from_iter(entries.map(|e| e.unwrap().file_name().into_string().unwrap()));
    names.sort();
    names
}

fn text(folder: &Folder, name: &str) -> String {
    String::from_utf8(folder.read(&format!("out/{name}"))).unwrap()
}

/// The figure that a chart gives when the pointer is on `point`.
fn figure(svg: &str, point: &str) -> f64 {
    let (_, rest) = svg.split_once(&format!("<title>{point}: ")).unwrap();
    rest.split('<').next().unwrap().parse().unwrap()
}

/// Everything up to the vertical axis's label, which is the first text that is turned.
fn ticks(svg: &str) -> Vec<&str> {
    let texts = svg.split("rotate(").next().unwrap().split("</text>");
    let ticks = texts.filter(|text| text.contains("text-anchor=\"end\""));
    ticks.map(|text| text.rsplit('>').next().unwrap()).collect()
}

#[test]
fn each_list_has_its_speedups_and_each_quantity_one_scale() {
    let folder = study(
        "machines = ['1cpi', '4w']\nisas = 'alpha'\nbytes = [64, 1]\nset.issue_width = [1, 4]
         baseline.issue_width = 4",
    );
    let rows = folder.run("sweep s.toml -o out --format json").rows();
    let names = charts(&folder);
    let page = text(&folder, "index.html");
    assert_eq!((names.len(), page.matches("<svg").count()), (10, 10));
    assert!(page.contains("href=\"charts/speedup-by-machine%2B64.svg\""));
    assert!(page.contains("There are no areas") && page.contains("`area = true`"));
    for (quantity, count) in [("cycles-per-byte", 6), ("speedup", 4)] {
        let names = names.iter().filter(|name| name.starts_with(quantity));
        let svgs = Vec::from_iter(names.map(|name| text(&folder, &format!("charts/{name}"))));
        assert!(svgs.len() == count && ticks(&svgs[0]).len() > 2);
        assert!(svgs.iter().all(|svg| ticks(svg) == ticks(&svgs[0])));
    }

    let ratio = |a: usize, b: usize| {
        rows[a]["cycles"].as_f64().unwrap() / rows[b]["cycles"].as_f64().unwrap()
    };
    for (chart, point, expected) in [
        ("machine", "1cpi, issue_width = 1", 1.0),
        ("machine", "4w, issue_width = 4", ratio(2, 6)),
        ("issue_width", "4, 4w", 1.0),
        ("issue_width", "1, 4w", ratio(6, 4)),
    ] {
        let svg = text(&folder, &format!("charts/speedup-by-{chart}+64.svg"));
        assert!(
            (figure(&svg, point) / expected - 1.0).abs() < 0.006,
            "{point}"
        );
    }
    assert!(ratio(6, 4) < 0.9);
}

#[test]
fn a_rerun_removes_its_own_stale_charts_and_no_others() {
    let folder = study("machines = '4w'\nbytes = 8\nset.window = [8, 16]");
    folder.run("sweep s.toml -o out").succeeds();
    let ours = text(&folder, "charts/cycles-per-byte-by-window.svg");
    folder.write("out/charts/copy.svg", &ours);
    let edited = text(&folder, "charts/speedup-by-window.svg").replace("window", "ROB");
    folder.write("out/charts/speedup-by-window.svg", &edited);
    folder
        .run("sweep s.toml -o out")
        .fails(1, "did not write this file");

    fs::remove_file(folder.path("out/.cyclesmith-written")).unwrap();
    folder.write(
        "s.toml",
        "algorithms = 'k.kernel'\nmachines = '4w'\nbytes = [8, 9]",
    );
    folder.run("sweep s.toml -o out").succeeds();
    assert_eq!(
        charts(&folder),
        [
            "copy.svg",
            "cycles-per-byte-by-bytes.svg",
            "speedup-by-window.svg"
        ]
    );
    assert_eq!(text(&folder, "charts/speedup-by-window.svg"), edited);
}

#[test]
fn the_page_says_why_a_failed_baseline_leaves_no_speedups() {
    let folder = study("machines = '4w'\nbytes = 8\nset.window = ['wide', 16]");
    folder.run("sweep s.toml -o out").fails(1, "1 of 2 points");
    assert_eq!(charts(&folder), ["cycles-per-byte-by-window.svg"]);
    assert!(text(&folder, "index.html").contains("the baseline, window = wide, failed"));
}
