//! Errors that point into a user's file, for every kind of file that the lab reads.

use std::fmt;
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use annotate_snippets::{AnnotationKind, Group, Level, Renderer, Snippet};

/// A file's text, its path, and the name that errors call it by.
#[derive(PartialEq, Eq)]
pub struct Source {
    path: PathBuf,
    name: String,
    text: String,
}

impl Source {
    pub fn new(name: impl Into<String>, text: impl Into<String>) -> Arc<Self> {
        Self::of_file(name.into().into(), text.into())
    }

    pub fn of_file(path: PathBuf, text: String) -> Arc<Self> {
        let name = path.display().to_string();
        Arc::new(Self { path, name, text })
    }

    /// Unlike its name, this is exact even if it is not UTF-8.
    pub fn path(&self) -> &Path {
        &self.path
    }

    pub fn name(&self) -> &str {
        &self.name
    }

    pub fn text(&self) -> &str {
        &self.text
    }

    /// The bytes `range` of this file, clamped to the text and to whole characters.
    pub fn at(self: &Arc<Self>, range: Range<usize>) -> Location {
        let start = self.text.floor_char_boundary(range.start);
        let end = self
            .text
            .ceil_char_boundary(range.end.min(self.text.len()))
            .max(start);
        Location {
            source: Arc::clone(self),
            range: start..end,
        }
    }
}

impl fmt::Debug for Source {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.name)
    }
}

/// A stretch of a file. Displays as `name:line:column`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Location {
    source: Arc<Source>,
    range: Range<usize>,
}

impl Location {
    pub fn source(&self) -> &Arc<Source> {
        &self.source
    }

    pub fn range(&self) -> Range<usize> {
        self.range.clone()
    }

    /// The line on which it starts, from 1.
    pub fn line(&self) -> usize {
        self.before().bytes().filter(|&byte| byte == b'\n').count() + 1
    }

    /// The character at which it starts in its line, from 1.
    pub fn column(&self) -> usize {
        self.before()[self.line_start()..].chars().count() + 1
    }

    /// The whole of its first line.
    pub fn line_text(&self) -> &str {
        self.source.text[self.line_start()..]
            .lines()
            .next()
            .unwrap_or("")
    }

    fn before(&self) -> &str {
        &self.source.text[..self.range.start]
    }

    fn line_start(&self) -> usize {
        self.before().rfind('\n').map_or(0, |newline| newline + 1)
    }
}

impl fmt::Display for Location {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}:{}:{}", self.source.name, self.line(), self.column())
    }
}

/// An error with its place, its cause and its mend. Displays as rustc's errors do, starting
/// with `error: `.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Diagnostic(Box<Details>);

#[derive(Clone, Debug, PartialEq, Eq)]
struct Details {
    message: String,
    primary: Option<(Location, String)>,
    related: Vec<(Location, String)>,
    help: Vec<String>,
    is_unreadable: bool,
}

impl Diagnostic {
    pub fn new(message: impl Into<String>) -> Self {
        Self(Box::new(Details {
            message: message.into(),
            primary: None,
            related: Vec::new(),
            help: Vec::new(),
            is_unreadable: false,
        }))
    }

    /// The error for a file that the system could not read.
    pub fn unreadable(message: String) -> Self {
        let mut error = Self::new(message);
        error.0.is_unreadable = true;
        error
    }

    pub fn is_unreadable(&self) -> bool {
        self.0.is_unreadable
    }

    /// Puts the carets under `location`.
    #[must_use]
    pub fn at(mut self, location: Location) -> Self {
        self.0.primary = Some((location, String::new()));
        self
    }

    /// Writes `label` beside the carets.
    #[must_use]
    pub fn label(mut self, label: impl Into<String>) -> Self {
        if let Some((_, text)) = &mut self.0.primary {
            *text = label.into();
        }
        self
    }

    /// Shows a second place that bears on the error, in any file.
    #[must_use]
    pub fn related(mut self, location: Location, label: impl Into<String>) -> Self {
        self.0.related.push((location, label.into()));
        self
    }

    /// As [`Self::related`], unless it shows `most` places already, or that one.
    pub(crate) fn related_up_to(self, most: usize, location: Location, label: &str) -> Self {
        let shown = self
            .0
            .primary
            .iter()
            .chain(&self.0.related)
            .any(|(shown, _)| *shown == location);
        if shown || self.0.related.len() >= most {
            self
        } else {
            self.related(location, label)
        }
    }

    /// Adds a line that says how to mend it.
    #[must_use]
    pub fn help(mut self, help: impl Into<String>) -> Self {
        self.0.help.push(help.into());
        self
    }

    /// Adds "did you mean" if one of `known` is a near miss for `name`.
    #[must_use]
    pub fn suggest<'a>(self, name: &str, known: impl IntoIterator<Item = &'a str>) -> Self {
        match cyclesmith_text::did_you_mean(name, known) {
            Some(question) => self.help(question),
            None => self,
        }
    }

    pub fn message(&self) -> &str {
        &self.0.message
    }

    pub fn location(&self) -> Option<&Location> {
        self.0.primary.as_ref().map(|(location, _)| location)
    }

    /// The whole report, with terminal colours if `colour`.
    pub fn render(&self, colour: bool) -> String {
        let primary = self
            .0
            .primary
            .iter()
            .map(|mark| (AnnotationKind::Primary, mark));
        let related = self
            .0
            .related
            .iter()
            .map(|mark| (AnnotationKind::Context, mark));
        let mut files: Vec<(&Source, Vec<_>)> = Vec::new();
        for (kind, (location, label)) in primary.chain(related) {
            let label = (!label.is_empty()).then_some(label.as_str());
            let annotation = kind.span(location.range()).label(label);
            match files
                .iter_mut()
                .find(|(source, _)| **source == *location.source)
            {
                Some((_, annotations)) => annotations.push(annotation),
                None => files.push((&location.source, vec![annotation])),
            }
        }
        let snippets = files.into_iter().map(|(source, annotations)| {
            Snippet::source(source.text())
                .path(source.name())
                .annotations(annotations)
        });
        let group = Group::with_title(Level::ERROR.primary_title(self.message()))
            .elements(snippets)
            .elements(
                self.0
                    .help
                    .iter()
                    .map(|help| Level::HELP.message(help.as_str())),
            );
        let renderer = if colour {
            Renderer::styled()
        } else {
            Renderer::plain()
        };
        renderer.render(&[group])
    }
}

impl fmt::Display for Diagnostic {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.render(false))
    }
}

impl std::error::Error for Diagnostic {}
