#!/usr/bin/env bash
# Times the simulator beside qemu-alpha. Usage: race.sh CYCLESMITH [aes|sha256]...
set -euo pipefail
cyclesmith=$1
shift
(($#)) || set -- aes sha256
scratch=$(mktemp -d)
trap 'rm -r "$scratch"' EXIT

# Runs a command with its output in the named file, and prints the milliseconds that it took.
milliseconds() {
    local output=$1 start
    shift
    start=$(date +%s%N)
    "$@" >"$scratch/$output"
    echo $((($(date +%s%N) - start) / 1000000))
}

for workload in "$@"; do
    program=$scratch/$workload
    alpha-linux-gnu-gcc -O2 -mcpu=ev6 -Wall -Wextra -Werror -ffreestanding -static -nostdlib \
        -Wl,--no-relax "$(dirname "$0")/$workload.c" -o "$program"
    qemu=$(for _ in 1 2 3; do milliseconds expected qemu-alpha "$program"; done | sort -n | head -1)
    for mode in functional out-of-order; do
        flags=(--machine 4w --isa alpha --stats "$scratch/stats.csv")
        [[ $mode == functional ]] && flags+=(--functional)
        ours=$(milliseconds actual "$cyclesmith" run "${flags[@]}" "$program")
        cmp "$scratch/expected" "$scratch/actual"
        awk -F, -v name="$workload $mode" -v ours="$ours" -v qemu="$qemu" 'NR == 2 {
            printf "%-20s %.2e instructions  %6d ms  %4.0f MIPS  QEMU %d ms  %.1fx\n",
                name, $5, ours, $5 / ours / 1000, qemu, ours / qemu }' "$scratch/stats.csv"
    done
done
