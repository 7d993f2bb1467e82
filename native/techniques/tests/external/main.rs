//! Each form is what its name says, by the disassembly of the instructions that it executes. This
//! needs `objdump`, and a CPU with AES-NI, AVX2 and ADX.

#![cfg(all(target_arch = "x86_64", target_os = "linux"))]
#![allow(unsafe_code)]

mod trace;

use cyclesmith_techniques::{Kind, Topic};

use self::trace::{Instruction, executed};

struct Run {
    experiment: String,
    form: String,
    instructions: Vec<&'static Instruction>,
}

/// One call of each form of the experiments whose names hold one of `parts`, but for the library's.
fn runs(topic: Topic, parts: &[&str]) -> Vec<Run> {
    let mut runs = Vec::new();
    for experiment in topic.experiments(1).unwrap() {
        if !parts.iter().any(|part| experiment.name.contains(part)) {
            continue;
        }
        for form in experiment.forms {
            if !matches!(form.kind, Kind::Library(_)) {
                runs.push(Run {
                    experiment: experiment.name.clone(),
                    instructions: executed(&mut form.call.unwrap()),
                    form: form.name,
                });
            }
        }
    }
    assert!(runs.len() > parts.len());
    runs
}

impl Run {
    fn is(&self, word: &str) -> bool {
        self.form.contains(word)
    }

    /// The first number in the form's name.
    fn number(&self) -> usize {
        let mut words = self.form.split([' ', ',', '-']);
        words.find_map(|word| word.parse().ok()).unwrap()
    }

    fn count_if(&self, test: impl Fn(&Instruction) -> bool) -> usize {
        self.instructions.iter().filter(|one| test(one)).count()
    }

    fn count(&self, names: &[&str]) -> usize {
        self.count_if(|one| names.contains(&one.name.as_str()))
    }

    /// The most last rounds in a row, which is how many blocks reached it together.
    fn blocks_in_flight(&self) -> usize {
        let rounds = self
            .instructions
            .iter()
            .filter(|one| one.name.starts_with("aes"));
        let rounds = Vec::from_iter(rounds.map(|one| one.name.ends_with("last")));
        let last_rounds = rounds.split(|&last| !last).map(<[_]>::len);
        last_rounds.max().unwrap()
    }

    #[track_caller]
    fn expect<T: PartialEq + std::fmt::Debug>(&self, found: T, expected: T) {
        assert_eq!(found, expected, "{}: {}", self.experiment, self.form);
    }
}

#[test]
fn aes_forms_keep_as_many_blocks_in_flight_as_they_say() {
    for run in runs(Topic::Aes, &["ECB", "CTR", "XTS", "CBC"]) {
        run.expect(run.blocks_in_flight(), run.number());
        run.expect(run.count(&["call"]) < 8, true);
    }
    for run in runs(Topic::Aes, &["AESENC"]) {
        let rounds = run.instructions.iter().filter(|one| one.name == "aesenc");
        let mut registers = Vec::from_iter(rounds.map(|one| &one.operands));
        run.expect(registers.len(), 2400);
        registers.sort();
        registers.dedup();
        run.expect(registers.len(), if run.is("latency") { 1 } else { 12 });
    }
}

fn is_clmul(instruction: &Instruction) -> bool {
    instruction.name.starts_with("pclmul")
}

#[test]
fn ghash_forms_multiply_reduce_and_interleave_as_they_say() {
    for run in runs(Topic::Gcm, &["GHASH", "GCM, 4 KiB"]) {
        let uses_aes = run.experiment != "GHASH" && !run.is("tables alone");
        run.expect(run.count(&["aesenc"]), if uses_aes { 9 * 257 } else { 0 });
        if run.is("tables") {
            run.expect(run.count_if(is_clmul), 0);
            continue;
        }
        // The message, and then its lengths.
        let (blocks, reductions) = (257, 256 / run.number() + 1);
        let products = blocks * if run.is("Karatsuba") { 3 } else { 4 };
        let by_multiplies = usize::from(run.is("multiplies"));
        run.expect(
            run.count_if(is_clmul),
            products + 2 * reductions * by_multiplies,
        );
        let shifts = run.count(&["psllq", "psrlq"]);
        run.expect(shifts.div_ceil(6 * reductions), 1 - by_multiplies);
        run.expect(run.count(&["psrlw"]) >= blocks, run.is("reflecting"));
        if uses_aes {
            run.expect(run.blocks_in_flight(), run.number());
            let both = run
                .instructions
                .iter()
                .filter(|one| is_clmul(one) || one.name == "aesenc");
            let turns = Vec::from_iter(both)
                .chunk_by(|a, b| is_clmul(a) == is_clmul(b))
                .count();
            run.expect(turns > blocks, run.is("interleaved"));
            run.expect(turns <= 3, run.is("two passes"));
        }
    }
}

