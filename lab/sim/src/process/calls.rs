//! Linux's generic system calls, by number.

use cyclesmith_target::Abi;

use super::descriptors::MOST_DESCRIPTORS;
use super::errno::{Answer, EAGAIN, ENOSYS, ENOTTY, ESRCH};
use super::start::STACK_BYTES;
use super::{Notice, Process, Streams};

pub(super) const USER: u64 = 1000;
const PROCESS: u64 = 2;

const GETCWD: u64 = 17;
const DUP: u64 = 23;
const DUP3: u64 = 24;
const FCNTL: u64 = 25;
const IOCTL: u64 = 29;
const MKDIRAT: u64 = 34;
const UNLINKAT: u64 = 35;
const FTRUNCATE: u64 = 46;
const FACCESSAT: u64 = 48;
const CHDIR: u64 = 49;
const OPENAT: u64 = 56;
const CLOSE: u64 = 57;
const GETDENTS64: u64 = 61;
const LSEEK: u64 = 62;
const READ: u64 = Abi::READ;
const WRITE: u64 = Abi::WRITE;
const READV: u64 = 65;
const WRITEV: u64 = 66;
const PREAD64: u64 = 67;
const PWRITE64: u64 = 68;
const READLINKAT: u64 = 78;
const NEWFSTATAT: u64 = 79;
const FSTAT: u64 = 80;
const FSYNC: u64 = 82;
const FDATASYNC: u64 = 83;
const EXIT: u64 = Abi::EXIT;
const EXIT_GROUP: u64 = Abi::EXIT_GROUP;
const SET_TID_ADDRESS: u64 = 96;
const FUTEX: u64 = 98;
const SET_ROBUST_LIST: u64 = 99;
const NANOSLEEP: u64 = 101;
const CLOCK_GETTIME: u64 = 113;
const CLOCK_GETRES: u64 = 114;
const CLOCK_NANOSLEEP: u64 = 115;
const SCHED_GETAFFINITY: u64 = 123;
const SCHED_YIELD: u64 = 124;
const KILL: u64 = 129;
const TKILL: u64 = 130;
const TGKILL: u64 = 131;
const RT_SIGACTION: u64 = 134;
const RT_SIGPROCMASK: u64 = 135;
const TIMES: u64 = 153;
const UNAME: u64 = 160;
const GETRUSAGE: u64 = 165;
const GETTIMEOFDAY: u64 = 169;
const GETPID: u64 = 172;
const GETPPID: u64 = 173;
const GETUID: u64 = 174;
const GETEGID: u64 = 177;
const GETTID: u64 = 178;
const SYSINFO: u64 = 179;
const BRK: u64 = Abi::BRK;
const MUNMAP: u64 = 215;
const MREMAP: u64 = 216;
const MMAP: u64 = 222;
const MPROTECT: u64 = 226;
const MADVISE: u64 = 233;
const RISCV_HWPROBE: u64 = 258;
const RISCV_FLUSH_ICACHE: u64 = 259;
const PRLIMIT64: u64 = 261;
const RENAMEAT2: u64 = 276;
const GETRANDOM: u64 = 278;
const STATX: u64 = 291;
const RSEQ: u64 = 293;
const CLOCK_GETTIME64: u64 = 403;
const CLOCK_GETRES_TIME64: u64 = 406;
const CLOCK_NANOSLEEP_TIME64: u64 = 407;
const FUTEX_TIME64: u64 = 422;
const FACCESSAT2: u64 = 439;

