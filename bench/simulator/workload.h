/* Starts a program that has no C library, and writes the bytes that `work` leaves. */
#include <stdint.h>

static uint32_t result[8];
static void work(void);

#ifdef __riscv
enum { WRITE = 64, EXIT = 93 };

static void call(long number, long a, long b, long c) {
    register long a7 __asm__("a7") = number, a0 __asm__("a0") = a, a1 __asm__("a1") = b,
                     a2 __asm__("a2") = c;
    __asm__ volatile("ecall" : "+r"(a0) : "r"(a7), "r"(a1), "r"(a2) : "memory");
}

__asm__(".text\n.globl _start\n_start: call start");
#else
enum { WRITE = 4, EXIT = 1 };

static void call(long number, long a, long b, long c) {
    register long v0 __asm__("$0") = number, a0 __asm__("$16") = a, a1 __asm__("$17") = b,
                     a2 __asm__("$18") = c;
    __asm__ volatile("callsys" : "+r"(v0), "+r"(a0), "+r"(a1), "+r"(a2) : : "$19", "memory");
}

__asm__(".text\n.globl _start\n_start: br $29, 1f\n1: ldgp $29, 0($29)\njsr $26, start");
#endif

__attribute__((used)) void start(void) {
    work();
    call(WRITE, 1, (long)result, sizeof result);
    call(EXIT, 0, 0, 0);
}

static inline uint32_t rotate_right(uint32_t x, int n) { return x >> n | x << (32 - n); }

/* Marsaglia's xorshift. */
static inline uint32_t next_random(void) {
    static uint32_t state = 2463534242;
    state ^= state << 13;
    state ^= state >> 17;
    return state ^= state << 5;
}
