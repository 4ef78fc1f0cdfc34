# bash completion for @PROGRAM@. It reads the commands and options from --help on each Tab.
# shellcheck shell=bash
_sandbox_program() {
    local program=${1/#\~\//$HOME/} word=$2 before=$3 line verb='' section=''
    local -a fields verbs=() options=()
    COMPREPLY=()
    while IFS= read -r line; do
        read -ra fields <<<"$line"
        if [[ $line == "${program##*/} "[a-z]* ]]; then
            section=${fields[1]}
            verbs+=("$section")
            [[ " ${COMP_WORDS[*]:1:COMP_CWORD-1} " != *" $section "* ]] || verb=$section
        elif [[ $line == Options ]]; then
            section=
        elif [[ (! $section || $section == "$verb") && $line =~ ^\ \ (-.,\ )?(--[a-z-]+)\ ([A-Z]*) ]]; then
            options+=("${BASH_REMATCH[2]}")
            if [[ $before == "${BASH_REMATCH[2]}" && ${BASH_REMATCH[3]} ]]; then
                [[ ${BASH_REMATCH[3]} != @(DIR|FILE) ]] || compopt -o default 2>/dev/null
                return 0
            fi
        fi
    done < <(command "$program" --help 2>/dev/null)

    [[ $word == -* || $verb || ${#verbs[@]} == 0 ]] || options=("${verbs[@]}")
    mapfile -t COMPREPLY < <(compgen -W "${options[*]}" -- "$word")
}
complete -F _sandbox_program @PROGRAM@
