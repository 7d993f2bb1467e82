//! Seeded random kernels that use the whole language and never fault.

#[path = "lane_generator.rs"]
mod in_lanes;

use std::fmt::Write;

use fastrand::Rng;

const WIDTHS: [u32; 16] = [1, 5, 8, 8, 16, 16, 24, 32, 32, 32, 32, 33, 64, 64, 96, 128];
pub(crate) const INPUT_BYTES: usize = 64;

pub(crate) struct Generator {
    random: Rng,
    text: String,
    /// Each variable's name and width. The first `mutable` can be assigned.
    variables: Vec<(String, u32)>,
    mutable: usize,
    /// Each table's name, width, length and whether it can be assigned.
    tables: Vec<(String, u32, usize, bool)>,
    /// The widths of the words that each routine so far takes and gives.
    routines: Vec<Vec<u32>>,
    most_variables: usize,
    names: usize,
    by_name: bool,
    /// Whether expressions must suit a lane: no branch, and no load of over 32 bits.
    in_lanes: bool,
}

impl Generator {
    /// A kernel with the entry points `first` and `second`. With `by_name`, it calls the test
    /// instruction set's own instructions.
    pub(crate) fn kernel(seed: u64, by_name: bool) -> String {
        Self::within(usize::MAX, seed, by_name)
    }

    /// One with at most this many variables that change, and a quarter as many routines.
    pub(crate) fn within(most_variables: usize, seed: u64, by_name: bool) -> String {
        let mut this = Self::with_tables(most_variables, seed, by_name, false);
        // Tables that only the first writes are read through table caches by the second.
        this.tables[2].3 = false;
        for _ in 0..this.random.usize(..4).min(most_variables / 4) {
            this.routine();
        }
        this.tables[2].3 = true;
        this.entry("first");
        this.tables[2].3 = false;
        this.entry("second");
        this.text
    }

    fn with_tables(most_variables: usize, seed: u64, by_name: bool, in_lanes: bool) -> Self {
        let mut this = Self {
            random: Rng::with_seed(seed),
            text: String::new(),
            variables: Vec::new(),
            mutable: 0,
            tables: Vec::new(),
            routines: Vec::new(),
            most_variables,
            names: 0,
            by_name,
            in_lanes,
        };
        for table in 0..4 {
            let (width, length) = (
                this.pick(&[8, 8, 16, 32, 32, 32, 5, if in_lanes { 16 } else { 64 }]),
                this.pick(&[4, 16, 64, 256, 256, 512]),
            );
            let (kind, factor) = (
                if table < 2 { "const" } else { "state" },
                this.random.u64(..),
            );
            let _ = writeln!(
                this.text,
                "{kind} t{table}: [[u{width}; {length}]; 2] = [[((i + 7 * row) * {factor} >> 9).u{width} for i in 0..{length}] for row in 0..2];"
            );
            this.tables
                .push((format!("t{table}"), width, length, table >= 2));
        }
        this.text += "fn lift(a: u16) -> u64 { if a == 0 { 65536 } else { a.u64 } }\n";
        this
    }

    fn pick<T: Copy>(&mut self, choices: &[T]) -> T {
        choices[self.random.usize(..choices.len())]
    }

    fn fresh(&mut self, prefix: &str) -> String {
        self.names += 1;
        format!("{prefix}{}", self.names)
    }

    /// A routine whose references may overlap one another and the state.
    fn routine(&mut self) {
        self.mutable = self.pick(&[1, 2, 2, 4, 24]).min(self.most_variables);
        self.variables = (0..self.mutable)
            .map(|_| (self.fresh("v"), self.pick(&WIDTHS)))
            .collect();
        let listed = |variables: &[(String, u32)], part: fn(&str, u32) -> String| {
            String::from_iter(variables.iter().map(|(name, width)| part(name, *width)))
        };
        let (_, width, length, _) = self.tables[3];
        let _ = writeln!(
            self.text,
            "routine r{}(bytes: &mut [u8; {INPUT_BYTES}], part: &mut [u8], rows: &mut [[u{width}; {length}]; 2], {}) -> (int, {}) {{",
            self.routines.len(),
            listed(&self.variables, |name, width| format!(
                "mut {name}: u{width}, "
            )),
            listed(&self.variables, |_, width| format!("u{width}, ")),
        );
        self.tables.push(("rows".into(), width, length, true));
        let count = self.random.usize(1..7);
        self.statements(count, 2);
        self.tables.pop();
        let results = listed(&self.variables, |name, _| format!("{name}, "));
        let _ = writeln!(self.text, "(0, {results})\n}}");
        self.routines
            .push(self.variables.iter().map(|&(_, width)| width).collect());
    }

