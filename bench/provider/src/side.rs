//! The contestants: two library contexts of one OpenSSL, with the provider and without.

use std::ffi::{CStr, CString};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

use crate::api::{Api, Handle, c_path, call};

/// It lives until the process ends, and so does all that is made in it.
pub(crate) struct Side {
    pub(crate) api: &'static Api,
    pub(crate) context: Handle,
    folder: PathBuf,
}

/// One OpenSSL.
pub(crate) struct Pair {
    pub(crate) version: String,
    pub(crate) alone: &'static Side,
    pub(crate) with_provider: &'static Side,
}

impl Pair {
    /// `settings` go in the provider's section, and `folder` has been through [`make_keys`].
    pub(crate) fn new(libssl: &Path, settings: &str, folder: &Path) -> Result<Self, String> {
        let api: &Api = Box::leak(Box::new(Api::open(libssl)?));
        let program = env::current_exe().map_err(|error| error.to_string())?;
        let module = program.with_file_name("deps/libcyclesmith_provider.so");
        let alone = "openssl_conf = init\n[init]\nproviders = providers\n\
            [active]\nactivate = 1\n[providers]\ndefault = active\n";
        let with_provider = format!(
            "{alone}cyclesmith = cyclesmith\n[init]\nalg_section = properties\n\
             [properties]\ndefault_properties = ?provider=cyclesmith\n\
             [cyclesmith]\nmodule = {}\nactivate = 1\n{settings}\n",
            module.display()
        );
        Ok(Self {
            // SAFETY: it returns a constant string.
            version: (unsafe { CStr::from_ptr((api.OpenSSL_version)(6)) }.to_string_lossy()).into(),
            alone: Side::new(api, alone, c"default", folder)?,
            with_provider: Side::new(api, &with_provider, c"cyclesmith", folder)?,
        })
    }
}

impl Side {
    fn new(
        api: &'static Api,
        config: &str,
        provider: &CStr,
        folder: &Path,
    ) -> Result<&'static Self, String> {
        fs::write(folder.join("openssl.cnf"), config).map_err(|error| error.to_string())?;
        // SAFETY: the context is live, and the strings are C's.
        unsafe {
            let (context, folder) = ((api.OSSL_LIB_CTX_new)(), folder.into());
            let side = Self {
                api,
                context,
                folder,
            };
            call!(
                side,
                OSSL_LIB_CTX_load_config(context, side.path("openssl.cnf").as_ptr())
            );
            match call!(side, OSSL_PROVIDER_available(context, provider.as_ptr())) {
                0 => Err(format!("the provider {provider:?} didn't load")),
                _ => Ok(Box::leak(Box::new(side))),
            }
        }
    }

    pub(crate) fn path(&self, name: &str) -> CString {
        c_path(&self.folder.join(name))
    }

    pub(crate) fn read(&self, name: &str) -> Vec<u8> {
        fs::read(self.folder.join(name)).expect("`make_keys` wrote it")
    }
}

/// Writes `NAME.key`, `NAME.private`, `NAME.public` and `NAME.crt` for each kind of key, with the `openssl` at
/// `program`. Each certificate is signed by `NAME-ca.crt`.
pub(crate) fn make_keys(program: &Path, folder: &Path) -> Result<(), String> {
    for name in [
        "RSA-2048",
        "P-256",
        "P-384",
        "P-521",
        "Ed25519",
        "ML-DSA-65",
    ] {
        let kind = match name.starts_with("P-") {
            true => format!("ec -pkeyopt group:{name}"),
            false => name.replace("RSA-", "rsa:"),
        };
        let request = format!("req -x509 -noenc -newkey {kind}");
        for arguments in [
            format!("{request} -subj /CN=ca -keyout {name}-ca.key -out {name}-ca.crt"),
            format!(
                "{request} -subj /CN=server -keyout {name}.key -out {name}.crt \
                 -CA {name}-ca.crt -CAkey {name}-ca.key"
            ),
            format!("pkey -in {name}.key -outform der -out {name}.private"),
            format!("pkey -in {name}.key -outform der -pubout -out {name}.public"),
        ] {
            let mut command = Command::new(program);
            let output = command
                .args(arguments.split(' '))
                .current_dir(folder)
                .output();
            let output = output.map_err(|error| format!("can't run `openssl`: {error}"))?;
            if !output.status.success() {
                return Err(String::from_utf8_lossy(&output.stderr).into());
            }
        }
    }
    Ok(())
}
