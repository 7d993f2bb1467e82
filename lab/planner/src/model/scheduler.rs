//! The request scheduler. It passes the same cases as the RTL's, `lab/hardware/dispatch-cases.txt`.

/// Where a session was last served. It is stale once that element has been given other work.
#[derive(Clone, Copy, Debug)]
pub struct Context {
    element: usize,
    turn: u64,
}

impl Context {
    pub fn element(self) -> usize {
        self.element
    }
}

pub struct Scheduler {
    /// The turn at which each element was last given work.
    used: Vec<u64>,
    turn: u64,
}

impl Scheduler {
    pub fn new(elements: usize) -> Self {
        Self {
            used: vec![0; elements],
            turn: 0,
        }
    }

    /// The element that still holds a session's context.
    pub fn holder(&self, last: Option<Context>) -> Option<usize> {
        last.filter(|last| self.used[last.element] == last.turn)
            .map(Context::element)
    }

    /// The session's own element if that is free, or else the least recently used.
    pub fn choose(&self, last: Option<Context>, free: &[usize]) -> Option<usize> {
        let own = self.holder(last).filter(|element| free.contains(element));
        own.or_else(|| {
            free.iter()
                .copied()
                .min_by_key(|&element| (self.used[element], element))
        })
    }

    /// Gives `element` work, and returns the context of each session in that work.
    pub fn give(&mut self, element: usize) -> Context {
        self.turn += 1;
        self.used[element] = self.turn;
        Context {
            element,
            turn: self.turn,
        }
    }
}
