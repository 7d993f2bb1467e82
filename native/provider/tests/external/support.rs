//! The two OpenSSLs, and a folder in which each can load the provider or not.

use std::path::{Path, PathBuf};
use std::process::{Command, Output, Stdio};
use std::{env, fs};

use tempfile::TempDir;

/// Offers everything, so that the tests don't depend on the CPU.
pub(crate) const EVERYTHING: &str = "legacy = yes\nalgorithms = all";

pub(crate) const CIPHERS: &str = "AES-128-GCM AES-192-GCM AES-256-GCM AES-128-CTR AES-192-CTR \
    AES-256-CTR AES-128-CBC AES-192-CBC AES-256-CBC AES-128-ECB AES-192-ECB AES-256-ECB \
    AES-128-XTS AES-256-XTS DES-EDE3-CBC DES-EDE3-ECB DES-EDE-CBC DES-EDE-ECB BF-CBC BF-ECB \
    IDEA-CBC IDEA-ECB RC4 ChaCha20-Poly1305";

pub(crate) const HASHES: &str =
    "MD5 SHA1 SHA2-224 SHA2-256 SHA2-384 SHA2-512 SHA2-512/224 SHA2-512/256";

pub(crate) struct Openssl {
    pub(crate) major: u32,
    pub(crate) program: PathBuf,
    pub(crate) library: PathBuf,
}

impl Openssl {
    pub(crate) fn system() -> Self {
        Self {
            major: 3,
            program: "/usr/bin/openssl".into(),
            library: "libcrypto.so.3".into(),
        }
    }

    pub(crate) fn fourth() -> Self {
        let program = PathBuf::from(env::var_os("CYCLESMITH_OPENSSL4").expect(
            "these tests need OpenSSL 4: run `micromamba create -y -p DIR -c conda-forge openssl=4` \
             and set CYCLESMITH_OPENSSL4 to DIR/bin/openssl",
        ));
        Self {
            major: 4,
            library: program.with_file_name("../lib/libcrypto.so.4"),
            program,
        }
    }

    pub(crate) fn both() -> [Self; 2] {
        [Self::system(), Self::fourth()]
    }

    /// The ciphers that it has a reference for: Debian leaves IDEA out.
    pub(crate) fn ciphers(&self) -> impl Iterator<Item = &'static str> {
        (CIPHERS.split(' ')).filter(|name| self.major == 4 || !name.starts_with("IDEA"))
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Side {
    Ours,
    Stock,
}

pub(crate) fn module() -> PathBuf {
    let tests = env::current_exe().unwrap();
    tests.with_file_name("libcyclesmith_provider.so")
}

pub(crate) struct Site {
    pub(crate) openssl: Openssl,
    folder: TempDir,
}

impl Site {
    pub(crate) fn both() -> [Self; 2] {
        Openssl::both().map(|openssl| Self::new(openssl, EVERYTHING))
    }

    /// `settings` go in the provider's section.
    pub(crate) fn new(openssl: Openssl, settings: &str) -> Self {
        let folder = TempDir::new().unwrap();
        let site = Self { openssl, folder };
        let stock = "openssl_conf = init\nextensions = none\n[none]\n[active]\nactivate = 1\n\
            [init]\nproviders = providers\n[providers]\ndefault = active\nlegacy = active\n";
        let ours = format!(
            "{stock}cyclesmith = cyclesmith\n[init]\nalg_section = algorithms\n\
             [algorithms]\ndefault_properties = ?provider=cyclesmith\n\
             [cyclesmith]\nmodule = {}\nactivate = 1\ntrace = {}\n{settings}\n",
            module().display(),
            site.path("trace").display(),
        );
        fs::write(site.config(Side::Stock), stock).unwrap();
        fs::write(site.config(Side::Ours), ours).unwrap();
        site
    }

    pub(crate) fn path(&self, name: impl AsRef<Path>) -> PathBuf {
        self.folder.path().join(name)
    }

    pub(crate) fn config(&self, side: Side) -> PathBuf {
        self.path(format!("{side:?}.cnf"))
    }

    pub(crate) fn write(&self, name: &str, bytes: impl AsRef<[u8]>) {
        fs::write(self.path(name), bytes).unwrap();
    }

    pub(crate) fn read(&self, name: &str) -> Vec<u8> {
        fs::read(self.path(name)).unwrap()
    }

    /// `arguments` are split at spaces.
    pub(crate) fn command(&self, side: Side, arguments: &str) -> Command {
        let mut command = Command::new(&self.openssl.program);
        command
            .args(arguments.split_whitespace())
            .stdin(Stdio::null());
        command
            .current_dir(self.path(""))
            .env("OPENSSL_CONF", self.config(side));
        command
    }

    pub(crate) fn attempt(&self, side: Side, arguments: &str) -> Output {
        self.command(side, arguments)
            .output()
            .expect("no `openssl` program")
    }

    #[track_caller]
    pub(crate) fn run(&self, side: Side, arguments: &str) -> Vec<u8> {
        let output = self.attempt(side, arguments);
        let (major, errors) = (self.openssl.major, String::from_utf8_lossy(&output.stderr));
        assert!(
            output.status.success(),
            "{side:?} in {major}: {arguments}\n{errors}"
        );
        output.stdout
    }

    #[track_caller]
    pub(crate) fn text(&self, side: Side, arguments: &str) -> String {
        String::from_utf8(self.run(side, arguments)).unwrap()
    }

    /// The output, which both sides must agree on.
    #[track_caller]
    pub(crate) fn same(&self, arguments: &str) -> Vec<u8> {
        let ours = self.run(Side::Ours, arguments);
        let agree = ours == self.run(Side::Stock, arguments);
        assert!(agree, "in {}: {arguments}", self.openssl.major);
        ours
    }

    /// Empties the trace.
    pub(crate) fn take_work(&self) -> Work {
        let text = fs::read_to_string(self.path("trace")).unwrap();
        self.write("trace", "");
        Work(text)
    }
}

#[derive(Debug)]
pub(crate) struct Work(String);

impl Work {
    /// The total for an algorithm and an operation, such as `RSA sign`.
    pub(crate) fn bytes(&self, what: &str) -> usize {
        let amount = |line: &str| {
            let (_process, rest) = line.split_once(' ')?;
            rest.strip_prefix(what)?.trim().parse::<usize>().ok()
        };
        self.0.lines().filter_map(amount).sum()
    }
}

pub(crate) fn random(rng: &mut fastrand::Rng, len: usize) -> Vec<u8> {
    std::iter::repeat_with(|| rng.u8(..)).take(len).collect()
}

pub(crate) fn message(len: usize) -> Vec<u8> {
    random(&mut fastrand::Rng::with_seed(len as u64), len)
}
