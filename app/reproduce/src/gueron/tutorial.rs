//! What the tutorial says: its claims, and its figures for Sandy Bridge. Forms are named as
//! `experiment: form`.

use cyclesmith_crypto::Backend;
use cyclesmith_techniques::Topic;

use super::claim::{Claim, Figures};

#[derive(Clone, Copy)]
pub(super) struct Part {
    pub(super) topic: Topic,
    pub(super) title: &'static str,
    pub(super) method: &'static str,
    /// The library's backend that uses the rivals' instructions.
    pub(super) backend: Backend,
    pub(super) figures: &'static Figures,
    pub(super) claims: &'static [Claim],
    pub(super) derived: &'static [Derived],
    pub(super) plots: &'static [Plot],
}

/// A figure that follows from those of two forms.
pub(super) struct Derived {
    pub(super) item: &'static str,
    pub(super) unit: &'static str,
    pub(super) published: f64,
    pub(super) from: [&'static str; 2],
    pub(super) value: fn(f64, f64) -> f64,
}

pub(super) struct Plot {
    pub(super) name: &'static str,
    pub(super) title: &'static str,
    pub(super) caption: &'static str,
    pub(super) unit: &'static str,
    pub(super) across: &'static str,
    pub(super) categories: &'static [&'static str],
    pub(super) series: &'static [&'static str],
    /// The form of a category and a series.
    pub(super) path: fn(&str, &str) -> String,
}

pub(super) const PARTS: [Part; 4] = [AES, GCM, SHA, POWER];

/// Each line is a claim, its experiment, and the forms that it calls faster and slower. The slower
/// may be `of` another experiment.
macro_rules! claims {
    ($($says:literal, $experiment:literal: $fast:literal > $slow:literal $(of $other:literal)?;)*) => {
        &[$(Claim {
            says: $says,
            fast: concat!($experiment, ": ", $fast),
            slow: claims!(@slow $slow, $($other)? $experiment),
        }),*]
    };
    (@slow $form:literal, $experiment:literal $($unused:literal)?) => {
        concat!($experiment, ": ", $form)
    };
}

/// The percentage of `whole` that `rest` leaves.
fn share(whole: f64, rest: f64) -> f64 {
    100.0 * (1.0 - rest / whole)
}

const AES: Part = Part {
    topic: Topic::Aes,
    title: "AES: blocks in flight",
    method: "AES-128 on 1 KiB, in place. CBC encryption takes eight such buffers, each with its own \
        key. A core that looks far enough ahead overlaps independent blocks by itself, whatever the \
        order that they are written in.",
    backend: Backend::Aesni,
    figures: &[
        ("AESENC: latency", 8.0),
        ("AESENC: throughput", 1.0),
        ("CTR: 8 blocks", 0.83),
    ],
    claims: claims! {
        "ECB: 4 blocks beat 1", "ECB": "4 blocks" > "1 block";
        "ECB: 8 blocks beat 4", "ECB": "8 blocks" > "4 blocks";
        "CTR: 4 blocks beat 1", "CTR": "4 blocks" > "1 block";
        "CTR: 8 blocks beat 4", "CTR": "8 blocks" > "4 blocks";
        "XTS: 4 blocks beat 1", "XTS": "4 blocks" > "1 block";
        "XTS: 8 blocks beat 4", "XTS": "8 blocks" > "4 blocks";
        "CBC decryption: 4 blocks beat 1", "CBC decryption": "4 blocks" > "1 block";
        "CBC decryption: 8 blocks beat 4", "CBC decryption": "8 blocks" > "4 blocks";
        "CBC encryption: 4 buffers beat 1", "CBC encryption": "4 buffers" > "1 buffer";
        "CBC encryption: 8 buffers beat 4", "CBC encryption": "8 buffers" > "4 buffers";
    },
    derived: &[Derived {
        item: "AESENC: best depth, latency over throughput",
        unit: "blocks",
        published: 8.0,
        from: ["AESENC: latency", "AESENC: throughput"],
        value: |latency, throughput| (latency / throughput).round(),
    }],
    plots: &[Plot {
        name: "depth",
        title: "AES-128 by blocks in flight",
        caption: "Lower is faster. All four use 128-bit AES-NI.",
        unit: "cycles per byte",
        across: "mode",
        categories: &["ECB", "CTR", "XTS", "CBC decryption"],
        series: &["1 block", "4 blocks", "8 blocks", "library aesni"],
        path: |mode, form| format!("{mode}: {form}"),
    }],
};

