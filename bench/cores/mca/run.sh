#!/usr/bin/env bash
# Times short loops beside llvm-mca 20 or later, and prints a Markdown table: on u74 and p550, or vector loops on x280.
# Usage: run.sh CYCLESMITH LLVM_MCA [vectors]
set -euo pipefail
shopt -s inherit_errexit
cyclesmith=$1 mca=$2 kind=${3:-}
here=$(dirname "$0")
scratch=$(mktemp -d)
trap 'rm -r "$scratch"' EXIT

# Prints the cycles of so many passes over 48 copies of some instructions.
simulated() {
    local words setup=$2 instructions=$3 passes=$4
    read -ra words <<<"$1"
    cat >"$scratch/loop.s" <<END
.globl _start
_start: li s11, $passes; addi sp, sp, -2048; andi sp, sp, -64; li a1, 3; li a2, 5; sd sp, 0(sp); mv a7, sp; $setup
1: .rept 48; $instructions; .endr
addi s11, s11, -1; bnez s11, 1b; li a0, 0; li a7, 93; ecall
END
    riscv64-linux-gnu-gcc "-march=rv64gc${setup:+v}_zba_zbb" -nostdlib -static "$scratch/loop.s" -o "$scratch/loop"
    "$cyclesmith" run --machine "${words[@]}" --stats "$scratch/row.csv" "$scratch/loop" </dev/null
    awk -F, 'NR == 2 { print $6 }' "$scratch/row.csv"
}

# Each of these prints a cell, with the cycles of one copy. A type is an element's width and LMUL.
ours() {
    local machine=$1 instructions=$2 passes=$3 type=${4:-} few more
    local setup=${type:+addi a7, sp, 1024; li a1, 8; vsetvli t0, zero, $type, ta, ma}
    few=$(simulated "$machine" "$setup" "$instructions" "$passes")
    more=$(simulated "$machine" "$setup" "$instructions" $((2 * passes)))
    awk -v cycles=$((more - few)) -v copies=$((48 * passes)) 'BEGIN { printf " %.1f |", cycles / copies }'
}

theirs() {
    local machine=$1 instructions=$2 copies=$((48 * $3)) type=${4:-}
    {
        [ -z "$type" ] || printf '# LLVM-MCA-RISCV-SEW %s\n# LLVM-MCA-RISCV-LMUL %s\n' "${type%,*}" "${type#*, }" | tr emf EMF
        tr ';' '\n' <<<"$instructions"
    } | "$mca" -mtriple=riscv64 "-mcpu=sifive-$machine" -mattr=+zba,+zbb "-iterations=$copies" |
        awk -v copies="$copies" '/^Total Cycles/ { printf " %.1f |", $3 / copies }'
}

if [ "$kind" = vectors ]; then
    echo "| Loop | Type | \`x280\` | With a dead cycle | llvm-mca |"
    echo '|---|---|--:|--:|--:|'
    while IFS=: read -r name type instructions; do
        printf '| %s |%s |' "$name" "$type"
        ours x280 "$instructions" 10 "${type# }"
        ours 'x280 --set vector.dead_time=1' "$instructions" 10 "${type# }"
        theirs x280 "$instructions" 10 "${type# }"
        echo
    done <"$here/vectors.txt"
else
    echo "| Loop | \`u74\` | llvm-mca | \`p550\` | llvm-mca |"
    echo '|---|--:|--:|--:|--:|'
    while IFS=: read -r name instructions; do
        printf '| %s |' "$name"
        for machine in u74 p550; do
            ours $machine "$instructions" 100
            theirs $machine "$instructions" 100
        done
        echo
    done <"$here/loops.txt"
fi
