#!/bin/sh
# Usage: fetch-sshd.sh FOLDER
#
# Where the system has no sshd, unpacks Debian's into FOLDER for the demo and the tests. Installing
# the package would start a service, so this installs nothing, and needs no root.
set -eu

if [ $# -ne 1 ]; then
    echo "usage: $0 FOLDER" >&2
    exit 2
fi
folder=$1
for sshd in /usr/sbin/sshd /usr/bin/sshd /usr/local/sbin/sshd "$folder/usr/sbin/sshd"; do
    [ ! -x "$sshd" ] || exit 0
done
if ! command -v apt-get >/dev/null || ! command -v dpkg >/dev/null; then
    echo "Missing: sshd. Install OpenSSH's server; its service need not run." >&2
    exit 1
fi

echo "There is no sshd here: unpacking Debian's openssh-server into $folder. Nothing is installed."
umask 022
mkdir -p "$(dirname "$folder")"
work=$(cd "$(mktemp -d "$folder.XXXXXX")" && pwd)
trap 'rm -rf "$work"' EXIT
trap 'exit 130' HUP INT TERM

apt_here() {
    (cd "$work" && apt-get -qq -o APT::Sandbox::User="$(id -un)" "$@")
}

# The system's package lists may be missing or stale, and only root can refresh them.
if ! apt_here download openssh-server 2>/dev/null; then
    mkdir -p "$work/lists/partial" "$work/cache"
    set -- -o Dir::State::Lists="$work/lists" -o Dir::Cache="$work/cache"
    apt_here "$@" update
    apt_here "$@" download openssh-server
fi
dpkg -x "$work"/openssh-server_*.deb "$work/unpacked"

lacking=$(ldd "$work/unpacked/usr/sbin/sshd" | awk '/not found/ { print $1 }' | xargs)
if [ -n "$lacking" ]; then
    echo "That sshd needs libraries that are missing: $lacking" >&2
    echo "Install them; 'apt-cache depends openssh-server' names their packages." >&2
    exit 1
fi
mv -T "$work/unpacked" "$folder"
