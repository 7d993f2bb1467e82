#!/usr/bin/env bash
# Builds an unmodified static OpenSSL for RV64 Linux, with its assembly for Zk and Zvk. It leaves in OUT_DIR:
#   driver        driver.c on that library;
#   driver-host   driver.c on this system's libcrypto, which must print the same;
#   openssl       OpenSSL's own program;
#   source/, build/
# Usage: build.sh OUT_DIR
set -euo pipefail
if (($# != 1)); then
    echo "usage: build.sh OUT_DIR" >&2
    exit 2
fi
here=$(realpath "$(dirname "$0")")
mkdir -p "$1"
out=$(realpath "$1")
cross=riscv64-linux-gnu-

manifest=$(cargo metadata --locked --format-version 1 --manifest-path "$here/../../Cargo.toml" |
    grep -o '"manifest_path":"[^"]*/openssl-src-[^"/]*/Cargo.toml"' | cut -d '"' -f 4)
mkdir -p "$out/source" "$out/build"
cp -a "$(dirname "$manifest")/openssl/." "$out/source"

# OpenSSL asks Linux for the extensions only if it was built with the headers of Linux 6.5 or later.
flags=()
if ! "${cross}gcc" -E -include asm/hwprobe.h -x c /dev/null >/dev/null 2>&1; then
    cp -r "$here/linux" "$out/build"
    flags=(-Ilinux -D__NR_riscv_hwprobe=258 -DCOMPAT_HWCAP_ISA_V=0x200000)
fi

# Protocols, public keys and old ciphers go, to save time. Every algorithm with vector code stays.
without=(
    shared module dso tests docs makedepend legacy autoload-config async sock ui-console comp
    tls dtls quic ssl-trace cmp cms ct http ocsp srp srtp ts rfc3779
    dh dsa ec ml-dsa ml-kem slh-dsa lms
    argon2 aria bf blake2 camellia cast des idea md4 rc2 rc4 rmd160 scrypt seed siphash siv whirlpool
    ikev2kdf kbkdf krb5kdf pvkkdf snmpkdf srtpkdf sshkdf sskdf x942kdf x963kdf
)
cd "$out/build"
if [ ! -f Makefile ]; then
    perl ../source/Configure linux64-riscv64 "--cross-compile-prefix=$cross" "${without[@]/#/no-}" "${flags[@]}"
fi
make -s -j "${JOBS:-$(nproc)}" build_generated
make -s -j "${JOBS:-$(nproc)}" libcrypto.a

strict=(-O2 -Wall -Wextra -Werror)
"${cross}gcc" "${strict[@]}" -static -Iinclude -I../source/include "$here/driver.c" libcrypto.a -o "$out/driver"
cc "${strict[@]}" "$here/driver.c" -lcrypto -o "$out/driver-host"

make -s -j "${JOBS:-$(nproc)}" LDFLAGS=-static apps/openssl
cp apps/openssl "$out/openssl"
