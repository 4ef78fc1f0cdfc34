#!/bin/sh
# Usage: embed-migrations.sh FOLDER/001.sql FOLDER/002.sql ...
#
# Prints the files as the members of a C array, one string each. Their numbers must have no gap.
set -eu
export LC_ALL=C

number=0
for file in "$@"; do
    number=$((number + 1))
    expected=$(printf '%03d.sql' "$number")
    if [ "${file##*/}" != "$expected" ]; then
        echo "$file: migrations are numbered without gaps, so this one must be $expected" >&2
        exit 1
    fi
    # A question mark is escaped, since two of them could start a trigraph.
    echo '(""'
    sed 's/[\\"?]/\\&/g; s/.*/"&\\n"/' "$file"
    echo '),'
done
