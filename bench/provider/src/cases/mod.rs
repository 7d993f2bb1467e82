//! The operations that are raced. A row of the table gathers the cases of one algorithm.

mod ciphers;
mod derived;
mod exchanges;
mod hashes;
mod signatures;
mod tls;

use std::cell::LazyCell;

use cyclesmith_measure::Work;

use crate::side::Side;

/// The longest message, and the one whose ratio every row shows.
pub(crate) const LONG: usize = 16384;

pub(crate) struct Row {
    pub(crate) name: String,
    /// Whether it shows the cost of an algorithm that the provider's defaults leave to OpenSSL.
    pub(crate) optional: bool,
    /// Whether it needs OpenSSL 3.5 or later.
    pub(crate) is_recent: bool,
    /// Whether a loss fails the race. Saving a new key happens once in its life, and always takes a copy.
    pub(crate) is_judged: bool,
    /// The first is the headline, such as the longest message under a key that is already set.
    pub(crate) cases: Vec<Case>,
}

pub(crate) struct Case {
    pub(crate) name: String,
    pub(crate) enter: Box<dyn Fn(&'static Side) -> Entrant>,
}

pub(crate) struct Entrant {
    /// What its first call made, if that isn't random. Both sides must make the same.
    pub(crate) output: Vec<u8>,
    pub(crate) work: Work<'static>,
}

impl Row {
    fn new(name: impl Into<String>, optional: bool, cases: impl IntoIterator<Item = Case>) -> Self {
        let (name, cases): (String, _) = (name.into(), cases.into_iter().collect());
        Self {
            is_recent: name.contains("ML"),
            is_judged: true,
            name,
            optional,
            cases,
        }
    }
}

impl Case {
    fn new(name: impl Into<String>, enter: impl Fn(&'static Side) -> Entrant + 'static) -> Self {
        let (name, enter) = (name.into(), Box::new(enter));
        Self { name, enter }
    }
}

impl Entrant {
    /// `call` returns how many bytes at [`Buffers::output`] are to be compared.
    fn new(mut call: impl FnMut() -> usize + 'static) -> Self {
        let len = call();
        // SAFETY: the buffer is never freed, and no call is running.
        let output = unsafe { std::slice::from_raw_parts(Buffers::get().output, len) }.to_vec();
        Self {
            output,
            work: Work::new(call),
        }
    }
}

/// Both sides use the same addresses, so that neither gains from its allocator's luck. Each buffer
/// has room for a long message and its padding.
#[derive(Clone, Copy)]
struct Buffers {
    message: *const u8,
    output: *mut u8,
    /// The message encrypted under each of two keys.
    ciphertexts: [*mut u8; 2],
}

impl Buffers {
    fn get() -> Self {
        thread_local!(static BUFFERS: LazyCell<Buffers> = LazyCell::new(Buffers::new));
        BUFFERS.with(|buffers| **buffers)
    }

    fn new() -> Self {
        // Apart by half a page, so that a load never waits for a store that only looks the same.
        let [message, output, first, second] = [0, 2048, 0, 0].map(|offset| {
            let bytes = (0..2 * LONG).map(|index| (index % 251) as u8);
            let storage = bytes.collect::<Vec<_>>().leak();
            let page = storage.as_ptr().align_offset(4096);
            storage[page + offset..].as_mut_ptr()
        });
        Self {
            message,
            output,
            ciphertexts: [first, second],
        }
    }
}

/// `lengths` has [`LONG`] first.
pub(crate) fn rows(lengths: &[usize]) -> Vec<Row> {
    let rows = [
        ciphers::rows,
        hashes::rows,
        derived::rows,
        signatures::rows,
        exchanges::rows,
        tls::rows,
    ];
    rows.into_iter().flat_map(|rows| rows(lengths)).collect()
}
