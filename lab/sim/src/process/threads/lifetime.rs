//! How a thread begins and ends, and what it is called.

use super::Thread;
use crate::fault::Reason;
use crate::process::errno::{Answer, EAGAIN, EINVAL, GONE};
use crate::process::{Notice, Process};

const MOST_THREADS: usize = 4096;
const THREAD_POINTER: u32 = 4;

/// It shares the memory, the open files, the handlers and the process's number.
const AS_THREAD: u64 = 0x1_0d00;
const SET_THREAD_POINTER: u64 = 0x8_0000;
const TELL_PARENT: u64 = 0x10_0000;
const CLEAR_AT_EXIT: u64 = 0x20_0000;
const TELL_CHILD: u64 = 0x100_0000;

impl Process<'_> {
    /// `clone`.
    pub(in crate::process) fn start_thread(&mut self, arguments: [u64; 5]) -> Answer {
        let [flags, stack, parent_word, thread_pointer, child_word] = arguments;
        if flags & AS_THREAD != AS_THREAD {
            return self.unsupported("`clone` of a whole process, as in `fork` and `system`,");
        }
        if self.simulator.has_shadow() {
            self.stopped_by = Some(Reason::BeyondShadow("starts a thread"));
        }
        if self.threads.all.len() == MOST_THREADS {
            self.notice(Notice::TooManyThreads(MOST_THREADS));
            return Err(EAGAIN);
        }
        self.threads.last_id += 1;
        let (id, has) = (self.threads.last_id, |flag| flags & flag != 0);
        for (flag, word) in [(TELL_PARENT, parent_word), (TELL_CHILD, child_word)] {
            if has(flag) {
                self.put_int(word, id as u32)?;
            }
        }
        let registers = [
            (self.abi.result, Some(0)),
            (self.abi.stack_pointer, (stack != 0).then_some(stack)),
            (
                THREAD_POINTER,
                has(SET_THREAD_POINTER).then_some(thread_pointer),
            ),
        ];
        let changes = registers.map(|(number, value)| Some((number, value?)));
        let saved = self
            .simulator
            .hart_mut()
            .copy_thread(changes.into_iter().flatten());
        let parent = self.thread();
        let child = Thread {
            saved: Some(saved),
            ready_at: self.simulator.hart().clock().cycles,
            signals: parent.signals.inherited(),
            cleared_at_exit: if has(CLEAR_AT_EXIT) { child_word } else { 0 },
            core: parent.core,
            affinity: parent.affinity,
            name: parent.name,
            ..Thread::default()
        };
        self.threads.all.insert(id, child);
        self.threads.ready.push_back(id);
        Ok(id)
    }

    /// `clone3`.
    pub(in crate::process) fn start_described_thread(&mut self, block: u64) -> Answer {
        let [
            flags,
            _,
            child_word,
            parent_word,
            _,
            stack,
            size,
            thread_pointer,
        ] = self.words(block)?;
        if flags & AS_THREAD != AS_THREAD {
            return self.unsupported("`clone3` of a whole process, as in `posix_spawn`,");
        }
        let top = stack.wrapping_add(size);
        self.start_thread([flags, top, parent_word, thread_pointer, child_word])
    }

    pub(in crate::process) fn end_thread(&mut self, status: u8) -> Answer {
        if self.threads.all.len() == 1 {
            self.status = Some(status);
            return Err(GONE);
        }
        // As in Linux, a bad address here ends the walk and is no error.
        let _ = self.abandon_robust_locks();
        let word = self.thread().cleared_at_exit;
        if word != 0 && self.put_int(word, 0).is_ok() {
            self.wake_one(word);
        }
        self.leave_core();
        self.threads.all.remove(&self.threads.current);
        Err(GONE)
    }

    pub(in crate::process) fn set_cleared_at_exit(&mut self, word: u64) -> Answer {
        self.thread_mut().cleared_at_exit = word;
        Ok(self.threads.current)
    }

    pub(in crate::process) fn set_robust_list(&mut self, head: u64) -> Answer {
        self.thread_mut().robust_list = head;
        Ok(0)
    }

    /// Marks each robust mutex that the thread still holds, so that its next owner is told.
    fn abandon_robust_locks(&mut self) -> Answer<()> {
        const LONGEST_LIST: usize = 2048;
        const HAS_WAITERS: u32 = 1 << 31;
        const OWNER_DIED: u32 = 1 << 30;
        let head = self.thread().robust_list;
        let [mut entry, offset] = self.longs(head)?;
        for _ in 0..LONGEST_LIST {
            if entry == head {
                break;
            }
            let lock = entry.wrapping_add(offset) & u64::MAX >> (64 - self.abi.word_bits);
            let state = self.int(lock)?;
            [entry] = self.longs(entry)?;
            if u64::from(state % OWNER_DIED) == self.threads.current {
                self.put_int(lock, state & HAS_WAITERS | OWNER_DIED)?;
                self.wake_one(lock);
            }
        }
        Ok(())
    }

    /// `prctl`.
    pub(in crate::process) fn control_thread(&mut self, option: u64, address: u64) -> Answer {
        const SET_NAME: u32 = 15;
        const GET_NAME: u32 = 16;
        const NAME_MAPPING: u32 = 0x5356_4d41;
        match option as u32 {
            SET_NAME => {
                let text = self.path(address)?.into_os_string().into_encoded_bytes();
                let (mut name, length) = ([0; 16], text.len().min(15));
                name[..length].copy_from_slice(&text[..length]);
                self.thread_mut().name = name;
                Ok(0)
            }
            GET_NAME => self.put(address, &{ self.thread().name }),
            NAME_MAPPING => Ok(0),
            other => self
                .unsupported(format!("option {other} of `prctl`"))
                .or(Err(EINVAL)),
        }
    }
}
