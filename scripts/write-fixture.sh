#!/bin/sh
# Usage: scripts/write-fixture.sh BIN_DIR
# Has those programs run a small organisation on loopback, and saves the files that they leave, but
# for keys, in tests/formats/N for the store's format N. One that is there already is never replaced.
set -eu

if [ $# -ne 1 ]; then
    echo "usage: $0 BIN_DIR" >&2
    exit 2
fi
PATH=$(cd "$1" && pwd):$PATH
formats=$(cd "$(dirname "$0")/../tests/formats" && pwd)
work=$(mktemp -d)
started=
trap 'kill $started 2>/dev/null || :; wait; rm -rf "$work"' EXIT
trap 'exit 130' HUP INT TERM
cd "$work"
export HOME="$work" XDG_CONFIG_HOME="$work/config" XDG_STATE_HOME="$work/state"

# Prints what follows "listening on" in that log.
address_in() {
    for _ in $(seq 300); do
        sed -n 's/.*listening on \([^ "]*\).*/\1/p' "$1" | grep . && return
        sleep 0.1
    done
    cat "$1" >&2
    return 1
}

member() {
    sed -n "s/.*\"$1\": *\"\([^\"]*\)\".*/\1/p"
}

enroll() {
    sandbox-admin users invite "$1" -o json | member code |
        sandbox-connect --dir "$2" enroll --portal "$url" --ca portal/admin/ca.pem --invite - \
            --name "$2" --serial "$3"
}

# With every key set, so that a build which has lost one fails.
spell_out() {
    sed -n 's/^#*\([a-z_0-9]* =\)/\1/p' "$1"
}

sandbox-portal init --dir portal --admin root@example.com >/dev/null
format=$(sqlite3 portal/portal.db 'PRAGMA user_version')
if [ -e "$formats/$format" ]; then
    echo "$0: tests/formats/$format is there already" >&2
    exit 1
fi

sandbox-portal serve --dir portal --listen 127.0.0.1:0 2>portal.log &
portal=$! started=$!
url=$(address_in portal.log)
sandbox-admin context add prod --portal "$url" --ca portal/admin/ca.pem \
    --cert portal/admin/cert.pem --key portal/admin/key.pem
sandbox-admin context use prod

sandbox-admin users add maria@example.com --name 'Μαρία Παπαδοπούλου' --team Risk --project sbx-maria
sandbox-admin users add bob@example.com --team Risk
enroll maria@example.com laptop C02KEPT
enroll maria@example.com lost C02LOST
enroll bob@example.com held C02HELD
sandbox-admin admins request --key oncall.pem |
    sandbox-admin admins add oncall@example.com --role security --csr - >/dev/null
sandbox-admin admins revoke oncall@example.com --yes

# Nothing connects to that address: the agent takes any free port.
sandbox-admin vms add box --user maria@example.com --address 127.0.0.1:2222 -o json | member token |
    sandbox-agent join --dir agent --portal "$url" --ca portal/admin/ca.pem --token -
sandbox-agent run --dir agent --listen 127.0.0.1:0 --ephemeral 2>agent.log &
agent=$! started="$started $!"
address_in agent.log
sandbox-admin devices revoke lost --reason stolen --yes
sandbox-admin devices hold held --yes

sandbox-admin users suspend bob@example.com --yes
sandbox-admin vms egress box named example.com
sandbox-admin spend budget 500 --team Risk --currency USD
sandbox-admin spend import - <<'END'
billing_account_id,currency,service.description,sku.description,project.id,invoice.month,usage_start_time,export_time,cost,credits
A1,USD,Compute Engine,E2 Instance Core,sbx-maria,202608,2026-08-05 12:00:00 UTC,2026-08-06 12:00:00 UTC,12.34,[]
END

mkdir -p out/laptop out/agent out/staff
spell_out agent/agent.conf >out/agent/agent.conf
cp agent/*.json out/agent
kill "$agent" && wait "$agent"
sandbox-admin audit verify --checkpoint out/staff/checkpoint.json
for list in users devices admins vms; do
    sandbox-admin "$list" list -o json >"out/$list.json"
done
sandbox-admin spend report --month 2026-08 --by project -o json >out/spend.json
kill "$portal" && wait "$portal"

{
    sqlite3 portal/portal.db .dump
    sqlite3 portal/portal.db "SELECT printf('PRAGMA application_id = %d; PRAGMA user_version = %d;',
        application_id, user_version) FROM pragma_application_id, pragma_user_version"
} >out/store.sql
spell_out portal/portal.conf >out/portal.conf
cp portal/admin/ca.pem out
cp laptop/*.conf out/laptop
cp config/sandbox-admin/config config/sandbox-admin/contexts/prod/context.conf out/staff
sed -i "s|$url|https://127.0.0.1:8443|; s|$work|@FOLDER@|" out/*/*.conf
chmod -R a+rX out
mv out "$formats/$format"
echo "Wrote tests/formats/$format."
