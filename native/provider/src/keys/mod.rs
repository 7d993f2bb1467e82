//! Public keys.
//!
//! Whoever offers an operation must hold its keys, and OpenSSL never falls back for a missing function. So
//! each of our keys and contexts can turn into one of the default provider's, called *stock*, which then gets
//! every call and checks every setting. Only the usual calls on the usual keys never need to.

mod exchange;
mod family;
mod generator;
mod key;
mod key_calls;
mod operation;
mod parts;
mod signature;
mod table;

use std::ffi::{CStr, c_int};
use std::sync::OnceLock;

pub(crate) use self::family::Family;
pub(crate) use self::key::Key;
use self::key::Lazy;
pub(crate) use self::table::Table;
use crate::ffi::{Algorithm, Dispatch, Opaque, Sibling};
use crate::provider::Provider;
use crate::rsa;

const MANAGEMENT: c_int = 10;
const EXCHANGE: c_int = 11;
pub(crate) const SIGNATURE: c_int = 12;
const ENCAPSULATION: c_int = 14;
pub(crate) const OPERATIONS: [c_int; 4] = [MANAGEMENT, EXCHANGE, SIGNATURE, ENCAPSULATION];

pub(crate) struct Keys {
    /// They are freed through the default provider, so they come before it.
    stock: OnceLock<Stock>,
    pub(crate) sibling: Box<Sibling>,
    offered: Vec<Family>,
}

/// What the default provider has of each family, and what we offer in its image.
struct Stock {
    context: Opaque,
    /// By family, and then as in [`OPERATIONS`].
    tables: Vec<[Table; 4]>,
    /// Keys with no numbers, which answer for every key of their kind. By family, and then by curve.
    blanks: Vec<[Lazy; 2]>,
    lists: [Vec<Algorithm>; 4],
    _our_tables: Vec<Vec<Dispatch>>,
}

impl Keys {
    pub(crate) fn new(sibling: Box<Sibling>, offered: Vec<Family>) -> Self {
        let stock = OnceLock::new();
        Self {
            stock,
            sibling,
            offered,
        }
    }

    /// `None` while there is no default provider to lean on.
    pub(crate) fn algorithms(&self, operation: c_int) -> Option<&[Algorithm]> {
        let context = self.sibling.context()?;
        let stock = self.stock.get_or_init(|| self.mirror(context));
        Some(&stock.lists[place_of(operation)])
    }

    /// Each version of OpenSSL has its own algorithms, names and functions.
    fn mirror(&self, context: Opaque) -> Stock {
        let mut tables = vec![[Table::EMPTY; 4]; Family::ALL.len()];
        let (mut lists, mut our_tables) = (<[Vec<_>; 4]>::default(), Vec::new());
        for &family in &self.offered {
            for (place, operation) in OPERATIONS.into_iter().enumerate() {
                let Some((name, ours, shared)) = calls(family, operation) else {
                    continue;
                };
                let Some((names, functions)) = self.sibling.find(operation, name) else {
                    continue;
                };
                // SAFETY: it is the default provider's table, which is whole.
                let table = unsafe { Table::read(functions) };
                let mirrored = table.mirror(ours, shared);
                lists[place].push(Algorithm::at(names, mirrored.as_ptr()));
                our_tables.push(mirrored);
                tables[family as usize][place] = table;
            }
        }
        lists.iter_mut().for_each(|list| list.push(Algorithm::END));
        Stock {
            context,
            tables,
            blanks: Family::ALL.iter().map(|_| Default::default()).collect(),
            lists,
            _our_tables: our_tables,
        }
    }
}

fn place_of(operation: c_int) -> usize {
    let place = OPERATIONS.iter().position(|&known| known == operation);
    place.expect("it is an operation on keys")
}

/// An algorithm's name, our functions for it, and those of the default provider that take no object.
type Calls = (&'static str, &'static [Dispatch], &'static [c_int]);

fn calls(family: Family, operation: c_int) -> Option<Calls> {
    fn of<const FAMILY: usize>(operation: c_int) -> Option<Calls> {
        let family = Family::ALL[FAMILY];
        let name = family.name();
        Some(match (operation, family) {
            (MANAGEMENT, _) => (name, key_calls::functions::<FAMILY>(), key_calls::SHARED),
            (SIGNATURE, Family::Rsa) => (name, rsa::FUNCTIONS, &[]),
            (SIGNATURE, Family::Ec) => {
                ("ECDSA", signature::functions::<FAMILY>(), signature::SHARED)
            }
            (SIGNATURE, _) if family.signs_messages() => {
                (name, signature::functions::<FAMILY>(), signature::SHARED)
            }
            (EXCHANGE, Family::Ec) => ("ECDH", exchange::agreement::<FAMILY>(), &[]),
            (EXCHANGE, Family::X25519) => (name, exchange::agreement::<FAMILY>(), &[]),
            (ENCAPSULATION, _) if family.encapsulates() => {
                (name, exchange::encapsulation::<FAMILY>(), &[])
            }
            _ => return None,
        })
    }
    // OpenSSL doesn't say which algorithm it asks about, so each has functions of its own.
    let each: [_; Family::ALL.len()] = [
        of::<0>, of::<1>, of::<2>, of::<3>, of::<4>, of::<5>, of::<6>, of::<7>, of::<8>, of::<9>,
        of::<10>,
    ];
    each[family as usize](operation)
}

impl Drop for Stock {
    fn drop(&mut self) {
        for (blanks, tables) in self.blanks.iter_mut().zip(&self.tables) {
            blanks.iter_mut().for_each(|blank| blank.free(&tables[0]));
        }
    }
}

impl Provider {
    fn stock(&self) -> &Stock {
        match self.keys.as_ref().and_then(|keys| keys.stock.get()) {
            Some(stock) => stock,
            None => unreachable!("keys are offered only once the default provider is known"),
        }
    }

    pub(crate) fn stock_context(&self) -> Opaque {
        self.stock().context
    }

    pub(crate) fn stock_table(&self, family: Family, operation: c_int) -> &Table {
        &self.stock().tables[family as usize][place_of(operation)]
    }
}

/// A C string that may be null.
///
/// # Safety
/// It is one, and stays as it is.
pub(crate) unsafe fn text<'a>(text: *const std::ffi::c_char) -> Option<&'a CStr> {
    // SAFETY: the caller's promise.
    (!text.is_null()).then(|| unsafe { CStr::from_ptr(text) })
}
