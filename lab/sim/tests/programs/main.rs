//! Small programs, run through the simulator's public interface.

mod bundles;
mod cycles;
mod faults;
mod in_order;
mod meanings;
mod rig;
mod traces;
