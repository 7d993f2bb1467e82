//! The kernels that are the same at every vector width. This module is compiled once for each, under
//! a parent that gives it a `Vector` and the `Cpu` token that proves its instructions.

mod des;
mod idea;
pub(super) mod modes;
mod vector;
pub(super) mod words;

use alloc::sync::Arc;

use self::modes::{Vectorised, Wide};
pub(super) use self::vector::align_spills;
use super::{Cpu, Vector};
use crate::block::kernel::BlockKernel;

pub(crate) fn kernel(empty: impl Wide, cpu: Cpu, key: &[u8]) -> Option<Arc<dyn BlockKernel>> {
    Vectorised::kernel(empty, cpu, key)
}
