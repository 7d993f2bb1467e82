use cyclesmith_lang::Source;
use cyclesmith_lang::kernel::{self, Interpreter, Op, Options, Statement};

use crate::{TOY, load_for, load_isa, passes, resolve};

/// Checks `body`, a function of `x: u32`, both at compile time and at run time.
#[track_caller]
fn gives(items: &str, body: &str, x: u32, expected: u32) {
    let text = format!(
        "{items}
        fn f(x: u32) -> u32 {{ {body} }}
        const EARLY = f({x});
        entry run(input: &[u8; 4], output: &mut [u8; 8]) {{ store_le(output, [f(load_le(u32, input)), EARLY]) }}"
    );
    let program = passes(load_for(&text, None));
    let output = passes(Interpreter::new(&program).call("run", &[&x.to_le_bytes()]));
    assert_eq!(output[0], [expected.to_le_bytes(); 2].concat(), "{body}");
}

#[test]
fn a_test_may_pass_outputs_on_and_give_only_their_start() {
    let outcome = |calls: &str| {
        let text = format!(
            "entry grow(input: &[u8; 1..=2], output: &mut [u8; 2]) {{ output = [input[0] + 1, input[input.len() - 1]] }}
            entry three(input: &[u8; 3]) {{}}
            test \"t\" {{ grow(input = [5], output = [6]..); {calls} }}"
        );
        let ran = load_for(&text, None).and_then(|program| program.run_tests());
        ran.map_err(|error| error.to_string())
    };
    let twice =
        "grow(input = grow.output, output = [7, 5]); grow(input = grow.output, output = [8, 5]);";
    assert_eq!(outcome(twice), Ok(()));
    for (calls, says) in [
        ("grow(input = [1], output = [3]..);", "`grow` gave 02"),
        ("grow(input = [1], output = [2]);", "`grow` gave 0201"),
        (
            "grow(input = [1], output = [2, 1, 0]..);",
            "`grow` gave 0201",
        ),
        ("three(input = grow.outpt);", "did you mean `output`"),
        ("three(input = grow.output);", "takes 3 bytes, not 2"),
        ("three(input = three.input);", "cannot find `three`"),
    ] {
        let error = outcome(calls).unwrap_err();
        assert!(error.contains(says), "{error}");
    }
}

#[test]
fn the_manuals_example_passes_its_test_and_round_trips() {
    let source = resolve("xtea.kernel", &Source::new("", "")).unwrap();
    passes(passes(kernel::load(&source, &resolve, Options::default())).run_tests());
    for rounds in [3, 9, 32] {
        let parameters = [("rounds".to_string(), rounds)];
        let program = passes(kernel::load(
            &source,
            &resolve,
            Options {
                isa: None,
                parameters: &parameters,
            },
        ));
        let message: Vec<u8> = (0..40).collect();
        let run = |entry, input: &[u8]| {
            let mut interpreter = Interpreter::new(&program);
            passes(interpreter.call("setup", &[&[7; 16], &[9; 8]]));
            let (first, second) = input.split_at(16);
            [first, second]
                .map(|part| passes(interpreter.call(entry, &[part])).remove(0))
                .concat()
        };
        let sealed = run("encrypt", &message);
        assert_ne!(sealed, message);
        assert_eq!(run("decrypt", &sealed), message);
    }
}

#[test]
fn operators_agree_with_rust() {
    let x = 0x8123_45f7_u32;
    for (body, expected) in [
        ("x + x * 3 - 1", x.wrapping_mul(4) - 1),
        ("x / 7 ^ x % 7", (x / 7) ^ (x % 7)),
        ("x <<< 36 | x >>> x", x.rotate_left(4) | x.rotate_right(x)),
        ("(x << 32) + (x >> x) + (1 << (x & 7))", 128),
        ("x & ~0xff", x & !0xff),
        ("-x", x.wrapping_neg()),
        ("x.shr_signed(4)", (x as i32 >> 4) as u32),
        ("x.u8.sext(32)", x as i8 as u32),
        (
            "concat(x.byte(0), x.bits(4, 7), x.bit(31), 0u16)",
            0xf7 << 24 | 0x5f << 17 | 1 << 16,
        ),
        (
            "x.mul_high(x)",
            ((u64::from(x) * u64::from(x)) >> 32) as u32,
        ),
        ("x.clmul(3) + x.clmul_high(6)", (x ^ x << 1) + 3),
        ("x.swap_bytes()", x.swap_bytes()),
        (
            "x.count_ones() + (x >> 3).leading_zeros() + (x << 5).trailing_zeros()",
            x.count_ones() + 8,
        ),
        ("(x.lt_signed(0) && x > 5 || false).u32", 1),
        ("(x.u128 << 96).mul_high(1 << 40).u32", x << 8),
    ] {
        gives("", body, x, expected);
    }
}

