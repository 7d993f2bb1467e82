#include "program.h"

#define QUARTER(a, b, c, d)                                    \
    x[a] += x[b], x[d] = XORROT(x[d], x[a], 16), x[c] += x[d], \
    x[b] = XORROT(x[b], x[c], 12), x[a] += x[b], x[d] = XORROT(x[d], x[a], 8), x[c] += x[d], x[b] = XORROT(x[b], x[c], 7)

static void prepare(void) {}

void work(uint32_t* words, size_t count, const uint32_t* secret) {
    for (uint32_t block = 0; block < count / 16; block++, words += 16) {
        uint32_t x[16];
        for (int at = 0; at < 16; at++) x[at] = secret[at] + (at == 12 ? block : 0);
        for (int round = 0; round < 10; round++) {
            QUARTER(0, 4, 8, 12), QUARTER(1, 5, 9, 13), QUARTER(2, 6, 10, 14), QUARTER(3, 7, 11, 15);
            QUARTER(0, 5, 10, 15), QUARTER(1, 6, 11, 12), QUARTER(2, 7, 8, 13), QUARTER(3, 4, 9, 14);
        }
        x[12] += block;
        for (int at = 0; at < 16; at++) words[at] ^= x[at] + secret[at];
    }
}
