//! Seeded random programs with threads, on several cores of a random machine, with and without each
//! of the simulator's fast paths. GCC builds them.

use std::fmt::Write;
use std::process::Command;
use std::{fs, io};

use cyclesmith_fuzz::{Choices, WAYS, on_random_machine};
use cyclesmith_sim::{FastPaths, Linux, Process, Simulator, Streams};
use cyclesmith_target::Target;

/// The threads race on purpose, so any change in their timing changes what is printed.
const STATEMENTS: [&str; 12] = [
    "a = a * K + b;",
    "b ^= a << (K & 63) | a >> (-K & 63);",
    "c += b / (a | 1);",
    "own[a & 255] += c;",
    "a += own[(i + K) & 255];",
    "shared[(a + K) & 1023] = b;",
    "c ^= shared[(i * 8 + K) & 1023];",
    "b += __atomic_fetch_add(&shared[K & 15], a, __ATOMIC_SEQ_CST);",
    "if (a >> (K & 31) & 1) b += call(c); else c -= K;",
    "for (int j = 0; j < (K & 15); j++) own[j] = own[j + 1] ^ a;",
    "if (i % 64 == 0) { pthread_mutex_lock(&lock); total += a; pthread_mutex_unlock(&lock); }",
    "if (i % 128 == 0) rewrite(code, a); a = ((long (*)(long))code)(a);",
];

const START: &str = "
#include <pthread.h>
#include <stdio.h>
#include <sys/mman.h>
static volatile unsigned long shared[1024], total;
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static __attribute__((noinline)) unsigned long call(unsigned long x) { return x * x >> 3; }
/* addi a0, a0, N; ret */
static void rewrite(unsigned *code, unsigned n) {
    code[0] = n << 20 | 0x50513, code[1] = 0x8067;
    __asm__ volatile(\"fence.i\" ::: \"memory\");
}
static void *work(void *seed) {
    unsigned long a = (unsigned long)seed, b = 1, c = 2, own[256] = {0};
    unsigned *code = mmap(0, 4096, PROT_READ | PROT_WRITE | PROT_EXEC, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    for (unsigned long i = 0; i < 600; i++) {
";

const END: &str = "
    }
    return (void *)(a ^ b ^ c ^ own[5]);
}
int main(void) {
    pthread_t threads[3];
    for (long i = 0; i < 3; i++) pthread_create(&threads[i], 0, work, (void *)i);
    for (int i = 0; i < 3; i++) {
        void *result;
        pthread_join(threads[i], &result);
        printf(\"%p \", result);
    }
    for (int i = 0; i < 1024; i++) total = total * 3 + shared[i];
    printf(\"%lx\\n\", total);
}
";

fn build(choices: &mut Choices) -> Vec<u8> {
    let mut text = START.to_owned();
    for _ in 0..10 {
        let constant = choices.below(4000).to_string();
        writeln!(text, "{}", choices.of(&STATEMENTS).replace('K', &constant)).unwrap();
    }
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("p.c"), text + END).unwrap();
    let mut gcc = Command::new("riscv64-linux-gnu-gcc");
    gcc.args(["-O2", "-static", "p.c", "-o", "p"])
        .current_dir(&folder);
    assert!(gcc.status().expect("see .ci/packages").success());
    fs::read(folder.path().join("p")).unwrap()
}

#[test]
fn threads_run_the_same_with_and_without_each_fast_path() {
    let base = Target::load("u74", Some("rv64"), &[]).unwrap();
    for seed in 0..6 {
        let input = [seed; 1];
        let choices = &mut Choices::new(&input);
        let name = choices.of(&["p550", "u74", "cva6", "rocket"]);
        let (target, words) = on_random_machine(&base, name, choices);
        let program = build(choices);
        let linux = Linux {
            cores: choices.of(&[1, 2, 4]),
            ..Linux::default()
        };
        let run = |timed, paths| {
            let new = if timed {
                Simulator::timed
            } else {
                Simulator::functional
            };
            let simulator = new(&target).unwrap().with_fast_paths(paths);
            let mut process =
                Process::load_on(&linux, simulator, &program, &[b"p".into()]).unwrap();
            let mut output = Vec::new();
            let streams = Streams {
                input: &mut io::empty(),
                output: &mut output,
                errors: &mut io::sink(),
            };
            assert_eq!(process.run(streams, 1 << 28, &mut ()), Ok(0), "seed {seed}");
            let simulator = process.simulator();
            let registers = Vec::from_iter((0..64).map(|number| simulator.register(number)));
            let (savings, cores) = (simulator.savings(), process.by_core());
            let symbols = Vec::from_iter(process.by_symbol().into_iter().map(|(_, part)| part));
            (
                (
                    String::from_utf8(output).unwrap(),
                    registers,
                    cores,
                    symbols,
                ),
                savings,
            )
        };
        for timed in [true, false] {
            let (expected, _) = run(timed, FastPaths::NONE);
            for way in WAYS {
                let (actual, savings) = run(timed, way);
                assert_eq!(actual, expected, "seed {seed} by {way:?} on {words}");
                if way == WAYS[2] {
                    assert!(
                        savings.translated > 0 && (savings.replayed > 0) == timed,
                        "seed {seed}"
                    );
                }
            }
        }
    }
}
