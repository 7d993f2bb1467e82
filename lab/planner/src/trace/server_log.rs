//! Logs that a format string describes: the user's, and the defaults of proxies and load balancers.

use super::fields::{Reading, Role};
use super::pattern::{Match, Pattern, Shape};
use super::stamp::Stamp;
use super::{Error, Flag, Flaw, LineFormat, LogFormat, Options, Record, prefix};
use crate::Traffic;

const GIVEN: &str = "the given format";
const AWS: &str = "an AWS load balancer's log";

/// In nginx's notation, up to the last field that matters. `$request_time` stands for any number, `$_` for any
/// word and `$request` for any text.
const BUILT_IN: [(&str, &[&str]); 3] = [
    (
        "HAProxy's log",
        &[
            // `option httplog` and `option httpslog`, and then `option tcplog`.
            "$remote_addr:$remote_port [$time_iso8601] $_ $_/$_ $request_time/$request_time/$request_time/$request_time/$request_time $status $bytes_sent $request",
            "$remote_addr:$remote_port [$time_iso8601] $_ $_/$_ $request_time/$request_time/$request_time $bytes_sent $request",
        ],
    ),
    (
        "Envoy's log",
        &[
            // Istio's, and then Envoy's own.
            r#"[$time_iso8601] "$_" $status $_ $_ $_ "$_" $request_length $bytes_sent $request_time $_ "$http_x_forwarded_for" "$_" "$_" "$_" "$_" $_ $_ $_ $remote_addr $request"#,
            r#"[$time_iso8601] "$_" $status $_ $request_length $bytes_sent $request_time $_ "$http_x_forwarded_for" $request"#,
        ],
    ),
    (
        AWS,
        &[
            // Application and Classic, and then Network.
            r#"$time_iso8601 $_ $remote_addr:$remote_port $_ $request_time $request_time $request_time $status $status $request_length $bytes_sent "$request"#,
            "tls $_ $time_iso8601 $_ $_ $remote_addr:$remote_port $_ $request_time $request_time $request_length $bytes_sent $request",
        ],
    ),
];

pub(super) struct ServerLog {
    name: &'static str,
    /// The one that fitted last is first.
    layouts: Vec<(Pattern, Reading)>,
    found: Match,
    takes_fields: bool,
}

fn reading(pattern: &Pattern, options: &Options) -> Result<Reading, String> {
    let fields = &pattern.fields;
    let is_named = |name: &&str| *name != "_";
    let names = Vec::from_iter(
        fields
            .iter()
            .map(|field| Some(&*field.name).filter(is_named).unwrap_or("")),
    );
    let reading = Reading::new(&names, |_| true, options)?;
    let runs_on = |place: usize| place + 1 < fields.len() && fields[place].then.is_empty();
    match (reading.places[..3].iter().flatten())
        .find(|&&place| runs_on(place) || (place > 0 && runs_on(place - 1)))
    {
        Some(&place) => Err(format!(
            "has nothing between `{}` and the field beside it",
            names[place]
        )),
        None => Ok(reading),
    }
}

impl ServerLog {
    pub(super) fn given(LogFormat(pattern): &LogFormat, options: &Options) -> Result<Self, Error> {
        let reading = reading(pattern, options)
            .map_err(|cause| Error::Content(format!("`--log-format` {cause}")))?;
        Ok(Self {
            name: GIVEN,
            takes_fields: true,
            layouts: vec![(pattern.clone(), reading)],
            found: Match::default(),
        })
    }

    pub(super) fn built_in(options: &Options) -> impl Iterator<Item = Self> {
        BUILT_IN.into_iter().map(move |(name, formats)| {
            // `--field` may be meant for another file.
            let (plain, mut takes_fields) = (
                Options {
                    fields: Vec::new(),
                    ..options.clone()
                },
                false,
            );
            let layout = |text: &&str| {
                let LogFormat(pattern) = text.parse().expect("the built-in formats are tested");
                let chosen = reading(&pattern, options).inspect(|_| takes_fields = true);
                let reading = chosen.or_else(|_| reading(&pattern, &plain));
                (pattern, reading.expect("the built-in formats are tested"))
            };
            let layouts = formats.iter().map(layout).collect();
            Self {
                name,
                layouts,
                found: Match::default(),
                takes_fields,
            }
        })
    }
}

impl LineFormat for ServerLog {
    fn name(&self) -> &'static str {
        self.name
    }

    fn traffic(&self) -> Traffic {
        Traffic::Web
    }

    fn takes(&self, flag: Flag) -> bool {
        flag == Flag::Field && self.takes_fields
    }

    /// Other programs' lines, and the server's own messages, may stand among the requests.
    fn is_request(&mut self, line: &str) -> bool {
        line.contains(" HTTP/")
            || self.layouts.iter().any(|(pattern, _)| {
                pattern.matches(line.trim(), &mut self.found)
                    || 2 * self.found.furthest > pattern.fields.len()
            })
    }

    fn chosen_fields(&self) -> Option<String> {
        self.layouts[0]
            .1
            .chosen
            .clone()
            .filter(|_| self.name == GIVEN)
    }

    fn has_connections(&self) -> bool {
        self.layouts
            .iter()
            .any(|(_, reading)| reading.has_connections())
    }

    fn check(&self) -> Result<(), Error> {
        self.layouts
            .iter()
            .try_for_each(|(_, reading)| reading.check())
    }

    fn parse(&mut self, line: &str, _: u64) -> Result<Option<Record>, Flaw> {
        let line = prefix::plain(line);
        if line.trim_start().starts_with('#') {
            return Ok(None);
        }
        // A last field may be empty, and leave its tab at the end.
        let forms = [line.trim(), line.trim_start()];
        let fitting = forms[..1 + usize::from(forms[0] != forms[1])]
            .iter()
            .find_map(|&line| {
                let place = self
                    .layouts
                    .iter()
                    .position(|(pattern, _)| pattern.matches(line, &mut self.found));
                Some((line, place?))
            });
        let Some((line, place)) = fitting else {
            let field = (self.layouts.last())
                .and_then(|(pattern, _)| pattern.fields.get(self.found.furthest));
            return Err(Flaw::Unreadable(
                match field.filter(|_| self.layouts.len() == 1) {
                    Some(field) => format!("it stops fitting the format at `{}`", field.name),
                    None => "it doesn't fit the format".into(),
                },
            ));
        };
        self.layouts.swap(0, place);
        let (pattern, reading) = &mut self.layouts[0];
        let values = reading
            .places
            .map(|place| Some(&line[self.found.spans[place?].clone()]));
        let time = values[Role::Time as usize].unwrap_or("");
        let formatted = reading.places[Role::Time as usize].and_then(|place| {
            match &pattern.fields[place].shape {
                Shape::Formatted(format) => Stamp::formatted(time, format),
                _ => None,
            }
        });
        let mut stamp = formatted.map_or_else(|| reading.stamp(time), Ok)?;
        // AWS logs in UTC, and doesn't always say so.
        stamp.local &= self.name != AWS;
        reading.record(stamp, values).map(Some)
    }
}
