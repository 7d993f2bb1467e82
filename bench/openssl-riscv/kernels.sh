#!/usr/bin/env bash
# Prints a Markdown table of our vector kernels' cycles over those of OpenSSL's vector assembly, on the same machines.
# Ours is a whole message, with its padding or tag. OpenSSL's is only the functions that are written in assembly.
# Usage: kernels.sh CYCLESMITH OPENSSL_DIR [BYTES], where build.sh made OPENSSL_DIR.
# MACHINES chooses columns, with semicolons between them.
set -euo pipefail
shopt -s inherit_errexit
if (($# < 2 || $# > 3)); then
    echo "usage: kernels.sh CYCLESMITH OPENSSL_DIR [BYTES]" >&2
    exit 2
fi
cyclesmith=$1 built=$2 bytes=${3:-8192} repeats=4
IFS=';' read -ra machines <<<"${MACHINES:-x280;p550 --set vector.length=128;p550 --set vector.length=256}"
scratch=$(mktemp -d)
trap 'rm -r "$scratch"' EXIT

find "$built/build/crypto" -name '*-riscv64*.o' -print0 | xargs -0 riscv64-linux-gnu-nm --defined-only --format=just-symbols >"$scratch/assembly"

theirs() {
    "$cyclesmith" run "${@:2}" --function measured --by-symbol --stats "$scratch/rows.csv" \
        "$built/driver" "$1" "$bytes" "$repeats" </dev/null >"$scratch/sum"
    "$built/driver-host" "$1" "$bytes" "$repeats" | cmp - "$scratch/sum" >&2
    awk -F, -v repeats=$repeats '
        NR == FNR { is_assembly[$0] = 1; next }
        FNR == 1 { for (i = 1; i <= NF; i++) column[$i] = i }
        is_assembly[$column["symbol"]] { cycles += $column["cycles"] }
        END { print cycles / repeats }' "$scratch/assembly" "$scratch/rows.csv"
}

ours() {
    "$cyclesmith" sim "$@" --bytes "$bytes" --warm --format json | sed -n 's/^ *"cycles": *\([0-9]*\).*/\1/p'
}

printf '| Kernel | With |%s\n' "$(printf " \`%s\` |" "${machines[@]}")"
printf '|---|---|%s\n' "$(printf -- '--:|%.0s' "${machines[@]}")"
for row in {aes-128-ctr,aes-128-gcm,aes-256-gcm,sha256,sha512,chacha20}:v+zvbb+zvkng chacha20:v; do
    kernel=${row%:*} extensions=${row#*:}
    printf "| \`%s\` | \`%s\` |" "$kernel" "$extensions"
    for machine in "${machines[@]}"; do
        read -ra target <<<"--machine $machine --isa rv64+zba+zbb+$extensions"
        own=$(ours "$kernel" "${target[@]}")
        other=$(theirs "$kernel" "${target[@]}")
        awk -v own="$own" -v other="$other" -v bytes="$bytes" 'BEGIN { printf " %.2f / %.2f = %.2f |", own / bytes, other / bytes, own / other }'
    done
    echo
done
