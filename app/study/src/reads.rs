//! Joins the lab's readers to the ledger that keeps outputs off inputs.

/// From now on, no output of this process can replace a file that the lab reads.
pub fn protect_lab_files() {
    cyclesmith_target::files::watch(cyclesmith_files::ledger::protect);
}
