//! The last schedule, once instructions have registers, and a VLIW's bundles.

use cyclesmith_target::machine::Model;

use crate::capabilities::timing::schedule_registers;
use crate::capabilities::toolkit::Toolkit;
use crate::ir::class::Class;
use crate::ir::code::Instruction;
use crate::ir::graph::Mark;

/// The instructions in the order of the code. On a VLIW they fill whole bundles.
pub(super) fn arrange(
    mut code: Vec<Instruction>,
    last: Option<Instruction>,
    toolkit: &Toolkit<'_>,
) -> Vec<Instruction> {
    let (target, ends) = (toolkit.target, last.is_some());
    code.extend(last);
    let (width, model) = (target.bundle_width(), target.machine().model);
    if model == Model::OutOfOrder {
        return code;
    }
    let order = schedule_registers(target, &code.iter().collect::<Vec<_>>(), ends);
    if model != Model::Vliw {
        return order
            .into_iter()
            .map(|(_, place)| code[place].clone())
            .collect();
    }
    // Nothing waits for a result on a VLIW, so empty bundles pass the time.
    let done = order.iter().map(|&(cycle, place)| {
        cycle
            + if ends {
                1
            } else {
                target.latency(code[place].index)
            }
    });
    let mut bundles = vec![Vec::new(); done.max().unwrap_or(0) as usize];
    for (cycle, place) in order {
        bundles[cycle as usize].push(code[place].clone());
    }
    let mut mark = None;
    for bundle in &mut bundles {
        mark = bundle.first().map(|first| first.mark).or(mark);
        if let Some(mark) = mark {
            bundle.resize(
                width,
                toolkit.no_operation(Mark {
                    class: Class::Move,
                    secret: false,
                    ..mark
                }),
            );
        }
    }
    bundles.concat()
}
