//! Compiled code, run on the simulator.

mod bases;
mod catalog;
mod compression;
mod cryptomaniac;
mod generator;
mod lanes;
mod library;
mod passes;
mod planted;
mod random;
mod refusals;
mod rig;
mod riscv;
mod routines;
mod selection;
mod sites;
mod structure;
