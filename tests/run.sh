#!/bin/sh
# Usage: tests/run.sh BIN_DIR TEST...
# Runs cmocka programs side by side, prints the output of each in one piece, and counts the cases.
# It ends with what was skipped and why, and what failed.
# TEST_JOBS is how many run at once, and TEST_TIMEOUT the seconds that each may take.
set -eu

if [ $# -lt 2 ]; then
    echo "usage: $0 BIN_DIR TEST..." >&2
    exit 2
fi
SANDBOX_TEST_BIN=$(cd "$1" && pwd)
shift

# Whatever a crashed program leaves behind goes with this folder.
TMPDIR=$(mktemp -d)
trap 'rm -rf "$TMPDIR"' EXIT
trap 'exit 130' HUP INT TERM
export SANDBOX_TEST_BIN TMPDIR CMOCKA_MESSAGE_OUTPUT=stdout

# Tests spend much of their time waiting, so a few more than there are cores.
jobs=${TEST_JOBS:-$(($(getconf _NPROCESSORS_ONLN) + 1))}

# shellcheck disable=SC2016 # the inner shell expands these
printf '%s\0' "$@" | xargs -0 -n 1 -P "$jobs" sh -c '
    log=$(mktemp)
    began=$(date +%s)
    timeout --foreground --kill-after=5 "${TEST_TIMEOUT:-300}" "$1" >"$log" 2>&1 </dev/null
    status=$?
    passed=$(grep -ac "^\[       OK \]" "$log")
    skipped=$(grep -a "^\[  SKIPPED \] [a-z]" "$log" | sort -u | wc -l)
    failed=$(($(grep -ac "^\[ RUN      \]" "$log") - passed - skipped))
    sed -n "s|^-- skipped:|Skipped in ${1##*/tests/}:|p" "$log" >>"$TMPDIR/skipped"
    if [ "$status" -ne 0 ]; then
        [ "$status" -ne 124 ] || echo "$1 ran out of time" >>"$log"
        echo "$1 exited with $status" >>"$log"
        echo "FAILED: $1" >>"$TMPDIR/failures"
        [ "$failed" -gt 0 ] || failed=1
    fi
    echo "$passed $failed $skipped" >>"$TMPDIR/counts"
    { flock 9 && echo "== $1 ($(($(date +%s) - began)) s)" && cat "$log"; } 9>"$TMPDIR/lock"
' run-one

sort -u "$TMPDIR/skipped" | grep . || echo "Nothing was skipped."
[ ! -f "$TMPDIR/failures" ] || cat "$TMPDIR/failures"
awk '{ passed += $1; failed += $2; skipped += $3 }
    END {
        printf "%d passed, %d failed%s\n", passed, failed, skipped ? ", " skipped " skipped" : ""
        exit (failed > 0)
    }' "$TMPDIR/counts"
