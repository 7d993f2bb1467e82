/* Table-driven AES-128 encryption, chained over about 10^9 instructions. */
#include "workload.h"

enum { BLOCKS = 1250000 };

static uint8_t sbox[256];
static uint32_t table[4][256], keys[44];

static uint8_t twice(uint8_t x) { return (uint8_t)(x << 1 ^ (x >> 7) * 0x1b); }

static void make_tables(void) {
    uint8_t powers[255], power = 1;
    for (int i = 0; i < 255; i++, power ^= twice(power)) powers[i] = power;
    sbox[0] = 0x63;
    for (int i = 0; i < 255; i++) {
        uint32_t inverse = powers[i ? 255 - i : 0];
        uint32_t spread = inverse ^ inverse << 1 ^ inverse << 2 ^ inverse << 3 ^ inverse << 4;
        sbox[powers[i]] = (uint8_t)(spread ^ spread >> 8 ^ 0x63);
    }
    for (int i = 0; i < 256; i++) {
        uint32_t once = sbox[i], two = twice(sbox[i]);
        table[0][i] = two << 24 | once << 16 | once << 8 | (two ^ once);
        for (int k = 1; k < 4; k++) table[k][i] = rotate_right(table[0][i], 8 * k);
    }
}

static inline uint32_t column(uint32_t a, uint32_t b, uint32_t c, uint32_t d) {
    return table[0][a >> 24] ^ table[1][b >> 16 & 255] ^ table[2][c >> 8 & 255] ^ table[3][d & 255];
}

static inline uint32_t last_column(uint32_t a, uint32_t b, uint32_t c, uint32_t d) {
    return (uint32_t)sbox[a >> 24] << 24 | (uint32_t)sbox[b >> 16 & 255] << 16 |
           (uint32_t)sbox[c >> 8 & 255] << 8 | sbox[d & 255];
}

static __attribute__((noinline)) void encrypt(uint32_t *block) {
    uint32_t a = block[0] ^ keys[0], b = block[1] ^ keys[1], c = block[2] ^ keys[2],
             d = block[3] ^ keys[3];
    for (const uint32_t *key = keys + 4; key < keys + 40; key += 4) {
        uint32_t e = column(a, b, c, d) ^ key[0], f = column(b, c, d, a) ^ key[1],
                 g = column(c, d, a, b) ^ key[2], h = column(d, a, b, c) ^ key[3];
        a = e, b = f, c = g, d = h;
    }
    block[0] = last_column(a, b, c, d) ^ keys[40];
    block[1] = last_column(b, c, d, a) ^ keys[41];
    block[2] = last_column(c, d, a, b) ^ keys[42];
    block[3] = last_column(d, a, b, c) ^ keys[43];
}

static void work(void) {
    make_tables();
    uint8_t constant = 1;
    for (int i = 4; i < 44; i++) {
        uint32_t word = keys[i - 1];
        if (i % 4 == 0) {
            word = rotate_right(word, 24);
            word = last_column(word, word, word, word) ^ (uint32_t)constant << 24;
            constant = twice(constant);
        }
        keys[i] = keys[i - 4] ^ word;
    }
    for (long i = 0; i < BLOCKS; i++) encrypt(result);
}
