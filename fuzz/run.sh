#!/usr/bin/env bash
# Usage: fuzz/run.sh [-n] SECONDS TARGET...
# Fuzzes each target in turn under libFuzzer, with overflow checks and debug assertions on.
# With -n it uses the last build. Inputs, faults and logs stay in target/fuzz/TARGET.
set -euo pipefail
cd "$(dirname "$0")/.."
out=$PWD/target/fuzz
host=$(rustc --print host-tuple)

if [ "${1-}" = -n ]; then
    shift
else
    coverage=(level=4 inline-8bit-counters pc-table trace-compares)
    RUSTFLAGS="-Cpasses=sancov-module ${coverage[*]/#/-Cllvm-args=-sanitizer-coverage-}" \
        cargo build -p cyclesmith-fuzz --features libfuzzer --target "$host" --target-dir "$out/build"
fi
seconds=${1:?give the seconds for each target, then the targets}
shift

status=0
for target in "$@"; do
    mkdir -p "$out/$target"/{inputs,faults,scratch}
    (
        cd "$out/$target"
        export FUZZ_TARGET=$target TMPDIR=$PWD/scratch
        # A copy, so that a build during the run changes nothing.
        cp "$out/build/$host/debug/cyclesmith-fuzz" driver
        FUZZ_SEEDS=inputs ./driver 2>log
        TIMEFORMAT='%R s, of which CPU %U s user and %S s system'
        { time ./driver inputs -max_total_time="$seconds" -max_len=16384 -timeout=60 \
            -rss_limit_mb=2048 -fork=1 -ignore_crashes=1 -artifact_prefix=faults/ >log 2>&1; } 2>spent || true
        faults=$(find faults -type f ! -name 'slow-*' | wc -l)
        runs=$(grep -o '^#[0-9]*' log | tail -1)
        echo "$target: ${runs#\#} executions in $(cat spent); $faults faults"
        [ "$faults" = 0 ]
    ) || status=1
done
exit $status
