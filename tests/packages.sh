#!/bin/bash
# Usage: tests/packages.sh TARBALL DEB_FOLDER     `make check-packages` runs it
# Checks what `make dist`, `make deb` and `make install` give. It installs nothing on this machine.
set -u
shopt -s inherit_errexit
unset MAKEFLAGS MAKELEVEL BUILD

if [ $# -ne 2 ]; then
    echo "usage: $0 TARBALL DEB_FOLDER" >&2
    exit 2
fi
tarball=$(realpath "$1")
debs=$(realpath "$2")
release=$(basename "$tarball" .tar.gz)
built=$debs/work/$release
programs=(sandbox-{admin,connect,portal,agent,demo})
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
root=$work/root
for program in "${programs[@]}"; do
    dpkg -x "$debs/${program}"_*.deb "$root" || exit
done

same() {
    [ "$1" = "$2" ] || { printf 'expected: %s\n     got: %s\n' "$2" "$1" && false; }
}

# Fails if its input has a match.
none() {
    same "$(grep -E "$1" || true)" ""
}

the_tarball_makes_itself_again_without_git() {
    umask 077
    tar -xzf "$tarball" --touch --no-same-permissions
    [ ! -e "$release/.git" ]
    touch "$release/stray.pem"
    TZ=Asia/Tokyo make -C "$release" dist
    cmp "$tarball" "$release/build/$release.tar.gz"
}

lintian_has_no_error_or_warning() {
    lintian --allow-root --fail-on error,warning "$debs"/*.deb
}

each_package_has_its_program_page_and_completions() {
    for program in "${programs[@]}"; do
        dpkg -x "$debs/${program}"_*.deb "$program"
        same "$(ls "$program/usr/bin")" "$program"
        same "$("$program/usr/bin/$program" --version)" \
            "$program $(dpkg-deb --field "$debs/${program}"_*.deb Version | sed 's/[+~].*//')"
        ls "$program"/usr/share/{man/man1/"$program".1.gz,zsh/vendor-completions/_"$program"} \
            "$program/usr/share/bash-completion/completions/$program"
    done
}

no_package_starts_a_service_or_can_delete_data() {
    [ ! -e "$root/var" ]
    [ ! -e "$root/etc" ]
    for deb in "$debs"/*.deb; do
        dpkg-deb --ctrl-tarfile "$deb" | tar -xO | grep -v '^\s*#' >scripts
        none '(systemctl|deb-systemd-invoke).*start|\b(rm|userdel|deluser|systemd-tmpfiles) ' <scripts
        dpkg-deb --field "$deb" Pre-Depends Depends Recommends | none 'openssh-(sftp-)?server'
    done
}

laptops_get_no_server_library_and_only_the_console_gets_readline() {
    readelf --dynamic "$root"/usr/bin/sandbox-{admin,connect,agent} | none 'event|sqlite|cjose'
    readelf --dynamic "$root"/usr/bin/sandbox-{connect,portal,agent,demo} | none readline
}

programs_are_hardened_whatever_cflags_is() {
    "$built/scripts/check-hardening.sh" "$root"/usr/bin/*
    make -j2 -C "$built" BUILD="$PWD" CFLAGS=-g LDFLAGS=-s "$PWD/bin/sandbox-connect"
    "$built/scripts/check-hardening.sh" bin/sandbox-connect
}

the_hardening_check_can_fail() {
    echo 'int main(void) { char big[9000]; return *big = 0; }' |
        cc -x c -o soft - -no-pie -fno-stack-protector -fno-stack-clash-protection \
            -Wl,-z,norelro,-z,lazy,-z,execstack
    "$built/scripts/check-hardening.sh" soft 2>lacks && return 1
    for what in PIE RELRO BIND_NOW NX FORTIFY 'stack protector'; do
        grep -x "soft lacks $what" lacks
    done
    [ "$(uname -m)" != x86_64 ] || same "$(grep -cE 'CET|stack clash' lacks)" 2
}

# The thresholds are tenths of systemd's exposure score.
units_are_valid_and_confined() {
    make -C "$built" install-sandbox-{portal,agent} PREFIX="$PWD"
    cd lib/systemd/system
    systemd-analyze verify --man=no ./sandbox-portal.service ./sandbox-agent@.service 2>&1 |
        none sandbox-
    systemd-analyze security --offline=true --threshold=17 ./sandbox-portal.service
    systemd-analyze security --offline=true --threshold=66 ./sandbox-agent@.service
}

uninstall_removes_what_install_put_and_no_more() {
    umask 077
    make -C "$built" install-client DESTDIR="$PWD/a stage" PREFIX=/opt/x
    same "$(cd "a stage/opt/x/bin" && echo *)" "sandbox-admin sandbox-connect"
    make -C "$built" install DESTDIR="$PWD/a stage" PREFIX=/opt/x
    grep '^ExecStart=/opt/x/bin/sandbox-portal ' "a stage/opt/x/lib/systemd/system/"*
    same "$(find "a stage" ! -perm -o=r)" ""
    touch "a stage/opt/x/bin/another"
    make -C "$built" uninstall DESTDIR="$PWD/a stage" PREFIX=/opt/x
    same "$(find "a stage" ! -type d)" "a stage/opt/x/bin/another"
}

bash_offers() {
    # shellcheck source=/dev/null
    . "$root/usr/share/bash-completion/completions/$1"
    COMP_WORDS=("$@") COMP_CWORD=$(($# - 1))
    (set +e && PATH=$root/usr/bin:$PATH _sandbox_program "$1" "${*: -1}" "${*: -2:1}" &&
        echo "${COMPREPLY[*]}")
}

bash_completes_commands_and_their_own_options() {
    same "$(bash_offers sandbox-connect ss)" "ssh ssh-config"
    same "$(bash_offers sandbox-connect --dir x renew --i)" "--if-due --install"
    same "$(bash_offers sandbox-connect ssh --t)" --tty
    same "$(bash_offers sandbox-agent join --token '')" ""
    same "$(bash_offers sandbox-demo --de)" --devices
}

# Types the text and a Tab into an interactive zsh, and prints the line that results.
zsh_completes() {
    # shellcheck disable=SC2016 # zsh expands these
    PATH=$root/usr/bin:$PATH timeout 60 zsh -fc 'zmodload zsh/zpty; zpty shell zsh -fi
        zpty -w shell "fpath=(${(q)1} \$fpath); autoload compinit; compinit -uD; bindkey -e"
        zpty -w shell "$2"$'\''\t\C-aprint -r -- >line \C-e; exit'\''
        zpty -r shell >/dev/null; cat line' - "$root/usr/share/zsh/vendor-completions" "$1"
}

zsh_does_too() {
    same "$(zsh_completes 'sandbox-agent jo')" "sandbox-agent join"
    same "$(zsh_completes 'sandbox-connect renew --if')" "sandbox-connect renew --if-due"
    same "$(zsh_completes 'sandbox-portal serve --li')" "sandbox-portal serve --listen"
    same "$(zsh_completes 'sandbox-admin devices rev')" "sandbox-admin devices revoke"
}

# Leaves the demo from that folder of programs serving, until the test ends.
start_demo() {
    coproc DEMO { exec "$1/sandbox-demo" --temporary --dir demo --listen 127.0.0.1:0 "${@:2}"; }
    trap 'kill $DEMO_PID; wait' EXIT
    read -r -u "${DEMO[0]}" line
    same "$line" ready
}

an_installed_demo_has_its_ssh_sessions() {
    start_demo "$root/usr/bin" --fetch-sshd
    "$root/usr/bin/sandbox-connect" --dir demo/laptops/maria-mbp ssh -- whoami >answer </dev/null
    same "$(cat answer)" sandbox
}

the_demo_fetches_nothing_unasked() {
    cp -R "$root/usr" .
    printf '#!/bin/sh\ntouch ran\n' >usr/libexec/sandbox-demo/fetch-sshd
    (start_demo usr/bin)
    [ ! -e ran ]
    (start_demo usr/bin --fetch-sshd)
    [ -e ran ]
}

passed=0
failed=0
for test in the_tarball_makes_itself_again_without_git lintian_has_no_error_or_warning \
    each_package_has_its_program_page_and_completions \
    no_package_starts_a_service_or_can_delete_data \
    laptops_get_no_server_library_and_only_the_console_gets_readline \
    programs_are_hardened_whatever_cflags_is the_hardening_check_can_fail \
    units_are_valid_and_confined uninstall_removes_what_install_put_and_no_more \
    bash_completes_commands_and_their_own_options zsh_does_too \
    an_installed_demo_has_its_ssh_sessions the_demo_fetches_nothing_unasked; do
    [[ $test == *"${ONLY-}"* ]] || continue
    mkdir "$work/$test"
    # Not as a condition, where bash would ignore -e.
    (set -e && cd "$work/$test"; "$test") >"$work/log" 2>&1 </dev/null
    status=$?
    if [ $status -eq 0 ]; then
        passed=$((passed + 1))
        echo "ok      $test"
    else
        failed=$((failed + 1))
        echo "FAILED  $test" && cat "$work/log"
    fi
done
echo "$passed passed, $failed failed"
[ $failed -eq 0 ] && [ $passed -gt 0 ]
