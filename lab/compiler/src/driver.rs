//! Lowers a kernel, and hands it to the back end that the base's descriptor names.

use std::time::Duration;

use cyclesmith_lang::Diagnostic;
use cyclesmith_lang::kernel::Program;
use cyclesmith_target::{BackEnd as Named, Target};

use crate::back_end::cryptomaniac::CryptoManiac;
use crate::back_end::general::General;
use crate::back_end::interface::{BackEnd, unsupported};
use crate::capabilities::doubt::Restraint;
use crate::capabilities::expand::ModularProducts;
use crate::inspect::{Inspector, Pass, Stop};
use crate::ir::call_graph;
use crate::ir::function::Function;
use crate::ir::layout::Layout;
use crate::ir::survey::{Unit, shapes};
use crate::output::compiled::Compiled;
use crate::output::dataflow::{self, Dataflow};
use crate::output::library;
use crate::output::sites::Sites;
use crate::passes::fuse::{self, Means};
use crate::passes::lower::routines::Callers;
use crate::passes::lower::{BUFFER_ALIGNMENT, lower};
use crate::passes::select::select;
use crate::passes::vectorise::vectorise;

/// Compiles every entry point of `program`, which was loaded for `target`'s instruction set.
///
/// # Errors
/// If the target lacks an instruction that the kernel cannot do without, or a limit is passed.
pub fn compile(program: &Program, target: &Target) -> Result<Compiled, Diagnostic> {
    run(program, target, Options::default()).map_err(Stop::into_error)
}

/// Like [`compile`], with less use of the instructions in [`Compiled::doubtful`].
///
/// # Errors
/// Those of [`compile`].
pub fn compile_with(
    program: &Program,
    target: &Target,
    restraint: Restraint,
) -> Result<Compiled, Diagnostic> {
    let options = Options {
        restraint,
        ..Options::default()
    };
    run(program, target, options).map_err(Stop::into_error)
}

/// The sites that the instructions from number `first` have in an entry point and all that it calls.
/// It is `None` for a back end that does not search for them.
///
/// # Errors
/// Those of [`compile`].
pub fn sites(
    program: &Program,
    target: &Target,
    compiled: &Compiled,
    entry: &str,
    first: usize,
) -> Result<Option<Sites>, Diagnostic> {
    if target.descriptor().back_end != Named::General || program.entry(entry).is_none() {
        return Ok(None);
    }
    let (back_end, functions) = lowered(program, target, Some(entry), &Restraint::default())?;
    let (mut found, mut misses) = (Vec::new(), Vec::new());
    for function in &functions {
        let (sites, near) = fuse::sites(function, back_end.means(), first);
        found.extend(sites);
        misses.extend(near);
    }
    Ok(Some(Sites::new(
        (program, target, compiled),
        (entry, first),
        &found,
        &misses,
    )))
}

/// What `compiled` computes, where `runs` says how often the instruction at an address ran.
///
/// # Errors
/// Those of [`compile`], or if the back end does not choose instructions by their meaning.
pub fn dataflow(
    program: &Program,
    target: &Target,
    compiled: &Compiled,
    runs: &dyn Fn(u64) -> u64,
) -> Result<Dataflow, Diagnostic> {
    if target.descriptor().back_end != Named::General {
        return Err(Diagnostic::new(format!(
            "the compiler for `{}` can't choose new instructions",
            target.isa_name()
        )));
    }
    let (back_end, functions) = lowered(program, target, None, &compiled.restraint)?;
    let Means {
        patterns,
        abilities,
        ..
    } = back_end.means();
    let mut flow = Dataflow::default();
    for (unit, function) in functions.into_iter().enumerate() {
        let addresses = (0..function.blocks.len()).map(|block| compiled.blocks.get(&(unit, block)));
        let runs = Vec::from_iter(addresses.map(|address| address.map_or(0, |&each| runs(each))));
        if runs.iter().any(|&count| count > 0) {
            let selection = select(function, target, patterns, abilities)
                .map_err(|node| unsupported(program, target, &node))?;
            dataflow::export(&selection, target, &runs, &mut flow);
        }
    }
    Ok(flow)
}

/// The entry points, or `only` that one, and then all that they call.
fn lowered<'a>(
    program: &Program,
    target: &'a Target,
    only: Option<&str>,
    restraint: &Restraint,
) -> Result<(General<'a>, Vec<Function>), Diagnostic> {
    let mut products = ModularProducts::default();
    let back_end = General::new(target, restraint, &mut products)?;
    let program = &*vectorise(program, target, back_end.abilities(), &restraint.unused)?;
    let entries =
        (program.entries.iter()).filter(|entry| only.is_none_or(|name| entry.name == name));
    let units = call_graph::units(program, &Vec::from_iter(entries));
    let mut layout = layout(program, &units, &back_end);
    let (mut callers, abilities) = (Callers::new(BUFFER_ALIGNMENT), back_end.abilities());
    let lower = |unit| {
        let (layout, callers) = (&mut layout, &mut callers);
        lower(program, unit, abilities, layout, &mut products, callers)
    };
    let functions = units.iter().map(lower).collect::<Result<_, _>>()?;
    Ok((back_end, functions))
}

/// Like [`compile`], with a check of the code after each pass. Tests use it.
///
/// # Errors
/// Those of [`compile`].
///
/// # Panics
/// If a pass breaks a rule that the later ones count on.
pub fn compile_checked(program: &Program, target: &Target) -> Result<Compiled, Diagnostic> {
    let options = Options {
        checks: true,
        ..Options::default()
    };
    run(program, target, options).map_err(Stop::into_error)
}

