//! Compiles a kernel for a target, choosing instructions by their meaning.
//! `docs/ciphers/compiler.md` describes the passes.
//!
//! This crate is internal to Cyclesmith: its interface may change in any release.

#![forbid(unsafe_code)]

mod allocate;
mod bases;
mod class;
mod code;
mod compiled;
mod elf;
mod emit;
mod function;
mod graph;
mod layout;
mod lower;
mod place;
mod rewrite;
mod schedule;
mod select;
mod toolkit;
mod vliw;

use std::collections::BTreeSet;

use cyclesmith_lang::Diagnostic;
use cyclesmith_lang::kernel::{Entry, Program};
use cyclesmith_target::{BackEnd, Convention, Target};

pub use bases::header::c_header;
pub use class::Class;
pub use compiled::{Buffer, Call, Compiled, EntryPoint, Output, Placed};
pub use elf::ElfOptions;
pub use vliw::{Element, Handler, Loop};

use code::{Instruction, Ordering, Routine};
use compiled::{CODE_ADDRESS, GAP};
use function::Function;
use graph::{Id, Mark, Op};
use layout::Layout;
use lower::{ModularProducts, Survey};
use place::CachedRegions;
use select::{Abilities, Patterns};
use toolkit::Toolkit;

/// Compiles every entry point of `program`, which was loaded for `target`'s instruction set.
///
/// # Errors
/// If the target lacks an instruction that the kernel cannot do without, or a limit is passed.
pub fn compile(program: &Program, target: &Target) -> Result<Compiled, Diagnostic> {
    check_loaded_for(program, target)?;
    if target.descriptor().back_end == BackEnd::CryptoManiac {
        return vliw::compile(program, target, None);
    }
    let convention = bases::convention(target)?.clone();
    let mut products = ModularProducts::default();
    let patterns = Patterns::new(target, &mut products);
    let abilities = Abilities::new(&patterns, target);
    let mut toolkit = Toolkit::new(target, &patterns, &convention)?;
    let surveys: Vec<Survey> = program
        .entries
        .iter()
        .map(|entry| Survey::new(program, entry))
        .collect();
    let lookups = abilities.looks_up(true) || abilities.looks_up(false);
    let mut layout = Layout::new(program, lower::shapes(program, &surveys, lookups));

    let mut cached = CachedRegions::new();
    let mut routines = Vec::new();
    for (entry, survey) in program.entries.iter().zip(&surveys) {
        let mut function = lower::lower(
            (program, entry),
            survey,
            &abilities,
            &mut layout,
            &mut products,
        )?;
        check_arguments(program, entry, &function, &convention)?;
        rewrite::permutations(&mut function, &patterns);
        rewrite::reassociate(&mut function, &abilities);
        let selection = select::select(&mut function, target, &patterns, &abilities)
            .map_err(|id| unsupported(program, target, &function, id))?;
        routines.push(place::place(
            &mut function,
            &selection,
            &mut toolkit,
            &mut layout,
            &mut cached,
        )?);
    }

    let (mut code, mut instructions, mut entries) = (Vec::new(), Vec::new(), Vec::new());
    for ((entry, survey), mut routine) in program.entries.iter().zip(&surveys).zip(routines) {
        sync_tables(&mut routine, entry, survey, &cached, &toolkit)?;
        schedule::schedule_values(&mut routine, target, convention.allocatable.len());
        let chunks = allocate::allocate(&routine, &mut toolkit, &mut layout)?;
        let address = CODE_ADDRESS + code.len() as u64;
        emit::emit(chunks, &toolkit, address, &mut code, &mut instructions)?;
        let end = CODE_ADDRESS + code.len() as u64;
        entries.push(EntryPoint {
            name: entry.name.clone(),
            address,
            end,
            parameters: entry.parameters.clone(),
        });
    }

    let (data, pointer) = layout.image();
    let data_address = (CODE_ADDRESS + code.len() as u64 + GAP).next_multiple_of(GAP);
    Ok(Compiled {
        code_address: CODE_ADDRESS,
        code,
        data_address,
        data,
        entries,
        instructions,
        origins: program.origins.clone(),
        data_pointer: data_address + pointer as u64,
        convention,
        element: None,
    })
}

/// Like [`compile`], then an exact search for the shortest schedule of each innermost loop, for at
/// most `limit` in each entry point.
///
/// # Errors
/// Those of [`compile`], or if the base is not `cryptomaniac`.
pub fn compile_optimally(
    program: &Program,
    target: &Target,
    limit: std::time::Duration,
) -> Result<Compiled, Diagnostic> {
    check_loaded_for(program, target)?;
    if target.descriptor().back_end != BackEnd::CryptoManiac {
        return Err(Diagnostic::new(format!(
            "there is no exact search for `{}`",
            target.isa_name()
        ))
        .help("leave out `--optimal`, or use a `cm-` machine"));
    }
    vliw::compile(program, target, Some(limit))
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
        "the kernel was loaded for another instruction set than `{}`",
        target.isa_name()
    )))
}

fn check_arguments(
    program: &Program,
    entry: &Entry,
    function: &Function,
    convention: &Convention,
) -> Result<(), Diagnostic> {
    let (needed, available) = (
        function.blocks[0].parameters.len() - 1,
        convention.arguments.len(),
    );
    if needed <= available {
        return Ok(());
    }
    Err(Diagnostic::new(format!(
        "the parameters of `{}` need {needed} registers, and the target has {available} for them",
        entry.name
    ))
    .at(program.origin(entry.origin).location.clone())
    .help("join some of them into one array"))
}

fn unsupported(program: &Program, target: &Target, function: &Function, id: Id) -> Diagnostic {
    let node = &function.graph[id];
    let what = match node.op {
        Op::Binary(op) => format!("the operation `{op:?}` on whole registers"),
        Op::Load { width, .. } => format!("a load of {width} bits"),
        Op::Store { width, .. } => format!("a store of {width} bits"),
        Op::Branch(_) => "a branch on a register's being zero".into(),
        other => format!("`{other:?}`"),
    };
    Diagnostic::new(format!(
        "`{}` has no instruction for this",
        target.isa_name()
    ))
    .at(program.origin(node.mark.origin).location.clone())
    .label(format!("needs {what}"))
    .help("add one in an extension: docs/ciphers/compiler.md lists what the compiler needs")
}

/// An entry point that writes a table ends by telling the caches that others read it through.
fn sync_tables(
    routine: &mut Routine,
    entry: &Entry,
    survey: &Survey,
    cached: &CachedRegions,
    toolkit: &Toolkit<'_>,
) -> Result<(), Diagnostic> {
    let stale: BTreeSet<u64> = cached
        .iter()
        .filter(|&(&region, _)| survey.writes[region])
        .flat_map(|(_, tables)| tables)
        .copied()
        .collect();
    let mark = Mark {
        origin: entry.origin,
        class: Class::Substitution,
        secret: false,
    };
    let last = routine.blocks.len() - 1;
    for table in stale {
        routine.blocks[last].code.push(Instruction {
            ordering: Ordering::Barrier,
            ..toolkit.table_sync(table, mark)?
        });
    }
    Ok(())
}
