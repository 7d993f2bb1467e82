// Ten of AES's rounds by four tables, with `secret` as the round keys.
#include "program.h"

static uint32_t t0[256], t1[256], t2[256], t3[256];

static uint8_t doubled(uint8_t x) { return x << 1 ^ (x >> 7) * 0x1b; }

static void prepare(void) {
    uint8_t powers[255], power = 1;
    for (int at = 0; at < 255; at++) powers[at] = power, power ^= doubled(power);
    for (int at = 0; at < 256; at++) {
        const uint8_t x = at < 255 ? powers[at] : 0, inverse = at < 255 ? powers[(255 - at) % 255] : 0;
        const uint32_t spread = inverse ^ inverse << 1 ^ inverse << 2 ^ inverse << 3 ^ inverse << 4;
        const uint8_t s = spread ^ spread >> 8 ^ 0x63;
        t0[x] = (uint32_t)doubled(s) << 24 | s << 16 | s << 8 | (doubled(s) ^ s);
        t1[x] = ROTR(t0[x], 8), t2[x] = ROTR(t0[x], 16), t3[x] = ROTR(t0[x], 24);
    }
}

#define COLUMN(a, b, c, d) \
    (LOOKUP(t0, a >> 24) ^ LOOKUP(t1, b >> 16 & 255) ^ LOOKUP(t2, c >> 8 & 255) ^ LOOKUP(t3, d & 255))

void work(uint32_t* words, size_t count, const uint32_t* secret) {
    for (; count >= 4; count -= 4, words += 4) {
        uint32_t a = words[0] ^ secret[0], b = words[1] ^ secret[1], c = words[2] ^ secret[2], d = words[3] ^ secret[3];
        for (const uint32_t* keys = secret + 4; keys < secret + 44; keys += 4) {
            const uint32_t e = COLUMN(a, b, c, d), f = COLUMN(b, c, d, a), g = COLUMN(c, d, a, b), h = COLUMN(d, a, b, c);
            a = e ^ keys[0], b = f ^ keys[1], c = g ^ keys[2], d = h ^ keys[3];
        }
        words[0] = a, words[1] = b, words[2] = c, words[3] = d;
    }
}
