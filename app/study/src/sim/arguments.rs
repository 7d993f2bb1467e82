//! Arguments for a kernel that works on bytes: the user's, or else seeded ones.

use cyclesmith_lang::Diagnostic;
use cyclesmith_lang::kernel::{Entry, Length, Parameter, Role, roles};

use super::job::{entries, inputs};
use super::{Job, Kernel, MAX_BYTES, Message, Request};
use crate::Error;
use crate::trial::seeded;

type Arguments = Vec<Vec<u8>>;

const KEY_SEED: u64 = 1;
const IV_SEED: u64 = 2;
const MESSAGE_SEED: u64 = 3;
const ASSOCIATED_SEED: u64 = 4;
const OTHER_SEED: u64 = 5;

/// The longest allowed length up to `wanted`, or else the shortest.
fn nearest(length: Length, wanted: usize) -> usize {
    match length {
        Length::Fixed(fixed) => fixed,
        Length::Range { min, max, step } => {
            match min + wanted.min(max.unwrap_or(wanted)).saturating_sub(min) / step * step {
                0 if wanted > 0 && length.allows(step) => step,
                length => length,
            }
        }
        Length::SameAs(_) => wanted,
    }
}

/// An operation's inputs, each with what it is for.
pub(super) fn input_roles(entry: &Entry) -> Result<Vec<(&Parameter, Role)>, Error> {
    let all = entry.parameters.iter().zip(roles(&entry.parameters)?);
    Ok(all.filter(|&(_, role)| role != Role::Output).collect())
}

fn takes_a_tag(inputs: &[(&Parameter, Role)]) -> bool {
    (inputs.iter()).any(|&(parameter, role)| role == Role::Fixed && parameter.name == "tag")
}

/// Those of key setup, and those of the operation.
pub(super) fn arguments(
    kernel: &Kernel,
    setup: Option<&Entry>,
    entry: &Entry,
    mut request: Request,
) -> Result<(Arguments, Arguments), Error> {
    let name = &kernel.subject.name;
    let operands = input_roles(entry)?;
    if operands.is_empty() {
        let origin = kernel.program.origin(entry.origin);
        return Err(
            Diagnostic::new(format!("`{}` takes no message to time", entry.name))
                .at(origin.location.clone())
                .help("add a parameter such as `input: &[u8]`")
                .into(),
        );
    }
    if takes_a_tag(&operands) && request.tag.is_none() {
        seal(kernel, entry, &mut request)?;
    }
    let mut supply = Supply {
        name,
        own_key: request.key.is_some(),
        key_len: (kernel.subject.algorithm).map_or(16, |algorithm| algorithm.key_len()),
        key: request.key,
        iv: request.iv,
    };
    let for_setup = match setup.map(inputs).unwrap_or_default()[..] {
        [] => Vec::new(),
        [key] => vec![supply.key(key.length)?],
        [key, iv] => vec![supply.key(key.length)?, supply.iv(iv.length)?],
        [_, _, third, ..] => {
            return Err(Diagnostic::new("key setup takes at most a key and an IV")
                .at(third.location.clone())
                .help("make this a parameter of the operation")
                .into());
        }
    };

    let mut for_operation: Arguments = Vec::new();
    let mut message = Some(request.input);
    for &(parameter, role) in &operands {
        let length = match parameter.length {
            Length::SameAs(other) => {
                let earlier = entry.parameters[..other].iter().filter(|each| !each.output);
                Length::Fixed(for_operation[earlier.count()].len())
            }
            length => length,
        };
        for_operation.push(match (role, &*parameter.name) {
            (Role::Message, _) => {
                let message = message.take().unwrap_or_default();
                data("the message", MESSAGE_SEED, entry, length, message)?
            }
            (Role::AssociatedData, _) => {
                let given = request.associated_data.take().unwrap_or(Message::About(0));
                data("the associated data", ASSOCIATED_SEED, entry, length, given)?
            }
            (_, "key") if for_setup.is_empty() => supply.key(length)?,
            (_, "iv" | "nonce") if for_setup.len() < 2 => supply.iv(length)?,
            (_, "tag") => supply.or_seeded("tag", OTHER_SEED, length, request.tag.take())?,
            _ => seeded(OTHER_SEED, nearest(length, 0)),
        });
    }
    let is_some_data = |given: Message| match given {
        Message::Given(bytes) => !bytes.is_empty(),
        Message::Seeded(bytes) | Message::About(bytes) => bytes > 0,
    };
    let unused = [
        ("key", supply.key.is_some()),
        ("IV", supply.iv.is_some()),
        (
            "associated data",
            request.associated_data.is_some_and(is_some_data),
        ),
        ("tag as an input", request.tag.is_some()),
    ];
    match unused.into_iter().find(|&(_, is_left)| is_left) {
        Some((what, _))
            if request.tag.is_some()
                && kernel
                    .program
                    .entry("decrypt")
                    .is_some_and(|other| other.name != entry.name) =>
        {
            Err(Error::Usage(format!(
                "{name} takes no {what} in `{}`; did you mean `--decrypt`?",
                entry.name
            )))
        }
        Some((what, _)) => Err(Error::Usage(format!("{name} takes no {what}"))),
        None => Ok((for_setup, for_operation)),
    }
}

