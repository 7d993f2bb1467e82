//! The functions that OpenSSL calls on keys (provider-keymgmt(7)). "Passed on" means that the default provider
//! gets the call under the same contract, with its own objects in place of ours.

use std::ffi::c_int;
use std::ptr;
use std::sync::Arc;

use super::key::{Callback, Key, blank};
use super::parts::{DOMAIN, PAIR, PUBLIC, Parts, is_plain};
use super::table::stock;
use super::{Family, MANAGEMENT, generator};
use crate::ffi::{self, Dispatch, Opaque, Param, contained, dispatch, queries, settings};
use crate::memory;
use crate::provider::Provider;

/// The names of its operations, and the lists of what can be imported and exported.
pub(super) const SHARED: &[c_int] = &[20, 41, 43];

pub(super) fn functions<const FAMILY: usize>() -> &'static [Dispatch] {
    dispatch! {
        1 => new::<FAMILY>,
        2 => generator::new::<FAMILY>,
        3 => generator::set_template,
        4 => generator::set_params,
        5 => generator::list::<FAMILY, 5>,
        6 => generator::generate,
        7 => ffi::free::<generator::Generator>,
        10 => free,
        11 => get_params,
        12 => list::<FAMILY, 12>,
        13 => set_params,
        14 => list::<FAMILY, 14>,
        15 => generator::get_params,
        16 => generator::list::<FAMILY, 16>,
        21 => has,
        22 => validate,
        23 => matches,
        40 => import,
        42 => export,
        44 => duplicate,
    }
}

/// Answers from the library's form of `key` if `answer` can, and otherwise has `pass_on` take the stock key.
/// A null key, which is an empty one, fails as it does in OpenSSL.
fn either(
    key: Option<&Key>,
    answer: impl FnOnce(&Key, Parts) -> Option<c_int>,
    pass_on: impl FnOnce(&Key) -> Option<c_int>,
) -> c_int {
    let Some(key) = key else { return 0 };
    let work = || {
        Ok(key
            .whole()
            .and_then(|parts| answer(key, parts))
            .or_else(|| pass_on(key)))
    };
    key.provider.core.guard(work).flatten().unwrap_or(0)
}

fn live(stock: Opaque) -> Option<Opaque> {
    (!stock.is_null()).then_some(stock)
}

extern "C" fn new<const FAMILY: usize>(provider: &'static Provider) -> *const Key {
    let family = Family::ALL[FAMILY];
    Key::new(provider, family, Parts::Blank(family.kind()))
}

unsafe extern "C" fn free(key: *const Key) {
    if !key.is_null() {
        let _ = contained(|| {
            // SAFETY: by the contract, it is one of ours.
            drop(unsafe { Arc::from_raw(key) });
            Ok(())
        });
    }
}

extern "C" fn duplicate(key: &Key, selection: c_int) -> *const Key {
    let whole = key
        .whole()
        .filter(|_| key.family != Family::Ec || selection & DOMAIN != 0);
    match (whole, selection & PAIR) {
        (Some(parts), 0) => Key::new(key.provider, key.family, Parts::Blank(parts.kind())),
        (Some(parts), PAIR) => Key::new(key.provider, key.family, parts),
        _ => live(key.stock()).map_or(ptr::null(), |stock| {
            // SAFETY: passed on.
            let copy =
                unsafe { stock!(key.table(), 44, (stock => Opaque, selection => c_int) -> Opaque) };
            Key::wrap(key.provider, key.family, copy)
        }),
    }
}

extern "C" fn list<const FAMILY: usize, const ID: c_int>(provider: &Provider) -> *const Param {
    let table = provider.stock_table(Family::ALL[FAMILY], MANAGEMENT);
    // SAFETY: passed on.
    unsafe { stock!(table, ID, (provider.stock_context() => Opaque) -> *const Param) }
}

/// Whether every key of a kind has the same value for it.
fn is_constant(name: &[u8]) -> bool {
    matches!(
        name,
        b"bits"
            | b"security-bits"
            | b"security-category"
            | b"max-size"
            | b"group"
            | b"encoding"
            | b"point-format"
            | b"default-digest"
            | b"mandatory-digest"
    )
}

unsafe extern "C" fn get_params(key: Option<&Key>, params: *mut Param) -> c_int {
    // SAFETY: by the contract.
    let queries = || unsafe { queries(params) };
    let ask = |key: &Key, stock| {
        // SAFETY: passed on.
        Some(unsafe {
            stock!(key.table(), 11, (live(stock)? => Opaque, params => *mut Param) -> c_int)
        })
    };
    let answer = |key: &Key, parts: Parts| {
        if queries().all(|query| is_constant(query.key())) {
            return ask(key, blank(key.provider, key.family, parts.kind()?));
        }
        let is_value = |name: &[u8]| match name {
            b"pub" => key.family != Family::Ec,
            _ => name == b"encoded-pub-key" && !key.family.signs_messages(),
        };
        queries().all(|query| is_value(query.key())).then_some(())?;
        let value = parts.public()?.value();
        queries()
            .try_for_each(|query| query.copy_octets(&value))
            .ok()
            .map(|()| 1)
    };
    either(key, answer, |key| ask(key, key.stock()))
}

