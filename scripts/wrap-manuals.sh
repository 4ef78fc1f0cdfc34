#!/bin/sh
# Usage: wrap-manuals.sh PAGE...
# Breaks the text lines that mandoc finds too long. The pages read as they did.
set -eu

for page; do
    wrapped=$(LC_ALL=C awk '
        /^\.Bd -(literal|unfilled)/ { literal = 1 }
        /^\.Ed/ { literal = 0 }
        {
            while (!literal && !/^\./ && length($0) > 80 && match(substr($0, 1, 81), /^.*[^\\ ] /)) {
                print substr($0, 1, RLENGTH - 1)
                $0 = substr($0, RLENGTH + 1)
                if (/^[.\047]/)
                    $0 = "\\&" $0
            }
            print
        }' "$page")
    printf '%s\n' "$wrapped" >"$page"
done
