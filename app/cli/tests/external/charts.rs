//! The pages of `reproduce` and `sweep`, in headless Chromium.

use crate::browser;
use crate::support::Folder;

fn check(folder: &Folder, page: &str, charts: usize, text: &str) {
    let page = folder.path(page);
    browser::drive(&[
        "charts.js",
        page.to_str().unwrap(),
        &charts.to_string(),
        text,
    ]);
}

#[test]
fn the_page_for_burke_draws_every_figure() {
    let folder = Folder::new();
    folder.run("reproduce burke -o out").succeeds();
    check(&folder, "out/burke.html", 8, "Figure 10");
}

#[test]
fn a_sweeps_page_shows_names_as_text() {
    let folder = Folder::new();
    let name = "=<i>a-long-name-that-has-to-be-cut-short-on-an-axis&amp;.kernel";
    folder.write(name, folder.run("show rc4").bytes());
    let study = format!(
        "title = '</title><img src=x>'\nalgorithms = ['{name}', 'rc6-cbc']\nmachines = '4w'
         bytes = [16, 17, 256]\nset.window = [4, 16, 'unlimited']"
    );
    folder.write("s.toml", study);
    folder.run("sweep s.toml -o out").fails(1, "3 of 18 points");
    check(&folder, "out/index.html", 12, name);
    let csv = String::from_utf8(folder.read("out/results.csv")).unwrap();
    assert!(csv.contains(&format!("\n'{name},4w,")));
}
