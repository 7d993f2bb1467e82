//! The provider's section of `openssl.cnf`.

use std::ffi::CStr;

use crate::error::{Reason, Result};
use crate::ffi::Core;

pub(crate) struct Config {
    /// Offer Blowfish, IDEA and RC4.
    pub(crate) legacy: bool,
    /// Offer RSA.
    pub(crate) rsa: bool,
    /// Offer algorithms even where OpenSSL's own may be faster.
    pub(crate) always: bool,
    /// The file that records the work done.
    pub(crate) trace: Option<String>,
}

impl Config {
    pub(crate) fn read(core: &Core) -> Result<Self> {
        Ok(Self {
            legacy: switch(core, c"legacy")?.unwrap_or(false),
            rsa: switch(core, c"rsa")?.unwrap_or(true),
            always: switch(core, c"always")?.unwrap_or(false),
            trace: core.setting(c"trace"),
        })
    }
}

/// Takes the words that OpenSSL takes for `activate`.
fn switch(core: &Core, key: &'static CStr) -> Result<Option<bool>> {
    let parse = |value: String| match value.to_ascii_lowercase().as_str() {
        "yes" | "on" | "true" | "1" => Ok(true),
        "no" | "off" | "false" | "0" => Ok(false),
        _ => {
            let key = key.to_string_lossy();
            Err(Reason::InvalidConfig.because(format!("`{key} = {value}`: write yes or no")))
        }
    };
    core.setting(key).map(parse).transpose()
}
