//! A random meaning is planted in random surroundings, regrouped, and must be found at every site.

use cyclesmith_compiler::sites;
use fastrand::Rng;

use crate::random::seeds;
use crate::rig::{build, compare, custom, passes};

const SITES: usize = 5;
const OPERANDS: [&str; 3] = ["a", "b", "c"];

#[derive(Clone, PartialEq)]
enum Expression {
    Operand(usize),
    Text(String),
    /// Its terms, each with the operator before it.
    Chain(Vec<(&'static str, Expression)>),
    WithConstant(Box<Expression>, &'static str, String),
}

use Expression::{Chain, Operand, Text, WithConstant};

fn family(operator: &str) -> &str {
    if operator == "-" { "+" } else { operator }
}

impl Expression {
    /// `self op other`, as one chain with any that either is.
    fn join(self, operator: &'static str, other: Self) -> Self {
        let first = if operator == "-" { "+" } else { operator };
        let terms = |lead: &'static str, side: Self| match side {
            Chain(terms) if family(terms[0].0) == first && lead == first => terms,
            side => vec![(lead, side)],
        };
        Chain([terms(first, self), terms(operator, other)].concat())
    }

    fn with(&self, operands: &[Self]) -> Self {
        match self {
            Operand(operand) => operands[*operand].clone(),
            Text(_) => self.clone(),
            Chain(terms) => {
                let rest = terms[1..].iter();
                rest.fold(terms[0].1.with(operands), |sum, (operator, term)| {
                    sum.join(operator, term.with(operands))
                })
            }
            WithConstant(inner, operator, constant) => {
                WithConstant(inner.with(operands).into(), operator, constant.clone())
            }
        }
    }

    /// Puts the immediate `n` in place of one constant, and gives the bits that it needs.
    fn open(&mut self, bits: u32) -> Option<u32> {
        match self {
            Operand(_) | Text(_) => None,
            Chain(terms) => terms.iter_mut().find_map(|(_, term)| term.open(bits)),
            WithConstant(inner, "&", _) => inner.open(bits),
            WithConstant(_, operator, constant) => {
                *constant = format!("n.u{bits}");
                Some(if ["+", "^"].contains(operator) { 10 } else { 4 })
            }
        }
    }

    /// With `random`, each chain's terms come in another order and grouping.
    fn text(&self, random: &mut Option<&mut Rng>) -> String {
        match self {
            Operand(operand) => OPERANDS[*operand].into(),
            Text(text) => text.clone(),
            WithConstant(inner, operator, constant) => {
                format!("({} {operator} {constant})", inner.text(random))
            }
            Chain(terms) => {
                let mut terms = Vec::from_iter(
                    terms
                        .iter()
                        .map(|(operator, term)| (*operator, term.text(random))),
                );
                while terms.len() > 1 {
                    if let Some(random) = random {
                        random.shuffle(&mut terms);
                    }
                    let [(first, a), (second, b)] = [terms.remove(0), terms.remove(0)];
                    terms.insert(
                        0,
                        match (first, second) {
                            ("-", "-") => ("-", format!("({a} + {b})")),
                            ("-", _) => ("+", format!("({b} - {a})")),
                            _ => (first, format!("({a} {second} {b})")),
                        },
                    );
                }
                terms.remove(0).1
            }
        }
    }
}

fn with_constant(
    random: &mut Rng,
    inner: Expression,
    operators: &[&'static str],
    bits: u32,
) -> Expression {
    let operator = operators[random.usize(..operators.len())];
    let constant = match operator {
        "&" => {
            (random.u64(..) >> (64 - bits) | 0x1111_1111 >> 32_u32.saturating_sub(bits)).to_string()
        }
        "+" | "^" => random.u32(1..1000).to_string(),
        _ => random.u32(1..bits / 4).to_string(),
    };
    WithConstant(inner.into(), operator, constant)
}

/// Some operands and parts are used twice, and no part
/// undoes or absorbs another, so that all of it is needed.
fn meaning(random: &mut Rng, operands: usize, bits: u32) -> Expression {
    let mut parts = Vec::from_iter((0..operands).map(Operand));
    let mut twice = random.usize(usize::from(operands == 1)..3);
    let mut extra = random.usize(2..4);
    while parts.len() > 1 || twice + extra > 0 {
        let part = parts.swap_remove(random.usize(..parts.len()));
        let is_plain = !matches!(part, WithConstant(..));
        match random.u8(..3) {
            0 if twice > 0 => {
                twice -= 1;
                let turned = WithConstant(part.clone().into(), ">>>", (3 + 4 * twice).to_string());
                parts.extend([part, turned]);
            }
            1 if extra > 0 => {
                extra -= 1;
                let operators: &[_] = if is_plain {
                    &["<<", ">>", "<<<", "+", "^", "&"]
                } else {
                    &["<<<"]
                };
                parts.push(with_constant(random, part, operators, bits));
            }
            2 if !parts.is_empty() => {
                let other = parts.swap_remove(random.usize(..parts.len()));
                let operator = ["+", "-", "^", "^", "|", "&", "*"][random.usize(..7)];
                parts.push(part.join(operator, other));
            }
            _ => parts.push(part),
        }
    }
    parts.remove(0)
}

struct Surroundings<'a> {
    random: &'a mut Rng,
    bits: u32,
    loaded: usize,
}

impl Surroundings<'_> {
    fn fresh(&mut self) -> Expression {
        self.loaded += 1;
        Text(format!("x[{}]", self.loaded - 1))
    }

    /// Up to two operations around `inner`, which lose none of its bits unless it `is_operand`.
    fn around(&mut self, mut inner: Expression, is_operand: bool) -> Expression {
        for _ in 0..self.random.usize(..3) {
            let joins: &[_] = if is_operand {
                &["+", "-", "^", "|", "&", "*"]
            } else {
                &["+", "-", "^"]
            };
            let constants: &[_] = if is_operand {
                &["+", "^", "<<<", "<<", ">>"]
            } else {
                &["+", "^", "<<<"]
            };
            let operator = joins[self.random.usize(..joins.len())];
            inner = match self.random.u8(..3) {
                0 => with_constant(self.random, inner, constants, self.bits),
                1 => inner.join(operator, self.fresh()),
                _ => self.fresh().join(operator, inner),
            };
        }
        inner
    }
}

fn trial(seed: u64) -> Result<(), String> {
    let random = &mut Rng::with_seed(seed);
    let (base, bits) = [("rv32", 32), ("rv64", 64), ("rv64", 32), ("rv32", 16)][random.usize(..4)];
    let operands = random.usize(1..=3);
    let meaning = meaning(random, operands, bits);
    let names = OPERANDS[..operands].join(", ");
    let narrowed = Vec::from_iter(OPERANDS.map(|name| Text(format!("{name}.u{bits}"))));
    let mut written = meaning.with(&narrowed);
    let immediate = (seed.is_multiple_of(3) && operands < 3)
        .then(|| written.open(bits))
        .flatten();
    let immediate = immediate.map_or(String::new(), |width| format!(", #n: u{width}"));
    let extension = format!(
        "{}\ninsn planted(rd: out, {names}{immediate}) on alu latency 1 {{ rd = {}{} }}",
        ["", "include zbb;"][random.usize(..2)],
        written.text(&mut None),
        [".word", ".sext(word_bits)"][random.usize(..2)],
    );
    let target = custom(&format!("base own; include {base};"), &extension, "u74");

    let (mut around, mut body) = (
        Surroundings {
            random,
            bits,
            loaded: 0,
        },
        String::new(),
    );
    for site in 0..SITES {
        let mut arguments = Vec::new();
        for (operand, name) in OPERANDS[..operands].iter().enumerate() {
            let follows = site > 0 && operand == 0 && around.random.bool();
            let start = if follows {
                Text(format!("y{}", site - 1))
            } else {
                around.fresh()
            };
            let argument = around.around(start, true);
            // An operand that is used twice is computed once, as a function's argument is.
            body += &format!(
                "        let p{site}_{operand} = {};\n",
                argument.text(&mut None)
            );
            let is_used_once = meaning.text(&mut None).matches(name).count() == 1;
            arguments.push(if is_used_once {
                argument
            } else {
                Text(format!("p{site}_{operand}"))
            });
        }
        let planted = around.around(meaning.with(&arguments), false);
        let text = planted.text(&mut Some(&mut *around.random));
        body += &format!(
            "        let y{site} = {text};\n        store_le(output[i + {site} * T.bytes..], y{site});\n"
        );
    }
    let words = around.loaded.next_multiple_of(8);
    let kernel = format!(
        "type T = u{bits};
entry run(input: &[u8; 0.. step {words} * T.bytes], output: &mut [u8; input.len()]) {{
    for i in 0..input.len() step {words} * T.bytes {{
        let x = load_le([T; {words}], input[i..]);
        store_le(output[i + {SITES} * T.bytes..], x[{SITES}..]);
{body}    }}
}}"
    );

    let (program, compiled) = build(&kernel, &target);
    let input = Vec::from_iter((0..16 * words * bits as usize / 8).map(|_| around.random.u8(..)));
    let report = |fault: String| format!("seed {seed}, on {base}: {fault}\n{extension}\n{body}");
    compare(&program, &compiled, &target, &[("run", vec![input])]).map_err(report)?;
    let planted = target.isa().instructions.len() - 1;
    let found = passes(sites(&program, &target, &compiled, "run", planted)).unwrap();
    match found.matched >= SITES {
        true => Ok(()),
        false => Err(report(format!(
            "{} sites are matched\n{}",
            found.matched,
            compiled.assembly(&target)
        ))),
    }
}

#[test]
fn every_planted_site_is_found() {
    let failures = Vec::from_iter(seeds(0..60).filter_map(|seed| trial(seed).err()));
    assert!(
        failures.is_empty(),
        "{} fail:\n{}",
        failures.len(),
        failures.join("\n")
    );
}
