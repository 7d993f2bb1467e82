#!/usr/bin/env bash
# Packs a release's manual, its Rust examples and the files that it writes, for the tests beside this script.
# Usage: capture.sh CHECKOUT BINARY ARCHIVE.tar.gz
set -euo pipefail
checkout=$(realpath "$1") cyclesmith=$(realpath "$2") archive=$(realpath "$3")
work=$(mktemp -d)
trap 'rm -r "$work"' EXIT
cd "$work"
mkdir -p manual programs/{src,examples} stored catalog

cp "$checkout/README.md" manual
cp -r "$checkout/docs" manual
find manual -type f ! -name '*.md' -delete

# Each example of the library's pages and of its reference becomes a documentation test.
cp "$checkout"/native/engine/examples/*.rs programs/examples
{
    # shellcheck disable=SC2016 # The dollars are awk's.
    find manual -name '*.md' | sort | xargs awk '
        /^```rust/ { example = "" ; inside = 1 }
        inside { example = example "//! " $0 "\n" }
        inside && /^```$/ { inside = 0; if (example ~ /cyclesmith_/) printf "%s", example }'
    find "$checkout"/native/{crypto,engine}/src -name '*.rs' | sort | xargs sed -n 's|^ *//[/!] \?||p' |
        awk '/^```/ { inside = !inside; print "//! " $0; next } inside { print "//! " $0 }'
} > programs/src/lib.rs

cd stored
seq 300 > message
for cipher in aes-128-gcm aes-256-gcm; do
    "$cyclesmith" keygen $cipher -o $cipher.keyset
    "$cyclesmith" encrypt --key $cipher.keyset --associated-data label message -o $cipher.enc
done
for cipher in aes-256-ctr aes-128-cbc twofish-cbc; do
    "$cyclesmith" keygen $cipher -o $cipher.key
    "$cyclesmith" cipher $cipher --key $cipher.key --iv 000102030405060708090a0b0c0d0e0f message -o $cipher.enc
done
for scheme in rsa2048 dsa1024 ecdsa-b163; do
    "$cyclesmith" keygen $scheme --legacy -o $scheme.pem --public $scheme.public
    "$cyclesmith" sign --key $scheme.pem message -o $scheme.sig
done
"$cyclesmith" hash message ./*.enc > SUMS
"$cyclesmith" compile aes-128-ecb --machine u74 --emit elf -o program
head -c 48 message | "$cyclesmith" run --machine u74 program > program.out

"$cyclesmith" show rc4 > mine.kernel
printf 'extends = "4w"\nwindow = 64\n' > mine.toml
printf '%s\n' 'algorithms = ["mine.kernel", "bf-cbc"]' 'machines = ["mine.toml", "4w-plus"]' \
    '[set]' 'units.memory.count = [1, 2]' > study.toml
"$cyclesmith" sweep study.toml -o sweep > /dev/null

# What `show` prints, as users save it to edit.
cp -r "$checkout"/lab/catalog/{kernels,isa,machines} ../catalog

tar -czf "$archive" -C "$work" --sort=name --owner=0 --group=0 --numeric-owner manual programs stored catalog
