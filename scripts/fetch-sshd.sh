#!/bin/sh
# Usage: fetch-sshd.sh FOLDER
#
# Where the system has no sshd, unpacks Debian's into FOLDER for the demo and the tests. Installing
# the package would start a service, so this installs nothing, and needs no root. An installed demo
# runs this for --fetch-sshd.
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

echo "There is no sshd here, so apt is fetching one. Nothing is installed or started."
umask 022
mkdir -p "$(dirname "$folder")"
work=$(cd "$(mktemp -d "$folder.XXXXXX")" && pwd)
trap 'rm -rf "$work"' EXIT
trap 'exit 130' HUP INT TERM

apt_here() {
    (cd "$work" && apt-get -qq -o APT::Sandbox::User="$(id -un)" \
        -o Acquire::Retries=0 -o Acquire::http::Timeout=10 "$@")
}

# The system's package lists may be missing or stale, and only root can refresh them.
if ! apt_here download openssh-server openssh-sftp-server 2>/dev/null; then
    mkdir -p "$work/lists/partial" "$work/cache"
    set -- -o Dir::State::Lists="$work/lists" -o Dir::Cache="$work/cache"
    apt_here "$@" update
    apt_here "$@" download openssh-server openssh-sftp-server
fi
for package in "$work"/*.deb; do
    dpkg -x "$package" "$work/unpacked"
done

lacking=$(ldd "$work/unpacked/usr/sbin/sshd" | awk '/not found/ { print $1 }' | xargs)
if [ -n "$lacking" ]; then
    echo "That sshd needs libraries that are missing: $lacking" >&2
    echo "Install them; 'apt-cache depends openssh-server' names their packages." >&2
    exit 1
fi
mv -T "$work/unpacked" "$folder"
