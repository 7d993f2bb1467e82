//! A key and a message, with the result that the interpreter and the native library agree on.

use cyclesmith_lang::kernel::{Entry, Interpreter, Length, Parameter, Program};

use super::{Kernel, native, sample};
use crate::trial::seeded;
use crate::{Error, unknown};

/// The longest message that is simulated.
pub const MAX_BYTES: u64 = 64 << 20;

/// What the user gave. What they left out is seeded, and so the same in every run.
#[derive(Clone, Debug, Default)]
pub struct Request {
    pub key: Option<Vec<u8>>,
    pub iv: Option<Vec<u8>>,
    pub input: Message,
    /// The entry point that takes the message: `encrypt`, or else the only one, unless named.
    pub operation: Option<String>,
}

#[derive(Clone, Debug)]
pub enum Message {
    Given(Vec<u8>),
    Seeded(u64),
    /// Seeded, and of the allowed length that is nearest to this one.
    About(u64),
}

impl Default for Message {
    fn default() -> Self {
        Self::About(4096)
    }
}

/// It holds for any build of the same subject.
#[derive(Clone, Debug)]
pub struct Job {
    /// The entry point for key setup, if there is one, and its arguments.
    pub(crate) setup: Option<(String, Vec<Vec<u8>>)>,
    pub operation: String,
    /// The message; or each of the operation's inputs, one after another.
    pub input: Vec<u8>,
    lengths: Vec<usize>,
    /// Whether it is one operation on numbers, whose cost is not by the byte.
    pub is_sampled: bool,
    pub(super) expected: Vec<u8>,
}

pub(super) fn inputs(entry: &Entry) -> Vec<&Parameter> {
    entry
        .parameters
        .iter()
        .filter(|parameter| !parameter.output)
        .collect()
}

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

/// The entry points that are not key setup.
pub(crate) fn operations(program: &Program) -> impl Iterator<Item = &Entry> {
    (program.entries.iter()).filter(|entry| !entry.name.starts_with("setup"))
}

/// The entry point that does key setup for `operation`, and the one that takes the message.
pub(super) fn entries<'a>(
    kernel: &'a Kernel,
    operation: Option<&str>,
) -> Result<(Option<&'a Entry>, &'a Entry), Error> {
    let program = &kernel.program;
    let all: Vec<&Entry> = operations(program).collect();
    let names = || all.iter().map(|entry| entry.name.as_str());
    let sampled = (kernel.sample().into_iter().flat_map(|test| &test.calls))
        .map(|call| call.entry.as_str())
        .find(|entry| names().any(|name| name == *entry));
    let wanted = operation.or(sampled).unwrap_or("encrypt");
    let entry = match (
        all.iter()
            .find(|entry| entry.name.eq_ignore_ascii_case(wanted)),
        &all[..],
    ) {
        (Some(entry), _) => entry,
        (None, [only]) if operation.is_none() => only,
        (None, []) => {
            return Err(Error::Failed(
                "the kernel has no entry point besides key setup; add `encrypt`".into(),
            ));
        }
        _ => {
            let advice = format!(
                "pass `--operation` with one of {}",
                names().collect::<Vec<_>>().join(", ")
            );
            return Err(unknown("entry point", wanted, names(), &advice));
        }
    };
    let setup = program
        .entry(&format!("setup_{}", entry.name))
        .or(program.entry("setup"));
    Ok((setup, entry))
}

impl Job {
    /// A seeded key, IV and message.
    pub fn standard(kernel: &Kernel, bytes: u64, decrypt: bool) -> Result<Self, Error> {
        let operation = decrypt.then(|| "decrypt".to_owned());
        Self::new(
            kernel,
            Request {
                input: Message::Seeded(bytes),
                operation,
                ..Request::default()
            },
        )
    }

    pub fn new(kernel: &Kernel, request: Request) -> Result<Self, Error> {
        let (setup, entry) = entries(kernel, request.operation.as_deref())?;
        let (arguments, inputs) = match kernel.sample() {
            Some(test) => sample::arguments(&kernel.subject.name, test, setup, entry, request)?,
            None => (
                setup_arguments(kernel, setup, request.key, request.iv)?,
                vec![message(entry, request.input)?],
            ),
        };
        let mut job = Job {
            setup: setup.map(|setup| (setup.name.clone(), arguments)),
            operation: entry.name.clone(),
            lengths: inputs.iter().map(Vec::len).collect(),
            input: inputs.concat(),
            is_sampled: kernel.sample().is_some(),
            expected: Vec::new(),
        };
        job.expected = job.interpret(kernel)?;
        Ok(job)
    }

    /// The message's length, which is 0 for an operation on numbers.
    pub fn bytes(&self) -> u64 {
        if self.is_sampled {
            0
        } else {
            self.input.len() as u64
        }
    }

    /// The operation's arguments.
    pub(super) fn inputs(&self) -> Vec<&[u8]> {
        sample::split(&self.input, &self.lengths)
    }