const GCM: Part = Part {
    topic: Topic::Gcm,
    title: "GHASH and GCM",
    method: "GHASH takes 4 KiB. A carry-less form is named for its multiply, its reduction and the \
        blocks that share one. The reflecting forms reverse each block's bits and reduce by shifts; \
        the others reverse only its bytes. Our GCM without AES-NI looks up tables, where the \
        tutorial cites bitsliced code.",
    backend: Backend::Aesni,
    figures: &[
        ("GCM, 4 KiB: tables alone (unsafe)", 10.42),
        ("GCM, 4 KiB: interleaved, Karatsuba, shifts, 4", 2.67),
        ("GCM, 16 KiB: interleaved, Karatsuba, shifts, 4", 2.59),
    ],
    claims: claims! {
        "GCM: the new instructions beat tables",
            "GCM, 4 KiB": "interleaved, Karatsuba, shifts, 4" > "tables alone (unsafe)";
        "GHASH: carry-less multiply beats tables",
            "GHASH": "Karatsuba, shifts, 4" > "8-bit tables (unsafe)";
        "GHASH: Karatsuba beats schoolbook, 1 block",
            "GHASH": "Karatsuba, shifts, 1" > "schoolbook, shifts, 1";
        "GHASH: Karatsuba beats schoolbook, 8 blocks",
            "GHASH": "Karatsuba, shifts, 8" > "schoolbook, shifts, 8";
        "GHASH: not reflecting beats reflecting, 1 block",
            "GHASH": "Karatsuba, shifts, 1" > "Karatsuba, reflecting, 1";
        "GHASH: not reflecting beats reflecting, 8 blocks",
            "GHASH": "Karatsuba, shifts, 8" > "Karatsuba, reflecting, 8";
        "GHASH: shifts reduce faster than multiplies, 1 block",
            "GHASH": "Karatsuba, shifts, 1" > "Karatsuba, multiplies, 1";
        "GHASH: shifts reduce faster than multiplies, 8 blocks",
            "GHASH": "Karatsuba, shifts, 8" > "Karatsuba, multiplies, 8";
        "GHASH: aggregating 4 beats 1",
            "GHASH": "Karatsuba, shifts, 4" > "Karatsuba, shifts, 1";
        "GCM: interleaving beats two passes",
            "GCM, 4 KiB": "interleaved, Karatsuba, shifts, 4" > "two passes, Karatsuba, shifts, 4";
        "GCM: 4 blocks at a time beat 8",
            "GCM, 4 KiB": "interleaved, Karatsuba, shifts, 4" > "interleaved, Karatsuba, shifts, 8";
    },
    derived: &[Derived {
        item: "GCM: what GHASH adds to the counter blocks",
        unit: "% of GCM",
        published: 69.0,
        from: [
            "GCM, 4 KiB: interleaved, Karatsuba, shifts, 4",
            "CTR, 4 KiB: 8 blocks",
        ],
        value: share,
    }],
    plots: &[Plot {
        name: "ghash",
        title: "GHASH by carry-less multiply",
        caption: "Lower is faster. With few blocks the reduction's latency is the limit, and with \
            many, the rate of the multiplies.",
        unit: "cycles per byte",
        across: "blocks a reduction",
        categories: &["1", "4", "8"],
        series: &[
            "schoolbook, reflecting",
            "Karatsuba, reflecting",
            "schoolbook, shifts",
            "Karatsuba, shifts",
            "schoolbook, multiplies",
            "Karatsuba, multiplies",
        ],
        path: |blocks, method| format!("GHASH: {method}, {blocks}"),
    }],
};

