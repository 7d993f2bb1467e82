#!/usr/bin/env bash
# Races `discover` against extensions that experts designed, and prints a Markdown table.
# Usage: run.sh CYCLESMITH [PATTERN], where the pattern picks rows by their names and machines.
set -euo pipefail
shopt -s inherit_errexit
cyclesmith=$(realpath "$(command -v "$1")")
pattern=${2:-}
cd "$(dirname "$0")/experts"
scratch=$(mktemp -d)
trap 'rm -r "$scratch"' EXIT

# Prints the mean speedup and the area that `try` gives.
tried() {
    "$cyclesmith" try "$@" --format csv |
        python3 -c 'import csv, sys; *_, mean = csv.DictReader(sys.stdin); print(mean["speedup"], mean["area_kge"])'
}

# race NAME EXTENSION MACHINE WORK [FLAGS_OF_THE_EXPERTS [FLAGS_OF_THE_SEARCH]]
race() {
    local work theirs ours flags start area
    [[ "$1 $3" =~ $pattern ]] || return 0
    read -ra work <<<"$4 --machine $3"
    read -ra flags <<<"${5:-}"
    theirs=$(tried "$2" "${work[@]}" "${flags[@]}")
    read -ra flags <<<"${6:---reads 2}"
    area=$(awk -v more="${MORE_AREA:-1}" '{ printf "%.9f", $2 * more + 5e-10 }' <<<"$theirs")
    # An empty cache, so that the time includes synthesis.
    start=$SECONDS
    CYCLESMITH_CACHE=$(mktemp -dp "$scratch") \
        "$cyclesmith" discover "${work[@]}" "${flags[@]}" --area "${area}kGE" -o "$scratch/found.isa" >&2
    start=$((SECONDS - start))
    ours=$(tried "$scratch/found.isa" "${work[@]}")
    echo "$theirs $ours" | awk -v name="$1" -v machine="$3" -v seconds="$start" '{
        printf "| %s | `%s` | %.2fx | %.3g | %.2fx | %.3g | %.2f | %d |\n", name, machine, $1, $2, $3, $4, $3 / $1, seconds
    }'
}

echo "| Work and extension | Machine | Experts | kGE | \`discover\` | kGE | Ratio of speed | Seconds |"
echo '|---|---|--:|--:|--:|--:|--:|--:|'
for machine in ibex cv32e40x rocket; do race "Ascon" ascon.isa $machine ascon-hash256; done
MORE_AREA=1.01 race "Ascon, with 1% more area" ascon.isa cv32e40x ascon-hash256
for machine in ibex rocket; do race "SHA-256, Zknh" sha256.isa $machine sha256; done
for machine in ibex rocket; do race "SHA-512, Zknh" sha512.isa $machine sha512; done
montgomery="ntt-ml-kem --param montgomery=1"
race "NTT, multiply" modmul.isa cv32e40x "$montgomery"
race "NTT, multiply, over the usual kernel" modmul.isa cv32e40x ntt-ml-kem \
    "--param montgomery=1 --baseline ntt-ml-kem --baseline-param montgomery=0"
race "NTT, butterfly" butterfly.isa ibex "$montgomery" "" "--reads 3 --writes 2"
eight="des-ede3-cbc bf-cbc idea-cbc mars-cbc rc4 rc6-cbc aes-128-cbc twofish-cbc"
for machine in ibex 4w-base; do race "Eight ciphers, \`burke\`" burke $machine "$eight"; done
