//! The host's side of the co-processor: requests for its input queue, and results from its output
//! queue. `docs/papers/cryptomaniac.md` gives the formats.

use std::fmt::Write;

use crate::design::sources;
use crate::element::{host_address, words};
use crate::verilator::Bench;
use crate::{Design, Error};

/// Part of a session's context, at one of the simulator's addresses.
#[derive(Clone, Debug)]
pub struct Segment {
    pub address: u64,
    pub bytes: Vec<u8>,
    pub for_encrypt: bool,
    pub for_decrypt: bool,
    /// Goes back from the data memory to the keystore after each request.
    pub saved: bool,
}

#[derive(Clone, Debug)]
pub enum Request {
    Create {
        session: u16,
        context: Vec<Segment>,
    },
    Delete {
        session: u16,
    },
    Encrypt {
        session: u16,
        data: Vec<u8>,
    },
    Decrypt {
        session: u16,
        data: Vec<u8>,
    },
    /// Writes to one element's code, data or S-boxes.
    Load {
        element: u8,
        address: u64,
        bytes: Vec<u8>,
    },
    /// Sets where an element starts to encrypt and to decrypt, in instructions.
    Redirect {
        element: u8,
        handlers: [u32; 2],
    },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Status {
    Served,
    NoSession,
    TooLong,
    Malformed,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Reply {
    /// The place of its request in the list.
    pub tag: usize,
    pub status: Status,
    pub element: u8,
    pub data: Vec<u8>,
    /// When its first word left the output queue.
    pub cycle: u32,
}

/// How a slow host behaves: in how many of 256 cycles it offers no word, and accepts none.
#[derive(Clone, Copy, Debug, Default)]
pub struct Host {
    pub withholds: u8,
    pub refuses: u8,
}

fn bytes(words: impl IntoIterator<Item = u32>) -> Vec<u8> {
    words.into_iter().flat_map(u32::to_le_bytes).collect()
}

impl Segment {
    fn words(&self) -> impl Iterator<Item = u32> {
        let flags = [self.saved, self.for_encrypt, self.for_decrypt];
        let flags = flags
            .into_iter()
            .fold(0, |high, flag| high << 1 | u32::from(flag));
        let length = self.bytes.len().div_ceil(4) as u32;
        // A header without a length would end the context.
        let header = (length > 0).then(|| flags << 29 | length << 16 | host_address(self.address));
        header.into_iter().chain(words(&self.bytes))
    }
}

impl Request {
    fn words(&self, tag: usize) -> Result<Vec<u32>, Error> {
        let (operation, element, subject, payload) = match self {
            Self::Create { session, context } => (
                0,
                0,
                *session,
                bytes(context.iter().flat_map(Segment::words)),
            ),
            Self::Delete { session } => (1, 0, *session, Vec::new()),
            Self::Encrypt { session, data } => (2, 0, *session, data.clone()),
            Self::Decrypt { session, data } => (3, 0, *session, data.clone()),
            Self::Load {
                element,
                address,
                bytes,
            } => (4, *element, host_address(*address) as u16, bytes.clone()),
            Self::Redirect { element, handlers } => (5, *element, 0, bytes(*handlers)),
        };
        let (Ok(tag), Ok(length)) = (u16::try_from(tag), u16::try_from(payload.len())) else {
            return Err(Error::Unsupported(
                "a request's tag and length must each fit in 16 bits".into(),
            ));
        };
        let header = [
            operation << 28 | u32::from(element) << 16 | u32::from(tag),
            u32::from(subject) << 16 | u32::from(length),
        ];
        Ok(header.into_iter().chain(words(&payload)).collect())
    }
}

/// Serves the requests on a system's RTL within `cycles`, and gives the replies as they left.
pub fn serve(
    design: &Design,
    elements: u8,
    host: Host,
    requests: &[Request],
    cycles: u32,
) -> Result<Vec<Reply>, Error> {
    let mut parameters = design.parameters();
    parameters.push(("ELEMENTS", elements.to_string()));
    let bench = Bench::build(sources!("bench": "system_bench")[0], &parameters)?;
    let mut script = format!(
        "{:x} {cycles:x} {:x} {:x}\n",
        requests.len(),
        host.withholds,
        host.refuses
    );
    for (tag, request) in requests.iter().enumerate() {
        for word in request.words(tag)? {
            let _ = writeln!(script, "{word:x}");
        }
    }
    let log = bench.run(&script)?;
    let mut log = log
        .iter()
        .filter_map(|(_, numbers)| Some((*numbers.first()?, *numbers.get(1)?)));
    let mut replies = Vec::new();
    while let (Some((cycle, header)), Some((_, length))) = (log.next(), log.next()) {
        let mut data = bytes(
            log.by_ref()
                .take(length.div_ceil(4) as usize)
                .map(|(_, word)| word),
        );
        if data.len() < length as usize {
            break;
        }
        data.truncate(length as usize);
        let status = match header >> 28 {
            0 => Status::Served,
            1 => Status::NoSession,
            2 => Status::TooLong,
            _ => Status::Malformed,
        };
        replies.push(Reply {
            tag: header as usize & 0xffff,
            status,
            element: (header >> 16) as u8,
            data,
            cycle,
        });
    }
    if replies.len() < requests.len() {
        let (served, asked) = (replies.len(), requests.len());
        return Err(Error::Failed(format!(
            "the system served {served} of {asked} requests in {cycles} cycles"
        )));
    }
    Ok(replies)
}

/// One question for the request scheduler.
#[derive(Clone, Copy, Debug)]
pub struct Dispatch {
    /// A bit for each element.
    pub free: u32,
    pub session: u16,
}

/// For each case, from a reset, the element that the scheduler's RTL picks at each step, and
/// whether that element still holds the session.
pub fn dispatch(elements: u8, cases: &[Vec<Dispatch>]) -> Result<Vec<Option<(u32, bool)>>, Error> {
    let bench = Bench::build(
        sources!("bench": "scheduler_bench")[0],
        &[("ELEMENTS", elements.to_string())],
    )?;
    let mut script = String::new();
    for (step, Dispatch { free, session }) in cases.iter().flat_map(|case| case.iter().enumerate())
    {
        let _ = writeln!(script, "{} {free:x} {session:x}", u8::from(step == 0));
    }
    let choices = bench
        .run(&script)?
        .into_iter()
        .map(|(_, numbers)| match numbers[..] {
            [choice, holder] if choice != 0 => Some((choice.ilog2(), choice == holder)),
            _ => None,
        });
    Ok(choices.collect())
}