fn is_three_source_lea(instruction: &Instruction) -> bool {
    let Instruction { name, operands } = instruction;
    name == "lea" && operands.matches(['+', '-']).count() == 2
}

#[test]
fn sha_forms_rotate_add_and_schedule_as_they_say() {
    for run in runs(Topic::Sha, &["recurrence"]) {
        run.expect(run.count_if(is_three_source_lea) >= 2400, run.is("three"));
        run.expect(
            run.count(&["lea"]) / 2400,
            usize::from(run.is("three")) + 2 * usize::from(run.is("two")),
        );
    }
    for run in runs(Topic::Sha, &["SHA-1", "256 B", "512 B"]) {
        // Blocks, rounds, rotations a round, and rotations a scheduled word.
        let (blocks, rounds, in_round, in_word) = match run.experiment.as_str() {
            "SHA-1, 1 KiB" => (16, 80, 2, 1),
            "SHA-256, 256 B" => (4, 64, 6, 4),
            "SHA-256, 512 B" => (8, 64, 6, 4),
            _ => (4, 80, 6, 4),
        };
        let in_vectors = run.is("vector") || run.is("schedules") && run.number() <= blocks;
        let scalar_words = if in_vectors { 0 } else { rounds - 16 };
        for (name, spellings) in [
            ("ROL", &["rol", "ror"][..]),
            ("SHLD", &["shld"]),
            ("RORX", &["rorx"]),
        ] {
            let rotations = blocks * (in_round * rounds + in_word * scalar_words);
            run.expect(run.count(spellings), usize::from(run.is(name)) * rotations);
        }
        let shifts = |width| {
            run.count_if(|one| one.name.starts_with("psrl") && one.operands.starts_with(width))
        };
        let wide = run.is("8 schedules") || run.experiment.starts_with("SHA-512");
        let expected = [in_vectors && !wide, in_vectors && wide];
        run.expect([shifts("xmm") > 0, shifts("ymm") > 0], expected);
        if run.experiment.starts_with("SHA-1") {
            let a_block = run.count_if(is_three_source_lea) / blocks;
            run.expect(a_block, if run.is("LEA") { rounds } else { 0 });
        }
    }
}

#[test]
fn products_make_as_many_multiplies_as_their_methods_should() {
    for run in runs(Topic::Exponentiation, &["product", "square"]) {
        let n = if run.experiment.starts_with("512") {
            8
        } else {
            16
        };
        let spared = run.experiment.ends_with("square") && !run.is("interleaved");
        let product = if spared { n * (n + 1) / 2 } else { n * n };
        // Every reduction has `n` rows. Folding's multiple takes a few more, and ADX masks by `n`.
        let extra = run.count(&["mul", "mulx"]) - product - n * n;
        let s = n / 4;
        match run.form.as_str() {
            "two-step folding" => run.expect(extra, s * (s - 1) / 2),
            _ => run.expect(extra, if run.is("ADX") { n } else { 0 }),
        }
        run.expect(run.count(&["adox"]) > 0, run.is("ADX"));
    }
}

#[test]
fn table_reads_load_pieces_of_the_width_that_they_say() {
    for run in runs(Topic::Exponentiation, &["table read"]) {
        let bytes = if run.experiment.starts_with("512") {
            64
        } else {
            128
        };
        let (width, loads) = match run.form.split(' ').next().unwrap() {
            "byte" => (",BYTE PTR", bytes),
            "word" => (",WORD PTR", bytes / 2),
            "dword" => (",DWORD PTR", bytes / 4),
            _ => (",YMMWORD PTR", run.number() * bytes / 32),
        };
        // A scan also loads its index, and a constant.
        let others = if run.is("scan") { 2 } else { 0 };
        let found = run.count_if(|one| one.operands.contains(width));
        run.expect(found, found.clamp(loads, loads + others));
    }
}

#[test]
fn integer_chains_are_the_instruction_that_they_name() {
    for run in runs(Topic::Exponentiation, &["Latency"]) {
        let text = match (run.is("MUL"), run.is("of 0")) {
            (true, _) => "mul rcx",
            (_, true) => "adc rax,0x0",
            _ => "adc rax,rcx",
        };
        run.expect(
            run.count_if(|one| format!("{} {}", one.name, one.operands) == text),
            2400,
        );
    }
}
