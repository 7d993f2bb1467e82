use std::collections::BTreeMap;

use cyclesmith_lang::ops::BinaryOp;
use cyclesmith_target::Target;

use super::{Image, Lifted, Profile};
use crate::output::dataflow::{Operation, Step};

#[test]
fn a_hot_block_has_its_rotate_as_one_step() {
    // From GNU as: slliw a1,a0,7; srliw a0,a0,25; xor a0,a0,a2; xor a0,a0,a1; addi a2,a2,-1;
    // bnez a2,.-20; j .
    let words: [u32; 7] = [
        0x0075_159b,
        0x0195_551b,
        0x00c5_4533,
        0x00b5_4533,
        0xfff6_0613,
        0xfe06_16e3,
        0x0000_006f,
    ];
    let bytes = words.map(u32::to_le_bytes).concat();
    let image = Image {
        segments: vec![(0x1000, &bytes)],
        functions: Vec::new(),
    };
    let profile = Profile {
        counts: &BTreeMap::from_iter((0x1000..0x1018).step_by(4).map(|address| (address, 50))),
        jumps: &BTreeMap::from([((0x1014, 0x1000), 49)]),
    };
    let lifted = Lifted::new(
        &image,
        &profile,
        &Target::load("rocket", None, &[]).unwrap(),
    )
    .unwrap();
    let flow = lifted.dataflow();
    let rotates =
        (flow.steps.iter()).filter(|step| step.operation == Operation::Binary(BinaryOp::Rotl));
    let amount = |step: &Step| flow.steps[step.operands[1].step].operation;
    let found = Vec::from_iter(
        rotates.map(|step| (step.result.bits, amount(step), flow.blocks[step.block])),
    );
    assert_eq!(found, [(32, Operation::Constant(7), 50)]);
}