#[test]
fn signed_words_agree_with_rust() {
    for x in [0x8123_c5f7_u32, 0x7fff_0001, 0x8000_8000, u32::MAX] {
        let (wide, narrow) = (x as i32, x as i16);
        let product = i128::from(wide) * -0x1234_5678_9abc;
        for (body, expected) in [
            ("x.i32 >> 4", wide >> 4),
            ("x.i32 >> (x | 32)", wide >> 31),
            ("x.i16", narrow.into()),
            ("x.i16.u16", (x as u16).into()),
            ("x as i8 as i64 >> 32", i32::from(x as i8) >> 31),
            ("x.i32 < 0", (wide < 0).into()),
            ("x.i16 >= -32768i16", 1),
            ("x.i16 > -5", (narrow > -5).into()),
            ("x.i32 / -7", wide / -7),
            ("x.i32 % -7", wide % -7),
            ("-1000 / x.i16", (-1000 / narrow).into()),
            ("x.i16.mul_high(-758)", (i32::from(narrow) * -758) >> 16),
            (
                "x.i32.mul_high(x.i32)",
                (i64::from(wide).pow(2) >> 32) as i32,
            ),
            (
                "(x.i32.i64 << 32).mul_high(-0x1234_5678_9abc)",
                (product >> 32) as i32,
            ),
            ("concat(1i8, x.i16)", 0x1_0000 | i32::from(x as u16)),
            ("x.i16.bits(12, 8)", i32::from(x as u16 >> 12)),
            ("[-3i12, 5][x.bit(0)]", [-3, 5][x as usize & 1]),
            (
                "{ buffer b: [u8; 4]; store_le(b, x); load_le(sint(24), b) }",
                wide << 8 >> 8,
            ),
        ] {
            gives("", &format!("({body}).u32"), x, expected as u32);
        }
    }
}

