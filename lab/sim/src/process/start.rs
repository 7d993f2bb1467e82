//! Lays a program out in memory, with the stack that Linux would hand it.

use super::address_space::{ADDRESS_SPACE, AddressSpace};
use super::clock::TICKS_PER_SECOND;
use super::elf::{ElfError, Program, Segment};
use super::guest::as_longs;
use super::system::USER;
use super::{Linux, Process};
use crate::memory::{ADDRESS_END, Permissions};
use crate::simulator::Simulator;

pub(super) const STACK_BYTES: u64 = 8 << 20;
/// How far above the image the stack starts. A real core's test bench has no more RAM than this.
const STACK_HEIGHT: u64 = 1 << 30;
/// Unmapped, on either side of the stack, so that an overflow faults.
const GUARD_BYTES: u64 = 1 << 20;
/// For the arguments, the environment and the auxiliary vector together.
const MOST_HANDED_OVER: u64 = STACK_BYTES / 2;
const RANDOM_BYTES: usize = 16;
/// The words that count towards where the stack starts, besides the arguments.
const COUNTED_WORDS: u64 = 31;

impl Process<'_> {
    pub(super) fn lay_out(
        &mut self,
        program: &Program,
        arguments: &[Vec<u8>],
        linux: &Linux,
    ) -> Result<(), ElfError> {
        let page = self.abi.page_bytes;
        let pages = |segment: &Segment| {
            segment.address / page * page..(segment.address + segment.size).next_multiple_of(page)
        };
        let image = (program.segments.iter().map(pages))
            .reduce(|all, more| all.start.min(more.start)..all.end.max(more.end))
            .ok_or(ElfError::NotExecutable)?;
        let widest = 1u64.unbounded_shl(self.abi.word_bits).wrapping_sub(page);
        let address_end = (image.start.saturating_add(ADDRESS_SPACE)).min(widest.min(ADDRESS_END));
        let heap_end = |stack_base: u64| stack_base.saturating_sub(STACK_BYTES + GUARD_BYTES);
        let highest = address_end - MOST_HANDED_OVER - GUARD_BYTES;
        let stack_base = [image.start, image.end]
            .map(|below| below.saturating_add(STACK_HEIGHT).min(highest))
            .into_iter()
            .find(|&base| heap_end(base) > image.end)
            .ok_or(ElfError::TooWide)?;

        let stack_pointer = stack_base.saturating_sub(self.depth(arguments));
        let handed_over = self.initial_stack(program, arguments, linux, stack_pointer);
        if handed_over.len() as u64 > MOST_HANDED_OVER {
            return Err(ElfError::LongArguments);
        }
        let stack_end = (stack_pointer + handed_over.len() as u64).next_multiple_of(page);
        let stack = stack_base - STACK_BYTES..stack_end;
        let needed = (program.segments.iter().map(pages).chain([stack.clone()]))
            .map(|pages| pages.end - pages.start)
            .fold(0, u64::saturating_add);
        if needed > linux.memory {
            return Err(ElfError::TooLarge { needed });
        }

        let memory = self.simulator.memory_mut();
        let mut fill = || {
            for segment in &program.segments {
                let pages = pages(segment);
                memory.map_zeros(pages.start, pages.end - pages.start, segment.permissions)?;
                memory.map(segment.address, segment.bytes, segment.permissions)?;
            }
            let stack_bytes = stack.end - stack.start;
            memory.map_zeros(stack.start, stack_bytes, program.stack_permissions)?;
            memory.map(stack_pointer, &handed_over, Permissions::DATA)
        };
        fill().or(Err(ElfError::TooWide))?;
        memory.set_capacity(linux.memory);
        let arenas = [
            image.end..heap_end(stack_base),
            stack.end + GUARD_BYTES..address_end,
        ];
        self.space = AddressSpace::new([image, stack], arenas, linux.memory, memory);
        preload(&mut self.simulator, program);
        (self.simulator).set_register(self.abi.stack_pointer, stack_pointer.into());
        self.simulator.hart_mut().jump(program.entry);
        Ok(())
    }

    /// How far below its base the stack starts. The environment doesn't count, and runs on above the
    /// base, since otherwise a variable that the program never reads would change its cycles.
    fn depth(&self, arguments: &[Vec<u8>]) -> u64 {
        let each = |text: &Vec<u8>| text.len() as u64 + 1 + self.long_bytes();
        let fixed = COUNTED_WORDS * self.long_bytes() + RANDOM_BYTES as u64;
        (fixed + arguments.iter().map(each).sum::<u64>()).next_multiple_of(16)
    }

    /// What lies at `start`: the argument count, the arguments, the environment, the auxiliary vector,
    /// and the text that they point to.
    fn initial_stack(
        &mut self,
        program: &Program,
        arguments: &[Vec<u8>],
        linux: &Linux,
        start: u64,
    ) -> Vec<u8> {
        let lists = [arguments, &linux.environment];
        let pointers = 3 + arguments.len() + linux.environment.len();
        let all_words = (pointers + 2 * self.auxiliary_vector(program, 0).len()) as u64;
        let text_start = start + all_words * self.long_bytes();
        let mut text = vec![0; RANDOM_BYTES];
        self.random.fill(&mut text);
        let mut words = vec![arguments.len() as u64];
        for list in lists {
            for each in list {
                words.push(text_start + text.len() as u64);
                text.extend(each.iter().chain(&[0]));
            }
            words.push(0);
        }
        words.extend(self.auxiliary_vector(program, text_start).as_flattened());
        [as_longs(&words, self.abi), text].concat()
    }

    /// The random bytes are at `text`, and the program's name follows them.
    fn auxiliary_vector(&mut self, program: &Program, text: u64) -> Vec<[u64; 2]> {
        vec![
            [3, program.headers.address],     // AT_PHDR
            [4, program.headers.entry_bytes], // AT_PHENT
            [5, program.headers.count],       // AT_PHNUM
            [6, self.abi.page_bytes],         // AT_PAGESZ
            [7, 0],                           // AT_BASE
            [8, 0],                           // AT_FLAGS
            [9, program.entry],               // AT_ENTRY
            [11, USER],                       // AT_UID
            [12, USER],                       // AT_EUID
            [13, USER],                       // AT_GID
            [14, USER],                       // AT_EGID
            [16, self.capabilities.letters],  // AT_HWCAP
            [17, TICKS_PER_SECOND],           // AT_CLKTCK
            [23, 0],                          // AT_SECURE
            [25, text],                       // AT_RANDOM
            [31, text + RANDOM_BYTES as u64], // AT_EXECFN
            [51, self.frame_bytes()],         // AT_MINSIGSTKSZ
            [0, 0],
        ]
    }
}

/// Linkers put constants beside the code, so a code segment goes in the data cache too.
pub(super) fn preload(simulator: &mut Simulator, program: &Program) {
    for segment in &program.segments {
        let range = segment.address..segment.address + segment.bytes.len() as u64;
        simulator.preload(range.clone(), false);
        if segment.is_code {
            simulator.preload(range, true);
        }
    }
}
