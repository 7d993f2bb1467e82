/* Sorts random numbers and then searches them: short blocks, calls, and branches that can't be foreseen. */
#include "workload.h"

enum { COUNT = 4096, ROUNDS = 200 };

static uint32_t numbers[COUNT];

static __attribute__((noinline)) long partition(long low, long high) {
    uint32_t pivot = numbers[low + (high - low) / 2];
    for (;; low++, high--) {
        while (numbers[low] < pivot) low++;
        while (numbers[high] > pivot) high--;
        if (low >= high) return high;
        uint32_t kept = numbers[low];
        numbers[low] = numbers[high], numbers[high] = kept;
    }
}

static void sort(long low, long high) {
    while (low < high) {
        long middle = partition(low, high);
        sort(low, middle);
        low = middle + 1;
    }
}

static __attribute__((noinline)) long rank(uint32_t wanted) {
    long low = 0, high = COUNT;
    while (low < high) {
        long middle = (low + high) >> 1;
        if (numbers[middle] < wanted) low = middle + 1;
        else high = middle;
    }
    return low;
}

static void work(void) {
    for (int round = 0; round < ROUNDS; round++) {
        for (int i = 0; i < COUNT; i++) numbers[i] = next_random();
        sort(0, COUNT - 1);
        for (int i = 0; i < COUNT; i++) result[i & 7] += (uint32_t)rank(next_random());
    }
}