impl Process<'_> {
    /// A 32-bit program passes a file's offsets in two registers, and has its own calls for times of
    /// 64 bits. `None` if the call is unknown.
    pub(super) fn answer_narrow(
        &mut self,
        call: u64,
        arguments: [u64; 6],
        streams: &mut Streams,
    ) -> Option<Answer> {
        let [a, b, c, d, e, f] = arguments;
        let (call, arguments) = match call {
            LSEEK => {
                let place = self.seek(a, b << 32 | c, e);
                return Some(place.and_then(|place| self.put_words(d, &[place])));
            }
            PREAD64 | PWRITE64 => (call, [a, b, c, e << 32 | d, 0, 0]),
            FTRUNCATE => (call, [a, c << 32 | b, 0, 0, 0, 0]),
            MMAP => (call, [a, b, c, d, e, f * self.abi.page_bytes]),
            CLOCK_GETTIME64 => (CLOCK_GETTIME, arguments),
            CLOCK_GETRES_TIME64 => (CLOCK_GETRES, arguments),
            CLOCK_NANOSLEEP_TIME64 => (CLOCK_NANOSLEEP, arguments),
            FUTEX_TIME64 => (FUTEX, arguments),
            _ => (call, arguments),
        };
        self.answer(call, arguments, streams)
    }

    /// `None` if the call is unknown.
    pub(super) fn answer(
        &mut self,
        call: u64,
        arguments: [u64; 6],
        streams: &mut Streams,
    ) -> Option<Answer> {
        let [a, b, c, d, e, _] = arguments;
        Some(match call {
            READ => self.read(streams, [a, b, c]),
            WRITE => self.write(streams, [a, b, c]),
            READV => self.each_vector([a, b, c], |this, part| this.read(streams, part)),
            WRITEV => self.each_vector([a, b, c], |this, part| this.write(streams, part)),
            PREAD64 => self.at_offset(a, d, |this| this.read(streams, [a, b, c])),
            PWRITE64 => self.at_offset(a, d, |this| this.write(streams, [a, b, c])),
            LSEEK => self.seek(a, b, c),
            CLOSE => self.close(a),
            DUP => self.opened(a).and_then(|open| self.install(open, 0)),
            DUP3 => self.duplicate_to(a, b),
            FCNTL => self.control(a, b, c),
            IOCTL => self.opened(a).and(Err(ENOTTY)),
            FSTAT => (self.opened(a))
                .and_then(|open| self.describe(&open.object))
                .and_then(|status| self.put_status(b, &status)),
            FSYNC | FDATASYNC => self.opened(a).and(Ok(0)),
            FTRUNCATE => self.truncate(a, b),
            GETDENTS64 => self.list(a, b, c),

            OPENAT => self.open([a, b], c, d),
            NEWFSTATAT => (self.status([a, b], d)).and_then(|status| self.put_status(c, &status)),
            STATX => {
                (self.status([a, b], c)).and_then(|status| self.put_extended_status(e, &status))
            }
            FACCESSAT | FACCESSAT2 => self.access([a, b], c),
            READLINKAT => self.read_link([a, b], c, d),
            MKDIRAT => self.make_folder([a, b]),
            UNLINKAT => self.remove([a, b], c),
            RENAMEAT2 => self.rename([a, b], [c, d], e),
            CHDIR => self.change_folder(a),
            GETCWD => self.name_folder(a, b),

            BRK => Ok(self.move_break(a)),
            MMAP => self.map(streams, arguments),
            MUNMAP => self.unmap(a, b),
            MREMAP => self.remap([a, b, c, d]),
            MPROTECT => self.protect(a, b, c),
            MADVISE => self.advise(a, b, c),
            RISCV_FLUSH_ICACHE => {
                self.simulator.memory_mut().invalidate_code();
                Ok(0)
            }

            CLOCK_GETTIME => self.read_clock(a, b),
            CLOCK_GETRES => self.offer_words(b, &[0, 1]),
            GETTIMEOFDAY => self.time_of_day(a),
            TIMES => self.times(a),
            GETRUSAGE => self.usage(b),
            NANOSLEEP => self.sleep(0, 0, a),
            CLOCK_NANOSLEEP => self.sleep(a, b, c),
            GETRANDOM => self.random_bytes(a, b),

            EXIT | EXIT_GROUP => {
                self.status = Some(a as u8);
                Ok(0)
            }
            KILL | TKILL => self.signal(a, b),
            TGKILL => self.signal(b, c),
            // No signal is ever delivered, so handlers and masks have nothing to change.
            RT_SIGACTION if c == 0 => Ok(0),
            RT_SIGACTION => self.put(c, &[0; 24][..2 * self.long_bytes() as usize + 8]),
            RT_SIGPROCMASK => self.offer_words(c, &[0]),
            // With one thread, nobody can be woken, and a wait could only be for a changed value.
            FUTEX if b & 0x7f == 1 => Ok(0),
            FUTEX => Err(EAGAIN),
            SET_ROBUST_LIST | SCHED_YIELD => Ok(0),
            SET_TID_ADDRESS | GETPID | GETTID => Ok(PROCESS),
            GETPPID => Ok(1),
            GETUID..=GETEGID => Ok(USER),
            SCHED_GETAFFINITY => self.put_longs(c, &[1]).and(Ok(self.long_bytes())),
            PRLIMIT64 => self.limit(b, d),
            SYSINFO => self.system_information(a),
            UNAME => self.system_name(a),
            RISCV_HWPROBE => self.probe_hardware(a, b, e),
            // A C library tries this at start-up, and does without.
            RSEQ => Err(ENOSYS),
            _ => return None,
        })
    }

    /// A signal that the program sends itself ends it, with the status that a shell would report.
    fn signal(&mut self, process: u64, signal: u64) -> Answer {
        if ![0, PROCESS].contains(&process) {
            return Err(ESRCH);
        }
        if signal != 0 {
            self.notice(Notice::Signalled(signal));
            self.status = Some(128 | signal as u8);
        }
        Ok(0)
    }

    fn limit(&mut self, resource: u64, address: u64) -> Answer {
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
    fn system_information(&mut self, address: u64) -> Answer {
        let (mut longs, pages) = ([0; 14], self.space.limit / self.abi.page_bytes);
        (longs[4], longs[5], longs[13]) = (pages, pages, self.abi.page_bytes);
        self.put_longs(address, &longs)
    }

    fn system_name(&mut self, address: u64) -> Answer {
        let fields = [
            "Linux",
            "cyclesmith",
            "6.16.0",
            "#1",
            self.abi.machine_name,
            "",
        ];
        self.put(
            address,
            fields
                .map(|field| format!("{field:\0<65}"))
                .concat()
                .as_bytes(),
        )
    }
}
