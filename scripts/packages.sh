#!/bin/sh
# Usage: packages.sh [--check] GROUP...
#
# Finds what the groups need and this machine lacks. On Debian it says so and installs it; with
# --check, or on any other system, it only names it. No package here starts a service.
#
# The groups are in the first column below. "build" includes "client".
set -eu

# group, how to look for it, what to look for, Debian package
needs() {
    cat <<'END'
client compiler cc gcc libc6-dev
client program make make
client program ar binutils
client program pkg-config pkg-config
client library ncursesw libncurses-dev
client library readline libreadline-dev
client library libcurl libcurl4-openssl-dev
client library libssl libssl-dev
client library jansson libjansson-dev
client library libutf8proc libutf8proc-dev
client library zlib zlib1g-dev
client header csv.h libcsv-dev
client header http_parser.h libhttp-parser-dev
build library libevent_openssl libevent-dev
build library sqlite3 libsqlite3-dev
build library cjose libcjose-dev
run program ssh openssh-client
run program bwrap bubblewrap
run package libwrap0 libwrap0
test library cmocka libcmocka-dev
test library vterm libvterm-dev
test library yaml-0.1 libyaml-dev
test program openssl openssl
test program curl curl
test program /usr/sbin/nft nftables
test program tmux tmux
test program faketime faketime
test program bash bash
test program zsh zsh
test program softhsm2-util softhsm2
test program pkcs11-tool opensc
test package libengine-pkcs11-openssl libengine-pkcs11-openssl
test program setpriv util-linux
test program node nodejs
test program npm npm
test file /usr/share/zoneinfo/Europe/Athens tzdata
bench program fzf fzf
bench program lnav lnav
bench program sqlite3 sqlite3
fuzz program clang clang
fuzz package libclang-rt-dev libclang-rt-dev
lint program clang-format clang-format
lint program clang-tidy clang-tidy
lint program shellcheck shellcheck
lint program mandoc mandoc
clone program git git
deb package build-essential build-essential
deb program dh debhelper
check-packages program lintian lintian
check-packages program zsh zsh
check-packages program systemd-analyze systemd
END
}

present() {
    case $1 in
    compiler) echo '#include <stdio.h>' | ${CC:-cc} -E - ;;
    header) echo "#include <$2>" | ${CC:-cc} -E - ;;
    program) command -v "$2" ;;
    library) "${PKG_CONFIG:-pkg-config}" --exists "$2" ;;
    file) test -e "$2" ;;
    # What Debian's sshd needs beside it. Elsewhere, the system's own sshd brings that.
    package) [ ! -e /etc/debian_version ] || dpkg -s "$2" | grep -q '^Status: .* installed' ;;
    esac >/dev/null 2>&1
}

# Prints "what package" for each thing that is missing.
missing() {
    needs | while read -r group kind what packages; do
        case " $* " in
        *" $group "*) present "$kind" "$what" || echo "$what $packages" ;;
        esac
    done
}

check_only=false
if [ "${1-}" = --check ]; then
    check_only=true
    shift
fi
groups=$(needs | cut -d' ' -f1 | sort -u | xargs)
for group in "${@:-}"; do
    case " $groups " in
    *" $group "*) ;;
    *)
        echo "usage: $0 [--check] GROUP...     groups: $groups" >&2
        exit 2
        ;;
    esac
done

case " $* " in
*" build "*) lacking=$(missing client "$@") ;;
*) lacking=$(missing "$@") ;;
esac
[ -n "$lacking" ] || exit 0
names=$(echo "$lacking" | cut -d' ' -f1 | xargs)
packages=$(echo "$lacking" | cut -d' ' -f2- | xargs)

as_root=
[ "$(id -u)" = 0 ] || as_root=sudo
if $check_only || [ ! -e /etc/debian_version ] || ! present program "${as_root:-apt-get}"; then
    echo "Missing: $names" >&2
    echo "Install them, with their headers. On Debian, as root:" >&2
    echo "  apt-get install $packages" >&2
    exit 1
fi

echo "Installing the Debian packages that are missing: $packages"
$as_root apt-get update -qq
# shellcheck disable=SC2086 # one word per package
$as_root env DEBIAN_FRONTEND=noninteractive NEEDRESTART_SUSPEND=1 \
    apt-get install -qq -y --no-install-recommends $packages </dev/null
exec "$0" --check "$@"
