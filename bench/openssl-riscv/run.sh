#!/usr/bin/env bash
# Times an unmodified OpenSSL with its plain, Zk, V and Zvk code, and prints a Markdown table of cycles a byte.
# Each run must print what the host's OpenSSL does, and must have run the code that its column names.
# Usage: run.sh CYCLESMITH OPENSSL_DIR [BYTES], where build.sh made OPENSSL_DIR.
# ALGORITHMS and MACHINES choose rows: the first has spaces between them, and the second semicolons.
set -euo pipefail
shopt -s inherit_errexit extglob
if (($# < 2 || $# > 3)); then
    echo "usage: run.sh CYCLESMITH OPENSSL_DIR [BYTES]" >&2
    exit 2
fi
cyclesmith=$1 built=$2 bytes=${3:-4096} repeats=4
read -ra algorithms <<<"${ALGORITHMS:-aes-128-gcm aes-128-ctr sha256 sha512 chacha20}"
IFS=';' read -ra machines <<<"${MACHINES:-x280;p550 --set vector.length=256}"
scratch=$(mktemp -d)
trap 'rm -r "$scratch"' EXIT

# OpenSSL's GHASH asks for Zbc, though Zbkc would do.
plain=rv64+zba+zbb
declare -A isas=([plain]=$plain [zk]=$plain+zbc+zkn [v]=$plain+v [zvk]=$plain+v+zvbb+zvkng)

# Going by the names of the functions that ran.
code_that_ran() {
    local symbols
    symbols=$(cut -d , -f 2- "$scratch/rows.csv" | grep -oE '[A-Za-z0-9_]*(_zv|_zkn|_v_)[A-Za-z0-9_]*' || true)
    case $symbols in
        *_zv*) echo zvk ;;
        *_zkn*) echo zk ;;
        *_v_*) echo v ;;
        *) echo plain ;;
    esac
}

# Prints a cell, which is empty if OpenSSL has no such code and ran its plain one.
measure() {
    local machine=$1 algorithm=$2 code=$3 words ran
    # A key of the vector unit is refused where no instruction would use it.
    [[ ${isas[$code]} == *+v* ]] || machine=${machine// --set vector.+([! ])/}
    read -ra words <<<"$machine"
    "$cyclesmith" run --machine "${words[@]}" --isa "${isas[$code]}" --function measured --by-symbol --stats "$scratch/rows.csv" \
        "$built/driver" "$algorithm" "$bytes" "$repeats" </dev/null >"$scratch/sum"
    "$built/driver-host" "$algorithm" "$bytes" "$repeats" | cmp - "$scratch/sum" >&2
    ran=$(code_that_ran)
    if [ "$ran" = "$code" ]; then
        awk -F, -v bytes=$((bytes * repeats)) '
            NR == 1 { for (i = 1; i <= NF; i++) column[$i] = i }
            NR == 2 { printf " %.2f |", $column["cycles"] / bytes }' "$scratch/rows.csv"
    elif [ "$ran" = plain ] && [ "$code" != zvk ]; then
        printf ' |'
    else
        echo "$algorithm ran its $ran code with ${isas[$code]}" >&2
        return 1
    fi
}

echo '| Machine | Algorithm | Plain | Zk | V | Zvk |'
echo '|---|---|--:|--:|--:|--:|'
for machine in "${machines[@]}"; do
    for algorithm in "${algorithms[@]}"; do
        printf '| %s | %s |' "\`$machine\`" "$algorithm"
        for code in plain zk v zvk; do
            measure "$machine" "$algorithm" $code
        done
        echo
    done
done
