//! A key and a message, with the result that the interpreter and the native library agree on.

use cyclesmith_lang::kernel::{Entry, Interpreter, Parameter, Program, Role};

use super::arguments::{arguments, input_roles};
use super::{Kernel, native, sample};
use crate::{Error, unknown};

/// The longest message that is simulated.
pub const MAX_BYTES: u64 = 64 << 20;

/// What the user gave. What they left out is seeded, and so the same in every run.
#[derive(Clone, Debug, Default)]
pub struct Request {
    pub key: Option<Vec<u8>>,
    pub iv: Option<Vec<u8>>,
    pub input: Message,
    /// As little as the operation takes, unless given.
    pub associated_data: Option<Message>,
    /// For an operation that verifies one.
    pub tag: Option<Vec<u8>>,
    /// Whether the inputs and outputs start in the caches.
    pub warm: bool,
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
    /// What each of those is for, unless it is sampled.
    roles: Vec<Role>,
    pub(crate) warm: bool,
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
    let sampled = (kernel.sample().into_iter().flat_map(sample::subjects))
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
        let (name, warm) = (&kernel.subject.name, request.warm);
        let mut roles = Vec::new();
        let (arguments, inputs) = match kernel.sample() {
            Some(_) if request.associated_data.is_some() || request.tag.is_some() => {
                return Err(Error::Usage(format!(
                    "{name} takes no associated data or tag"
                )));
            }
            Some(test) => sample::arguments(kernel, test, setup, entry, request)?,
            None => {
                roles.extend(input_roles(entry)?.into_iter().map(|(_, role)| role));
                arguments(kernel, setup, entry, request)?
            }
        };
        let mut job = Job {
            setup: setup.map(|setup| (setup.name.clone(), arguments)),
            operation: entry.name.clone(),
            lengths: inputs.iter().map(Vec::len).collect(),
            input: inputs.concat(),
            roles,
            warm,
            is_sampled: kernel.sample().is_some(),
            expected: Vec::new(),
        };
        job.expected = job.interpret(kernel)?;
        Ok(job)
    }

    /// The message's length, which is 0 for an operation on numbers.
    pub fn bytes(&self) -> u64 {
        self.argument(Role::Message)
            .map_or(0, |message| message.len() as u64)
    }

    /// The associated data's length, if the operation takes any.
    pub fn ad_bytes(&self) -> Option<u64> {
        Some(self.argument(Role::AssociatedData)?.len() as u64)
    }

    /// The message, or the first input of an operation on numbers.
    pub(super) fn message(&self) -> &[u8] {
        (self
            .argument(Role::Message)
            .or(self.inputs().first().copied()))
        .unwrap_or_default()
    }

    fn argument(&self, wanted: Role) -> Option<&[u8]> {
        let place = self.roles.iter().position(|&role| role == wanted)?;
        Some(self.inputs()[place])
    }

    /// The operation's arguments.
    pub(super) fn inputs(&self) -> Vec<&[u8]> {
        sample::split(&self.input, &self.lengths)
    }

    /// The same key, associated data and operation on a seeded message of about `bytes`.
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
                associated_data: (self.argument(Role::AssociatedData))
                    .map(|bytes| Message::Given(bytes.into())),
                tag: None,
                warm: self.warm,
                operation: Some(self.operation.clone()),
            },
        )
    }

    /// Whether another kernel has this job's entry points, and gives its result.
    pub(crate) fn suits(&self, kernel: &Kernel) -> Result<bool, Error> {
        let (setup, _) = entries(kernel, Some(&self.operation))?;
        let same_setup =
            setup.map(|entry| &entry.name) == self.setup.as_ref().map(|(name, _)| name);
        Ok(same_setup && self.interpret(kernel)? == self.expected)
    }

    fn interpret(&self, kernel: &Kernel) -> Result<Vec<u8>, Error> {
        let given = self.setup.iter().flat_map(|(_, arguments)| arguments);
        let arguments: Vec<&[u8]> = given.map(Vec::as_slice).collect();
        // The library goes first, since it says what is wrong with a key or an input.
        let native = (kernel.subject.reference())
            .map(|algorithm| native::judge(algorithm, &self.operation, &arguments, &self.inputs()))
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
        if native.is_some_and(|is_right| !is_right(&output)) {
            return Err(Error::Mismatch(format!(
                "the kernel and the native library disagree on {}; this is a fault in Cyclesmith",
                kernel.subject.name
            )));
        }
        Ok(output)
    }
}
