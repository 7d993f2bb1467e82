#!/bin/sh
# For each program, extension, compiler and machine: the speedup that `try` finds in the plain
# program, and the one that compiling it with the instructions gives.
# Usage: run.sh CYCLESMITH
set -eu
here=$(dirname "$0")
cyclesmith=$1
scratch=$(mktemp -d)
trap 'rm -r "$scratch"' EXIT

# build COMPILER BITS MARCH_SUFFIX PROGRAM OUTPUT [FLAG...]
build() {
    abi=lp64 && [ "$2" = 32 ] && abi=ilp32
    compiler=riscv64-linux-gnu-gcc && [ "$1" = clang ] && compiler="clang --target=riscv$2 -mno-relax"
    tuning=rocket && [ "$machine" = u74 ] && tuning=sifive-7-series
    arch="-march=rv$2imac$3 -mabi=$abi" source=$here/$4.c output=$5
    shift 5
    # shellcheck disable=SC2086
    $compiler $arch -mtune=$tuning -O2 -Wall -Werror -ffreestanding -fno-pic "$@" -c "$source" -o "$output.o"
    # shellcheck disable=SC2086
    riscv64-linux-gnu-gcc $arch -nostdlib -static "$output.o" -o "$output"
}

# The first value of a column in JSON.
column() { sed -n "s/.*\"$1\": *\([0-9.]*\).*/\1/p" | head -n 1; }

echo "| Program | Extension | \`ibex\`, GCC | Clang | \`rocket\`, GCC | Clang | \`u74\`, GCC | Clang |"
echo '|---|---|--:|--:|--:|--:|--:|--:|'
for pair in chacha20:zbb sha256:zbb speck:zbb sha256:zknh chacha20:xorrot aes:lwx; do
    program=${pair%:*} name=${pair#*:}
    case $name in
    xorrot) extension=$here/../cores/extensions/xorrot.isa ;;
    lwx) extension=$here/lwx.isa ;;
    *) extension=$name ;;
    esac
    printf "| \`%s.c\` | \`%s\` |" "$program" "$name"
    for target in ibex:32 rocket:64 u74:64; do
        machine=${target%:*} bits=${target#*:}
        for cc in gcc clang; do
            build $cc "$bits" "" "$program" "$scratch/plain"
            if [ "$name" = zbb ]; then
                build $cc "$bits" _zbb "$program" "$scratch/again"
            else
                "$cyclesmith" compile --isa "rv$bits+$extension" --emit header -o "$scratch/insn.h"
                build $cc "$bits" "" "$program" "$scratch/again" -include "$scratch/insn.h"
            fi
            for version in plain again; do
                "$cyclesmith" run --machine "$machine" --isa "rv$bits+$extension" --function work \
                    --stats "$scratch/$version.json" "$scratch/$version" >"$scratch/$version.out"
            done
            cmp "$scratch/plain.out" "$scratch/again.out"
            "$cyclesmith" try "$extension" "$scratch/plain" --machine "$machine" --isa "rv$bits" --function work \
                --no-gates --format json >"$scratch/try.json"
            awk -v found="$(column speedup <"$scratch/try.json")" -v plain="$(column cycles <"$scratch/plain.json")" \
                -v again="$(column cycles <"$scratch/again.json")" 'BEGIN { printf " %.2f (%.2f) |", found, plain / again }'
        done
    done
    echo
done
