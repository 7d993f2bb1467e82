//! Any number of files, as one stream of requests in order of time.

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::io::{self, Read};

use super::file::File;
use super::spread::Spreader;
use super::{Error, Options, Record};
use crate::{Request, Traffic};

/// Later files are closed until their time comes. A load balancer writes one every few minutes.
const KEPT_OPEN: usize = 16;

type Opener<'a> = Box<dyn FnMut() -> io::Result<Box<dyn Read + 'a>> + 'a>;

/// A file that is yet to be opened.
pub struct Input<'a> {
    pub name: String,
    pub open: Opener<'a>,
    /// A pipe can't be read again.
    pub reopens: bool,
}

/// What has been read so far.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Summary {
    pub unreadable: u64,
    /// The first that couldn't be read: its place, the cause and its text.
    pub first_unreadable: Option<String>,
    /// Requests that shared a whole-second stamp, and were spread across that second.
    pub spread: u64,
    /// Requests too far out of order to be put back, which arrive where they stand.
    pub late: u64,
    /// The names of the files with no requests.
    pub empty: Vec<String>,
    /// Several files count time from their own start.
    pub overlaid: bool,
    /// Every file's sessions are connections.
    pub connections: bool,
    /// Those of the first file that had a choice, with their first values.
    pub fields: Option<String>,
}

/// A file that has requests left.
struct Member<'a> {
    input: Input<'a>,
    file: Option<Box<File<'a>>>,
    next: Record,
}

/// After an error, it yields nothing more.
pub struct Trace<'a> {
    options: Options,
    members: Vec<Member<'a>>,
    /// The time of each one's next request, and its place.
    queue: BinaryHeap<Reverse<(i64, usize)>>,
    spreader: Spreader,
    formats: Vec<&'static str>,
    traffic: Traffic,
    /// Of the files that have ended.
    summary: Summary,
    failed: bool,
}

impl<'a> Input<'a> {
    /// The file, and its first request.
    fn start(&mut self, options: &Options) -> Result<Option<(Box<File<'a>>, Record)>, Error> {
        let Some(mut file) = File::open((self.open)()?, options)? else {
            return Ok(None);
        };
        Ok(file.next()?.map(|first| (Box::new(file), first)))
    }
}

fn named(name: &str, error: Error) -> Error {
    match error {
        Error::Content(cause) if !name.is_empty() => Error::Content(format!("{name}: {cause}")),
        error => error,
    }
}

impl<'a> Trace<'a> {
    /// One file with no name.
    pub fn open(input: impl Read + 'a, options: Options) -> Result<Self, Error> {
        let mut input = Some(Box::new(input) as Box<dyn Read>);
        let open = Box::new(move || input.take().ok_or(io::ErrorKind::NotSeekable.into()));
        Self::merge(
            vec![Input {
                name: String::new(),
                open,
                reopens: false,
            }],
            options,
        )
    }

    /// Each file's format is recognised by its content. Their order makes no difference.
    pub fn merge(mut inputs: Vec<Input<'a>>, options: Options) -> Result<Self, Error> {
        inputs.sort_by(|a, b| a.name.cmp(&b.name));
        let mut idle_flags = Vec::from_iter(options.flags());
        let mut summary = Summary {
            connections: true,
            ..Summary::default()
        };
        let (mut members, mut formats, mut kinds) = (Vec::new(), Vec::new(), Vec::new());
        for mut input in inputs {
            let Some((file, next)) = input
                .start(&options)
                .map_err(|error| named(&input.name, error))?
            else {
                summary.empty.push(input.name);
                continue;
            };
            idle_flags.retain(|&flag| !file.takes(flag));
            summary.fields = summary.fields.or(file.chosen_fields());
            summary.connections &= file.has_connections();
            kinds.push(options.traffic.unwrap_or(file.traffic()));
            if !formats.contains(&file.format()) {
                formats.push(file.format());
            }
            let file = (members.len() < KEPT_OPEN || !input.reopens).then_some(file);
            members.push(Member { input, file, next });
        }
        let Some(first) = members.first() else {
            return Err(match &summary.empty[..] {
                [name] => named(name, Error::Content("it holds no requests".into())),
                _ => Error::Content("none of the files holds any requests".into()),
            });
        };
        if let Some(flag) = idle_flags.first() {
            let cause = format!(
                "read as {}, it has no use for `{flag}`; leave that out",
                formats.join(" and ")
            );
            return Err(named(&first.input.name, Error::Content(cause)));
        }
        check_alike(&members, &kinds)?;
        summary.overlaid = members.len() > 1 && !first.next.stamp.is_dated();
        let times = members.iter().map(|member| member.next.stamp.nanoseconds);
        Ok(Self {
            queue: times.zip(0..).map(Reverse).collect(),
            spreader: Spreader::new(options.spread),
            options,
            members,
            formats,
            traffic: kinds[0],
            summary,
            failed: false,
        })
    }