/// Like [`compile`], then an exact search for the shortest schedule of each innermost loop, for at
/// most `limit` in each entry point.
///
/// # Errors
/// Those of [`compile`], or if the base is not a CryptoManiac.
pub fn compile_optimally(
    program: &Program,
    target: &Target,
    limit: Duration,
) -> Result<Compiled, Diagnostic> {
    let options = Options {
        exact: Some(limit),
        ..Options::default()
    };
    run(program, target, options).map_err(Stop::into_error)
}

/// Like [`compile_with`], for [`Compiled::library`]: the code leaves alone the registers that C keeps for
/// itself, and counts on buffers being aligned to `alignment` bytes and no more.
///
/// # Errors
/// Those of [`compile`], or if the base is not RISC-V.
pub fn compile_for_c(
    program: &Program,
    target: &Target,
    alignment: u32,
    restraint: &Restraint,
) -> Result<Compiled, Diagnostic> {
    let attempt = |reaches_far| {
        let target = target.with_convention(library::convention(target, reaches_far)?);
        let options = Options {
            restraint: restraint.clone(),
            buffer_alignment: Some(alignment),
            ..Options::default()
        };
        run(program, &target, options).map_err(Stop::into_error)
    };
    // Most kernels' slots are all within a displacement, and need no register to reach the rest.
    attempt(false).or_else(|_| attempt(true))
}

/// Compiles as far as `pass`, and gives each entry point's graph or instructions as text.
///
/// # Errors
/// Those of the passes so far, or if the target's back end has no such pass.
pub fn print_after(program: &Program, target: &Target, pass: Pass) -> Result<String, Diagnostic> {
    let options = Options {
        checks: true,
        print_after: Some(pass),
        ..Options::default()
    };
    match run(program, target, options) {
        Err(Stop::Printed(text)) => Ok(text),
        Err(Stop::Failed(error)) => Err(error),
        Ok(_) => unreachable!("a back end runs every pass that it lists"),
    }
}

#[derive(Default)]
struct Options {
    restraint: Restraint,
    exact: Option<Duration>,
    checks: bool,
    print_after: Option<Pass>,
    /// Given for a caller that does not align buffers and data as the simulator does.
    buffer_alignment: Option<u32>,
}

fn run(program: &Program, target: &Target, options: Options) -> Result<Compiled, Stop> {
    let Options {
        restraint,
        exact,
        checks,
        print_after,
        buffer_alignment,
    } = options;
    check_loaded_for(program, target)?;
    let mut products = ModularProducts::default();
    let back_end = back_end(target, &restraint, exact, &mut products)?;
    check_has_pass(&*back_end, target, print_after)?;

    let program = &*vectorise(program, target, back_end.abilities(), &restraint.unused)?;
    let units = call_graph::units(program, &back_end.entries(program)?);
    let abilities = back_end.abilities();
    let mut layout = layout(program, &units, &*back_end);
    let inspector = Inspector {
        program,
        target,
        units: &units,
        checks,
        print_after,
    };
    if buffer_alignment.is_some() {
        layout = layout.packed(units.iter().rev().map(|unit| (unit.routine, unit.entry)));
    }
    let mut callers = Callers::new(buffer_alignment.unwrap_or(BUFFER_ALIGNMENT));
    let functions = inspector.run(Pass::Lower, vec![(); units.len()], |unit, ()| {
        lower(
            program,
            unit,
            abilities,
            &mut layout,
            &mut products,
            &mut callers,
        )
    })?;
    let compiled = back_end.generate(functions, layout, &inspector)?;
    Ok(Compiled {
        restraint,
        ..compiled
    })
}

fn layout<'p>(program: &'p Program, units: &[Unit<'p>], back_end: &dyn BackEnd) -> Layout<'p> {
    let abilities = back_end.abilities();
    let lookups = abilities.looks_up(true) || abilities.looks_up(false);
    Layout::new(program, shapes(program, units, lookups))
}

fn back_end<'a>(
    target: &'a Target,
    restraint: &Restraint,
    exact: Option<Duration>,
    products: &mut ModularProducts,
) -> Result<Box<dyn BackEnd + 'a>, Diagnostic> {
    match (target.descriptor().back_end, exact) {
        (Named::CryptoManiac, _) => Ok(Box::new(CryptoManiac::new(target, exact)?)),
        (Named::General, None) => Ok(Box::new(General::new(target, restraint, products)?)),
        (Named::General, Some(_)) => Err(Diagnostic::new(format!(
            "there is no exact search for `{}`",
            target.isa_name()
        ))
        .help("leave out `--optimal`, or use a `cm-` machine")),
    }
}

fn check_has_pass(
    back_end: &dyn BackEnd,
    target: &Target,
    pass: Option<Pass>,
) -> Result<(), Diagnostic> {
    let passes = [&[Pass::Lower], back_end.passes()].concat();
    let Some(missing) = pass.filter(|pass| !passes.contains(pass)) else {
        return Ok(());
    };
    let names = Vec::from_iter(passes.iter().map(|pass| pass.name()));
    Err(Diagnostic::new(format!(
        "the compiler has no pass `{}` for `{}`",
        missing.name(),
        target.isa_name()
    ))
    .help(format!("choose one of `{}`", names.join("`, `"))))
}

fn check_loaded_for(program: &Program, target: &Target) -> Result<(), Diagnostic> {
    let isa = target.isa();
    let same = |(index, called): &(usize, cyclesmith_lang::isa::Instruction)| {
        isa.instructions
            .get(*index)
            .is_some_and(|found| found.meaning == called.meaning)
    };
    if program.word_bits == isa.word_bits && program.instructions.iter().all(same) {
        return Ok(());
    }
    Err(Diagnostic::new(format!(
        "the kernel was loaded for another instruction set, not `{}`",
        target.isa_name()
    )))
}