const SHA: Part = Part {
    topic: Topic::Sha,
    title: "SHA: instructions and message schedules",
    method: "The compression of a padded message of the size given. The tutorial gives no size for \
        its figures but those at 256 B, and it advises SHLD for Sandy Bridge alone. RORX, AVX2 and \
        SHA-NI came later; SHA-NI's form is the library's.",
    backend: Backend::Avx2,
    figures: &[
        ("A recurrence: three-source LEA", 4.0),
        ("A recurrence: adds", 2.7),
        ("A recurrence: two-source LEAs", 2.0),
        ("SHA-1, 1 KiB: LEA, ROL", 7.79),
        ("SHA-1, 1 KiB: LEA, SHLD", 6.72),
        ("SHA-1, 1 KiB: adds, SHLD", 6.55),
        ("SHA-1, 1 KiB: vector schedule, ROL", 6.58),
        ("SHA-1, 1 KiB: vector schedule, SHLD", 5.75),
        ("SHA-256, 8 KiB: 1 schedule, ROL", 18.62),
        ("SHA-256, 8 KiB: 1 schedule, SHLD", 15.31),
        ("SHA-256, 256 B: 1 schedule, ROL", 18.32),
        ("SHA-256, 256 B: 4 schedules, ROL", 16.27),
        ("SHA-256, 256 B: 1 schedule, SHLD", 15.11),
        ("SHA-256, 256 B: 4 schedules, SHLD", 13.64),
        ("SHA-512, 8 KiB: 1 schedule, ROL", 11.82),
        ("SHA-512, 8 KiB: 1 schedule, SHLD", 9.71),
        ("SHA-512/256, 8 KiB: 1 schedule, ROL", 11.82),
    ],
    claims: claims! {
        "A recurrence: adds beat three-source LEA", "A recurrence": "adds" > "three-source LEA";
        "A recurrence: two-source LEAs beat adds", "A recurrence": "two-source LEAs" > "adds";
        "SHA-1: adds beat three-source LEA, with SHLD", "SHA-1, 1 KiB": "adds, SHLD" > "LEA, SHLD";
        "SHA-1: adds beat three-source LEA, with ROL", "SHA-1, 1 KiB": "adds, ROL" > "LEA, ROL";
        "SHA-1: SHLD beats ROL", "SHA-1, 1 KiB": "LEA, SHLD" > "LEA, ROL";
        "SHA-256: SHLD beats ROL", "SHA-256, 8 KiB": "1 schedule, SHLD" > "1 schedule, ROL";
        "SHA-512: SHLD beats ROL", "SHA-512, 8 KiB": "1 schedule, SHLD" > "1 schedule, ROL";
        "SHA-1: RORX beats ROL", "SHA-1, 1 KiB": "adds, RORX" > "adds, ROL";
        "SHA-256: RORX beats ROL", "SHA-256, 8 KiB": "1 schedule, RORX" > "1 schedule, ROL";
        "SHA-512: RORX beats ROL", "SHA-512, 8 KiB": "1 schedule, RORX" > "1 schedule, ROL";
        "SHA-1: a vector schedule beats a scalar one",
            "SHA-1, 1 KiB": "vector schedule, ROL" > "LEA, ROL";
        "SHA-256: 4 schedules beat 1, at 256 B",
            "SHA-256, 256 B": "4 schedules, ROL" > "1 schedule, ROL";
        "SHA-256: 4 schedules beat 1, at 8 KiB",
            "SHA-256, 8 KiB": "4 schedules, ROL" > "1 schedule, ROL";
        "SHA-256: 8 schedules beat 4, at 8 KiB",
            "SHA-256, 8 KiB": "8 schedules, RORX" > "4 schedules, RORX";
        "SHA-512: 4 schedules beat 1, at 8 KiB",
            "SHA-512, 8 KiB": "4 schedules, RORX" > "1 schedule, RORX";
        "SHA-1: SHA-NI beats AVX2", "SHA-1, 1 KiB": "library shani" > "library avx2";
        "SHA-256: SHA-NI beats AVX2", "SHA-256, 8 KiB": "library shani" > "library avx2";
        "SHA-512/256 beats SHA-256, both scalar",
            "SHA-512/256, 8 KiB": "1 schedule, ROL" > "1 schedule, ROL" of "SHA-256, 8 KiB";
        "SHA-512/256 beats SHA-256 on SHA-NI",
            "SHA-512/256, 8 KiB": "library avx2" > "library shani" of "SHA-256, 8 KiB";
    },
    derived: &[
        Derived {
            item: "SHA-256: the schedule's share",
            unit: "% of the time",
            published: 27.0,
            from: [
                "SHA-256, 8 KiB: 1 schedule, ROL",
                "SHA-256, 8 KiB: rounds alone, ROL",
            ],
            value: share,
        },
        Derived {
            item: "SHA-512: the schedule's share",
            unit: "% of the time",
            published: 30.0,
            from: [
                "SHA-512, 8 KiB: 1 schedule, ROL",
                "SHA-512, 8 KiB: rounds alone, ROL",
            ],
            value: share,
        },
    ],
    plots: &[Plot {
        name: "schedules",
        title: "SHA-256 by buffer size",
        caption: "Lower is faster. Blocks too few to fill the lanes are scheduled one at a time. The \
            library's AVX2 kernel makes its schedules during the rounds.",
        unit: "cycles per byte",
        across: "buffer size",
        categories: &["64 B", "256 B", "512 B", "8 KiB"],
        series: &[
            "1 schedule, RORX",
            "4 schedules, RORX",
            "8 schedules, RORX",
            "library avx2",
            "library shani",
        ],
        path: |size, form| format!("SHA-256, {size}: {form}"),
    }],
};

