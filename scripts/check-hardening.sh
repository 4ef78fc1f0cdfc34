#!/bin/sh
# Usage: check-hardening.sh PROGRAM...
# Looks in each ELF program, stripped or not, for what mk/hardening.mk should have put there.
set -eu
export LC_ALL=C

if [ $# -eq 0 ]; then
    echo "usage: $0 PROGRAM..." >&2
    exit 2
fi
facts=$(mktemp)
trap 'rm -f "$facts"' EXIT
status=0

# expect WHAT PATTERN [COMPARISON COUNT]
expect() {
    if test "$(grep -cE "$2" "$facts")" "${3:--ge}" "${4:-1}"; then
        found="$found, $1"
    else
        echo "$program lacks $1" >&2
        status=1
    fi
}

for program; do
    readelf --wide --file-header --segments --dynamic --dyn-syms "$program" >"$facts"
    objdump --disassemble --no-show-raw-insn "$program" | grep -v 'sub  *.0x1000,%rsp' >>"$facts"
    found=
    expect PIE 'FLAGS_1.* PIE'
    expect RELRO GNU_RELRO
    expect BIND_NOW 'BIND_NOW|FLAGS_1.* NOW'
    expect NX 'GNU_STACK.* RW +0'
    expect FORTIFY ' UND __[a-z]+_chk@'
    expect 'stack protector' ' UND __stack_chk_fail'
    if grep -q 'Machine:.*X86-64' "$facts"; then
        # With probes a frame grows a page at a time, and those steps were left out above.
        expect 'stack clash protection' 'sub +.0x[0-9a-f]{4,8},%rsp' -eq 0
        # The C library's start-up code has a few landing pads of its own.
        expect CET endbr64 -ge 20
    fi
    echo "${program##*/}:${found#,}"
done
exit $status
