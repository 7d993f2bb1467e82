//! Finds a small circuit by simulated annealing.
//!
//! Any correct circuit starts the search. A move takes one gate, works out on which inputs its
//! value reaches an output, and derives something that agrees there from the other wires. Gates
//! that then feed nothing vanish. Every circuit on the way is correct.

use fastrand::Rng;

use crate::circuit::Operation::{And, AndNot, Or, Xor};
use crate::circuit::{Circuit, FIRST_GATE, Gate, ONE, Table, Wire};

/// In gates. The search cools from the first to the second.
const TEMPERATURES: (f64, f64) = (0.5, 0.15);

/// A function that matters only where `care` is set.
#[derive(Clone, Copy)]
struct Goal {
    table: Table,
    care: Table,
}

/// The cheapest circuit for `outputs` that `moves` moves from `seed` meet.
pub(crate) fn anneal(
    inputs: usize,
    outputs: [Table; 4],
    cost: impl Fn(&Circuit) -> f64,
    seed: u64,
    moves: u32,
) -> Circuit {
    let mut rng = Rng::with_seed(seed);
    let mut circuit = Circuit::new(inputs);
    for (bit, table) in outputs.into_iter().enumerate() {
        let mut order: Vec<_> = (0..inputs).collect();
        rng.shuffle(&mut order);
        let goal = Goal { table, care: !0 };
        circuit.outputs[bit] = decompose(&mut circuit, goal, &order, &mut rng);
    }
    let mut best = circuit.clone();
    let (mut current_cost, mut best_cost) = (cost(&circuit), cost(&circuit));
    let (hot, cold) = TEMPERATURES;
    for step in 0..moves {
        let Some(next) = neighbour(&mut circuit, &mut rng) else {
            continue;
        };
        let temperature = hot + (cold - hot) * f64::from(step) / f64::from(moves);
        let next_cost = cost(&next);
        if rng.f64() < ((current_cost - next_cost) / temperature).exp() {
            (circuit, current_cost) = (next, next_cost);
            if current_cost < best_cost {
                (best, best_cost) = (circuit.clone(), current_cost);
            }
        }
    }
    assert_eq!(best.outputs.map(|wire| best.tables[wire]), outputs);
    best
}

/// Meets the goal where one input is clear, then corrects the result where it is set.
fn decompose(circuit: &mut Circuit, goal: Goal, order: &[Wire], rng: &mut Rng) -> Wire {
    let gates = FIRST_GATE..circuit.tables.len();
    let wires: Vec<_> = circuit.sources().chain(gates).collect();
    if let Some(wire) = derive(circuit, goal, &wires, rng) {
        return wire;
    }
    let (input, set) = (order[0], circuit.tables[order[0]]);
    let care = goal.care & !set;
    let base = decompose(circuit, Goal { care, ..goal }, &order[1..], rng);
    let (table, care) = (goal.table ^ circuit.tables[base], goal.care & set);
    let correction = decompose(circuit, Goal { table, care }, &order[1..], rng);
    let correction = circuit.push(Gate(And, correction, input));
    circuit.push(Gate(Xor, base, correction))
}

/// The circuit with one gate derived anew, in up to two gates.
fn neighbour(circuit: &mut Circuit, rng: &mut Rng) -> Option<Circuit> {
    let len = circuit.tables.len();
    let old = rng.usize(FIRST_GATE..len);
    let (goal, wires) = freedom(circuit, old);
    let mut new = None;
    if rng.u8(..3) == 0 {
        new = derive(circuit, goal, &wires, rng);
    } else {
        for _ in 0..4 {
            new = new.or_else(|| derive_through(circuit, goal, &wires, rng));
        }
    }
    let next = new.map(|new| circuit.rewired(old, new));
    circuit.truncate(len);
    next
}

