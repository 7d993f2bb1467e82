//! Compiles a kernel for a target, choosing instructions by their meaning.
//! `docs/ciphers/compiler.md` describes the passes.
//!
//! Each module imports only those after it in this list: `driver`, `rewrite`, `back_end`, `output`,
//! `inspect`, `passes`, `capabilities`, `ir`.
//!
//! Sorts use `sort_by_cached_key` on a plain number where they can. Those share their machine code,
//! while each `sort_by_key` adds a copy of the sort to the build.
//!
//! This crate is internal to Cyclesmith: its interface may change in any release.

#![forbid(unsafe_code)]

mod back_end;
mod capabilities;
mod driver;
mod inspect;
mod ir;
mod output;
mod passes;
mod rewrite;

pub use capabilities::doubt::Restraint;
pub use driver::{
    compile, compile_checked, compile_for_c, compile_optimally, compile_with, dataflow,
    print_after, sites,
};
pub use inspect::Pass;
pub use ir::class::Class;
pub use ir::code::Placed;
pub use output::call::{Buffer, Call, EntryPoint, Output};
pub use output::compiled::{Compiled, Symbol};
pub use output::dataflow::{Dataflow, Extent, Operand, Operation, Step, usual_cycles};
pub use output::element::{Element, Handler, Loop};
pub use output::header::c_header;
pub use output::library::Library;
pub use output::linux::ElfOptions;
pub use output::sites::{NearMiss, Sites};
pub use rewrite::{Image, Lifted, Listing, Patches, Profile, Rewritten, Use};
