//! Takes a system call from the running thread, and hands it to the code that answers it.

mod names;

use super::errno::{Answer, BLOCKED, EINTR, ENOSYS, ENOTTY, Errno, GONE, RESTART};
use super::system::USER;
use super::threads::PROCESS;
use super::{Notice, Process, Streams};

/// The length of `ecall`, and of Alpha's `callsys`.
pub(super) const CALL_BYTES: u64 = 4;

impl Process<'_> {
    /// A call that has to wait is made again each time that its thread wakes.
    pub(super) fn system_call(&mut self, streams: &mut Streams) {
        let abi = self.abi;
        let register = |number| self.simulator.register(number) as u64;
        let (number, arguments) = (register(abi.call_number), abi.arguments.map(register));
        let name = abi.generic_call(number).and_then(names::name);
        let answer = name.and_then(|name| match abi.word_bits {
            32 => self.answer_narrow(name, arguments, streams),
            _ => self.answer(name, arguments, streams),
        });
        let answer = answer.unwrap_or_else(|| {
            self.notice(Notice::unknown_call(name, number));
            Err(Errno(abi.no_such_call))
        });
        match answer {
            Err(GONE) => return,
            Err(BLOCKED) => return self.fall_asleep(),
            Err(RESTART) if self.next_handler_restarts_calls() => {
                let hart = self.simulator.hart_mut();
                hart.jump(hart.pc() - CALL_BYTES);
            }
            Err(RESTART) => self.set_result(Err(EINTR)),
            _ => self.set_result(answer),
        }
        self.thread_mut().wait = None;
        self.end_call_with_signals(answer == Err(EINTR));
    }

    pub(super) fn set_result(&mut self, answer: Answer) {
        let result = match (answer, self.abi.failed) {
            (Err(Errno(error)), None) => error.wrapping_neg(),
            (Ok(result) | Err(Errno(result)), _) => result,
        };
        if let Some(failed) = self.abi.failed {
            self.simulator.set_register(failed, answer.is_err().into());
        }
        self.simulator.set_register(self.abi.result, result.into());
    }

    /// For a use of a call whose other uses are simulated.
    pub(super) fn unsupported(&mut self, what: impl Into<String>) -> Answer {
        self.notice(Notice::Unsupported(what.into()));
        Err(ENOSYS)
    }

    /// A 32-bit program passes a file's offsets in two registers, and has its own calls for times of
    /// 64 bits. `None` if the call is not simulated.
    fn answer_narrow(
        &mut self,
        call: &str,
        arguments: [u64; 6],
        streams: &mut Streams,
    ) -> Option<Answer> {
        let [a, b, c, d, e, f] = arguments;
        let (call, arguments) = match call {
            "lseek" => {
                let place = self.seek(a, b << 32 | c, e);
                return Some(place.and_then(|place| self.put_words(d, &[place])));
            }
            "pread64" | "pwrite64" => (call, [a, b, c, e << 32 | d, 0, 0]),
            "ftruncate" => (call, [a, c << 32 | b, 0, 0, 0, 0]),
            "mmap" => (call, [a, b, c, d, e, f * self.abi.page_bytes]),
            _ if call.ends_with("time64") => {
                let plain = call.strip_suffix("_time64").or(call.strip_suffix("64"))?;
                (plain, arguments)
            }
            _ => (call, arguments),
        };
        self.answer(call, arguments, streams)
    }

    /// `None` if the call is not simulated.
    fn answer(&mut self, call: &str, arguments: [u64; 6], streams: &mut Streams) -> Option<Answer> {
        let [a, b, c, d, e, _] = arguments;
        Some(match call {
            "read" => self.read(streams, [a, b, c]),
            "write" => self.write(streams, [a, b, c]),
            "readv" => self.each_vector([a, b, c], |this, part| this.read(streams, part)),
            "writev" => self.each_vector([a, b, c], |this, part| this.write(streams, part)),
            "pread64" => self.at_offset(a, d, |this| this.read(streams, [a, b, c])),
            "pwrite64" => self.at_offset(a, d, |this| this.write(streams, [a, b, c])),
            "lseek" => self.seek(a, b, c),
            "close" => self.close(a),
            "dup" => self.opened(a).and_then(|open| self.install(open, 0)),
            "dup3" => self.duplicate_to(a, b),
            "fcntl" => self.control(a, b, c),
            "ioctl" => match self.opened(a) {
                Ok(open) if self.is_terminal(&open.object) => self.control_terminal(b, c),
                other => other.and(Err(ENOTTY)),
            },
            "fstat" => (self.opened(a))
                .and_then(|open| self.describe(&open.object))
                .and_then(|status| self.put_status(b, &status)),
            "fsync" | "fdatasync" | "fadvise64" => self.opened(a).and(Ok(0)),
            "ftruncate" => self.truncate(a, b),
            "getdents64" => self.list(a, b, c),

            "pipe2" => self.make_pipe(a, b),
            "eventfd2" => self.make_counter(a, b),
            "ppoll" => self.poll(streams, [a, b, c, d]),
            "pselect6" => self.select(streams, arguments),
            "epoll_create1" => self.make_watcher(),
            "epoll_ctl" => self.change_watcher([a, b, c, d]),
            "epoll_pwait" => self.await_watcher(streams, [a, b, c, d, e]),

            "openat" => self.open([a, b], c, d),
            "newfstatat" => (self.status([a, b], d)).and_then(|status| self.put_status(c, &status)),
            "statx" => {
                (self.status([a, b], c)).and_then(|status| self.put_extended_status(e, &status))
            }
            "faccessat" | "faccessat2" => self.access([a, b], c),
            "readlinkat" => self.read_link([a, b], c, d),
            "mkdirat" => self.make_folder([a, b]),
            "unlinkat" => self.remove([a, b], c),
            "renameat2" => self.rename([a, b], [c, d], e),
            "chdir" => self.change_folder(a),
            "getcwd" => self.name_folder(a, b),

            "brk" => Ok(self.move_break(a)),
            "mmap" => self.map(streams, arguments),
            "munmap" => self.unmap(a, b),
            "mremap" => self.remap([a, b, c, d]),
            "mprotect" => self.protect(a, b, c),
            "madvise" => self.advise(a, b, c),
            // Nothing is ever swapped out.
            "mlock" | "mlock2" | "munlock" | "mlockall" | "munlockall" => Ok(0),
            "riscv_flush_icache" => {
                self.simulator.memory_mut().invalidate_code();
                Ok(0)
            }

            "clock_gettime" => self.read_clock(a, b),
            "clock_getres" => self.offer_words(b, &[0, 1]),
            "gettimeofday" => self.time_of_day(a),
            "times" => self.times(a),
            "getrusage" => self.usage(a, b),
            "nanosleep" => self.sleep([0, 0, a, b]),
            "clock_nanosleep" => self.sleep([a, b, c, d]),
            "getrandom" => self.random_bytes(a, b),

            "clone" => self.start_thread([a, b, c, d, e]),
            "clone3" => self.start_described_thread(a),
            "exit" => self.end_thread(a as u8),
            "exit_group" => {
                self.status = Some(a as u8);
                Err(GONE)
            }
            "futex" => self.futex(arguments),
            "set_tid_address" => self.set_cleared_at_exit(a),
            "set_robust_list" => self.set_robust_list(a),
            "gettid" => Ok(self.threads.current),
            "sched_yield" => self.give_way(),
            "sched_getaffinity" => self.affinity(a, b, c),
            "sched_setaffinity" => self.set_affinity(a, b, c),
            "getcpu" => self.name_core(a, b),
            "membarrier" => self.barrier_on_all_cores(a),
            "prctl" => self.control_thread(a, b),

            "rt_sigaction" => self.set_action(a, b, c),
            "rt_sigprocmask" => self.set_mask(a, b, c),
            "rt_sigpending" => self.list_pending(a),
            "rt_sigsuspend" => self.await_handler(a),
            "rt_sigtimedwait" => self.await_signal(a, b, c),
            "rt_sigreturn" => self.return_from_handler(),
            "sigaltstack" => self.set_signal_stack(a, b),
            "kill" => self.kill(a, None, b, None),
            "tkill" => self.kill(PROCESS, Some(a), b, None),
            "tgkill" => self.kill(a, Some(b), c, None),
            "rt_sigqueueinfo" => self.kill(a, None, b, Some(c)),
            "rt_tgsigqueueinfo" => self.kill(a, Some(b), c, Some(d)),
            "getitimer" => self.interval_timer(a, 0, b),
            "setitimer" => self.interval_timer(a, b, c),
            "timer_create" => self.make_timer(a, b, c),
            "timer_gettime" => self.set_timer([a, 0, 0, b]),
            "timer_settime" => self.set_timer([a, b, c, d]),
            "timer_getoverrun" => self.timer_overrun(a),
            "timer_delete" => self.delete_timer(a),

            "getpid" => Ok(PROCESS),
            "getppid" => Ok(1),
            "getuid" | "geteuid" | "getgid" | "getegid" => Ok(USER),
            "prlimit64" => self.limit(b, d),
            "getrlimit" => self.limit(a, b),
            "sysinfo" => self.system_information(a),
            "uname" => self.system_name(a),
            "riscv_hwprobe" => self.probe_hardware(a, b, e),
            // A C library tries this at start-up, and does without.
            "rseq" => Err(ENOSYS),
            _ => return None,
        })
    }
}

impl Notice {
    fn unknown_call(name: Option<&str>, number: u64) -> Self {
        Notice::Unsupported(match name {
            Some(name) => format!("system call `{name}`"),
            None => format!("system call {number}"),
        })
    }

    pub(super) fn unknown_generic_call(number: u64) -> Self {
        Self::unknown_call(names::name(number), number)
    }
}
