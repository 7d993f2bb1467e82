use cyclesmith_lang::isa::{Effect, Field, Op, SyntaxPiece};

use crate::{TOY, load_isa, passes};

#[test]
fn a_family_makes_an_instruction_for_each_row() {
    let isa = passes(load_isa(&[TOY]));
    let xor = &isa.instructions[1];
    assert_eq!(
        (xor.mnemonic.as_str(), xor.unit.as_deref(), xor.latency),
        ("xor", None, None)
    );
    let encoding = xor.encoding.as_ref().unwrap();
    assert_eq!(
        (encoding.width, encoding.mask, encoding.bits),
        (16, 0xf000, 0x1000)
    );
    let values = xor.meaning.evaluate(|node, _| match node.op {
        Op::Operand(operand) => Ok([0, 12, 10][operand]),
        _ => Err(()),
    });
    let [Effect::Write { operand: 0, value }] = xor.meaning.effects[..] else {
        panic!("one write")
    };
    assert_eq!(values.unwrap()[value.index()], 6);
}

#[test]
fn scattered_fields_and_conditions_are_found() {
    let isa = passes(load_isa(&[TOY]));
    let beq = isa.instructions.last().unwrap();
    let encoding = beq.encoding.as_ref().unwrap();
    let field = |operand, operand_bit, position, width| Field {
        operand,
        operand_bit,
        position,
        width,
    };
    assert_eq!(
        encoding.fields,
        [field(1, 1, 0, 7), field(0, 0, 8, 4), field(1, 8, 12, 1)]
    );
    assert_eq!(
        (encoding.mask, &encoding.excluded[..]),
        (0xe000, &[(0, 0)][..])
    );
    assert_eq!(
        beq.syntax[2..],
        [SyntaxPiece::Text(", .".into()), SyntaxPiece::Operand(1)]
    );
    assert!(matches!(
        beq.meaning.effects[..],
        [Effect::Jump {
            condition: Some(_),
            ..
        }]
    ));
}

#[test]
fn extensions_see_the_base_and_are_laid_once() {
    let wide = "base wide; include toy(bits = 128);";
    let mine =
        "insn not(rd: out, ra) encoding format(9, rd, ra, 0) pair(\"a\", base_name) { rd = !ra }";
    let named = "extension named; insn nop() {}";
    let isa = passes(load_isa(&[wide, mine, named, named]));
    assert_eq!((isa.base.as_str(), isa.word_bits), ("wide", 128));
    assert_eq!(isa.extensions, ["file1", "named"]);
    assert_eq!(isa.parameters, [("bits".to_string(), 128)]);
    let [.., not, nop] = &isa.instructions[..] else {
        panic!("two more")
    };
    assert_eq!(
        (not.extension.as_str(), nop.mnemonic.as_str()),
        ("file1", "nop")
    );
    assert_eq!(not.pair, Some(["a".into(), "wide".into()]));
}
