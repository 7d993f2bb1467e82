/* What OpenSSL needs of the system call `riscv_hwprobe`, for a compiler whose headers predate it. */
#pragma once

#include <stdint.h>

struct riscv_hwprobe {
    int64_t key;
    uint64_t value;
};
