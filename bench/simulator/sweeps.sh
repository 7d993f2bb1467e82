#!/usr/bin/env bash
# Times sweeps of 1,000 points over machine keys, and prints a Markdown table.
# Usage: sweeps.sh CYCLESMITH
set -euo pipefail
cyclesmith=$1
scratch=$(mktemp -d)
trap 'rm -r "$scratch"' EXIT

# Takes a machine, and then each key with its list of values.
sweep() {
    local machine=$1 TIMEFORMAT=%1R LC_ALL=C seconds keys
    shift
    printf '%s\n' 'algorithms = "aes-128-cbc"' "machines = \"$machine\"" '[set]' "$@" >"$scratch/study.toml"
    seconds=$({ time "$cyclesmith" sweep "$scratch/study.toml" -o "$scratch/out" >/dev/null 2>&1; } 2>&1)
    rm -r "$scratch/out"
    keys=$(printf '%s, ' "${@%% *}")
    echo "| $machine | ${keys%, } | $seconds |"
}

windows='window = [8, 16, 24, 32, 48, 64, 96, 128, 192, 256]'
sizes='l1d.size = ["2KiB", "4KiB", "8KiB", "16KiB", "32KiB"]'
memories='dram.latency = [50, 100, 150, 200, 300]'
echo '| Machine | Keys | Seconds |'
echo '|---|---|--:|'
sweep u74 'issue_width = [1, 2]' 'units.memory.latency = [1, 2, 3, 4, 5]' "$sizes" 'branch.penalty = [3, 4, 6, 8]' "$memories"
sweep p550 "$windows" 'issue_width = [1, 2, 3, 4]' "$sizes" "$memories"
sweep 4w "$windows" 'issue_width = [1, 2, 4, 8]' 'l2.latency = [6, 8, 12, 16, 20]' "$memories"
sweep 4w "$windows" 'issue_width = [1, 2, 4, 8]' "$sizes" "$memories"
