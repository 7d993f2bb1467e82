//! The hashes and MACs that the library offers as a type of their own: SHAKE, Ascon's and Poly1305.

use cyclesmith_crypto::hazmat::Poly1305;
use cyclesmith_crypto::{Backend, Error, Xof, XofHasher, ascon};

use super::{Digest, DigestKey, DigestStream};
use crate::Tag;

/// A message's state, which is copied to start another.
pub(crate) trait State: Clone + 'static {
    fn update(&mut self, piece: &[u8]);
    fn finish(self, output: &mut [u8]);

    /// For a MAC, whether `tag` is the message's.
    fn verify(self, _tag: &[u8]) -> Option<bool> {
        None
    }
}

type Start<S> = Box<dyn Fn(Backend, &[u8]) -> Result<S, Error> + Send + Sync>;

pub(crate) struct Streamed<S> {
    key_len: usize,
    output_len: usize,
    backends: Vec<Backend>,
    start: Start<S>,
}

/// `output_len` is the shortest that has its full resistance to collisions.
pub(crate) fn shake(xof: Xof, output_len: usize) -> Streamed<XofHasher> {
    let start = Box::new(move |backend, _: &[u8]| XofHasher::with_backend(xof, backend));
    Streamed {
        key_len: 0,
        output_len,
        backends: xof.backends(),
        start,
    }
}

pub(crate) fn ascon<S: Default>() -> Streamed<S> {
    let start = Box::new(|backend, _: &[u8]| match backend {
        Backend::Scalar => Ok(S::default()),
        _ => Err(Error::BackendUnavailable(backend)),
    });
    Streamed {
        key_len: 0,
        output_len: 32,
        backends: vec![Backend::Scalar],
        start,
    }
}

pub(crate) fn poly1305() -> Streamed<Poly1305> {
    let start = Box::new(Poly1305::with_backend);
    Streamed {
        key_len: 32,
        output_len: 16,
        backends: Poly1305::backends(),
        start,
    }
}

impl<S: State> Digest for Streamed<S> {
    fn key_len(&self) -> usize {
        self.key_len
    }

    fn output_len(&self) -> usize {
        self.output_len
    }

    fn backends(&self) -> Vec<Backend> {
        self.backends.clone()
    }

    fn key(&self, backend: Option<Backend>, key: &[u8]) -> Result<Box<dyn DigestKey>, Error> {
        let backend = backend.unwrap_or(self.backends[0]);
        Ok(Box::new(Begun {
            state: (self.start)(backend, key)?,
            output_len: self.output_len,
            backend,
        }))
    }
}

/// As a key, it has taken no message.
#[derive(Clone)]
struct Begun<S> {
    state: S,
    output_len: usize,
    backend: Backend,
}

impl<S: State> Begun<S> {
    fn with(&self, message: &[u8]) -> S {
        let mut state = self.state.clone();
        state.update(message);
        state
    }
}

impl<S: State> DigestKey for Begun<S> {
    fn backend(&self) -> Backend {
        self.backend
    }

    fn digest(&self, message: &[u8], output: &mut Tag) {
        self.with(message).finish(&mut output[..self.output_len]);
    }

    fn stream(&self) -> Box<dyn DigestStream> {
        Box::new(self.clone())
    }

    fn verify(&self, message: &[u8], tag: &[u8]) -> Option<bool> {
        self.with(message).verify(tag)
    }
}

impl<S: State> DigestStream for Begun<S> {
    fn update(&mut self, piece: &[u8]) {
        self.state.update(piece);
    }

    fn digest(&self, output: &mut Tag) {
        DigestKey::digest(self, &[], output);
    }
}

macro_rules! state {
    ($($state:ty: |$this:ident, $output:ident| $finish:expr $(, $more:item)?;)+) => {$(
        impl State for $state {
            fn update(&mut self, piece: &[u8]) {
                Self::update(self, piece);
            }

            fn finish(self, $output: &mut [u8]) {
                let $this = self;
                $finish;
            }

            $($more)?
        }
    )+};
}

state! {
    XofHasher: |hasher, output| hasher.finish().read(output);
    ascon::Xof128: |hasher, output| hasher.finish().read(output);
    ascon::Hash256: |hasher, output| output.copy_from_slice(&hasher.finish());
    Poly1305: |mac, output| output.copy_from_slice(&mac.finish()), fn verify(self, tag: &[u8]) -> Option<bool> {
        Some(Self::verify(self, tag).is_ok())
    };
}