const POWER: Part = Part {
    topic: Topic::Exponentiation,
    title: "Exponentiation and RSA",
    method: "The plain form is OpenSSL 1.0.0's: interleaved Montgomery products of any size, a window \
        of 5 and byte scatter. Each + adds one change to the form before it, and RSAZ then takes a \
        window of 4 and dword scatter. RSAX is \"+ words\" with two-step folding. The scans have the \
        library's table in place of a scatter, and the ADX forms also have its product. The rest are \
        compiled from one row of MUL and ADC, where the tutorial's were separately tuned assembly. \
        Only the library blinds and checks its signatures.",
    backend: Backend::Adx,
    figures: &[
        ("Latency: MUL, high half", 4.0),
        ("Latency: ADC of 0", 1.0),
        ("512-bit product: Montgomery, interleaved, any size", 594.0),
        ("512-bit product: two-step folding", 453.0),
        ("512-bit product: almost-Montgomery", 428.0),
        ("512-bit square: two-step folding", 401.0),
        ("512-bit square: almost-Montgomery", 342.0),
        ("512-bit power: plain (unsafe)", 435_400.0),
        ("512-bit power: RSAX (unsafe)", 258_133.0),
        ("512-bit power: RSAZ (unsafe)", 230_959.0),
        ("1024-bit power: plain (unsafe)", 2_833_200.0),
        ("1024-bit power: RSAZ (unsafe)", 1_823_342.0),
        ("RSA-1024: plain (unsafe)", 3646.0),
        ("RSA-1024: RSAX (unsafe)", 5462.0),
        ("RSA-1024: RSAZ (unsafe)", 5908.0),
        ("RSA-2048: plain (unsafe)", 519.0),
        ("RSA-2048: RSAZ (unsafe)", 853.0),
    ],
    claims: claims! {
        "ADC of 0 beats ADC of a register", "Latency": "ADC of 0" > "ADC of a register";
        "512 bits: separate beats interleaved",
            "512-bit product": "Montgomery, separate" > "Montgomery, interleaved";
        "1024 bits: separate beats interleaved",
            "1024-bit product": "Montgomery, separate" > "Montgomery, interleaved";
        "512 bits: almost-Montgomery beats Montgomery",
            "512-bit product": "almost-Montgomery" > "Montgomery, separate";
        "1024 bits: almost-Montgomery beats Montgomery",
            "1024-bit product": "almost-Montgomery" > "Montgomery, separate";
        "512 bits: almost-Montgomery beats the plain product",
            "512-bit product": "almost-Montgomery" > "Montgomery, interleaved, any size";
        "512 bits: code for one size beats code for any",
            "512-bit product": "Montgomery, interleaved" > "Montgomery, interleaved, any size";
        "512 bits: almost-Montgomery beats folding",
            "512-bit product": "almost-Montgomery" > "two-step folding";
        "1024 bits: almost-Montgomery beats folding",
            "1024-bit product": "almost-Montgomery" > "two-step folding";
        "512 bits: a square beats a product",
            "512-bit square": "almost-Montgomery" > "almost-Montgomery" of "512-bit product";
        "1024 bits: a square beats a product",
            "1024-bit square": "almost-Montgomery" > "almost-Montgomery" of "1024-bit product";
        "512 bits: the exponent loop's savings pay",
            "512-bit power": "+ savings (unsafe)" > "+ almost (unsafe)";
        "1024 bits: the exponent loop's savings pay",
            "1024-bit power": "+ savings (unsafe)" > "+ almost (unsafe)";
        "A read: word scatter beats byte scatter",
            "512-bit table read": "word scatter (unsafe)" > "byte scatter (unsafe)";
        "A read: dword scatter beats word scatter",
            "512-bit table read": "dword scatter (unsafe)" > "word scatter (unsafe)";
        "512 bits: window 4 in dwords beats 5 in words",
            "512-bit power": "RSAZ (unsafe)" > "+ words (unsafe)";
        "1024 bits: window 4 in dwords beats 5 in words",
            "1024-bit power": "RSAZ (unsafe)" > "+ words (unsafe)";
        "512 bits: dword scatter beats the masked scan",
            "512-bit power": "RSAZ (unsafe)" > "scan, window 4";
        "1024 bits: dword scatter beats the masked scan",
            "1024-bit power": "RSAZ (unsafe)" > "scan, window 4";
        "512 bits: RSAZ beats RSAX", "512-bit power": "RSAZ (unsafe)" > "RSAX (unsafe)";
        "512 bits: RSAZ beats the plain form", "512-bit power": "RSAZ (unsafe)" > "plain (unsafe)";
        "1024 bits: RSAZ beats the plain form", "1024-bit power": "RSAZ (unsafe)" > "plain (unsafe)";
        "RSA-1024: RSAZ beats the plain form", "RSA-1024": "RSAZ (unsafe)" > "plain (unsafe)";
        "RSA-2048: RSAZ beats the plain form", "RSA-2048": "RSAZ (unsafe)" > "plain (unsafe)";
        "RSA-2048: ADX beats MUL and ADC", "RSA-2048": "ADX, window 5" > "scan, window 5";
    },
    derived: &[],
    plots: &[Plot {
        name: "rsa",
        title: "RSA-2048, from the plain form to the library's",
        caption: "Higher is faster. A rate also gains from this CPU's clock.",
        unit: "signatures a second",
        across: "form",
        categories: &[
            "plain (unsafe)",
            "+ one size (unsafe)",
            "+ square (unsafe)",
            "+ almost (unsafe)",
            "+ savings (unsafe)",
            "+ words (unsafe)",
            "RSAZ (unsafe)",
            "scan, window 5",
            "ADX, window 5",
            "library adx",
            "library ifma",
        ],
        series: &["RSA-2048"],
        path: |form, size| format!("{size}: {form}"),
    }],
};