    fn call(&mut self) -> String {
        let routine = self.random.usize(..self.routines.len());
        let (mut arguments, mut uses) = (String::new(), String::new());
        for (place, width) in self.routines[routine].clone().into_iter().enumerate() {
            let _ = write!(arguments, "{}, ", self.expression(width, 1));
            let (name, width) = &self.variables[self.random.usize(..self.mutable)];
            if self.random.u8(..4) > 0 {
                let _ = write!(uses, "{name} ^= given[{place} + 1].u{width}; ");
            }
        }
        let (part, rows) = (
            self.bytes(1),
            &self.tables[self.random.usize(3..self.tables.len())].0,
        );
        format!("{{ let given = r{routine}(bytes, {part}, {rows}, {arguments}); {uses}}}")
    }

    fn entry(&mut self, name: &str) {
        self.mutable = self.pick(&[2, 4, 6, 12, 36]).min(self.most_variables);
        let _ = writeln!(
            self.text,
            "entry {name}(secret input: &[u8], output: &mut [u8; {}]) {{",
            16 * self.mutable + INPUT_BYTES
        );
        let _ = writeln!(
            self.text,
            "buffer bytes: [u8; {INPUT_BYTES}]; for i in 0..input.len() {{ bytes[i] = input[i] }} let part = &mut bytes[8..];"
        );
        self.variables.clear();
        for _ in 0..self.mutable {
            let (name, width, start) = (
                self.fresh("v"),
                self.pick(&WIDTHS),
                self.random.usize(..4) * 16,
            );
            let _ = writeln!(
                self.text,
                "let mut {name} = load_le(u{}, input[{start}..]).u{width};",
                width.next_power_of_two().max(8)
            );
            self.variables.push((name, width));
        }
        let count = self.random.usize(2..12);
        self.statements(count, 3);
        for (place, (name, width)) in self.variables.iter().enumerate() {
            let _ = writeln!(
                self.text,
                "store_le(output[{}..], {name}.u128); // u{width}",
                16 * place
            );
        }
        let _ = writeln!(
            self.text,
            "unroll(3) for i in 0..{INPUT_BYTES} {{ output[{} + i] = bytes[i] }}\n}}",
            16 * self.mutable
        );
    }

    fn statements(&mut self, count: usize, depth: u32) {
        let visible = self.variables.len();
        (0..count).for_each(|_| self.statement(depth));
        self.variables.truncate(visible);
    }

    fn block(&mut self, head: &str, depth: u32) {
        let _ = writeln!(self.text, "{head} {{");
        let count = self.random.usize(1..5);
        self.statements(count, depth - 1);
        self.text += "}\n";
    }

    fn statement(&mut self, depth: u32) {
        let (name, width) = self.variables[self.random.usize(..self.mutable)].clone();
        let line = match self.random.u32(..if depth == 0 { 12 } else { 17 }) {
            0 | 1 if !self.routines.is_empty() => self.call(),
            0..=4 => format!(
                "{name} {} {}",
                self.pick(&["=", "^=", "^=", "+=", "-="]),
                self.expression(width, 3)
            ),
            5 | 6 => {
                let (name, width) = (self.fresh("x"), self.pick(&WIDTHS));
                let line = format!("let {name} = {}", self.expression(width, 3));
                self.variables.push((name, width));
                line
            }
            7 => {
                let table = self
                    .random
                    .usize(2..self.tables.len())
                    .max(if self.tables[2].3 { 2 } else { 3 });
                format!(
                    "{} = {}",
                    self.element(table, 1),
                    self.expression(self.tables[table].1, 2)
                )
            }
            8 => {
                let width = self.pick(&[8, 16, 24, 32, 64, 128]);
                format!(
                    "store_{}({}, {})",
                    self.pick(&["be", "le"]),
                    self.bytes(1),
                    self.expression(width, 2)
                )
            }
            9 => {
                let (other, other_width) =
                    self.variables[self.random.usize(..self.mutable)].clone();
                format!("({name}, {other}) = ({other}.u{width}, {name}.u{other_width})")
            }
            10 if self.by_name => {
                let (a, b, table) = (
                    self.expression(32, 1),
                    self.expression(32, 1),
                    self.random.u8(..2),
                );
                format!(
                    "{{ let (a, b) = instruction(\"butterfly\", {a}.word, {name}.word); instruction(\"put\", {table}, a & 3, b); \
                     {name} += (a ^ instruction(\"get\", {table}, {b}.word & 3)).u{width} }}"
                )
            }
            10 | 11 => self.network(&name, width),
            12 | 13 => {
                let head = format!("if {}", self.expression(1, 2));
                self.block(&head, depth);
                if self.random.bool() {
                    self.block("else", depth);
                }
                return;
            }
            14 | 15 => {
                let end = if self.random.bool() {
                    self.random.u32(..9).to_string()
                } else {
                    format!("{}.u3", self.expression(8, 1))
                };
                let (counter, kind, step) = (
                    self.fresh("i"),
                    self.pick(&["for", "for", "unroll(2) for"]),
                    self.random.u32(1..3),
                );
                let (start, direction) = (self.random.u32(..2), self.pick(&["", ".rev()"]));
                self.variables.push((format!("{counter}.u32"), 32));
                self.block(
                    &format!("{kind} {counter} in ({start}..{end} step {step}){direction}"),
                    depth,
                );
                self.variables.pop();
                return;
            }
            _ => {
                let (counter, start) = (self.fresh("n"), self.expression(8, 1));
                let _ = writeln!(
                    self.text,
                    "let mut {counter} = {start} & 15; while {counter} != 0 {{ {counter} >>= 1;"
                );
                self.block("", depth);
                "}".into()
            }
        };
        let _ = writeln!(self.text, "{line};");
    }

