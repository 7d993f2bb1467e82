//! Holding a thread on one core while it is timed.

/// Keeps this thread on its present core until dropped. Where the system refuses, or isn't Linux,
/// the thread stays free and only the spread suffers.
pub(crate) struct Pinned {
    #[cfg(target_os = "linux")]
    before: Option<libc::cpu_set_t>,
}

#[cfg(target_os = "linux")]
const SET_SIZE: usize = size_of::<libc::cpu_set_t>();

impl Pinned {
    #[cfg(target_os = "linux")]
    pub(crate) fn new() -> Self {
        // SAFETY: a zeroed set is empty, the core's number fits it, and each call gets its size.
        let before = unsafe {
            let (mut before, mut only) = (std::mem::zeroed(), std::mem::zeroed());
            let core = libc::sched_getcpu() as usize;
            let pinned =
                core < 8 * SET_SIZE && libc::sched_getaffinity(0, SET_SIZE, &mut before) == 0 && {
                    libc::CPU_SET(core, &mut only);
                    libc::sched_setaffinity(0, SET_SIZE, &only) == 0
                };
            pinned.then_some(before)
        };
        Self { before }
    }

    #[cfg(not(target_os = "linux"))]
    pub(crate) fn new() -> Self {
        Self {}
    }
}

#[cfg(target_os = "linux")]
impl Drop for Pinned {
    fn drop(&mut self) {
        if let Some(before) = &self.before {
            // SAFETY: the call gets a whole set and its size.
            unsafe { libc::sched_setaffinity(0, SET_SIZE, before) };
        }
    }
}
