/* Chases pointers through 16 MiB and counts at random places there, so that most accesses miss. */
#include "workload.h"

enum { COUNT = 1 << 22, STEPS = 6000000 };

static uint32_t table[COUNT];

static void work(void) {
    for (long i = 0; i < COUNT; i++) table[i] = next_random();
    uint32_t place = 0;
    for (long i = 0; i < STEPS; i++) {
        place = (table[place] + (uint32_t)i) & (COUNT - 1);
        result[i & 7] += table[next_random() & (COUNT - 1)]++;
    }
    result[0] += place;
}
