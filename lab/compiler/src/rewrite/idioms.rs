//! Recovers what a C compiler wrote out for want of an instruction: rotates, byte swaps, sign
//! extensions and scaled indexes.

use cyclesmith_lang::ops::BinaryOp::{self, Add, And, Or, Shl, Shr, ShrSigned, Sub, Xor};
use cyclesmith_lang::ops::mask;

use crate::capabilities::abilities::Abilities;
use crate::capabilities::expand::{Builder, Word};
use crate::ir::function::Function;
use crate::ir::graph::{Graph, Id, Narrow, Op};

/// How far below a node its bytes are traced.
const DEEPEST: u32 = 12;

/// Which operations become nodes of their own. The others are noted as forms of their parts.
#[derive(Clone, Copy)]
pub(super) enum Whole<'a> {
    All,
    /// Those that some instruction has in its meaning.
    Useful(&'a Abilities),
    None,
}

impl Whole<'_> {
    fn has(self, is_useful: impl Fn(&Abilities) -> bool) -> bool {
        match self {
            Self::All => true,
            Self::Useful(abilities) => is_useful(abilities),
            Self::None => false,
        }
    }
}

/// Says whether anything became a node of its own.
pub(super) fn recover(function: &mut Function, whole: Whole<'_>) -> bool {
    // This drops the sign extensions that nothing reads, which would break the chains.
    function.rebuild(&function.usage(), &mut |_, _, _, _| None);
    let (usage, graph) = (function.usage(), &function.graph);
    let mut is_link = vec![false; graph.len()];
    for id in graph.ids().filter(|id| usage.uses[id.index()] > 0) {
        for &operand in graph[id].operands() {
            is_link[operand.index()] |=
                usage.uses[operand.index()] == 1 && graph[operand].op == graph[id].op;
        }
    }
    let mut has_changed = false;
    function.rebuild(&usage, &mut |old, id, graph, became| {
        let (op, a, b) = old.as_binary(id)?;
        let mut site = Site {
            graph,
            whole,
            demand: usage.demand[id.index()],
            has_changed: &mut has_changed,
        };
        let operands = [a, b].map(|operand| became[operand.index()]);
        match op {
            Or | Xor | Add if !is_link[id.index()] => {
                let (mut pending, mut terms) = (vec![a, b], Vec::new());
                while let Some(link) = pending.pop() {
                    match is_link[link.index()] {
                        true => pending.extend(old[link].operands()),
                        false => terms.push(became[link.index()]),
                    }
                }
                site.byte_swap(op, operands)
                    .or_else(|| site.rotates(op, terms))
            }
            And => site.scaled_index(operands),
            ShrSigned => site.sign_extension(operands),
            _ => None,
        }
    });
    has_changed
}

struct Site<'a> {
    graph: &'a mut Graph,
    whole: Whole<'a>,
    demand: u128,
    has_changed: &'a mut bool,
}

/// Each byte of a value is a byte of some node, or else zero.
type Bytes = [Option<(Id, u32)>; 8];

