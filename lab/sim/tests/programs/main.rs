//! Small programs, run through the simulator's public interface.

mod bundles;
mod clauses;
mod cycles;
mod faults;
mod harts;
mod in_order;
mod keys;
mod meanings;
mod mechanisms;
mod recordings;
mod rig;
mod small_cores;
mod traces;
mod vectors;
