//! The provider's section of `openssl.cnf`.

use std::ffi::CStr;

use crate::error::{Reason, Result};
use crate::ffi::Core;

pub(crate) struct Config {
    /// Offer Blowfish, IDEA and RC4.
    pub(crate) legacy: bool,
    /// Offer RSA or don't, whatever `algorithms = all` says.
    pub(crate) rsa: Option<bool>,
    /// The algorithms, and groups of them, to offer besides those that are faster.
    pub(crate) algorithms: Vec<String>,
    /// The file that records the work done.
    pub(crate) trace: Option<String>,
}

impl Config {
    pub(crate) fn read(core: &Core) -> Result<Self> {
        let listed = core.setting(c"algorithms").unwrap_or_default();
        let words = listed
            .split([',', ':', ' ', '\t'])
            .filter(|word| !word.is_empty());
        let all = (switch(core, c"always")? == Some(true)).then_some("all");
        Ok(Self {
            legacy: switch(core, c"legacy")?.unwrap_or(false),
            rsa: switch(core, c"rsa")?,
            algorithms: words.chain(all).map(String::from).collect(),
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
