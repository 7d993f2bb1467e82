//! What a program is told about the computer that it runs on.

use std::path::Path;

use super::Process;
use super::descriptors::MOST_DESCRIPTORS;
use super::errno::Answer;
use super::start::STACK_BYTES;

pub(super) const USER: u64 = 1000;

/// Run-time libraries look for these by themselves, and do without.
const OPTIONAL_FILES: [&str; 9] = [
    "/etc/localtime",
    "/proc/self/cgroup",
    "/proc/self/exe",
    "/proc/self/maps",
    "/proc/self/mountinfo",
    "/proc/sys/vm/overcommit_memory",
    "/sys/devices/system/cpu",
    "/sys/fs/cgroup",
    "/sys/kernel/mm/transparent_hugepage",
];

pub(super) fn is_optional(path: &Path) -> bool {
    OPTIONAL_FILES.iter().any(|start| path.starts_with(start))
}

impl Process<'_> {
    /// The text of one of the kernel's own files.
    pub(super) fn kernel_file(&self, path: &str) -> Option<String> {
        match path.strip_prefix("/sys/devices/system/cpu/")? {
            "online" | "possible" | "present" => Some(match self.simulator.harts().len() {
                1 => "0\n".into(),
                cores => format!("0-{}\n", cores - 1),
            }),
            _ => None,
        }
    }

    pub(super) fn limit(&mut self, resource: u64, address: u64) -> Answer {
        const STACK: u64 = 3;
        const OPEN_FILES: u64 = 7;
        let limit = match resource {
            STACK => STACK_BYTES,
            OPEN_FILES => MOST_DESCRIPTORS,
            _ => u64::MAX,
        };
        self.offer_words(address, &[limit; 2])
    }

    /// All of memory is free, and is counted in pages.
    pub(super) fn system_information(&mut self, address: u64) -> Answer {
        let (mut longs, pages) = ([0; 14], self.space.limit / self.abi.page_bytes);
        (longs[4], longs[5], longs[13]) = (pages, pages, self.abi.page_bytes);
        self.put_longs(address, &longs)
    }

    pub(super) fn system_name(&mut self, address: u64) -> Answer {
        let machine = self.abi.machine_name;
        let fields = ["Linux", "cyclesmith", "6.16.0", "#1", machine, ""];
        let text = fields.map(|field| format!("{field:\0<65}")).concat();
        self.put(address, text.as_bytes())
    }
}
