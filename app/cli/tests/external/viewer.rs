//! The pipeline viewer, in headless Chromium.

use crate::browser;
use crate::support::Folder;

#[test]
fn the_viewer_shows_a_hundred_thousand_instructions() {
    let folder = Folder::new();
    let name = "<b>&amp;.kernel";
    folder.write(name, folder.run("show aes-128-cbc").bytes());
    folder
        .run(&format!(
            "explain {name} --machine 4w --isa alpha --set preload=false --html page.html"
        ))
        .succeeds();
    let page = folder.path("page.html");
    browser::drive(&[
        "viewer.js",
        page.to_str().unwrap(),
        &format!("{name} on 4w with alpha"),
    ]);
}
