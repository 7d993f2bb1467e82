// SHA-256's compression function, with `secret` as its round constants.
#include "program.h"

#ifdef insn_sha256sum0
#define SUM0(x) extended(insn_sha256sum0((int32_t)(x)))
#define SUM1(x) extended(insn_sha256sum1((int32_t)(x)))
#define SIGMA0(x) extended(insn_sha256sig0((int32_t)(x)))
#define SIGMA1(x) extended(insn_sha256sig1((int32_t)(x)))
#else
#define SUM0(x) (ROTR(x, 2) ^ ROTR(x, 13) ^ ROTR(x, 22))
#define SUM1(x) (ROTR(x, 6) ^ ROTR(x, 11) ^ ROTR(x, 25))
#define SIGMA0(x) (ROTR(x, 7) ^ ROTR(x, 18) ^ (x) >> 3)
#define SIGMA1(x) (ROTR(x, 17) ^ ROTR(x, 19) ^ (x) >> 10)
#endif

static void prepare(void) {}

void work(uint32_t* words, size_t count, const uint32_t* secret) {
    uint32_t* state = words;
    for (size_t block = 1; block < count / 16; block++) {
        uint32_t w[64];
        for (int at = 0; at < 16; at++) {
            const uint32_t word = words[16 * block + at];
            w[at] = word << 24 | (word & 0xff00) << 8 | (word >> 8 & 0xff00) | word >> 24;
        }
        for (int at = 16; at < 64; at++) w[at] = SIGMA1(w[at - 2]) + w[at - 7] + SIGMA0(w[at - 15]) + w[at - 16];
        uint32_t a = state[0], b = state[1], c = state[2], d = state[3];
        uint32_t e = state[4], f = state[5], g = state[6], h = state[7];
        for (int at = 0; at < 64; at++) {
            const uint32_t first = h + SUM1(e) + ((e & f) ^ (~e & g)) + secret[at] + w[at];
            const uint32_t second = SUM0(a) + ((a & b) ^ (a & c) ^ (b & c));
            h = g, g = f, f = e, e = d + first, d = c, c = b, b = a, a = first + second;
        }
        state[0] += a, state[1] += b, state[2] += c, state[3] += d;
        state[4] += e, state[5] += f, state[6] += g, state[7] += h;
    }
}
