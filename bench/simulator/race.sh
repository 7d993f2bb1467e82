#!/usr/bin/env bash
# Times the simulator beside QEMU, and prints a Markdown table.
# Usage: race.sh CYCLESMITH rv64|alpha [aes|sha256|branchy|misses]...
set -euo pipefail
cyclesmith=$1 base=$2
shift 2
(($#)) || set -- aes sha256 branchy misses
case $base in
rv64) arch=riscv64 tuning=-march=rv64gc machines=(p550 u74) ;;
alpha) arch=alpha tuning=-mcpu=ev6 machines=(4w) ;;
*) echo "the base is rv64 or alpha" >&2 && exit 2 ;;
esac
scratch=$(mktemp -d)
trap 'rm -r "$scratch"' EXIT

# Runs a command with its output in the named file, and prints its milliseconds of CPU time.
milliseconds() {
    local output=$1 TIMEFORMAT='%3U %3S' LC_ALL=C
    shift
    { time "$@" >"$scratch/$output" 2>&3; } 3>&2 2>"$scratch/time" || return
    awk '{ printf "%.0f\n", 1000 * ($1 + $2) }' "$scratch/time"
}

best_of_three() { for _ in 1 2 3; do milliseconds "$@"; done | sort -n | sed -n 1p; }

echo '| Program | Mode | Instructions, 10^9 | Seconds | QEMU | Ratio |'
echo '|---|---|--:|--:|--:|--:|'
for workload in "$@"; do
    program=$scratch/$workload
    "$arch-linux-gnu-gcc" -O2 "$tuning" -Wall -Wextra -Werror -ffreestanding -static -nostdlib \
        -Wl,--no-relax "$(dirname "$0")/$workload.c" -o "$program"
    qemu=$(best_of_three expected "qemu-$arch" "$program")
    for mode in functional "${machines[@]}"; do
        flags=(--machine "$mode")
        [[ $mode == functional ]] && flags=(--machine "${machines[0]}" --functional)
        flags+=(--isa "$base" --stats "$scratch/stats.csv")
        ours=$(best_of_three actual "$cyclesmith" run "${flags[@]}" "$program")
        cmp "$scratch/expected" "$scratch/actual"
        awk -F, -v name="$workload on $base | $mode" -v ours="$ours" -v qemu="$qemu" 'NR == 2 {
            printf "| %s | %.2f | %.3g | %.2f | %.1f |\n",
                name, $5 / 1e9, ours / 1000, qemu / 1000, ours / qemu }' "$scratch/stats.csv"
    done
done
