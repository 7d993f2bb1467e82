// Speck64/128, with `secret` as its round keys.
#include "program.h"

static void prepare(void) {}

void work(uint32_t* words, size_t count, const uint32_t* secret) {
    for (size_t at = 0; at + 1 < count; at += 2) {
        uint32_t x = words[at], y = words[at + 1];
        for (int round = 0; round < 27; round++) {
            x = (ROTR(x, 8) + y) ^ secret[round];
            y = ROTL(y, 3) ^ x;
        }
        words[at] = x, words[at + 1] = y;
    }
}
