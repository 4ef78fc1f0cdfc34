#!/bin/sh
# Usage: tests/fuzz.sh BUILD_DIR SECONDS TARGET...
# Runs libFuzzer targets one after another. Each starts from tests/fuzz/TARGET.seeds, which has one
# input a line in the escapes of printf's %b, and from what earlier runs left in BUILD_DIR/corpus.
set -eu

if [ $# -lt 3 ]; then
    echo "usage: $0 BUILD_DIR SECONDS TARGET..." >&2
    exit 2
fi
build=$1
seconds=$2
shift 2

# Whatever a crashed target leaves behind goes with this folder.
TMPDIR=$(mktemp -d)
trap 'rm -rf "$TMPDIR"' EXIT
trap 'exit 130' HUP INT TERM
export TMPDIR UBSAN_OPTIONS=print_stacktrace=1 ASAN_OPTIONS=malloc_context_size=2

status=0
for target; do
    corpus=$build/corpus/$target
    log=$build/$target.log
    mkdir -p "$corpus" "$build/found"
    number=0
    while IFS= read -r seed; do
        number=$((number + 1))
        printf %b "$seed" >"$corpus/seed-$number"
    done <"tests/fuzz/$target.seeds"

    if "$build/targets/$target" -max_total_time="$seconds" -max_len=4096 -timeout=20 \
        -malloc_limit_mb=64 -artifact_prefix="$build/found/$target-" "$corpus" >"$log" 2>&1; then
        echo "$target: $(tail -n 1 "$log")"
    else
        grep -av '^#[0-9]' "$log"
        echo "FAILED: $target. Repeat it with $build/targets/$target FILE"
        status=1
    fi
done
exit $status
