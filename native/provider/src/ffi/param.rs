//! `OSSL_PARAM`: a named, typed value. Lists of them carry every setting and every query.

use std::ffi::{CStr, c_char, c_uint, c_void};
use std::ptr;

use crate::error::{Error, Reason, Result};

const INTEGER: c_uint = 1;
const UNSIGNED: c_uint = 2;
const TEXT: c_uint = 4;
const OCTETS: c_uint = 5;
const TEXT_POINTER: c_uint = 6;
const OCTET_POINTER: c_uint = 7;

#[repr(C)]
pub(crate) struct Param {
    key: *const c_char,
    kind: c_uint,
    data: *mut c_void,
    size: usize,
    return_size: usize,
}

/// Without [`Param::at`], these only describe a parameter, for the lists of what can be got or set.
impl Param {
    pub(crate) const END: Self = Self {
        key: ptr::null(),
        ..Self::new(c"", 0, 0)
    };

    const fn new(key: &'static CStr, kind: c_uint, size: usize) -> Self {
        Self {
            key: key.as_ptr(),
            kind,
            data: ptr::null_mut(),
            size,
            return_size: usize::MAX,
        }
    }

    pub(crate) const fn int(key: &'static CStr) -> Self {
        Self::new(key, INTEGER, 4)
    }

    pub(crate) const fn uint(key: &'static CStr) -> Self {
        Self::new(key, UNSIGNED, 4)
    }

    pub(crate) const fn size(key: &'static CStr) -> Self {
        Self::new(key, UNSIGNED, size_of::<usize>())
    }

    pub(crate) const fn big_number(key: &'static CStr) -> Self {
        Self::new(key, UNSIGNED, 0)
    }

    pub(crate) const fn text(key: &'static CStr, len: usize) -> Self {
        Self::new(key, TEXT, len)
    }

    pub(crate) const fn text_pointer(key: &'static CStr) -> Self {
        Self::new(key, TEXT_POINTER, 0)
    }

    pub(crate) const fn octets(key: &'static CStr) -> Self {
        Self::new(key, OCTETS, 0)
    }

    pub(crate) const fn octet_pointer(key: &'static CStr) -> Self {
        Self::new(key, OCTET_POINTER, 0)
    }

    pub(crate) const fn at<T>(mut self, data: *mut T) -> Self {
        self.data = data.cast();
        self
    }

    /// With a value that is only to be read, and that outlives the list.
    pub(crate) fn given(mut self, bytes: &[u8]) -> Self {
        self.size = bytes.len();
        self.at(bytes.as_ptr().cast_mut())
    }

    pub(crate) fn given_text(key: &'static CStr, text: &CStr) -> Self {
        Self::text(key, 0).given(text.to_bytes())
    }

    /// # Safety
    /// It is not the end of a list.
    #[inline]
    unsafe fn key<'a>(&self) -> &'a [u8] {
        // SAFETY: every other key is a C string.
        unsafe { CStr::from_ptr(self.key) }.to_bytes()
    }

    #[track_caller]
    fn refuse(&self, reason: Reason) -> Error {
        // SAFETY: settings and queries stop short of the end.
        let key = String::from_utf8_lossy(unsafe { self.key() });
        reason.because(format!("`{key}` has the wrong type, size or value"))
    }
}

/// The addresses of the members of a list, which may be null.
#[inline]
unsafe fn members(list: *mut Param) -> impl Iterator<Item = *mut Param> {
    let all = (0..).map(move |index| list.wrapping_add(index));
    // SAFETY: the walk stops at the end of the list.
    all.take_while(|&param| !param.is_null() && !unsafe { (*param).key }.is_null())
}

/// # Safety
/// `list` is null, or a whole list of valid parameters.
#[inline]
pub(crate) unsafe fn settings<'a>(list: *const Param) -> impl Iterator<Item = Setting<'a>> {
    // SAFETY: the caller's promise.
    unsafe { members(list.cast_mut()).map(|param| Setting(&*param)) }
}

/// # Safety
/// As for [`settings`], and the list and its data can be written.
#[inline]
pub(crate) unsafe fn queries<'a>(list: *mut Param) -> impl Iterator<Item = Query<'a>> {
    // SAFETY: the caller's promise.
    unsafe { members(list).map(|param| Query(&mut *param)) }
}

/// A value that the caller gives.
#[derive(Clone, Copy)]
pub(crate) struct Setting<'a>(&'a Param);

