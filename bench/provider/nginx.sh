#!/usr/bin/env bash
# Prints the CPU time that nginx's worker takes for a connection with a full TLS 1.3 handshake and a small file,
# with the provider and without. The client is the `openssl` that CYCLESMITH_OPENSSL4 names.
#
#   bench/provider/nginx.sh NGINX [SETTING]
set -euo pipefail
nginx=${1:?name the nginx program}
setting=${2:-}
openssl=${CYCLESMITH_OPENSSL4:?name the openssl program of OpenSSL 4}
cd "$(dirname "$0")/../.."
cargo build --quiet --release -p cyclesmith-provider
module=$(realpath "${CARGO_TARGET_DIR:-target}/release/libcyclesmith_provider.so")
folder=$(mktemp -d)
trap 'rm -r "$folder"' EXIT
cd "$folder"
port=$(python3 -c 'import socket; s = socket.create_server(("127.0.0.1", 0)); print(s.getsockname()[1])')

"$openssl" req -quiet -x509 -noenc -newkey ec -pkeyopt group:P-256 -subj /CN=test -keyout key -out certificate
head -c 1024 /dev/zero > file
cat > nginx.conf <<END
daemon off; master_process off; pid nginx.pid; error_log stderr; events {}
http { access_log off; $(printf '%s_temp_path temporary; ' client_body proxy fastcgi uwsgi scgi)
    server { listen 127.0.0.1:$port ssl; root .; ssl_protocols TLSv1.3;
        ssl_certificate certificate; ssl_certificate_key key; } }
END
: > alone.cnf
cat > provider.cnf <<END
openssl_conf = init
[init]
providers = providers
alg_section = properties
[properties]
default_properties = ?provider=cyclesmith
[providers]
default = active
cyclesmith = cyclesmith
[active]
activate = 1
[cyclesmith]
module = $module
activate = 1
$setting
END

# Microseconds for each connection, from the scheduler's count of nanoseconds.
measure() {
    OPENSSL_CONF=$1.cnf "$nginx" -p "$folder" -c nginx.conf -e stderr &
    local server=$! before after connections
    sleep 0.3
    read -r before _ < "/proc/$server/schedstat"
    connections=$("$openssl" s_time -connect "127.0.0.1:$port" -new -www /file -time 1 | awk '/real seconds/ { print $1 }')
    read -r after _ < "/proc/$server/schedstat"
    kill "$server"
    wait "$server"
    echo $(((after - before) / connections / 1000))
}

"$nginx" -V 2>&1 | grep -E 'version|OpenSSL'
for _ in 1 2 3 4 5 6 7; do
    echo "$(measure alone) $(measure provider)"
done | awk '{ printf "%.2f of the time: %d µs alone, %d µs with the provider\n", $2 / $1, $1, $2 }' | sort | sed -n '4s/^/median: /p'
