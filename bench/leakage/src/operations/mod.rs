//! Everything that handles a secret, on each backend that this CPU has.

mod current;
mod library;
mod public_keys;
#[cfg(target_arch = "x86_64")]
mod rekeying;
mod symmetric;

use std::hint::black_box;

use cyclesmith_crypto::Backend;
use cyclesmith_crypto::public_key::Zeroizing;
use cyclesmith_registry::{self as registry, Family, with_portable};

use crate::residue::watched;
use crate::secrets::Secrets;

/// The part that is timed.
pub(crate) type Work = Box<dyn FnMut()>;

pub(crate) struct Operation {
    /// Ends with its backend.
    pub(crate) name: String,
    /// Ciphers that use tables don't claim it.
    pub(crate) constant_time: bool,
    pub(crate) compared: Compared,
    pub(crate) prepare: Box<dyn Fn(&mut Secrets) -> Work>,
}

/// What can be compared between runs on different secrets.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Compared {
    StepsAndTime,
    /// It draws random numbers until one fits, or is too long to step.
    Time,
    /// It shows how many nonces it discarded, and a fixed key always discards as many.
    Neither,
    /// Only what it leaves on the stack and in the registers.
    StackAlone,
}

/// Between them they reach every kernel's wide loop, narrow loop and tail.
const LENGTHS: [usize; 4] = [16, 48, 336, 4336];
/// More than any backend has lanes.
const SESSIONS: usize = 35;
/// Room for each session's message.
const SESSION_BYTES: usize = 320;

struct List(Vec<Operation>);

impl List {
    fn add<W: FnMut() + 'static>(
        &mut self,
        name: &str,
        backends: Vec<Backend>,
        constant_time: bool,
        compared: impl Fn(Backend) -> Compared,
        prepare: impl Fn(Backend, &mut Secrets) -> W + Copy + 'static,
    ) {
        self.0.extend(backends.into_iter().map(|backend| Operation {
            name: format!("{name} on {backend}"),
            constant_time,
            compared: compared(backend),
            prepare: Box::new(move |secrets| Box::new(prepare(backend, secrets))),
        }));
    }

    /// Work on a secret key and a secret message. Key setup is part of it.
    fn keyed(
        &mut self,
        name: &str,
        backends: Vec<Backend>,
        constant_time: bool,
        work: impl Fn(Backend, &[u8], &mut [u8]) + Copy + 'static,
    ) {
        for backend in with_portable(backends) {
            self.keyed_on(name, backend, constant_time, work);
        }
    }

    fn keyed_on(
        &mut self,
        name: &str,
        backend: Backend,
        constant_time: bool,
        work: impl Fn(Backend, &[u8], &mut [u8]) + Copy + 'static,
    ) {
        let prepare = move |backend, secrets: &mut Secrets| {
            let (key, mut message) = (secrets.bytes(200), secrets.bytes(SESSIONS * SESSION_BYTES));
            move || work(backend, black_box(&key), black_box(&mut message))
        };
        let compared = |_| Compared::StepsAndTime;
        self.add(name, vec![backend], constant_time, compared, prepare);
    }

    /// Work that claims only to clear the stack and the registers. It frees public numbers that
    /// differ with the key, so its heap can't be compared.
    fn stack_alone(
        &mut self,
        name: &str,
        backends: Vec<Backend>,
        work: impl Fn(Backend, &mut Secrets) + Copy + 'static,
    ) {
        let prepare = move |backend, secrets: &mut Secrets| {
            work(backend, secrets);
            || ()
        };
        self.add(name, backends, false, |_| Compared::StackAlone, prepare);
    }
}

pub(crate) fn all() -> Vec<Operation> {
    let mut list = List(Vec::new());
    // A control with none of the library in it: if this leaks, the check is at fault.
    list.keyed_on("control", Backend::Scalar, true, |_, _, message| {
        black_box(Zeroizing::new(message.to_vec()));
        watched(|| black_box(message.len()));
    });
    for algorithm in registry::all() {
        match &algorithm.family {
            Family::Cipher(cipher) => symmetric::add_cipher(&mut list, algorithm, &**cipher),
            Family::Aead(aead) => symmetric::add_aead(&mut list, algorithm, &**aead),
            Family::Digest(digest) => symmetric::add_digest(&mut list, algorithm, &**digest),
            Family::PublicKey(suite) if algorithm.representative => {
                public_keys::add(&mut list, &algorithm.name, suite);
            }
            Family::PublicKey(_) => {}
        }
    }
    #[cfg(target_arch = "x86_64")]
    rekeying::add(&mut list);
    library::add(&mut list);
    list.0
}

/// One fault for each check to find.
pub(crate) fn leaky() -> Vec<Operation> {
    let (mut list, scalar) = (List(Vec::new()), || vec![Backend::Scalar]);
    list.keyed("leaky branch", scalar(), true, |_, key, _| {
        black_box(key[1..].iter().position(|&byte| black_box(byte) != 0));
    });
    list.keyed("leaky address", scalar(), true, |_, key, message| {
        message[0] = black_box([7; 256])[usize::from(key[1])];
    });
    list.keyed("leaky division", scalar(), true, |_, key, _| {
        black_box(u32::from(key[1]) / black_box(3329));
    });
    list.keyed("leaky copy", scalar(), true, |_, key, _| {
        black_box(key.to_vec());
    });
    list.keyed("leaky stack", scalar(), true, |_, key, _| {
        watched(|| {
            black_box(&<[u8; 64]>::try_from(&key[..64]).unwrap());
        });
    });
    list.keyed("leaky register", scalar(), true, |_, key, message| {
        watched(|| message[..32].copy_from_slice(&key[..32]));
    });
    list.0
}
