//! What each function that is called does with its registers and its frame, and where it returns to.

use cyclesmith_target::Target;
use rustc_hash::{FxHashMap, FxHashSet};

use super::code::Code;
use super::stack::Stack;
use super::step::{Flow, Registers, SAVED};

pub(super) struct Functions {
    /// For each instruction.
    pub stack: Vec<Stack>,
    /// What an instruction's function writes anyway, so that no caller can count on it.
    pub written: Vec<Option<Registers>>,
    /// Whether an instruction stores 64 bits that only its function's own loads can read.
    pub spills: Vec<Option<bool>>,
    /// For each entry, the registers that it saves and restores.
    pub restored: FxHashMap<usize, Registers>,
    /// For each return, where it may lead, and the registers that its function writes.
    pub returns: FxHashMap<usize, Vec<(usize, Registers)>>,
}

impl Functions {
    pub(super) fn new(target: &Target, code: &Code) -> Self {
        let mut functions = Self {
            stack: code
                .steps
                .iter()
                .map(|step| Stack::of(target, step))
                .collect(),
            written: vec![None; code.steps.len()],
            spills: vec![None; code.steps.len()],
            restored: FxHashMap::default(),
            returns: FxHashMap::default(),
        };
        let mut callers = FxHashMap::<usize, Vec<usize>>::default();
        for place in 0..code.steps.len() {
            for callee in code.callees(place) {
                callers.entry(callee).or_default().extend(code.next(place));
            }
        }
        for (&entry, sites) in &callers {
            functions.add(code, entry, sites);
        }
        for (&place, sites) in &code.seen {
            if code.steps[place].flow == Flow::Return {
                let edges = functions.returns.entry(place).or_default();
                let known = FxHashSet::from_iter(edges.iter().map(|&(site, _)| site));
                let others = sites.iter().filter(|site| !known.contains(site));
                edges.extend(others.map(|&site| (site, 0)));
            }
        }
        functions
    }

    /// A function's body takes in those that it ends by jumping to.
    fn add(&mut self, code: &Code, entry: usize, sites: &[usize]) {
        let (mut body, mut pending) = (FxHashSet::from_iter([entry]), vec![entry]);
        while let Some(place) = pending.pop() {
            pending.extend(code.successors(place).filter(|&next| body.insert(next)));
        }
        let (mut writes, mut restored, mut loaded) = (0, 0, FxHashSet::default());
        let (mut exposed, mut frame) = (None, 0);
        for &place in &body {
            writes |= code.steps[place].writes;
            match self.stack[place] {
                Stack::Load { offset, .. } => {
                    restored |= code.steps[place].writes & SAVED;
                    loaded.insert(offset);
                }
                Stack::Exposes(offset) => {
                    exposed = Some(exposed.map_or(offset, |other| offset.min(other)))
                }
                Stack::Moves(Some(by)) => frame = frame.max(-by),
                _ => {}
            }
        }
        // A pointer to the top of the frame is a frame pointer, which reaches all of it.
        let private = exposed.map_or(frame, |offset| {
            if i64::from(offset) < frame {
                offset.into()
            } else {
                0
            }
        });
        self.restored.insert(entry, restored);
        for place in body {
            *self.written[place].get_or_insert(writes) &= writes;
            // What is stored and never loaded is an argument for a callee.
            *self.spills[place].get_or_insert(true) &= matches!(self.stack[place], Stack::Store { offset, bytes: 8 }
                if i64::from(offset) + 8 <= private && loaded.contains(&offset));
            if code.steps[place].flow == Flow::Return {
                let edges = sites.iter().map(|&site| (site, writes));
                self.returns.entry(place).or_default().extend(edges);
            }
        }
    }
}
