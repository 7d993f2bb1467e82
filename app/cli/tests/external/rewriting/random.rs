//! Seeded C programs, full of what the rewriter recovers and of what it must leave alone.

use fastrand::Rng;

const VARIABLES: usize = 12;
const FUNCTIONS: usize = 5;

const PRELUDE: &str = "
#include \"program.h\"
typedef uint8_t u8; typedef uint16_t u16; typedef uint32_t u32; typedef uint64_t u64;
u32 counter, table[256];
// Its callers know which registers it leaves alone.
static __attribute__((noinline)) u32 leaf(u32 a, u32 b) { return ROTL(a, 9) ^ (b & ~a); }
static u32 swapped(u32 x) { return x << 24 | (x & 0xff00) << 8 | (x >> 8 & 0xff00) | x >> 24; }
static void prepare(void) { for (int at = 0; at < 256; at++) table[at] = data[at] * 3; }
";

struct Generator(Rng);

impl Generator {
    fn variable(&mut self) -> String {
        format!("v{}", self.0.usize(..VARIABLES))
    }

    fn expression(&mut self, depth: u32) -> String {
        if depth == 0 {
            return self.variable();
        }
        let [a, b] = [depth - 1, self.0.u32(..depth)].map(|depth| self.expression(depth));
        let (v, w) = (self.variable(), self.variable());
        let (n, wide, at) = (self.0.u32(1..32), self.0.u32(1..64), self.0.u32(..16));
        let join = ["|", "^", "+"][self.0.usize(..3)];
        let any = ["|", "^", "+", "-", "&", "*", "<", "& ~"][self.0.usize(..8)];
        match self.0.u32(..25) {
            0 | 1 => format!(
                "(u32)((u32){v} << {n} {join} {a} {join} (u32){v} >> {})",
                32 - n
            ),
            2 => format!("ROTL((u32)({v} ^ {w}), {n})"),
            3 => format!("ROTR((u64){v}, {wide})"),
            4 => format!(
                "(u16)((u16){v} << {} | (u16){v} >> {})",
                n % 16,
                16 - n % 16
            ),
            5 => format!("((u32){v} << ({w} & 31) {join} (u32){v} >> (-{w} & 31))"),
            6 => format!("((u32){v} << {n} {join} (u32){v} >> {})", wide / 2),
            7 => format!("(ROTR((u32){v}, 7) ^ ROTR((u32){v}, 18) ^ (u32){v} >> 3)"),
            8 => format!("swapped({a})"),
            9 => format!("table[{a} >> {} & 255]", n / 8 * 8),
            10 => format!("p[{at}]"),
            11 => format!("((int8_t*)q)[{at}]"),
            12 => format!("(u64)(int{}_t){a}", 8 << (n % 3)),
            13 => format!("(u64)(u{}){a}", 8 << (n % 3)),
            14 => format!("({a} {any} {}u)", self.0.u32(..) >> (n - 1)),
            15 => format!("((u32){a} / ((u32){b} | 1))"),
            16 => format!("(u32)((int32_t){a} >> {n})"),
            17 => format!("(((u64){a} << {}) + {b})", n % 4),
            18 => format!("((u64)(u32){a} * (u32){b} >> 32)"),
            19 => format!("((u64){a} >> {wide} & {}u)", (1_u64 << n) - 1),
            _ => format!("(0u + {a} {any} {b})"),
        }
    }

    fn statement(&mut self) -> String {
        let (v, value, at) = (self.variable(), self.expression(3), self.0.u32(..16));
        match self.0.u32(..24) {
            0 | 1 => format!("p[{at}] ^= {value};"),
            2 => format!("q[{at}] += {value};"),
            3 => format!("((u8*)p++)[{at}] = {value};"),
            4 => format!("{v} += leaf({value}, counter++);"),
            5 => format!(
                "if ({v} & 4) {{ {} {} }}",
                self.statement(),
                self.statement()
            ),
            6 => {
                let case = |number: usize| {
                    format!(
                        "case {number}: {v} ^= {}; {}",
                        self.expression(2),
                        ["", "break;"][number % 2]
                    )
                };
                let cases = String::from_iter((0..7).map(case));
                format!("switch ((u32){v} & 7) {{ {cases} }}")
            }
            7 => format!("{{ u64 t = {v}; {v} = {0}; {0} = t; }}", self.variable()),
            _ => format!("{v} {}= {value};", ["^", "+"][self.0.usize(..2)]),
        }
    }

    fn function(&mut self, number: usize) -> String {
        let declare = |each| {
            format!(
                "u{} v{each} = p[{each}];",
                [32, 32, 32, 64][self.0.usize(..4)]
            )
        };
        let variables = String::from_iter((0..VARIABLES).map(declare));
        let body = String::from_iter((0..self.0.u32(2..14)).map(|_| self.statement() + "\n"));
        let results = String::from_iter(
            (0..VARIABLES).map(|each| format!("q[{each}] ^= v{each} + ((u64)v{each} >> 32);")),
        );
        format!(
            "__attribute__((noinline)) u32 f{number}(u32* p, u32* q, int n) {{ {variables}
            while (n--) {{ {body} }} {results} return v0; }}\n"
        )
    }
}

/// It includes `bench/rewriting/program.h`.
pub(super) fn program(seed: u64) -> String {
    let mut generator = Generator(Rng::with_seed(seed));
    let functions = String::from_iter((0..FUNCTIONS).map(|number| generator.function(number)));
    let call =
        |number| format!("w[500] += f{number}(w + 64 * {number}, w + 64 * {number} + pass, 6);");
    let calls = String::from_iter((0..FUNCTIONS).map(call));
    format!(
        "{PRELUDE}{functions}void work(u32* w, size_t count, const u32* secret) {{
        for (size_t pass = 0; pass < count / 128; pass++) {{ {calls} }} }}"
    )
}