impl Site<'_> {
    fn widths(&self) -> impl Iterator<Item = u32> + use<> {
        let register = self.graph.width;
        [64, 32, 16]
            .into_iter()
            .filter(move |&width| width <= register)
    }

    /// `narrow` with the bits above `width` that `parts` has, if they matter and are simple.
    fn extended_as(&mut self, parts: Id, narrow: Id, width: u32) -> Option<Id> {
        let extended = if self.demand <= mask(width) {
            narrow
        } else if self.graph.possible(parts) <= mask(width) {
            self.graph.low_bits(narrow, width)
        } else if self.graph.is_extended(parts, width) {
            self.graph.build(Op::SignExtend(width), &[narrow])
        } else {
            return None;
        };
        *self.has_changed = true;
        Some(extended)
    }

    /// The chain of `terms` with the two halves of each rotate joined, if it has any.
    fn rotates(&mut self, op: BinaryOp, mut terms: Vec<Id>) -> Option<Id> {
        let count = terms.len();
        terms.sort_unstable();
        for width in self.widths() {
            let mut left = 0;
            while left < terms.len() {
                if let Some((right, operands)) = self.other_half(op, &terms, left, width) {
                    terms[left] = self.rotate(op, [terms[left], terms[right]], operands, width);
                    terms.remove(right);
                    left -= usize::from(right < left);
                }
                left += 1;
            }
        }
        let is_shorter = terms.len() < count;
        let terms = terms.into_iter().filter(|_| is_shorter);
        terms.reduce(|chain, term| self.graph.binary(op, chain, term))
    }

    /// If a term shifts left, the one that shifts the rest of its word right, with the word and the amount.
    fn other_half(
        &mut self,
        op: BinaryOp,
        terms: &[Id],
        left: usize,
        width: u32,
    ) -> Option<(usize, [Id; 2])> {
        let graph = &mut *self.graph;
        let (bits, amounts) = (mask(width), u128::from(width - 1));
        let (Shl, word, up) = graph.as_binary(graph.strip(terms[left], bits))? else {
            return None;
        };
        let clean = graph.low_bits(word, width);
        let mut halves = terms.iter().map(|&term| graph.strip(term, bits));
        let right = if let Some(up) = graph.value(up) {
            let down = u128::from(width).checked_sub(up).filter(|&down| down > 0)?;
            let halves = Vec::from_iter(halves);
            let wanted = graph.with(Shr, clean, down);
            halves
                .iter()
                .position(|&half| half == graph.strip(wanted, bits))
        } else {
            // At an amount of zero both halves are the whole word, which only an or survives.
            let is_bounded = |amount| width == graph.width || graph.possible(amount) <= amounts;
            let negates = |negative, amount| {
                matches!(graph.as_binary(graph.strip(negative, amounts)), Some((Sub, from, other))
                    if graph.possible(from) & amounts == 0 && graph.strip(other, amounts) == graph.strip(amount, amounts))
            };
            halves.position(|half| {
                matches!(graph.as_binary(half), Some((Shr, same, down))
                    if op == Or && same == clean && is_bounded(up) && is_bounded(down) && (negates(down, up) || negates(up, down)))
            })
        };
        Some((
            right.filter(|&right| right != left)?,
            [graph.strip(word, bits), up],
        ))
    }

    fn rotate(
        &mut self,
        op: BinaryOp,
        [left, right]: [Id; 2],
        [word, up]: [Id; 2],
        width: u32,
    ) -> Id {
        let graph = &mut *self.graph;
        let parts = graph.binary(op, left, right);
        let (is_constant, up) = (
            graph.value(up).is_some(),
            graph.strip(up, u128::from(width - 1)),
        );
        let (kind, amount) = match graph.as_binary(up) {
            Some((Sub, from, down)) if graph.possible(from) & u128::from(width - 1) == 0 => {
                (Narrow::Rotr, down)
            }
            _ => (Narrow::Rotl, up),
        };
        let clean = false;
        let whole = Op::Narrow { kind, width, clean };
        let is_whole =
            (self.whole).has(|can| can.has(whole) || is_constant && can.rotates_somewhere(width));
        let rotated = is_whole.then(|| graph.build(whole, &[word, amount]));
        (rotated.and_then(|rotated| self.extended_as(parts, rotated, width)))
            .unwrap_or_else(|| self.graph.also_narrow(parts, kind, width, &[word, amount]))
    }

    fn byte_swap(&mut self, op: BinaryOp, [a, b]: [Id; 2]) -> Option<Id> {
        let bytes = joined(self.bytes(a, DEEPEST), self.bytes(b, DEEPEST), op)?;
        let (word, _) = bytes[0]?;
        let is_swap = |&width: &u32| {
            (0..width / 8).all(|place| bytes[place as usize] == Some((word, width / 8 - 1 - place)))
        };
        // Two bytes that change places are a rotate.
        let width = self.widths().filter(|&width| width > 16).find(is_swap)?;
        let parts = self.graph.binary(op, a, b);
        if self.whole.has(|can| can.byte_swap(width).is_some()) {
            let abilities = match self.whole {
                Whole::Useful(abilities) => Some(abilities),
                _ => None,
            };
            let (graph, limbs) = (&mut *self.graph, vec![word]);
            let swapped = Builder { graph, abilities }.swap_bytes(&Word { limbs, width });
            if let Some(whole) = self.extended_as(parts, swapped[0], width) {
                return Some(whole);
            }
        }
        Some(
            self.graph
                .also_narrow(parts, Narrow::SwapBytes, width, &[word]),
        )
    }

    fn bytes(&self, id: Id, depth: u32) -> Bytes {
        let graph = &*self.graph;
        let own: Bytes = std::array::from_fn(|place| {
            (graph.possible(id) >> (8 * place) & 0xff != 0).then_some((id, place as u32))
        });
        let inner = |id| self.bytes(id, depth - 1);
        let by = |amount: u128| amount as usize / 8;
        let traced: Option<Bytes> = match (graph[id].op, graph[id].operands()) {
            _ if depth == 0 => None,
            (Op::SignExtend(from), &[a]) => {
                let a = inner(a);
                Some(std::array::from_fn(|place| {
                    [own, a][usize::from(8 * (place as u32 + 1) <= from)][place]
                }))
            }
            (Op::Binary(op @ (Or | Xor | Add)), &[a, b])
                if graph.possible(a) & graph.possible(b) & mask(32) == 0 =>
            {
                let bytes = joined(inner(a), inner(b), op);
                bytes.map(|bytes| {
                    std::array::from_fn(|place| {
                        bytes[place]
                            .filter(|byte| byte.0 != Graph::ZERO)
                            .or(own[place])
                    })
                })
            }
            (Op::Binary(op @ (Shl | Shr | And)), &[a, b]) => graph
                .value(b)
                .filter(|constant| op == And || constant % 8 == 0)
                .map(|constant| {
                    let a = inner(a);
                    std::array::from_fn(|place| match op {
                        _ if own[place].is_none() => None,
                        Shl => a[place - by(constant)],
                        Shr => a[place + by(constant)],
                        _ if constant >> (8 * place) & 0xff == 0xff => a[place],
                        _ => own[place],
                    })
                }),
            _ => None,
        };
        traced.unwrap_or(own)
    }

    /// A field that is masked after it is put in its place, as a kernel has it: cut out and then scaled.
    fn scaled_index(&mut self, [a, b]: [Id; 2]) -> Option<Id> {
        let graph = &mut *self.graph;
        let kept = graph
            .value(b)
            .filter(|_| !matches!(self.whole, Whole::None))?
            & graph.possible(a);
        let (scale, (op, word, amount)) = (kept.trailing_zeros(), graph.as_binary(a)?);
        if !(1..=3).contains(&scale) || !((kept >> scale) + 1).is_power_of_two() {
            return None;
        }
        let field = match (op, graph.value(amount)?) {
            (Shr, down) => graph.with(Shr, word, down + u128::from(scale)),
            (Shl, up) if up == scale.into() => word,
            _ => return None,
        };
        *self.has_changed = true;
        let index = graph.with(And, field, kept >> scale);
        Some(graph.with(Shl, index, scale))
    }

    fn sign_extension(&mut self, [a, b]: [Id; 2]) -> Option<Id> {
        let graph = &mut *self.graph;
        let (top, raised) = match graph[a].op {
            Op::SignExtend(from) => (from, graph[a].operands()[0]),
            _ => (graph.width, a),
        };
        let (word, up) =
            (graph.with_constant(raised, Shl)).filter(|&(_, up)| graph.value(b) == Some(up))?;
        let extend = Op::SignExtend(top.checked_sub(up as u32).filter(|&from| from > 0)?);
        let is_whole = self.whole.has(|can| can.has(extend));
        *self.has_changed |= is_whole;
        is_whole.then(|| graph.build(extend, &[word]))
    }
}

/// A byte that both have, or that a sum may carry into, is said to come from [`Graph::ZERO`].
fn joined(a: Bytes, b: Bytes, op: BinaryOp) -> Option<Bytes> {
    let mut carries = false;
    let bytes: Bytes = std::array::from_fn(|place| {
        let is_mixed = carries || a[place].is_some() && b[place].is_some();
        carries = is_mixed && op == Add;
        is_mixed
            .then_some((Graph::ZERO, u32::MAX))
            .or(a[place])
            .or(b[place])
    });
    (bytes[0] != Some((Graph::ZERO, u32::MAX))).then_some(bytes)
}
