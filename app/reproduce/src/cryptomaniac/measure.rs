//! The runs behind every figure.

use std::ops::RangeInclusive;
use std::time::Duration;

use cyclesmith_study::Error;
use cyclesmith_study::explain::{self, Bottlenecks, Profile};
use cyclesmith_study::sim::{self, Build, Job, Kernel, Subject};

pub(super) const SESSION_BYTES: u64 = 4096;
pub(super) const WIDTHS: RangeInclusive<usize> = 2..=8;
const LONGER_SEARCH: Duration = Duration::from_secs(60);

/// The paper's name for each design, and ours.
pub(super) const MACHINES: [(&str, &str); 4] = [
    ("4WC", "cm-4wc"),
    ("3WC", "cm-3wc"),
    ("2WC", "cm-2wc"),
    ("4WNC", "cm-4wnc"),
];

pub(super) struct Cipher {
    pub(super) name: &'static str,
    algorithm: &'static str,
    /// In each 16 bytes: all of them, and those that are passes of a round loop.
    rounds: (u64, u64),
    /// Table 1, for the Alpha and then each of [`MACHINES`].
    pub(super) published: [f64; 5],
}

const fn cipher(
    name: &'static str,
    algorithm: &'static str,
    rounds: (u64, u64),
    published: [f64; 5],
) -> Cipher {
    Cipher {
        name,
        algorithm,
        rounds,
        published,
    }
}

pub(super) static CIPHERS: [Cipher; 8] = [
    cipher("Blowfish", "bf-cbc", (32, 32), [9.58, 4.0, 4.0, 6.0, 5.0]),
    cipher(
        "3DES",
        "des-ede3-cbc",
        (96, 96),
        [23.56, 7.0, 8.0, 9.0, 12.0],
    ),
    cipher(
        "IDEA",
        "idea-cbc",
        (16, 16),
        [91.95, 14.0, 14.0, 17.0, 15.0],
    ),
    cipher("MARS", "mars-cbc", (16, 16), [28.86, 9.0, 9.0, 9.0, 10.0]),
    cipher("RC4", "rc4", (16, 16), [11.49, 8.0, 8.0, 8.0, 9.0]),
    cipher("RC6", "rc6-cbc", (18, 18), [23.24, 7.0, 7.0, 7.0, 9.0]),
    cipher(
        "Rijndael",
        "aes-128-cbc",
        (10, 9),
        [33.84, 9.0, 11.0, 17.0, 10.0],
    ),
    cipher(
        "Twofish",
        "twofish-cbc",
        (16, 16),
        [37.36, 7.0, 8.0, 11.0, 8.0],
    ),
];

impl Cipher {
    pub(super) fn session_rounds(&self) -> u64 {
        SESSION_BYTES / 16 * self.rounds.0
    }
}

/// One cipher's sessions, in cycles.
pub(super) struct Measured {
    pub(super) cipher: &'static Cipher,
    /// Plain `alpha` on `4w-base`.
    pub(super) bottlenecks: Bottlenecks,
    pub(super) profile: Profile,
    /// `alpha+burke` without and with SBox caches.
    pub(super) extended: [u64; 2],
    /// For each of [`MACHINES`], the session and one round.
    pub(super) maniac: Vec<(u64, f64)>,
    /// One round after the longer search, for each of those where the default missed Table 1.
    pub(super) searched: Vec<Option<f64>>,
    /// With a full crossbar and with a half, in the same code memory.
    pub(super) crossbars: [u64; 2],
    /// For Figure 12's ciphers: with combining and without, for each of [`WIDTHS`].
    pub(super) by_width: Vec<Vec<u64>>,
}

pub(super) fn measure(cipher: &'static Cipher) -> Result<Measured, Error> {
    let subject = match Subject::find(cipher.algorithm)? {
        subject if cipher.name == "RC6" => subject.with_parameter("rounds", 18),
        subject => subject,
    };
    let alpha = |machine, isa| Build::new(&subject, &sim::target(machine, Some(isa), &[])?);
    let plain = alpha("4w-base", "alpha")?;
    let job = Job::standard(&plain.kernel, SESSION_BYTES, false)?;
    let cycles = |build: Result<Build, Error>| Ok::<_, Error>(build?.run(&job)?.message.cycles);

    let kernel = Kernel::load(&subject, &sim::target("cm-4wc", None, &[])?)?;
    let maniac = |machine, overrides: &[String]| {
        Build::compile(kernel.clone(), &sim::target(machine, None, overrides)?)
    };
    let with_round = |build: Build| {
        let (whole, in_rounds) = build.cycles_in_rounds(&job)?;
        let round = super::ratio(in_rounds, SESSION_BYTES / 16 * cipher.rounds.1);
        Ok::<_, Error>((whole, round))
    };
    let on_machines = MACHINES
        .iter()
        .map(|(_, machine)| with_round(maniac(machine, &[])?));
    let on_machines: Vec<(u64, f64)> = on_machines.collect::<Result<_, Error>>()?;
    let searched = MACHINES.iter().enumerate().map(|(place, (_, machine))| {
        if on_machines[place].1 <= cipher.published[place + 1] {
            return Ok(None);
        }
        let build = Build::optimal(&subject, &sim::target(machine, None, &[])?, LONGER_SEARCH)?;
        Ok(Some(with_round(build)?.1))
    });
    let roomy = || "vliw.code_size=2KiB".to_owned();
    let by_width = ["cm-4wc", "cm-4wnc"]
        .into_iter()
        .filter(|_| ["Rijndael", "3DES"].contains(&cipher.name));
    let by_width = by_width.map(|machine| {
        WIDTHS
            .map(|width| cycles(maniac(machine, &[roomy(), format!("issue_width={width}")])))
            .collect()
    });
    Ok(Measured {
        cipher,
        bottlenecks: explain::bottlenecks(&plain, &job)?,
        profile: Profile {
            trace: Vec::new(),
            ..explain::profile(&plain, &job)?
        },
        extended: [
            cycles(alpha("4w", "alpha+burke"))?,
            cycles(alpha("4w-plus", "alpha+burke"))?,
        ],
        searched: searched.collect::<Result<_, Error>>()?,
        maniac: on_machines,
        crossbars: [
            cycles(maniac("cm-4wc", &[roomy()]))?,
            cycles(maniac("cm-4wc", &[roomy(), "vliw.bypass=half".into()]))?,
        ],
        by_width: by_width.collect::<Result<_, Error>>()?,
    })
}
