//! The kernel and instruction languages. Internal to Cyclesmith: no stable interface.

#![forbid(unsafe_code)]