impl<'a> Setting<'a> {
    #[inline]
    pub(crate) fn key(self) -> &'a [u8] {
        // SAFETY: `settings` stops short of the end.
        unsafe { self.0.key() }
    }

    #[cold]
    fn wrong(self) -> Error {
        self.0.refuse(Reason::FailedToGetParameter)
    }

    #[inline(always)]
    fn data(self, kind: c_uint, len: usize) -> Result<&'a [u8]> {
        if self.0.kind != kind || len > self.0.size || len > isize::MAX as usize {
            return Err(self.wrong());
        }
        // SAFETY: a valid parameter has `size` bytes.
        unsafe { super::bytes(self.0.data.cast(), len) }.ok_or_else(|| self.wrong())
    }

    /// An integer of any width that isn't negative.
    pub(crate) fn number(self) -> Result<usize> {
        let Param { kind, size, .. } = *self.0;
        let bytes = self.data(if kind == INTEGER { INTEGER } else { UNSIGNED }, size)?;
        if let (UNSIGNED, Ok(word)) = (kind, bytes.try_into()) {
            return Ok(usize::from_ne_bytes(word));
        }
        if let (UNSIGNED, Ok(word)) = (kind, bytes.try_into()) {
            return Ok(u32::from_ne_bytes(word) as usize);
        }
        let append = |sum: u128, byte: &u8| sum << 8 | u128::from(*byte);
        let value = match cfg!(target_endian = "little") {
            true => bytes.iter().rev().fold(0, append),
            false => bytes.iter().fold(0, append),
        };
        let readable = matches!(size, 1..=16) && (kind == UNSIGNED || value >> (8 * size - 1) == 0);
        (usize::try_from(value).ok().filter(|_| readable)).ok_or_else(|| self.wrong())
    }

    pub(crate) fn size(self) -> usize {
        self.0.size
    }

    pub(crate) fn has_data(self) -> bool {
        !self.0.data.is_null()
    }

    /// The caller's size may count the zero at its end.
    pub(crate) fn text(self) -> Result<&'a [u8]> {
        let mut pieces = self.data(TEXT, self.0.size)?.split(|&byte| byte == 0);
        Ok(pieces.next().unwrap_or_default())
    }

    /// An unsigned integer of any size, in this CPU's byte order.
    pub(crate) fn big_number(self) -> Result<&'a [u8]> {
        self.data(UNSIGNED, self.0.size)
    }

    #[inline(always)]
    pub(crate) fn octets(self) -> Result<&'a [u8]> {
        self.data(OCTETS, self.0.size)
    }

    /// As [`Setting::octets`], where a size of -1 stands for `len`.
    pub(crate) fn octets_or_whole(self, len: usize) -> Result<(&'a [u8], bool)> {
        let whole = self.0.size == usize::MAX;
        Ok((
            self.data(OCTETS, if whole { len } else { self.0.size })?,
            whole,
        ))
    }
}

/// A value that the caller asks for. With no place for it, the caller learns its size.
pub(crate) struct Query<'a>(&'a mut Param);

impl<'a> Query<'a> {
    #[inline]
    pub(crate) fn key(&self) -> &'a [u8] {
        // SAFETY: `queries` stops short of the end.
        unsafe { self.0.key() }
    }

    /// The bytes that the caller has room for, if it gave a place.
    #[inline(always)]
    pub(crate) fn room(&self) -> Option<usize> {
        (!self.0.data.is_null()).then_some(self.0.size)
    }

    #[cold]
    fn wrong(&self) -> Error {
        self.0.refuse(Reason::FailedToSetParameter)
    }

    #[inline(always)]
    fn copy(self, bytes: &[u8]) -> Result {
        self.0.return_size = bytes.len();
        match self.room() {
            Some(room) if room < bytes.len() => return Err(self.wrong()),
            // SAFETY: a valid parameter has `size` bytes.
            Some(_) => unsafe { ptr::copy(bytes.as_ptr(), self.0.data.cast(), bytes.len()) },
            None => {}
        }
        Ok(())
    }

    fn point_to(self, target: *const u8, len: usize) -> Result {
        self.0.return_size = len;
        if self.room().is_some() {
            // SAFETY: the data of a pointer parameter is a pointer, whatever its `size` says.
            unsafe { self.0.data.cast::<*const u8>().write_unaligned(target) };
        }
        Ok(())
    }

    #[inline(always)]
    pub(crate) fn number(self, value: impl Into<usize>) -> Result {
        match (self.0.kind, self.room(), i32::try_from(value.into())) {
            (INTEGER | UNSIGNED, Some(8) | None, Ok(n)) => self.copy(&i64::from(n).to_ne_bytes()),
            (INTEGER | UNSIGNED, Some(4), Ok(n)) => self.copy(&n.to_ne_bytes()),
            _ => Err(self.wrong()),
        }
    }

    /// The caller may ask for a pointer instead of a copy, so `bytes` should lie in the context.
    pub(crate) fn octets(self, bytes: &[u8]) -> Result {
        match self.0.kind {
            OCTET_POINTER => self.point_to(bytes.as_ptr(), bytes.len()),
            _ => self.copy_octets(bytes),
        }
    }

    #[inline(always)]
    pub(crate) fn copy_octets(self, bytes: &[u8]) -> Result {
        match self.0.kind {
            OCTETS => self.copy(bytes),
            _ => Err(self.wrong()),
        }
    }

    /// `EVP_CTRL_RAND_KEY` and `EVP_CTRL_GCM_IV_GEN` pass a size of 0 for a whole key or IV.
    ///
    /// # Safety
    /// This is one of those queries, and `bytes` is no longer than the context's key or IV.
    pub(crate) unsafe fn unsized_octets(self, bytes: &[u8]) -> Result {
        if self.0.size == 0 {
            self.0.size = bytes.len();
        }
        self.copy_octets(bytes)
    }

    /// `text` must last as long as the provider.
    pub(crate) fn text(self, text: &CStr) -> Result {
        match self.0.kind {
            TEXT_POINTER => self.point_to(text.as_ptr().cast(), text.count_bytes()),
            _ => Err(self.wrong()),
        }
    }
}
