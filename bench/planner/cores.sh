#!/usr/bin/env bash
# Loads a rustls server on loopback with full handshakes. Prints the cores that `perf` finds in its cryptography,
# and the cores that `plan --tls` predicts from its access log. The client is the `openssl` that
# CYCLESMITH_OPENSSL4 names.
#
#   bench/planner/cores.sh [GROUP [CERTIFICATE]]
set -euo pipefail
group=${1:-X25519MLKEM768}
certificate=${2:-ecdsa-p256}
openssl=${CYCLESMITH_OPENSSL4:?name the openssl program of OpenSSL 4}
seconds=4
samples_a_second=1000
cd "$(dirname "$0")/../.."
cargo build --quiet --release -p cyclesmith -p cyclesmith-rustls --bins --example server
built=$(realpath "${CARGO_TARGET_DIR:-target}/release")
folder=$(mktemp -d)
cd "$folder"

"$built/cyclesmith" keygen "$certificate" -o key 2> /dev/null
"$openssl" req -quiet -x509 -key key -subj /CN=test -out certificate
printf 'openssl_conf = init\n[init]\nssl_conf = ssl\n[ssl]\nsystem_default = tls\n[tls]\nGroups = %s\n' "$group" > client.cnf
"$built/examples/server" certificate key > log 2> address &
server=$!
trap 'kill "$server"; rm -r "$folder"' EXIT
sleep 0.3
OPENSSL_CONF=client.cnf perf record --quiet -e cpu-clock -F "$samples_a_second" -p "$server" -o samples -- \
    "$openssl" s_time -connect "$(head -n 1 address)" -ciphersuites TLS_AES_128_GCM_SHA256 -new -www / -time "$seconds" > /dev/null

read -r all ours < <(perf script -i samples -F ip,sym | awk '/cyclesmith_|getrandom/ { ours++ } END { print NR, ours }')
"$built/cyclesmith" plan --trace log --count 1 --tls TLS_AES_128_GCM_SHA256 --group "$group" --certificate "$certificate" \
    --format json 2> /dev/null > plan.json
python3 - "$all" "$ours" "$samples_a_second" <<'END'
import json, sys
every, ours, rate = map(int, sys.argv[1:])
times = [json.loads(line)["ts"] for line in open("log")]
span, predicted = times[-1] - times[0], json.load(open("plan.json"))[0]["busy_processors"]
print(f"{len(times) / span:.0f} connections a second take {every / rate / span:.3f} cores, {ours / rate / span:.3f} of them"
      f" in cryptography; predicted {predicted:.3f}, which is {predicted * span * rate / ours:.2f} times that")
END
