use cyclesmith_lang::kernel::{Interpreter, Op, Program};

use crate::{load_for, passes};

const INPUT: [u8; 8] = [3, 1, 4, 1, 5, 9, 2, 6];

fn kernel(items: &str, body: &str) -> String {
    format!(
        "{items}\nentry run(input: &[u8; 8], output: &mut [u8; 8]) {{ output = input; {body} }}"
    )
}

fn output(program: &Program) -> Vec<u8> {
    passes(Interpreter::new(program).call("run", &[&INPUT])).remove(0)
}

#[test]
fn a_routine_does_what_a_function_does_with_one_copy_for_each_set_of_constants() {
    let add = "routine add(sum: &mut [u8; 4], a: &[u8; 4], b: &[u8; 4]) { unroll for i in 0..4 { sum[i] = a[3 - i] + b[i] } }";
    let total = "routine total(a: &[u8]) -> u8 { let mut sum = 0u8; for i in 0..a.len() { sum += a[i] } sum }";
    let map = "routine map(f: _, x: u8) -> u8 { f(x) }";
    for (items, body, copies) in [
        (
            add,
            "add(output[..4], output[..4], output[..4]); add(output[4..], input[2..6], [1, 2, 3, 4])",
            1,
        ),
        (
            add,
            "let mut a = input[..4]; for _ in 0..3 { add(a, a, a) } output[4..] = a",
            1,
        ),
        (
            total,
            "output[0] = total(input) + total(input[..3]) * total(input[input[1]..])",
            1,
        ),
        (
            &total.replace("&[u8]", "&_"),
            "output[0] = total(input) + total(input[..3]) + total(input[5..])",
            2,
        ),
        (
            "routine turn(n: int, (x, y): (i8, [u8; 2])) -> (int, u8) { (n + 1, (x >> n).u8 ^ y[1]) }",
            "for n in [1, 2, 1] { let (i, x) = turn(n, (-input[n].i8, input[n..n + 2])); output[i] += x }",
            2,
        ),
        (
            map,
            "let y = input[5]; for n in [1, 2, 1] { output[n] += map(|x| x.u8 * n, y) }",
            2,
        ),
        (map, "const K = map(|x| x + 1, 2); output[0] = K", 0),
    ] {
        let text = kernel(items, body);
        let [called, inlined] =
            [&text, &text.replace("routine", "fn")].map(|text| passes(load_for(text, None)));
        assert_eq!(output(&called), output(&inlined), "{text}");
        assert_eq!(called.routines.len(), copies, "{text}");
    }
}

#[test]
fn routine_is_still_a_name() {
    let text = kernel(
        "fn routine(routine: u8) -> u8 { routine + 1 }",
        "output[0] = routine(6)",
    );
    assert_eq!(output(&passes(load_for(&text, None)))[0], 7);
}

#[test]
fn what_cannot_be_called_is_refused() {
    for (items, body, says) in [
        (
            "routine f(x: u8) { g(x) } routine g(x: u8) { f(x) }",
            "f(1)",
            "`f` calls itself",
        ),
        (
            "routine f(a: &[u8]) -> _ { &a[1..] }",
            "let _ = f(input);",
            "gives a reference",
        ),
        (
            "routine f(g: _) -> u8 { g(1) }",
            "let y = input[0]; output[0] = f(|x| x + y)",
            "cannot hold a run-time value",
        ),
    ] {
        let error = load_for(&kernel(items, body), None)
            .unwrap_err()
            .to_string();
        assert!(error.contains(says), "{error}");
    }
}

#[test]
fn a_fault_in_a_routine_names_the_call() {
    let text = kernel(
        "routine first(a: &[u8]) -> u8 { a[0] }",
        "buffer unset: [u8; 4]; output[0] = first(unset[2..])",
    );
    let error = Interpreter::new(&passes(load_for(&text, None))).call("run", &[&INPUT]);
    let error = error.unwrap_err().to_string();
    assert!(
        error.contains("element 2 of `unset`") && error.contains("in this call"),
        "{error}"
    );
}

#[test]
fn a_secret_passes_through_a_routine_to_its_own_caller_only() {
    let text = "
        state kept: [u8; 1];
        routine copy(to: &mut [u8; 1], from: &[u8; 1]) { to[0] = from[0] / 3 }
        routine relay(to: &mut [u8; 1], from: &[u8; 1]) { buffer b: [u8; 1]; copy(b, from); copy(to, b) }
        entry later(output: &mut [u8; 1]) { output[0] = kept[0] }
        entry run(secret key: &[u8; 1], iv: &[u8; 2], output: &mut [u8; 3]) {
            buffer open: [u8; 1];
            buffer picked: [u8; 1];
            relay(kept, key);
            relay(open, iv[..1]);
            relay(picked, iv[key[0] & 1..][..1]);
            output = [kept[0], open[0], picked[0]];
        }";
    let program = passes(load_for(text, None));
    let loads = program.entries.iter().flat_map(|entry| &entry.nodes);
    let loads = loads.filter(|node| matches!(node.op, Op::Load(_)));
    assert_eq!(
        Vec::from_iter(loads.map(|node| node.secret)),
        [true, true, true, false, true]
    );
    assert_eq!(program.secret_divisions().len(), 1);
}