/// Gives an operation that verifies a tag a message and a tag that belong together, since it may
/// do less work for a forgery. They come from the entry point that has the output `tag`.
fn seal(kernel: &Kernel, entry: &Entry, request: &mut Request) -> Result<(), Error> {
    let is_tag = |parameter: &Parameter| parameter.output && parameter.name == "tag";
    let mut all = super::job::operations(&kernel.program);
    let Some(sealer) = all.find(|other| other.parameters.iter().any(is_tag)) else {
        return Ok(());
    };
    if matches!(request.input, Message::Given(_)) || takes_a_tag(&input_roles(sealer)?) {
        return Err(Error::Usage(format!(
            "`{}` takes the message's tag; pass `--tag-hex`",
            entry.name
        )));
    }
    let sealing = Request {
        operation: Some(sealer.name.clone()),
        ..request.clone()
    };
    let job = Job::new(kernel, sealing)?;
    let lengths = sealer.lengths(&job.inputs()).map_err(Error::Failed)?;
    let mut rest = &job.expected[..];
    for (parameter, length) in sealer.parameters.iter().zip(lengths) {
        if !parameter.output {
            continue;
        }
        let output = rest.split_off(..length).unwrap_or_default().to_vec();
        if is_tag(parameter) {
            request.tag = Some(output);
        } else if length as u64 == job.bytes() {
            request.input = Message::Given(output);
        }
    }
    Ok(())
}

/// The user's key and IV, until a parameter takes them.
struct Supply<'a> {
    name: &'a str,
    own_key: bool,
    key_len: usize,
    key: Option<Vec<u8>>,
    iv: Option<Vec<u8>>,
}

impl Supply<'_> {
    fn key(&mut self, length: Length) -> Result<Vec<u8>, Error> {
        let given = self.key.take();
        self.or_seeded("key", KEY_SEED, length, given)
    }

    fn iv(&mut self, length: Length) -> Result<Vec<u8>, Error> {
        match self.iv.take() {
            // A made-up IV beside the user's key would give bytes that nobody could decrypt.
            None if self.own_key => Err(Error::Usage(format!(
                "{} needs an IV of {length}; pass `--iv`",
                self.name
            ))),
            given => self.or_seeded("IV", IV_SEED, length, given),
        }
    }

    fn or_seeded(
        &self,
        what: &str,
        seed: u64,
        length: Length,
        given: Option<Vec<u8>>,
    ) -> Result<Vec<u8>, Error> {
        match given {
            None => Ok(seeded(seed, nearest(length, self.key_len))),
            Some(given) if length.allows(given.len()) => Ok(given),
            Some(given) => Err(Error::Usage(format!(
                "the {what} is {} bytes long, but {} takes {length}",
                given.len(),
                self.name
            ))),
        }
    }
}

fn data(
    what: &str,
    seed: u64,
    entry: &Entry,
    length: Length,
    given: Message,
) -> Result<Vec<u8>, Error> {
    let refusal = |bytes: usize| {
        format!(
            "{what} is {bytes} bytes long, but `{}` takes {length}, and nothing is padded",
            entry.name
        )
    };
    match given {
        Message::Seeded(bytes) | Message::About(bytes) if bytes > MAX_BYTES => Err(Error::Usage(
            format!("at most {} MiB can be simulated", MAX_BYTES >> 20),
        )),
        Message::About(bytes) => Ok(seeded(seed, nearest(length, bytes as usize))),
        Message::Seeded(bytes) if length.allows(bytes as usize) => Ok(seeded(seed, bytes as usize)),
        Message::Seeded(bytes) => Err(Error::Usage(refusal(bytes as usize))),
        Message::Given(bytes) if length.allows(bytes.len()) => Ok(bytes),
        Message::Given(bytes) => Err(Error::Failed(refusal(bytes.len()))),
    }
}

/// `message`, cut or padded with zeros to the nearest length that `operation` takes. An operation
/// that verifies a tag gets only its length, since the message has no tag.
pub(crate) fn fitted(
    kernel: &Kernel,
    operation: Option<&str>,
    message: &[u8],
) -> Result<Message, Error> {
    let operands = input_roles(entries(kernel, operation)?.1)?;
    if takes_a_tag(&operands) {
        return Ok(Message::About(message.len() as u64));
    }
    let mut message = message.to_vec();
    if let Some((parameter, _)) = operands.iter().find(|&&(_, role)| role == Role::Message) {
        message.resize(nearest(parameter.length, message.len()), 0);
    }
    Ok(Message::Given(message))
}