/// What a replacement for `wire` must compute, and the wires that don't depend on it.
fn freedom(circuit: &Circuit, wire: Wire) -> (Goal, Vec<Wire>) {
    let mut flipped = circuit.tables.clone();
    let mut depends = vec![false; flipped.len()];
    (flipped[wire], depends[wire]) = (!flipped[wire], true);
    let mut wires = Vec::with_capacity(flipped.len());
    wires.extend(circuit.sources().chain(FIRST_GATE..wire));
    for later in wire + 1..flipped.len() {
        let gate = circuit.gates[later - FIRST_GATE];
        depends[later] = depends[gate.1] | depends[gate.2];
        flipped[later] = gate.evaluate(&flipped);
        if !depends[later] {
            wires.push(later);
        }
    }
    let changes = circuit
        .outputs
        .map(|out| flipped[out] ^ circuit.tables[out]);
    let care = changes.into_iter().fold(0, |all, change| all | change);
    let table = circuit.tables[wire];
    (Goal { table, care }, wires)
}

/// Chooses a last gate and one of its operands at random, and derives the other.
fn derive_through(
    circuit: &mut Circuit,
    goal: Goal,
    wires: &[Wire],
    rng: &mut Rng,
) -> Option<Wire> {
    let Goal { table, care } = goal;
    let (on, off) = (table & care, !table & care);
    let start = rng.usize(..wires.len());
    let mut candidates = wires[start..].iter().chain(&wires[..start]).copied();
    let mut pick = |fits: &dyn Fn(Table) -> bool| {
        let wire = candidates.find(|&wire| wire != ONE && fits(circuit.tables[wire]))?;
        Some((wire, circuit.tables[wire]))
    };
    let (operation, swap) = [(And, false), (AndNot, false), (AndNot, true), (Or, false)]
        .get(rng.usize(..8))
        .map_or((Xor, false), |&choice| choice);
    let (known, table, care) = match (operation, swap) {
        (And, _) => pick(&|t| on & !t == 0).map(|(wire, t)| (wire, table, care & t))?,
        (AndNot, false) => pick(&|t| on & !t == 0).map(|(wire, t)| (wire, !table, care & t))?,
        (AndNot, true) => pick(&|t| on & t == 0).map(|(wire, t)| (wire, table, care & !t))?,
        (Or, _) => pick(&|t| off & t == 0).map(|(wire, t)| (wire, table, care & !t))?,
        (Xor, _) => (wires[start], table ^ circuit.tables[wires[start]], care),
    };
    let other = derive(circuit, Goal { table, care }, wires, rng)?;
    let (a, b) = if swap { (other, known) } else { (known, other) };
    Some(circuit.push(Gate(operation, a, b)))
}

/// One of `wires` that meets the goal, or else a random one of the single gates that do.
fn derive(circuit: &mut Circuit, goal: Goal, wires: &[Wire], rng: &mut Rng) -> Option<Wire> {
    let (on, off) = (goal.table & goal.care, !goal.table & goal.care);
    let tables = &circuit.tables;
    let (mut chosen, mut seen) = (None, 0);
    let mut offer = |gate: Gate| {
        if gate.evaluate(tables) & goal.care == on {
            seen += 1;
            chosen = if rng.u32(..seen) == 0 {
                Some(gate)
            } else {
                chosen
            };
        }
    };
    // A hash table finds the partner for an XOR. A collision only loses a candidate.
    let mut partners = [ONE as u8; 1024];
    let slot =
        |table: Table| ((table & goal.care).wrapping_mul(0x9e37_79b9_7f4a_7c15) >> 54) as usize;
    for &a in wires {
        let table = tables[a];
        if table & goal.care == on {
            return Some(a);
        }
        offer(Gate(Xor, partners[slot(table ^ on)].into(), a));
        partners[slot(table)] = a as u8;
        if on & !table == 0 {
            for &b in wires {
                offer(Gate(AndNot, a, b));
                if b < a {
                    offer(Gate(And, b, a));
                }
            }
        } else if off & table == 0 {
            (wires.iter().take_while(|&&b| b < a)).for_each(|&b| offer(Gate(Or, b, a)));
        }
    }
    chosen.map(|gate| circuit.push(gate))
}