    /// The same key and operation on a seeded message of about `bytes`.
    pub(crate) fn resized(&self, kernel: &Kernel, bytes: u64) -> Result<Self, Error> {
        let mut arguments = self
            .setup
            .iter()
            .flat_map(|(_, arguments)| arguments)
            .cloned();
        let (key, iv) = (arguments.next(), arguments.next());
        Self::new(
            kernel,
            Request {
                key,
                iv,
                input: Message::About(bytes),
                operation: Some(self.operation.clone()),
            },
        )
    }

    fn interpret(&self, kernel: &Kernel) -> Result<Vec<u8>, Error> {
        let given = self.setup.iter().flat_map(|(_, arguments)| arguments);
        let arguments: Vec<&[u8]> = given.map(Vec::as_slice).collect();
        // The library goes first, since it says what is wrong with a key or an input.
        let native = (kernel.subject.reference())
            .map(|algorithm| native::output(algorithm, &self.operation, &arguments, &self.inputs()))
            .transpose()?;
        let run = |program| -> Result<Vec<u8>, Error> {
            let mut interpreter = Interpreter::new(program);
            if let Some((setup, _)) = &self.setup {
                interpreter.call(setup, &arguments)?;
            }
            Ok(interpreter.call(&self.operation, &self.inputs())?.concat())
        };
        let output = run(&kernel.program)?;
        if let Some(off_chip) = &kernel.off_chip
            && run(off_chip)? != output
        {
            return Err(Error::Failed(format!(
                "{} gives a different result with its tables on chip, because those hold only one cipher and one key \
                 at a time; pass `--param on_chip=0`",
                kernel.subject.name
            )));
        }
        if native.is_some_and(|native| native != output) {
            return Err(Error::Mismatch(format!(
                "the kernel and the native library disagree on {}; this is a fault in Cyclesmith",
                kernel.subject.name
            )));
        }
        Ok(output)
    }
}

fn setup_arguments(
    kernel: &Kernel,
    setup: Option<&Entry>,
    key: Option<Vec<u8>>,
    iv: Option<Vec<u8>>,
) -> Result<Vec<Vec<u8>>, Error> {
    let name = &kernel.subject.name;
    let parameters = setup.map(inputs).unwrap_or_default();
    if parameters.len() > 2 {
        return Err(Error::Failed(format!(
            "the key setup of {name} takes more than a key and an IV"
        )));
    }
    let key_len = kernel
        .subject
        .algorithm
        .map_or(16, |algorithm| algorithm.key_len());
    let own_key = key.is_some();
    let mut arguments = Vec::new();
    for (place, (what, given)) in [("key", key), ("IV", iv)].into_iter().enumerate() {
        let length = parameters.get(place).map(|parameter| parameter.length);
        arguments.push(match (length, given) {
            (None, None) => continue,
            (None, Some(_)) => return Err(Error::Usage(format!("{name} takes no {what}"))),
            (Some(length), Some(given)) if length.allows(given.len()) => given,
            (Some(length), Some(given)) => {
                return Err(Error::Usage(format!(
                    "the {what} is {} bytes long, but {name} takes {length}",
                    given.len()
                )));
            }
            // A made-up IV beside the user's key would give bytes that nobody could decrypt.
            (Some(length), None) if own_key => {
                return Err(Error::Usage(format!(
                    "{name} needs an IV of {length}; pass `--iv`"
                )));
            }
            (Some(length), None) => seeded(place as u64 + 1, nearest(length, key_len)),
        });
    }
    Ok(arguments)
}

fn message(entry: &Entry, message: Message) -> Result<Vec<u8>, Error> {
    let [Parameter { length, .. }] = inputs(entry)[..] else {
        return Err(Error::Failed(format!(
            "`{}` must take one input, the message",
            entry.name
        )));
    };
    let refusal = |bytes: usize| {
        format!(
            "the message is {bytes} bytes long, but `{}` takes {length}, and nothing is padded",
            entry.name
        )
    };
    match message {
        Message::Seeded(bytes) | Message::About(bytes) if bytes > MAX_BYTES => Err(Error::Usage(
            format!("at most {} MiB can be simulated", MAX_BYTES >> 20),
        )),
        Message::About(bytes) => Ok(seeded(3, nearest(*length, bytes as usize))),
        Message::Seeded(bytes) if length.allows(bytes as usize) => Ok(seeded(3, bytes as usize)),
        Message::Seeded(bytes) => Err(Error::Usage(refusal(bytes as usize))),
        Message::Given(bytes) if length.allows(bytes.len()) => Ok(bytes),
        Message::Given(bytes) => Err(Error::Failed(refusal(bytes.len()))),
    }
}

/// `message`, cut or padded with zeros to the nearest length that `operation` takes.
pub(crate) fn fitted(
    kernel: &Kernel,
    operation: Option<&str>,
    message: &[u8],
) -> Result<Vec<u8>, Error> {
    let (_, entry) = entries(kernel, operation)?;
    let mut message = message.to_vec();
    if let Some(parameter) = inputs(entry).first() {
        message.resize(nearest(parameter.length, message.len()), 0);
    }
    Ok(message)
}