    pub fn format(&self) -> String {
        self.formats.join(" and ")
    }

    pub fn traffic(&self) -> Traffic {
        self.traffic
    }

    pub fn summary(&self) -> Summary {
        let mut summary = Summary {
            spread: self.spreader.spread,
            ..self.summary.clone()
        };
        for member in &self.members {
            member.count(&mut summary, self.members.len() > 1);
        }
        summary
    }

    /// Refuses a file so damaged that its result would mislead. The end of each file does this, and so must a
    /// reader that stops before then.
    pub fn check(&self) -> Result<(), Error> {
        self.members
            .iter()
            .try_for_each(|Member { input, file, .. }| {
                (file.as_ref()).map_or(Ok(()), |file| {
                    file.check().map_err(|error| named(&input.name, error))
                })
            })
    }

    fn request(&mut self) -> Result<Option<Request>, Error> {
        loop {
            if let Some(request) = self.spreader.pop() {
                return Ok(Some(request));
            }
            let Some(Reverse((_, place))) = self.queue.pop() else {
                self.spreader.end_group();
                return Ok(self.spreader.pop());
            };
            let is_one_of_many = self.members.len() > 1;
            let member = &mut self.members[place];
            self.spreader.push(member.next);
            match (member.advance(&self.options))
                .map_err(|error| named(&member.input.name, error))?
            {
                Some(time) => self.queue.push(Reverse((time, place))),
                None => {
                    member.count(&mut self.summary, is_one_of_many);
                    member.file = None;
                }
            }
        }
    }
}

impl Member<'_> {
    /// The time of the request after `next`, which takes its place.
    fn advance(&mut self, options: &Options) -> Result<Option<i64>, Error> {
        let file = match &mut self.file {
            Some(file) => file,
            None => match self.input.start(options)? {
                Some((file, first)) if first.stamp.nanoseconds == self.next.stamp.nanoseconds => {
                    self.file.insert(file)
                }
                _ => return Err(Error::Content("it changed while it was being read".into())),
            },
        };
        Ok(file.next()?.map(|next| {
            self.next = next;
            next.stamp.nanoseconds
        }))
    }

    fn count(&self, summary: &mut Summary, is_one_of_many: bool) {
        let Some(file) = &self.file else { return };
        summary.unreadable += file.unreadable;
        summary.late += file.late();
        if let (None, Some(first)) = (&summary.first_unreadable, &file.first_unreadable) {
            summary.first_unreadable = Some(match is_one_of_many {
                true => format!("{}, {first}", self.input.name),
                false => first.clone(),
            });
        }
    }
}

/// Refuses files whose traffic or clocks don't go together.
fn check_alike(members: &[Member<'_>], kinds: &[Traffic]) -> Result<(), Error> {
    let stamp = |place: usize| members[place].next.stamp;
    let tests: [(&dyn Fn(usize) -> bool, &str); 3] = [
        (
            &|place| kinds[place] == Traffic::Disk,
            "the first is a disk's traffic, and the second a web server's",
        ),
        (
            &|place| stamp(place).is_dated(),
            "the first has dates, and the second counts time from its own start",
        ),
        (
            &|place| stamp(place).local && stamp(place).is_dated(),
            "the first has no time zone, and the second has one; pass the first's as `--time-zone`, such as UTC or +01:00",
        ),
    ];
    for (test, cause) in tests {
        let name = |wanted| {
            (0..members.len())
                .find(|&place| test(place) == wanted)
                .map(|place| &members[place].input.name)
        };
        if let (Some(first), Some(second)) = (name(true), name(false)) {
            return Err(Error::Content(format!(
                "{first} and {second} can't be merged: {cause}"
            )));
        }
    }
    Ok(())
}

impl Iterator for Trace<'_> {
    type Item = Result<Request, Error>;

    fn next(&mut self) -> Option<Self::Item> {
        if self.failed {
            return None;
        }
        let request = self.request();
        self.failed = request.is_err();
        request.transpose()
    }
}
