//! What this CPU and its operating system can run, and the tokens that prove it.

use core::sync::atomic::{AtomicU32, Ordering};

const SSE41: u32 = 1 << 0;
const AES: u32 = 1 << 1;
const PCLMUL: u32 = 1 << 2;
const SHA: u32 = 1 << 3;
const AVX: u32 = 1 << 4;
const AVX2: u32 = 1 << 5;
const BMI: u32 = 1 << 6;
const ADX: u32 = 1 << 7;
const VAES: u32 = 1 << 8;
const VPCLMUL: u32 = 1 << 9;
/// As on Ice Lake, Zen 4 and later. Asking for VBMI2 also leaves out the earlier cores, which slow
/// their clock for 512-bit work.
const AVX512: u32 = 1 << 10;
const IFMA: u32 = 1 << 11;
/// The registers that the CPU has. They need clearing whatever `CYCLESMITH_DISABLE` says, since the C
/// library uses them too.
const YMM: u32 = 1 << 12;
const ZMM: u32 = 1 << 13;
/// Keeps the cached set non-zero on a CPU that has nothing.
const DETECTED: u32 = 1 << 31;

/// Proof that the features in `NEEDS` can be used. Only [`Token::get`] makes one.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Token<const NEEDS: u32>(());

/// `sse4.1,aes,pclmulqdq`
pub(crate) type Aesni = Token<{ SSE41 | AES | PCLMUL }>;
/// `avx,aes,pclmulqdq`
pub(crate) type AesniAvx = Token<{ SSE41 | AES | PCLMUL | AVX }>;
/// `avx2,aes,pclmulqdq,vaes,vpclmulqdq`
pub(crate) type Vaes = Token<{ SSE41 | AES | PCLMUL | AVX | AVX2 | VAES | VPCLMUL }>;
/// `avx512{f,vl,bw,dq,vbmi,vbmi2},aes,pclmulqdq,vaes,vpclmulqdq`
pub(crate) type Vaes512 = Token<{ SSE41 | AES | PCLMUL | AVX | AVX2 | VAES | VPCLMUL | AVX512 }>;
/// `sse4.1,pclmulqdq`
pub(crate) type Pclmul = Token<{ SSE41 | PCLMUL }>;
/// `sse4.1,sha`
pub(crate) type Shani = Token<{ SSE41 | SHA }>;
/// `avx2,bmi1,bmi2`
pub(crate) type Avx2 = Token<{ SSE41 | AVX | AVX2 | BMI }>;
/// `avx512{f,vl,bw,dq,vbmi,vbmi2},bmi1,bmi2`
pub(crate) type Avx512 = Token<{ SSE41 | AVX | AVX2 | BMI | AVX512 }>;
/// `avx512{f,vl,bw,dq,vbmi,vbmi2,ifma},bmi1,bmi2,adx`
pub(crate) type Ifma = Token<{ SSE41 | AVX | AVX2 | BMI | ADX | AVX512 | IFMA }>;
/// `bmi1,bmi2,adx`
pub(crate) type Adx = Token<{ BMI | ADX }>;
/// `avx`, never masked
pub(crate) type YmmRegisters = Token<YMM>;
/// `avx512{f,vl}`, never masked
pub(crate) type ZmmRegisters = Token<{ YMM | ZMM }>;

impl<const NEEDS: u32> Token<NEEDS> {
    #[inline]
    pub(crate) fn get() -> Option<Self> {
        (usable() & NEEDS == NEEDS).then_some(Self(()))
    }

    /// The token of a smaller set of features.
    #[inline(always)]
    pub(crate) fn narrow<const FEWER: u32>(self) -> Token<FEWER> {
        const { assert!(NEEDS & FEWER == FEWER) };
        Token(())
    }
}

#[inline]
fn usable() -> u32 {
    static CACHE: AtomicU32 = AtomicU32::new(0);
    match CACHE.load(Ordering::Relaxed) {
        0 => {
            let features = detect() & (!disabled() | YMM | ZMM) | DETECTED;
            CACHE.store(features, Ordering::Relaxed);
            features
        }
        features => features,
    }
}

#[cfg(target_arch = "x86_64")]
#[cold]
fn detect() -> u32 {
    macro_rules! probe {
        ($bit:ident if $($feature:tt),+) => {{
            cpufeatures::new!(present, $($feature),+);
            if present::get() { $bit } else { 0 }
        }};
    }
    // Valgrind runs ADX, but hides it.
    (ADX * u32::from(crate::verdict::is_under_valgrind()))
        | probe!(SSE41 if "ssse3", "sse4.1")
        | probe!(AES if "aes")
        | probe!(PCLMUL if "pclmulqdq")
        | probe!(SHA if "sha")
        | probe!(AVX if "avx")
        | probe!(AVX2 if "avx2")
        | probe!(BMI if "bmi1", "bmi2")
        | probe!(ADX if "adx")
        | probe!(VAES if "vaes")
        | probe!(VPCLMUL if "vpclmulqdq")
        | probe!(AVX512 if "avx512f", "avx512vl", "avx512bw", "avx512dq", "avx512vbmi", "avx512vbmi2")
        | probe!(IFMA if "avx512ifma")
        | probe!(YMM if "avx")
        | probe!(ZMM if "avx512f", "avx512vl")
}

#[cfg(not(target_arch = "x86_64"))]
fn detect() -> u32 {
    0
}

#[cfg(feature = "std")]
#[cold]
fn disabled() -> u32 {
    let list = std::env::var("CYCLESMITH_DISABLE").unwrap_or_default();
    names(&list)
        .filter_map(feature)
        .fold(0, |all, bit| all | bit)
}

#[cfg(not(feature = "std"))]
fn disabled() -> u32 {
    0
}

#[cfg(feature = "std")]
fn names(list: &str) -> impl Iterator<Item = &str> {
    list.split([',', ' ']).filter(|name| !name.is_empty())
}

#[cfg(feature = "std")]
fn feature(name: &str) -> Option<u32> {
    Some(match name.to_ascii_lowercase().as_str() {
        "all" => u32::MAX,
        "sse4.1" | "sse4_1" | "ssse3" => SSE41,
        "aes" | "aesni" | "aes-ni" => AES,
        "pclmul" | "pclmulqdq" => PCLMUL,
        "sha" | "shani" | "sha-ni" | "sha_ni" => SHA,
        "avx" => AVX,
        "avx2" => AVX2,
        "bmi" | "bmi1" | "bmi2" => BMI,
        "adx" => ADX,
        "vaes" => VAES,
        "vpclmul" | "vpclmulqdq" => VPCLMUL,
        "avx512" | "avx-512" | "avx512f" => AVX512,
        "ifma" | "avx512ifma" => IFMA,
        _ => return None,
    })
}

/// The first name in a `CYCLESMITH_DISABLE` list that is no CPU feature. The library passes over
/// such names, so a program that shows timings should refuse them.
///
/// ```
/// assert_eq!(cyclesmith_crypto::unknown_cpu_feature("vaes,axv2"), Some("axv2"));
/// ```
#[cfg(feature = "std")]
pub fn unknown_cpu_feature(list: &str) -> Option<&str> {
    names(list).find(|name| feature(name).is_none())
}

/// The first of a list of features, named as in `CYCLESMITH_DISABLE`, that can't be used.
#[cfg(feature = "internals")]
pub fn missing_cpu_feature(list: &str) -> Option<&str> {
    names(list).find(|name| feature(name).is_none_or(|bits| usable() & bits != bits))
}
