//! Lays a program out in memory, with the stack that Linux would hand it.

use super::address_space::AddressSpace;
use super::calls::USER;
use super::clock::TICKS_PER_SECOND;
use super::elf::{Program, Segment};
use super::guest::as_longs;
use crate::memory::{MEMORY_LIMIT, Permissions};
use crate::simulator::Simulator;

pub(super) const STACK_BYTES: u64 = 8 << 20;
/// Unmapped, below the stack, so that an overflow faults.
const GUARD_BYTES: u64 = 1 << 20;
const RANDOM_BYTES: usize = 16;

/// `None` if it doesn't fit in guest memory.
pub(super) fn lay_out(
    simulator: &mut Simulator,
    program: &Program,
    arguments: &[Vec<u8>],
    random: &mut fastrand::Rng,
) -> Option<AddressSpace> {
    let page = program.abi.page_bytes;
    let pages = |segment: &Segment| {
        segment.address / page * page..(segment.address + segment.size).next_multiple_of(page)
    };
    let start = program
        .segments
        .iter()
        .map(|segment| pages(segment).start)
        .min()?;
    let end = program
        .segments
        .iter()
        .map(|segment| pages(segment).end)
        .max()?;
    let address_end = 1u64.unbounded_shl(program.abi.word_bits).wrapping_sub(page);
    let stack_top = start.checked_add(MEMORY_LIMIT)?.min(address_end);
    let arena_end = Some(stack_top - STACK_BYTES - GUARD_BYTES).filter(|&limit| limit > end)?;
    let (stack_pointer, stack) = initial_stack(program, arguments, random, stack_top)?;

    let memory = simulator.memory_mut();
    memory.widen(start..stack_top).ok()?;
    for segment in &program.segments {
        let pages = pages(segment);
        memory
            .map_zeros(pages.start, pages.end - pages.start, segment.permissions)
            .ok()?;
        memory
            .map(segment.address, segment.bytes, segment.permissions)
            .ok()?;
    }
    memory
        .map_zeros(
            stack_top - STACK_BYTES,
            STACK_BYTES,
            program.stack_permissions,
        )
        .ok()?;
    memory.map(stack_pointer, &stack, Permissions::DATA).ok()?;
    preload(simulator, program);
    simulator.set_register(program.abi.stack_pointer, stack_pointer.into());
    simulator.hart.jump(program.entry);
    Some(AddressSpace::new(start, end..arena_end))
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

/// The stack pointer and what lies above it: the argument count, the arguments, an empty
/// environment, and the auxiliary vector.
fn initial_stack(
    program: &Program,
    arguments: &[Vec<u8>],
    random: &mut fastrand::Rng,
    top: u64,
) -> Option<(u64, Vec<u8>)> {
    let text_bytes: usize = arguments.iter().map(|argument| argument.len() + 1).sum();
    let text_start = top.checked_sub((RANDOM_BYTES + text_bytes) as u64)?;
    let mut text = vec![0; RANDOM_BYTES];
    random.fill(&mut text);
    let mut words = vec![arguments.len() as u64];
    for argument in arguments {
        words.push(text_start + text.len() as u64);
        text.extend(argument.iter().chain(&[0]));
    }
    words.extend([0, 0]);
    let auxiliary = [
        [3, program.headers.address],     // AT_PHDR
        [4, program.headers.entry_bytes], // AT_PHENT
        [5, program.headers.count],       // AT_PHNUM
        [6, program.abi.page_bytes],      // AT_PAGESZ
        [9, program.entry],               // AT_ENTRY
        [11, USER],                       // AT_UID
        [12, USER],                       // AT_EUID
        [13, USER],                       // AT_GID
        [14, USER],                       // AT_EGID
        [16, program.abi.capabilities],   // AT_HWCAP
        [17, TICKS_PER_SECOND],           // AT_CLKTCK
        [23, 0],                          // AT_SECURE
        [25, text_start],                 // AT_RANDOM
        [0, 0],
    ];
    words.extend(auxiliary.as_flattened());
    let mut stack = as_longs(&words, program.abi);
    let size = (stack.len() + text.len()).next_multiple_of(16);
    stack.resize(size - text.len(), 0);
    stack.extend(text);
    (size < STACK_BYTES as usize / 2).then(|| (top - size as u64, stack))
}
