//! Seeded programs of every instruction, on the RTL and on the simulator.

use cyclesmith_hardware::element::{Job, lockstep};
use cyclesmith_lang::isa::OperandKind;
use cyclesmith_target::Target;
use cyclesmith_target::cryptomaniac::{CODE, REQUEST, SBOXES};
use fastrand::Rng;

const PAYLOAD: u64 = 256;
/// Random instructions write the registers below this, which is few enough to meet hazards often.
const SCRATCH: u64 = 8;
/// Holds an address within the payload, and counts the passes of the whole program.
const COUNTER: u64 = 31;

struct Generator<'a> {
    target: &'a Target,
    rng: Rng,
    code: Vec<u8>,
}

impl Generator<'_> {
    fn bundle(&mut self, mnemonic: &str, fields: &[u64]) {
        let mut instructions = self.target.isa().instructions.iter();
        let index = instructions
            .position(|found| found.mnemonic == mnemonic)
            .unwrap();
        self.target.encode(index, fields, &mut self.code).unwrap();
        self.code
            .extend(vec![0; 4 * self.target.bundle_width() - 4]);
    }

    /// A bundle whose branch goes forward by at most `reach` bundles.
    fn random_bundle(&mut self, reach: u64) {
        let (target, rng) = (self.target, &mut self.rng);
        let mut free: Vec<u64> = (1..SCRATCH).chain([0]).collect();
        rng.shuffle(&mut free);
        let mut units = Vec::new();
        for (slot, &result) in free[..target.bundle_width()].iter().enumerate() {
            let unit = match rng
                .choice(["alu", "alu", "alu", "memory", "multiplier", "branch"])
                .unwrap()
            {
                "multiplier" if slot >= 2 => "alu",
                unit @ ("memory" | "branch") if units.contains(&unit) => "alu",
                unit => unit,
            };
            units.push(unit);
            let allowed = target
                .isa()
                .instructions
                .iter()
                .enumerate()
                .filter(|(_, found)| {
                    found.unit.as_deref().unwrap_or("alu") == unit
                        && found.mnemonic != "done"
                        && (found.pair.is_none() || target.machine().vliw.combining)
                });
            let (index, instruction) = rng.choice(allowed.collect::<Vec<_>>()).unwrap();
            let is_access = instruction
                .operands
                .iter()
                .any(|operand| operand.name == "offset");
            let fields = instruction.operands.iter().map(|operand| {
                match (operand.name.as_str(), operand.kind) {
                    ("rd", _) => result,
                    ("ra", _) if is_access => COUNTER,
                    ("offset", _) => rng.u64(..PAYLOAD / 2),
                    ("page", _) => rng.u64(..4),
                    ("unit", _) => slot as u64,
                    ("distance", _) => rng.u64(1..=reach) * target.bundle_width() as u64,
                    (_, OperandKind::Register { .. }) => rng.u64(..SCRATCH),
                    (_, kind) => rng.u64(..1 << kind.field_bits()),
                }
            });
            target
                .encode(index, &fields.collect::<Vec<_>>(), &mut self.code)
                .unwrap();
        }
    }

    fn job(mut self) -> Job {
        let width = self.target.bundle_width() as u64;
        let body = 256 / width - 4;
        self.bundle("addi", &[COUNTER, 0, 20]);
        for place in 0..body {
            self.random_bundle((body - place).min(3));
        }
        self.bundle("addi", &[COUNTER, COUNTER, 0xffff]);
        self.bundle("bne", &[COUNTER, 0, 0x1_0000 - (body + 1) * width]);
        self.bundle("done", &[]);
        let mut noise = |length| (0..length).map(|_| self.rng.u8(..)).collect::<Vec<u8>>();
        let memory = vec![
            (0, noise(4096)),
            (SBOXES, noise(1024 * width)),
            (REQUEST, noise(PAYLOAD)),
            (CODE, self.code),
        ];
        Job {
            memory,
            start: CODE,
            length: PAYLOAD as u32,
            result_length: PAYLOAD as usize,
        }
    }
}

fn check(machine: &str, overrides: &[&str]) {
    let overrides: Vec<String> = overrides.iter().map(|&text| text.into()).collect();
    let target = Target::load(machine, None, &overrides).unwrap();
    for seed in 0..16 {
        let job = Generator {
            target: &target,
            rng: Rng::with_seed(seed),
            code: Vec::new(),
        }
        .job();
        let run = lockstep(&target, &job)
            .unwrap_or_else(|error| panic!("{machine}, seed {seed}: {error}"));
        assert!(run.bundles > 200 && run.cycles > run.bundles as u64 + 3);
    }
}

#[test]
fn the_four_machines_agree_with_their_rtl() {
    for machine in ["cm-4wc", "cm-3wc", "cm-2wc", "cm-4wnc"] {
        check(machine, &[]);
    }
}

#[test]
fn so_does_a_wide_one_with_a_half_crossbar_and_few_targets() {
    check(
        "cm-4wc",
        &[
            "issue_width=7",
            "vliw.bypass=half",
            "branch.target_buffer=4",
        ],
    );
}