unsafe extern "C" fn set_params(key: Option<&Key>, params: *const Param) -> c_int {
    let answer = |key: &Key, parts: Parts| {
        // SAFETY: by the contract.
        let mut settings = unsafe { settings(params) };
        let (setting, kind) = (settings.next()?, parts.kind()?);
        let value = setting
            .octets()
            .ok()
            .filter(|value| key.family != Family::Ec || value.first() == Some(&4))?;
        let is_a_share = setting.key() == b"encoded-pub-key" && !key.family.signs_messages();
        (is_a_share && settings.next().is_none() && key.is_empty()).then_some(())?;
        key.fill(memory::keep(Parts::with_public(kind, value)?).ok()?);
        Some(1)
    };
    either(key, answer, |key| {
        let stock = live(key.stock_to_change())?;
        // SAFETY: passed on.
        Some(unsafe { stock!(key.table(), 13, (stock => Opaque, params => *const Param) -> c_int) })
    })
}

fn holds(parts: &Parts, selection: c_int) -> Option<c_int> {
    parts.kind()?;
    Some((selection & (DOMAIN | PAIR) & !parts.held() == 0).into())
}

extern "C" fn has(key: Option<&Key>, selection: c_int) -> c_int {
    either(
        key,
        |_, parts| holds(&parts, selection),
        |key| {
            let stock = live(key.stock())?;
            // SAFETY: passed on.
            Some(unsafe { stock!(key.table(), 21, (stock => Opaque, selection => c_int) -> c_int) })
        },
    )
}

/// The library checks a key when it makes it.
extern "C" fn validate(key: Option<&Key>, selection: c_int, depth: c_int) -> c_int {
    let answer = |_: &Key, parts| holds(&parts, selection).filter(|&holds| holds == 1);
    either(key, answer, |key| {
        let stock = live(key.stock())?;
        // SAFETY: passed on.
        Some(unsafe {
            stock!(key.table(), 22, (stock => Opaque, selection => c_int, depth => c_int) -> c_int)
        })
    })
}

extern "C" fn matches(key: &Key, other: &Key, selection: c_int) -> c_int {
    let answer = |_: &Key, ours: Parts| {
        let theirs = other.whole()?;
        match selection & PAIR {
            0 if selection & DOMAIN != 0 => Some((ours.kind()? == theirs.kind()?).into()),
            PUBLIC | PAIR => Some((ours.public()? == theirs.public()?).into()),
            _ => None,
        }
    };
    either(Some(key), answer, |key| {
        let (ours, theirs) = (live(key.stock())?, live(other.stock())?);
        // SAFETY: passed on.
        Some(unsafe {
            stock!(key.table(), 23, (ours => Opaque, theirs => Opaque, selection => c_int) -> c_int)
        })
    })
}

unsafe extern "C" fn import(key: Option<&Key>, selection: c_int, params: *const Param) -> c_int {
    let answer = |key: &Key, _| {
        // SAFETY: by the contract.
        let parts = unsafe {
            (key.is_empty() && is_plain(key.family, params)).then_some(())?;
            Parts::read(key.family, selection, params)?
        };
        key.fill(memory::keep(parts).ok()?);
        Some(1)
    };
    either(key, answer, |key| {
        let stock = live(key.stock_to_change())?;
        // SAFETY: passed on.
        Some(unsafe {
            stock!(key.table(), 40, (stock => Opaque, selection => c_int, params => *const Param) -> c_int)
        })
    })
}

unsafe extern "C" fn export(
    key: Option<&Key>,
    selection: c_int,
    take: Callback,
    argument: Opaque,
) -> c_int {
    let answer = |key: &Key, parts: Parts| {
        // A curve's export has its numbers too.
        let take =
            take.filter(|_| key.family != Family::Ec && selection & parts.held() & PAIR != 0)?;
        // SAFETY: by the contract.
        Some(parts.write(selection, |params| unsafe { take(params, argument) }))
    };
    either(key, answer, |key| {
        let stock = live(key.stock())?;
        // SAFETY: passed on.
        Some(unsafe {
            stock!(key.table(), 42, (stock => Opaque, selection => c_int, take => Callback, argument => Opaque) -> c_int)
        })
    })
}
