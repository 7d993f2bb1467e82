//! The fenced blocks of the manual's pages.

pub(crate) enum Block<'a> {
    /// A listing whose first line is a comment with its file's name.
    File(&'a str, &'a str),
    /// Commands that each follow a `$`.
    Console(Vec<&'a str>),
    Script(&'a str),
    Other(&'a str),
}

pub(crate) fn blocks(page: &str) -> impl Iterator<Item = Block<'_>> {
    page.split("```").skip(1).step_by(2).map(|block| {
        let (language, text) = block.split_once('\n').unwrap();
        let first: Vec<&str> = text.lines().next().unwrap().split(' ').collect();
        match (language, &first[..]) {
            ("sh", _) => Block::Script(text),
            ("console", _) => Block::Console(
                text.lines()
                    .filter_map(|line| line.strip_prefix("$ "))
                    .collect(),
            ),
            (_, &["//" | "#", name] | &["/*", name, "*/"]) => Block::File(name, text),
            _ => Block::Other(text),
        }
    })
}
