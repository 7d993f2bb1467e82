//! Progress on standard error, shown only on a terminal and cleared at the end.

use std::io::Read;
use std::time::Duration;

use cyclesmith_files::Input;
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};

pub(crate) fn steps(count: usize) -> ProgressBar {
    bar(count as u64, "{bar:30} {pos}/{len}, {eta} left")
}

/// For work of unknown length. It goes when it is dropped.
pub(crate) fn spinner(message: &'static str) -> ProgressBar {
    let spinner = bar(0, "{spinner} {msg}, {elapsed}").with_message(message);
    spinner.enable_steady_tick(Duration::from_millis(200));
    spinner
}

/// `input`, with a bar if it is a file large enough to wait for.
pub(crate) fn reading(input: Input) -> impl Read + Send {
    match input.size() {
        Some(size @ 100_000_000..) => bar(size, "{bar:30} {bytes}/{total_bytes}, {eta} left"),
        _ => ProgressBar::hidden(),
    }
    .wrap_read(input)
}

fn bar(length: u64, template: &str) -> ProgressBar {
    let style =
        ProgressStyle::with_template(template).unwrap_or_else(|_| ProgressStyle::default_bar());
    ProgressBar::new(length)
        .with_style(style)
        .with_finish(ProgressFinish::AndClear)
}