    /// Swaps of bits within a word, which mostly come to a permutation.
    fn network(&mut self, name: &str, width: u32) -> String {
        let swaps = (0..self.random.u32(1..7)).map(|_| {
            let distance = self.random.u32(..width);
            let low = self.random.u128(..) & (u128::MAX >> (128 - width + distance));
            let mask = if self.random.u8(..8) == 0 { low } else { low & !(low << distance) };
            format!("let t = ({name} >> {distance} ^ {name}) & {mask}u{width}; {name} ^= t ^ t << {distance};")
        });
        format!("{{ {} }}", swaps.collect::<String>())
    }

    fn element(&mut self, table: usize, depth: u32) -> String {
        let (name, _, length, _) = self.tables[table].clone();
        let row = if self.random.u8(..4) == 0 {
            self.expression(1, depth)
        } else {
            self.random.u8(..2).to_string()
        };
        let width = self.pick(&[32, 32, 64]);
        let (word, shift) = (
            self.expression(width, depth),
            self.random.u32(..width / 8) * 8 + self.pick(&[0, 0, 1, 2, 5]),
        );
        format!(
            "{name}[{row}][({word} >> {shift}) & {}]",
            self.pick(&[length - 1, length - 1, length / 2 - 1, length - 2])
        )
    }

    /// At least 16 bytes of the buffer.
    fn bytes(&mut self, depth: u32) -> String {
        let offset = self.pick(&[0, 0, 1, 2, 4, 8, 16]);
        match self.random.u8(..5) {
            0 => "part".into(),
            1 | 2 => format!("bytes[{offset}..]"),
            _ => format!(
                "bytes[({} & {}).word + {offset}..]",
                self.expression(8, depth),
                self.pick(&[31, 30, 28, 24, 16])
            ),
        }
    }

    fn constant(&mut self, width: u32) -> String {
        let (bit, any) = (1_u128 << self.random.u32(..width), self.random.u128(..));
        let value = self.pick(&[
            0,
            1,
            any & 0xff,
            any & 0xffff,
            any,
            any,
            bit,
            bit - 1,
            !bit,
            bit.wrapping_neg(),
            0xff << (any % 16 * 8),
            !(any & 0x3f),
        ]);
        format!("{}u{width}", value & u128::MAX >> (128 - width))
    }

