//! An instruction that does the work of several operations, once it has taken their place.

use super::{AccessId, Graph, Id, MOST_INPUTS, Op};

/// The operands of its node are the registers that it reads, in the order declared.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Fusion {
    /// Its place in the instruction set.
    pub instruction: usize,
    /// For each operand of the instruction, its field if it is an immediate.
    pub fields: Vec<u64>,
    /// The bits that are needed of each register that it reads.
    pub needs: [u128; MOST_INPUTS],
    /// For each result, the bits that are zero, and how many below the top one equal it.
    pub results: Vec<(u128, u8)>,
    pub latency: u32,
    /// Whether it loads from an address that may depend on a secret.
    pub secret_address: bool,
}

impl Graph {
    /// Builds a node for each result, and gives the first.
    pub(crate) fn fuse(&mut self, fusion: Fusion, access: Option<AccessId>, operands: &[Id]) -> Id {
        let results = fusion.results.len() as u8;
        self.fusions.push(fusion);
        let fusion = self.fusions.len() as u32 - 1;
        let id = self.raw(Op::Fused { fusion, access }, operands);
        (1..results).for_each(|result| _ = self.result(id, result));
        id
    }

    /// Builds every result of the fusions in use, which write even those that nothing reads.
    pub(crate) fn complete_fusions(&mut self, is_used: impl Fn(Id) -> bool) {
        for id in self.ids().filter(|&id| is_used(id)) {
            let results = self.fusion(id).map_or(0, |each| each.results.len());
            (1..results).for_each(|result| _ = self.result(id, result as u8));
        }
    }

    pub(crate) fn result(&mut self, fused: Id, result: u8) -> Id {
        if result == 0 {
            fused
        } else {
            self.raw(Op::Result(result), &[fused])
        }
    }

    pub(crate) fn fusion(&self, id: Id) -> Option<&Fusion> {
        match self[id].op {
            Op::Fused { fusion, .. } => Some(&self.fusions[fusion as usize]),
            _ => None,
        }
    }

    /// What is known of a fusion's result, if `op` gives one.
    pub(super) fn fused_result(&self, op: Op, operands: &[Id]) -> Option<(u128, u8)> {
        match op {
            Op::Fused { fusion, .. } => Some(self.fusions[fusion as usize].results[0]),
            Op::Result(result) => Some(self.fusion(operands[0])?.results[usize::from(result)]),
            _ => None,
        }
    }
}
