//! Builds OpenSSL 4 and Botan 3 from their source crates, and the shims over the C++ peers.

use std::env;
use std::path::{Path, PathBuf};

/// Leaves out Botan's public-key and protocol code, which no race uses and takes long to build.
const UNUSED_BOTAN_MODULES: &str = "asn1,bigint,mp,pubkey,tls,x509,ffi,filters,socket,http_util,\
    pbkdf,kdf,xof,zfec,hotp,aria,camellia,cast128,gost_28147,kuznyechik,noekeon,seed,\
    shacal2,sm4,threefish_512,lion,cascade,blake2,blake2s,gost_3411,keccak_perm,skein,sm3,streebog,\
    whirlpool,rmd160,md4,chacha,salsa20,ascon_perm,ccm,eax,ocb,siv,gcm_siv,poly1305,siphash";

fn main() {
    println!("cargo:rerun-if-changed=shims");
    // Linting links nothing, and the peers take minutes to build.
    if cfg!(clippy) {
        return;
    }
    // The script's own folder changes with any edit to the manifest; the profile's doesn't.
    let out = PathBuf::from(env::var_os("OUT_DIR").unwrap());
    let cache = out.ancestors().nth(3).unwrap().join("peers");
    let botan = build_botan(&cache.join(format!("botan-{}", botan_src::BOTAN_VERSION)));
    let openssl = build_openssl(&cache.join(format!("openssl-{}", openssl_src::version())));
    cc::Build::new()
        .cpp(true)
        .std("c++20")
        .files(["botan", "cryptopp", "ipsec_mb"].map(|name| format!("shims/{name}.cpp")))
        .include(botan.join("build/include/public"))
        .out_dir(out)
        .warnings_into_errors(true)
        .compile("shims");
    for folder in [botan, openssl] {
        println!("cargo:rustc-link-search=native={}", folder.display());
    }
    for library in [
        "static=botan-3",
        "static=crypto",
        "crypto++",
        "gcrypt",
        "IPSec_MB",
    ] {
        println!("cargo:rustc-link-lib={library}");
    }
}

/// Returns the folder of the library, which is kept from one run of this script to the next.
fn build_botan(out: &Path) -> PathBuf {
    let folder = out.join("botan-build");
    if !folder.join("libbotan-3.a").exists() {
        // SAFETY: the script has one thread.
        unsafe {
            env::set_var("BOTAN_CONFIGURE_DISABLE_MODULES", UNUSED_BOTAN_MODULES);
            env::set_var("OUT_DIR", out);
        }
        botan_src::build();
    }
    folder
}

/// As [`build_botan`].
fn build_openssl(out: &Path) -> PathBuf {
    let folder = out.join("install/usr/local/lib");
    if !folder.join("libcrypto.a").exists() {
        openssl_src::Build::new().out_dir(out).build();
    }
    folder
}
