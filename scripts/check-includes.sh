#!/bin/sh
# Checks which folder includes which (CONTRIBUTING.md has the table), and that SQLite and
# evhttp stay in the one folder that each belongs to.
set -eu
cd "$(dirname "$0")/.."
status=0

report() {
    if [ -n "$2" ]; then
        printf '%s:\n%s\n' "$1" "$2" >&2
        status=1
    fi
}

# may_include FOLDER ALLOWED-PREFIXES
may_include() {
    report "$1 may include only $2" \
        "$(grep -rnE '^#include "' "$1" | grep -vE "#include \"($2)/[^.]" || true)"
}

# only_in PATTERN PATHS
only_in() {
    report "$1 belongs in $2" \
        "$(grep -rnE "^#include [<\"]$1" agent api base connect import portal tui widgets |
            grep -vE "^($2)" || true)"
}

# A program's `layers` file has one layer on each line, top first, as path prefixes. A file may
# include those of its own layer and of lower ones. The longest prefix that matches counts.
points_down() {
    report "$1 has includes that point up, or files with no layer (see $1/layers)" "$(
        grep -rnE "^#include \"$1/" "$1" --include='*.[ch]' | awk -F '[:"]' '
        function layer(path,    prefix, best) {
            for (prefix in depth)
                if (index(path, prefix) == 1 && length(prefix) > length(best)) best = prefix
            return best == "" ? 0 : depth[best]
        }
        FILENAME != "-" {
            sub(/#.*/, "")
            for (i = split($0, words, " "); i > 0; i--) depth[words[i]] = FNR
            next
        }
        !layer($1) || layer($4) < layer($1)' "$1/layers" -
    )"
}

for layers in */layers; do
    [ ! -e "$layers" ] || points_down "${layers%/layers}"
done

report "a folder may have at most 30 .c files" "$(
    find agent api base connect demo import portal tests tui widgets -name '*.c' |
        sed 's|/[^/]*$||' | sort | uniq -c | awk '$1 > 30'
)"

may_include base 'base'
may_include api/model 'api/model|base'
may_include api 'api|base'
may_include widgets 'widgets|base'
may_include import 'import|api/model|base'
may_include tui 'tui|widgets|import|api|base'
may_include connect 'connect|api|base'
may_include agent 'agent|api|base'
may_include portal 'portal|api/model|api/audit|base'

only_in 'sqlite3\.h' 'portal/db/'
only_in 'event2/' 'portal/server/|portal/jobs/(pool|scheduler)\.[ch]'
only_in '(n?curses\.h|readline/)' 'widgets/'
only_in 'cjose/' 'portal/oidc/'
only_in 'curl/' 'base/'

exit $status
