// What each program starts from. It has no C library, so the same source suits RV32 and RV64.
// `work` changes `data`, which is then written to standard output.
#include <stddef.h>
#include <stdint.h>

#define ROTL(x, n) ((x) << (n) | (x) >> (8 * sizeof(x) - (n)))
#define ROTR(x, n) ((x) >> (n) | (x) << (8 * sizeof(x) - (n)))

// With a header from `cyclesmith compile --emit header`, its instructions take the place of plain C.
// Each of them extends the sign of its result, which the compiler can't see for itself.
static inline uint32_t extended(long word) {
    if (word != (int32_t)word) __builtin_unreachable();
    return word;
}

#ifdef insn_xorrot
#define XORROT(a, b, n) extended(insn_xorrot((int32_t)(a), (int32_t)(b), n))
#else
#define XORROT(a, b, n) ROTL((a) ^ (b), n)
#endif

#ifdef insn_lwx
#define LOOKUP(table, index) extended(insn_lwx((uintptr_t)(table), index))
#else
#define LOOKUP(table, index) (table)[index]
#endif

enum { WORDS = 512 };
static uint32_t data[WORDS], key[64];

static void prepare(void);
__attribute__((noinline)) void work(uint32_t* words, size_t count, const uint32_t* secret);

static long call(long number, long first, const void* second, long third) {
    register long a7 __asm__("a7") = number, a0 __asm__("a0") = first, a2 __asm__("a2") = third;
    register const void* a1 __asm__("a1") = second;
    __asm__ volatile("ecall" : "+r"(a0) : "r"(a1), "r"(a2), "r"(a7) : "memory");
    return a0;
}

__attribute__((used)) static void start(void) {
    static volatile size_t count = WORDS;
    uint32_t seed = 1;
    for (size_t at = 0; at < WORDS; at++) data[at] = key[at % 64] = seed = seed * 1664525 + 1013904223;
    prepare();
    work(data, count, key);
    call(64, 1, data, sizeof data);
    call(93, 0, NULL, 0);
}

__asm__(".globl _start; _start: .option push; .option norelax; lla gp, __global_pointer$; .option pop; call start");
