//! Seeded random kernels for a vector unit. Each has one entry point, `encrypt`, for any length.

use std::fmt::Write;

use super::{Generator, INPUT_BYTES, WIDTHS};

const PROLOGUE: &str = "fn choose(c: bool, a: _, b: _) -> _ { if c { a } else { b } }
entry encrypt(secret input: &[u8; 64..], output: &mut [u8; input.len()]) {
for i in 0..input.len() { output[i] = i.u8 }
let shared = load_le([u32; 4], input);
";

impl Generator {
    fn for_vectors(seed: u64) -> Self {
        let mut this = Self::with_tables(usize::MAX, seed, false, true);
        let _ = writeln!(
            this.text,
            "{PROLOGUE}buffer bytes: [u8; {INPUT_BYTES}]; bytes = input[..{INPUT_BYTES}]; let part = &bytes[8..];"
        );
        this
    }

    /// A `lanes for` over words, each lane with `size` bytes of its own.
    pub(crate) fn of_words(seed: u64, word_bits: u32) -> String {
        let mut this = Self::for_vectors(seed);
        let (size, widest) = (
            this.pick(&[1, 2, 4, 8, 12, 16, 40]),
            this.pick(&[8, 16, 32, 32, word_bits]),
        );
        let _ = match this.random.u8(..3) {
            0 => writeln!(
                this.text,
                "lanes for at in 0..input.len() - {} step {size} {{ let n = at / {size};",
                size - 1
            ),
            1 => writeln!(
                this.text,
                "lanes for n in 1..input.len() / {size} {{ let at = {size} * n;"
            ),
            _ => writeln!(
                this.text,
                "lanes for n in 0..{} {{ let at = 64 - {size} * (n + 1);",
                64 / size
            ),
        };
        this.mutable = this.pick(&[1, 2, 4, 8, 40]);
        let is_narrow = this.random.bool();
        for _ in 0..this.mutable {
            let (name, (access, bits)) = (this.fresh("v"), this.own_place(size, widest));
            let width = if is_narrow {
                bits
            } else {
                this.pick(&WIDTHS[..14])
            };
            let order = this.pick(&["le", "le", "be"]);
            let _ = writeln!(
                this.text,
                "let mut {name} = load_{order}(u{bits}, input[{access}..]).u{width};"
            );
            this.variables.push((name, width));
        }
        this.variables
            .extend([("n.u16".into(), 16), ("shared[1]".into(), 32)]);
        for _ in 0..this.random.u8(1..6) {
            this.lane_statement((size, widest), 2);
        }
        let bits = this.own_place(size, widest).1;
        for (start, place) in (0..=size - bits / 8).step_by(bits as usize / 8).zip(0..) {
            let folded = this.variables[..this.mutable]
                .iter()
                .skip(place % this.mutable)
                .step_by(3);
            let folded =
                Vec::from_iter(folded.map(|(name, width)| {
                    format!("({name} ^ {name} >> {}).u{bits}", width / 2 + 1)
                }));
            let old = format!("load_le(u{bits}, output[at + {start}..])");
            let _ = writeln!(
                this.text,
                "let w{start} = {old} + ({});",
                folded.join(" ^ ")
            );
        }
        for start in (0..=size - bits / 8).step_by(bits as usize / 8) {
            let _ = writeln!(this.text, "store_le(output[at + {start}..], w{start});");
        }
        this.text + "}\n}"
    }

    /// A place within the lane's own bytes, and the bits of a word that fits there.
    fn own_place(&mut self, size: u32, widest: u32) -> (String, u32) {
        let bits = self
            .pick(&[8, 16, 32, widest, widest, widest])
            .min(widest)
            .min(8 << size.ilog2());
        (
            format!("at + {}", self.random.u32(..size / (bits / 8)) * (bits / 8)),
            bits,
        )
    }

    fn lane_statement(&mut self, (size, widest): (u32, u32), depth: u32) {
        let (name, width) = self.variables[self.random.usize(..self.mutable)].clone();
        let (order, (access, bits)) = (self.pick(&["le", "be"]), self.own_place(size, widest));
        let line = match self.random.u32(..if depth == 0 { 8 } else { 11 }) {
            0..=4 => format!(
                "{name} {} {}",
                self.pick(&["=", "^=", "+=", "-="]),
                self.expression(width, 2)
            ),
            5 => {
                let (other, other_width) =
                    self.variables[self.random.usize(..self.mutable)].clone();
                format!("({name}, {other}) = ({other}.u{width}, {name}.u{other_width})")
            }
            6 => format!(
                "store_{order}(output[{access}..], {})",
                self.expression(bits, 1)
            ),
            7 => format!("{name} ^= load_{order}(u{bits}, output[{access}..]).u{width}"),
            _ => return self.construct(&mut |this| this.lane_statement((size, widest), depth - 1)),
        };
        let _ = writeln!(self.text, "{line};");
    }

    /// A branch or a loop that goes the same way in every lane.
    fn construct(&mut self, statement: &mut dyn FnMut(&mut Self)) {
        let bit = self.random.u8(..30);
        let heads = match self.random.u8(..3) {
            0 => vec![format!("if shared[2].bit({bit})"), "else".into()],
            1 => vec![format!("for _ in 0..shared[3].bits({bit}, 2)")],
            _ => vec!["for _ in 0..3".into()],
        };
        for head in heads {
            let _ = writeln!(self.text, "{head} {{");
            (0..self.random.u8(1..4)).for_each(|_| statement(self));
            self.text += "}\n";
        }
    }

    /// Groups of four words that meet Zvkned's instructions, in a `lanes for` or in a plain loop.
    pub(crate) fn of_groups(seed: u64) -> String {
        let mut this = Self::for_vectors(seed);
        let (size, in_lanes, count) = (
            this.pick(&[16, 16, 32, 48]),
            this.random.bool(),
            this.pick(&[1, 2, 3, 12, 36]),
        );
        let head = format!("for at in 0..input.len() - {} step {size} {{\n", size - 1);
        this.text += &if in_lanes {
            format!("lanes {head}")
        } else {
            String::new()
        };
        for group in 0..count {
            let (order, start) = (
                this.pick(&["le", "be"]),
                4 * this.random.u32(..=(size - 16) / 4),
            );
            let _ = writeln!(
                this.text,
                "let mut g{group} = load_{order}([u32; 4], input[{}{start}..]);",
                if in_lanes { "at + " } else { "" }
            );
        }
        this.text += if in_lanes { "" } else { &head };
        for _ in 0..this.random.u8(1..8) {
            this.group_statement((size, count, in_lanes), 2);
        }
        let all = Vec::from_iter((0..count).map(|group| format!("g{group}"))).join(" + ");
        let _ = writeln!(
            this.text,
            "store_le(output[at..], load_le([u32; 4], output[at..]) ^ instruction(\"vaesef.vv\", {all}, g0));\n}}"
        );
        let after = if in_lanes {
            String::new()
        } else {
            format!("store_le(output, [({all})[2], g0[1] * 3]);")
        };
        this.text + &after + "}"
    }

    fn group(&mut self, count: u32, depth: u32) -> String {
        if depth == 0 {
            return format!("g{}", self.random.u32(..count));
        }
        let [a, b] = [(); 2].map(|()| self.group(count, depth - 1));
        match self.random.u8(..10) {
            0 | 1 => format!("({a} {} {b})", self.pick(&["+", "^", "-", "&", "*"])),
            2 => format!("({a} >>> [{}; 4])", self.random.u8(..32)),
            3 => format!("({a} + [1, 0, {}, 7])", self.random.u32(..)),
            4 => format!(
                "instruction(\"vaesem.vs\", {a}, {})",
                self.pick(&["shared", "[1, 2, 3, shared[0]]"])
            ),
            5 => format!(
                "instruction(\"vaesdm.vv\", {a}, {})",
                self.pick(&[&b, "shared", &a])
            ),
            6 => format!(
                "instruction(\"vaeskf1.vi\", {a}, {})",
                self.random.u8(1..11)
            ),
            7 => format!("[t0[1][x & 3].u32 for x in {a}]"),
            _ => {
                let words = (0..4).map(|position| {
                    let (group, any) = (self.random.u32(..count), self.random.u8(..4));
                    match self.random.u8(..8) {
                        0 => format!("shared[{any}]"),
                        1 => "(at + 5).u32".into(),
                        2 => format!("(g{group}[{any}].u64 * 77 >> 9).u32"),
                        3 | 4 => format!("g{group}[{any}]"),
                        _ => format!("g{group}[{position}]"),
                    }
                });
                format!("[{}]", Vec::from_iter(words).join(", "))
            }
        }
    }

    fn group_statement(&mut self, (size, count, in_lanes): (u32, u32, bool), depth: u32) {
        let (name, start, any) = (
            self.group(count, 0),
            4 * self.random.u32(..=(size - 16) / 4),
            self.random.u8(..4),
        );
        let line = match self.random.u32(..if depth == 0 { 9 } else { 12 }) {
            0 => format!(
                "store_{}(output[at + {start}..], {})",
                self.pick(&["le", "be"]),
                self.group(count, 1)
            ),
            1 => format!("{name} ^= load_le([u32; 4], output[at + {start}..])"),
            2 if !in_lanes => format!("output[at + {start} + {any}] ^= {name}[{any}].u8"),
            3 if !in_lanes => format!("if {name}[{any}].bit(3) {{ output[at + 1] += 1 }}"),
            2..=8 => format!(
                "{name} {} {}",
                self.pick(&["=", "^="]),
                self.group(count, 2)
            ),
            _ => {
                return self.construct(&mut |this| {
                    this.group_statement((size, count, in_lanes), depth - 1)
                });
            }
        };
        let _ = writeln!(self.text, "{line};");
    }
}
