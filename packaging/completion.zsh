#compdef @PROGRAM@
# zsh completion for @PROGRAM@. It reads the commands and options from --help on each Tab.
local program=${${(Q)words[1]}/#\~\//$HOME/} line verb section action MATCH MBEGIN MEND
local -a verbs specs match mbegin mend

for line in ${(f)"$(command $program --help 2>/dev/null)"}; do
    if [[ $line == "$program:t "[a-z]* ]]; then
        section=${${=line}[2]}
        verbs+=($section)
        (( ! ${words[2,CURRENT-1][(Ie)$section]} )) || verb=$section
    elif [[ $line == Options ]]; then
        section=
    elif [[ $section == (|$verb) && $line =~ '^  (-., )?(--[a-z-]+) ([A-Z:]*) *(.*)' ]]; then
        action=' '
        [[ $match[3] != DIR ]] || action='_files -/'
        [[ $match[3] != FILE ]] || action=_files
        specs+=("*$match[2]${match[3]:+=}[${match[4]//[][]/}]${match[3]:+:${match[3]//:/\\:}:$action}")
    fi
done
_arguments -S $specs ${verbs:+"1:command:($verbs)"}
