//! A JSON object on each line, behind any prefix, as nginx, Caddy, Envoy and others write them.

use std::borrow::Cow;

use serde_json::{Deserializer, Map, Value};

use super::fields::{ByRole, Reading, Role};
use super::stamp::Calendar;
use super::{Error, Flag, Flaw, LineFormat, Options, Record, prefix};
use crate::Traffic;

/// The different keys that are looked at.
const MOST_KEYS: usize = 500;

type Object = Map<String, Value>;

pub(super) struct JsonLines {
    reading: Reading,
    paths: ByRole<Vec<String>>,
}

impl JsonLines {
    /// The error, if there is one, is of a file that was meant to be such lines.
    pub(super) fn recognise(
        sample: &[(u64, String)],
        options: &Options,
    ) -> Result<Self, Option<Error>> {
        let objects = Vec::from_iter(sample.iter().filter_map(|(_, line)| object(line)));
        let mut keys = Vec::new();
        for object in &objects {
            gather(object, &mut Vec::new(), &mut keys);
        }
        let names = Vec::from_iter(keys.iter().map(|(path, _)| path.join(".")));
        let names = Vec::from_iter(names.iter().map(String::as_str));
        let refusal = |cause| Some(Error::Content(cause));
        match Reading::new(&names, |place| keys[place].1, options) {
            Ok(reading) => Ok(Self {
                paths: reading.places.map(|place| Some(keys[place?].0.clone())),
                reading,
            }),
            Err(cause) if 2 * objects.len() > sample.len() => {
                Err(refusal(format!("read as JSON lines, it {cause}")))
            }
            Err(_) => Err(
                match sample.first().map(|(number, line)| (number, line.trim())) {
                    Some((number, line))
                        if line == "[" || line.starts_with(['{']) || line.starts_with("[{") =>
                    {
                        refusal(format!(
                            "line {number} is not a whole JSON object; write one on each line, as `jq -c` does, or pass \
                     the server's format string as `--log-format`"
                        ))
                    }
                    _ => None,
                },
            ),
        }
    }
}

fn object(line: &str) -> Option<Object> {
    let line = prefix::plain(line);
    let (before, text) = line.split_at(line.find('{')?);
    // An access log may have JSON in a quoted field, and an array has more objects after its first.
    if before.contains('"') || before.trim() == "[" {
        return None;
    }
    let parse = |text: &str| Deserializer::from_str(text).into_iter().next()?.ok();
    // Without `escape=json`, nginx writes `\x22`.
    parse(text).or_else(|| parse(&text.replace("\\x", "\\u00")))
}

/// Adds the path of each value to `keys`, with whether it has ever held a time.
fn gather(object: &Object, path: &mut Vec<String>, keys: &mut Vec<(Vec<String>, bool)>) {
    for (key, value) in object {
        path.push(key.clone());
        let is_time =
            || text(value).is_some_and(|text| Calendar::default().read_date_or_unix(&text).is_ok());
        match (value, keys.iter().position(|(known, _)| known == path)) {
            (Value::Object(inner), _) => gather(inner, path, keys),
            (_, Some(place)) => keys[place].1 = keys[place].1 || is_time(),
            (_, None) if keys.len() < MOST_KEYS => keys.push((path.clone(), is_time())),
            _ => {}
        }
        path.pop();
    }
}

fn text(value: &Value) -> Option<Cow<'_, str>> {
    match value {
        Value::String(text) => Some(text.into()),
        Value::Number(number) => Some(number.to_string().into()),
        // Caddy lists the values of a header.
        Value::Array(values) => text(values.first()?),
        Value::Null => Some("".into()),
        _ => None,
    }
}

impl LineFormat for JsonLines {
    fn name(&self) -> &'static str {
        "JSON lines"
    }

    fn traffic(&self) -> Traffic {
        Traffic::Web
    }

    fn takes(&self, flag: Flag) -> bool {
        flag == Flag::Field
    }

    fn is_request(&mut self, line: &str) -> bool {
        line.contains("\":")
    }

    fn chosen_fields(&self) -> Option<String> {
        self.reading.chosen.clone()
    }

    fn has_connections(&self) -> bool {
        self.reading.has_connections()
    }

    fn check(&self) -> Result<(), Error> {
        self.reading.check()
    }

    fn parse(&mut self, line: &str, _: u64) -> Result<Option<Record>, Flaw> {
        if matches!(line.trim(), "[" | "]") || line.trim_start().starts_with('#') {
            return Ok(None);
        }
        let object = object(line).ok_or("it is not a JSON object")?;
        let values = self.paths.each_ref().map(|path| {
            let (first, rest) = path.as_ref()?.split_first()?;
            text(
                rest.iter()
                    .try_fold(object.get(first)?, |value, key| value.get(key))?,
            )
        });
        let values = values.each_ref().map(Option::as_deref);
        if values[Role::Bytes as usize].is_none() {
            // The server's own messages may stand among the requests.
            let is_message = ["level", "msg"].iter().any(|&key| object.contains_key(key));
            return if is_message {
                Ok(None)
            } else {
                Err("it has no size".into())
            };
        }
        let stamp = self
            .reading
            .stamp(values[Role::Time as usize].ok_or("it has no time")?)?;
        self.reading.record(stamp, values).map(Some)
    }
}
