//! The runs behind every figure.

use cyclesmith_study::Error;
use cyclesmith_study::explain::{self, Bottlenecks, Profile, SetupShare};
use cyclesmith_study::sim::{self, Build, Counters, Job, Subject};

pub(super) const SESSION_BYTES: u64 = 4096;

/// The paper's name for each cipher, and ours.
pub(super) const CIPHERS: [(&str, &str); 8] = [
    ("3DES", "des-ede3-cbc"),
    ("Blowfish", "bf-cbc"),
    ("IDEA", "idea-cbc"),
    ("MARS", "mars-cbc"),
    ("RC4", "rc4"),
    ("RC6", "rc6-cbc"),
    ("Rijndael", "aes-128-cbc"),
    ("Twofish", "twofish-cbc"),
];

/// The paper's name for each machine that runs the new instructions, and ours.
pub(super) const MACHINES: [(&str, &str); 4] = [
    ("4W", "4w"),
    ("4W+", "4w-plus"),
    ("8W+", "8w-plus"),
    ("DF", "dataflow"),
];

/// One cipher's sessions.
pub(super) struct Measured {
    pub(super) name: &'static str,
    /// Plain `alpha` on `4w-base`, which the next three analyse.
    pub(super) plain: Counters,
    pub(super) bottlenecks: Bottlenecks,
    pub(super) setup_shares: Vec<SetupShare>,
    pub(super) profile: Profile,
    /// `alpha+rotate` on `4w-base`: the paper's denominator.
    pub(super) rotating: Counters,
    /// `alpha` and `alpha+rotate` on `4w`, so that only the instructions differ from `extended`.
    pub(super) plain_on_4w: Counters,
    pub(super) rotating_on_4w: Counters,
    /// `alpha+burke` on each of [`MACHINES`].
    pub(super) extended: Vec<Counters>,
    /// For RC4: the cycles of `rotating` and of `extended` on `4w`, if no load waits for an address.
    pub(super) without_aliasing: Option<[u64; 2]>,
}

pub(super) fn measure((name, algorithm): (&'static str, &str)) -> Result<Measured, Error> {
    let subject = match Subject::find(algorithm)? {
        subject if name == "RC6" => subject.with_parameter("rounds", 18),
        subject => subject,
    };
    let build = |machine, isa| Build::new(&subject, &sim::target(machine, Some(isa), &[])?);
    let plain = build("4w-base", "alpha")?;
    let job = Job::standard(&plain.kernel, SESSION_BYTES, false)?;
    let run = |machine, isa| Ok(build(machine, isa)?.run(&job)?.message);
    let extended = MACHINES
        .iter()
        .map(|(_, machine)| run(machine, "alpha+burke"));
    let unaliased = |machine, isa| {
        let target = sim::target(machine, Some(isa), &["load_ordering=perfect".into()])?;
        Ok::<_, Error>(Build::new(&subject, &target)?.run(&job)?.message.cycles)
    };
    let without_aliasing = match name {
        "RC4" => Some([
            unaliased("4w-base", "alpha+rotate")?,
            unaliased("4w", "alpha+burke")?,
        ]),
        _ => None,
    };
    Ok(Measured {
        without_aliasing,
        name,
        plain: plain.run(&job)?.message,
        bottlenecks: explain::bottlenecks(&plain, &job)?,
        setup_shares: explain::setup_shares(&plain, &job)?,
        profile: Profile {
            trace: Vec::new(),
            ..explain::profile(&plain, &job)?
        },
        extended: extended.collect::<Result<_, Error>>()?,
        rotating: run("4w-base", "alpha+rotate")?,
        plain_on_4w: run("4w", "alpha")?,
        rotating_on_4w: run("4w", "alpha+rotate")?,
    })
}