    fn expression(&mut self, width: u32, depth: u32) -> String {
        if depth == 0 || self.random.u8(..8) == 0 {
            let alike: Vec<&(String, u32)> = self
                .variables
                .iter()
                .filter(|variable| variable.1 == width)
                .collect();
            return match self.random.u8(..8) {
                0 => self.constant(width),
                1..=5 if !alike.is_empty() => alike[self.random.usize(..alike.len())].0.clone(),
                _ => format!(
                    "{}.u{width}",
                    self.variables[self.random.usize(..self.variables.len())].0
                ),
            };
        }
        let (a, other) = (self.expression(width, depth - 1), self.pick(&WIDTHS));
        let b = if self.random.u8(..3) == 0 {
            self.constant(width)
        } else {
            self.expression(width, depth - 1)
        };
        let shift = self.pick(&["<<", ">>", ">>", "<<<", ">>>"]);
        match self.random.u32(..47) {
            0..=11 => format!(
                "({a} {} {b})",
                self.pick(&["+", "+", "-", "^", "^", "&", "&", "|", "*"])
            ),
            12..=16 => format!("({a} {shift} {})", self.random.u32(..=width)),
            17 => format!("({a} {shift} {})", self.random.u32(..=width / 8) * 8),
            18 | 19 => format!(
                "({a} {shift} {}.u{})",
                self.expression(other, depth - 1),
                self.pick(&[3, 5, 6, 8, other])
            ),
            20 => format!(
                "{a}.shr_signed({})",
                if self.random.bool() {
                    self.expression(5, depth - 1)
                } else {
                    self.constant(7)
                }
            ),
            21 | 22 => format!("{}.u{width}", self.expression(other, depth - 1)),
            23 => format!("{}.sext(128).u{width}", self.expression(other, depth - 1)),
            24 => format!("({}{a})", self.pick(&["!", "-"])),
            25..=27 => {
                let (x, y) = (
                    self.expression(other, depth - 1),
                    self.expression(other, depth - 1),
                );
                match self.pick(&["==", "!=", "<", "<=", ">", ">=", "lt_signed", "le_signed"]) {
                    method @ ("lt_signed" | "le_signed") => format!("{x}.{method}({y}).u{width}"),
                    operator => format!("({x} {operator} {y}).u{width}"),
                }
            }
            28 | 29 if self.in_lanes => {
                format!("choose({}, {a}, {b})", self.expression(1, depth - 1))
            }
            28 | 29 => format!(
                "(if {} {{ {a} }} else {{ {b} }})",
                self.expression(1, depth - 1)
            ),
            30..=32 => {
                let table = self.random.usize(..self.tables.len());
                format!("{}.u{width}", self.element(table, depth - 1))
            }
            33 => format!(
                "load_{}(u{}, {}).u{width}",
                self.pick(&["be", "le"]),
                self.pick(if self.in_lanes {
                    &[8, 16, 32]
                } else {
                    &[8, 16, 32, 40, 64, 128]
                }),
                self.bytes(depth - 1)
            ),
            34 => format!(
                "{a}.{}()",
                self.pick(&["count_ones", "leading_zeros", "trailing_zeros"])
            ),
            35 if width.is_multiple_of(8) => format!("{a}.swap_bytes()"),
            36 if width <= 64 || self.random.u8(..6) == 0 => format!(
                "{a}.{}({b})",
                self.pick(&["mul_high", "mul_high", "clmul", "clmul_high"])
            ),
            37 if width <= 33 || self.random.u8(..6) == 0 => format!(
                "({a} {} ({b} | 1 << {}.u7))",
                self.pick(&["/", "%"]),
                self.random.u32(..width.min(127))
            ),
            40 => {
                let amount = if self.random.bool() {
                    format!("({b}.u8 & {})", self.pick(&[7, 31, 63]))
                } else {
                    self.random.u32(..=width).to_string()
                };
                format!(
                    "(({a} << {amount}) {} ({a} >> ({width} - {amount})))",
                    self.pick(&["|", "^", "+"])
                )
            }
            41 | 42 => {
                let c = self.expression(width, 0);
                let ways = [
                    format!("({a} & {b} ^ !{a} & {c})"),
                    format!("({a} & {b} | {c} & ({a} | {b}))"),
                    format!("({c} ^ {a} & ({b} ^ {c}))"),
                ];
                ways[self.random.usize(..3)].clone()
            }
            43 => {
                let amount = if self.random.bool() {
                    self.expression(5, depth - 1)
                } else {
                    self.constant(7)
                };
                format!("({a}.i{width} >> {amount}).i{other}.u{width}")
            }
            44 => format!(
                "({a}.i{other} {} {b}.i{other}).u{width}",
                self.pick(&["<", "<=", ">", ">="])
            ),
            45 if width <= 64 => format!("{a}.i{width}.mul_high({b}.i{width}).u{width}"),
            46 if width <= 33 => format!(
                "({a}.i{width} {} ({b} | 1).i{width}).u{width}",
                self.pick(&["/", "%"])
            ),
            38 => format!("(lift({a}.u16) * lift({b}.u16) % 65537).u{width}"),
            _ => format!("({a} ^ {b} <<< {})", self.random.u32(..width)),
        }
    }
}