#[test]
fn an_instruction_runs_at_compile_time() {
    let isa = passes(load_isa(&[TOY]));
    let text = |call: &str| {
        format!(
            "const K = {call};
             entry run(output: &mut [u8; 8]) {{ store_be(output, [K[1], K[0]]) }}
             test product {{ run(output = hex\"00000003 fffffff4\") }}"
        )
    };
    let product = load_for(
        &text("instruction(\"multiply\", 0xffff_fffd, 4)"),
        Some(&isa),
    );
    passes(passes(product).run_tests());
    let stateful = load_for(&text("instruction(\"get\", 0, 4)"), Some(&isa));
    assert!(
        stateful
            .unwrap_err()
            .to_string()
            .contains("uses the instruction set's state")
    );
}

#[test]
fn loops_visit_each_position_in_order() {
    for kind in ["for", "unroll(3) for"] {
        for end in 0..12_u32 {
            for step in 1..4 {
                let fold = |sum: u32, i: u32| sum.wrapping_mul(31) + i;
                let forward = (2..end).step_by(step).fold(1, fold);
                let backward = (2..end).step_by(step).rev().fold(1, fold);
                for bound in ["x".to_string(), end.to_string()] {
                    let over = |range: String| {
                        format!(
                            "let mut sum: u32 = 1; {kind} i in {range} {{ sum = sum * 31 + i.u32 }} sum"
                        )
                    };
                    gives("", &over(format!("2..{bound} step {step}")), end, forward);
                    gives(
                        "",
                        &over(format!("(2..{bound} step {step}).rev()")),
                        end,
                        backward,
                    );
                }
            }
        }
    }
    gives(
        "",
        "let mut n: u32 = 0; for _ in 0..=x.u8 { n += 1 } n",
        255,
        256,
    );
    gives(
        "",
        "let (mut a, mut b) = (x, 18u32); while b != 0 { (a, b) = (b, a % b) } a",
        48,
        6,
    );
}

#[test]
fn arrays_are_copied_and_references_are_not() {
    let bump = "fn bump(a: &mut [u32], i: int) { a[i] += 1 }";
    gives(
        bump,
        "let mut a = [x, 0]; let b = a; for _ in 0..3 { bump(a, 0) } a[0] * 10 + b[0]",
        2,
        52,
    );
    gives(
        bump,
        "let mut a = [x; 4]; let r = &mut a[2..]; for _ in 0..x { bump(r, 1) } a[3]",
        2,
        4,
    );
    gives(
        "",
        "buffer w: [[u32; 3]; 2]; w[1] = [1, 2, 3]; w[0] = w[1] + w[1]; w[x][x + 1]",
        0,
        4,
    );
    gives(
        "",
        "buffer w: [u32; 8]; for i in 0..8 { w[i] = i.u32 } let [a, b] = w[2 * x..2 * x + 2]; a * b",
        2,
        20,
    );
    gives(
        "const T: [u4; 16] = [15 - i for i in 0..16];",
        "T[x & 15].u32",
        3,
        12,
    );
    gives(
        "",
        "let mut b = [0u8; 6]; store_be(b[1..], x); load_le(u24, b[2..]).u32",
        0x0102_0304,
        0x04_0302,
    );
    gives(
        "",
        "buffer w: [u32; 1]; let mut y = x; if x > 3 { w[0] = 7; y += w[0] } else { y = 0 } y",
        4,
        11,
    );
    gives(
        "fn twice(f: _, x: u32) -> u32 { f(f(x)) }",
        "twice(|y| y * x, 2)",
        3,
        18,
    );
}

#[test]
fn variants_call_instructions_by_name() {
    let text = r#"
        if has_instruction("multiply") {
            fn square(x: word) -> (word, word) {
                instruction("put", 1, 9, x);
                instruction("multiply", instruction("get", 1, 9), x)
            }
        } else {
            fn square(x: word) -> (word, word) { (x * x, x.mul_high(x)) }
        }
        entry run(input: &[u8; 4], output: &mut [u8; 8]) {
            let (low, high) = square(load_be(u32, input).word);
            store_be(output, low.u64 | high.u64 << word_bits);
        }
        test "square" { run(input = hex"ffffffff", output = hex"fffffffe00000001") }"#;
    for (isa, called) in [(Some(passes(load_isa(&[TOY]))), 3), (None, 0)] {
        let program = passes(load_for(text, isa.as_ref()));
        assert_eq!(program.instructions.len(), called);
        passes(program.run_tests());
    }
}

#[test]
fn an_operation_is_found_by_its_meaning() {
    let toy = passes(load_isa(&[TOY]));
    let text = r#"assert(has_operation("mul_high") && !has_operation("clmul"), "wrong");"#;
    let entry = "entry run(output: &mut [u8; 1]) { output[0] = 0 }";
    passes(load_for(&format!("{text} {entry}"), Some(&toy)));
    for (meaning, has) in [
        ("a ^ ~b & c", true),
        ("(a.u8 & ~b.u8).word", true),
        ("a & ~(b << c)", false),
    ] {
        let isa = passes(load_isa(&[
            TOY,
            &format!("insn own(rd: out, a, b, c) {{ rd = {meaning} }}"),
        ]));
        let text = format!(r#"assert(has_operation("and_not") == {has}, "wrong"); {entry}"#);
        passes(load_for(&text, Some(&isa)));
    }
    let misspelt = format!(r#"assert(has_operation("mulhigh"), ""); {entry}"#);
    let error = load_for(&misspelt, Some(&toy)).unwrap_err();
    assert!(error.to_string().contains("choose from"), "{error}");
}

#[test]
fn secrecy_follows_data_through_state() {
    let text = "
        state kept: u8;
        state open: u8;
        entry use_it(output: &mut [u8; 2]) { output[0] = kept; output[1] = open }
        entry set(secret key: &[u8; 1], iv: &[u8; 1]) { kept = key[0] + 1; open = iv[0] }";
    let program = passes(load_for(text, None));
    let entry = program.entry("use_it").unwrap();
    let loads: Vec<bool> = entry
        .nodes
        .iter()
        .filter(|node| matches!(node.op, Op::Load(_)))
        .map(|node| node.secret)
        .collect();
    assert_eq!(loads, [true, false]);
}

#[test]
fn an_if_that_only_computes_has_no_branch() {
    let text = "entry run(a: &[u8; 1], b: &mut [u8; 1]) { let x = a[0]; b[0] = if x > 9 { x - 1 } else { 0 } }";
    let program = passes(load_for(text, None));
    assert!(
        !program.entries[0]
            .body
            .iter()
            .any(|statement| matches!(statement, Statement::If { .. }))
    );
}
