//! The checks catch a broken pass.

use cyclesmith_lang::Source;
use cyclesmith_lang::kernel::{self, Options};

use super::*;
use crate::capabilities::expand::ModularProducts;
use crate::capabilities::patterns::Patterns;
use crate::capabilities::probe;
use crate::capabilities::toolkit::Toolkit;
use crate::ir::call_graph;
use crate::ir::code::{CachedRegions, Chunk, Operand, Routine};
use crate::ir::function::Function;
use crate::ir::layout::Layout;
use crate::ir::registers::{RegisterClass, convention};
use crate::ir::selection::{Choice, Selection};
use crate::ir::survey::shapes;
use crate::passes::allocate::allocate;
use crate::passes::allocate::calls::Frames;
use crate::passes::lower::lower;
use crate::passes::lower::routines::Callers;
use crate::passes::place::place;
use crate::passes::select::select;

const KERNEL: &str = "entry run(input: &[u8; 16], output: &mut [u8; 16]) {
    for i in 0..16 { output[i] = input[i] + 3 }
}";

/// Each way to break the code, and what the check then says.
type Faults<'a, S> = &'a [(&'a dyn Fn(&mut S), &'a str)];

fn catches<S: Stage>(target: &Target, make: &dyn Fn() -> S, faults: Faults<'_, S>) {
    assert_eq!(make().check(target), Ok(()));
    for (spoil, expected) in faults {
        let mut stage = make();
        spoil(&mut stage);
        let fault = stage.check(target).unwrap_err();
        assert!(fault.contains(expected), "{fault}");
    }
}

#[test]
fn each_form_of_the_code_is_checked() {
    let target = &Target::load("cva6", None, &[]).unwrap();
    let options = Options {
        isa: Some(target.isa()),
        parameters: &[],
    };
    let no_imports = |_: &str, _: &Source| Err(String::new());
    let program = &kernel::load(&Source::new("test.kernel", KERNEL), &no_imports, options).unwrap();
    let units = call_graph::units(program, &[&program.entries[0]]);
    let patterns = Patterns::new(target, &[], &mut ModularProducts::default());
    let abilities = probe::abilities(&patterns, target);
    let layout = || Layout::new(program, shapes(program, &units, false));
    let toolkit = || Toolkit::new(target, &patterns, convention(target).unwrap()).unwrap();

    let lowered = || {
        let products = &mut ModularProducts::default();
        lower(
            program,
            &units[0],
            &abilities,
            &mut layout(),
            products,
            &mut Callers::new(16),
        )
        .unwrap()
    };
    let faults: Faults<'_, Function> = &[
        (
            &|function| _ = function.blocks[0].parameters.remove(0),
            "not yet made",
        ),
        (
            &|function| {
                function.blocks[0]
                    .exit
                    .edge_mut()
                    .unwrap()
                    .arguments
                    .clear()
            },
            "wrong values",
        ),
        (&|function| function.accesses.clear(), "can't be Load"),
    ];
    catches(target, &lowered, faults);

    let selected = || select(lowered(), target, &patterns, &abilities).unwrap();
    let faults: Faults<'_, Selection> = &[
        (
            &|all| _ = all.choices.remove(&all.function.effects[0]),
            "no instruction",
        ),
        (
            &|all| _ = all.choices.insert(all.function.effects[0], Choice::Given),
            "can't be Given",
        ),
    ];
    catches(target, &selected, faults);

    let placed = || {
        place(
            selected(),
            &mut toolkit(),
            &mut layout(),
            &mut CachedRegions::new(),
        )
        .unwrap()
    };
    let mut operands = target
        .isa()
        .instructions
        .iter()
        .flat_map(|each| &each.operands);
    let float = operands
        .find_map(|operand| {
            RegisterClass::of(operand.kind).filter(|&class| class != RegisterClass::GENERAL)
        })
        .unwrap();
    let faults: Faults<'_, Routine> = &[
        (
            &|routine| routine.blocks[1].code.reverse(),
            "before it is made",
        ),
        (
            &|routine| routine.blocks[1].code.extend_from_within(..1),
            "made twice",
        ),
        (&|routine| routine.classes.fill(float), "wrong operands"),
    ];
    catches(target, &placed, faults);

    let allocated = || {
        allocate(&placed(), &Frames::default(), &mut toolkit(), &mut layout())
            .unwrap()
            .0
    };
    let first_float = Operand::Register(float.numbers(target.isa()).start);
    let faults: Faults<'_, Vec<Chunk>> = &[
        (
            &|chunks| chunks[1].code[0].operands[0] = first_float,
            "wrong operands",
        ),
        (&|chunks| chunks[1].label = None, "no block 1"),
    ];
    catches(target, &allocated, faults);
}
