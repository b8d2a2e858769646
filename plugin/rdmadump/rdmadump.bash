# Bash completion for rdmadump.
# SPDX-License-Identifier: GPL-2.0-or-later

_rdmadump() {
    local cur=${COMP_WORDS[COMP_CWORD]} prev=${COMP_WORDS[COMP_CWORD - 1]} i help valued
    # Which options there are depends on the build, so they are taken from its help.
    help=$("${COMP_WORDS[0]}" --help)
    valued=" $(sed -nE 's/^ +((-[a-zA-Z]), )?(--[a-z-]+) [A-Z].*/\2 \3/p' <<<"$help" | tr '\n' ' ')"

    # From the command's name on, the completion is the command's own.
    for ((i = 1; i < COMP_CWORD; i++)); do
        case ${COMP_WORDS[i]} in
        --)
            _command_offset $((i + 1))
            return
            ;;
        -*)
            if [[ $valued == *" ${COMP_WORDS[i]} "* ]]; then
                [[ ${COMP_WORDS[i + 1]} == = ]] && ((i++))
                ((i++))
            fi
            ;;
        *)
            _command_offset "$i"
            return
            ;;
        esac
    done

    case $prev in
    -w | --write | -r | --read)
        compopt -o filenames 2>/dev/null
        mapfile -t COMPREPLY < <(compgen -f -- "$cur")
        ;;
    -e | -x | --verbs | --exclude)
        mapfile -t COMPREPLY < <(compgen -P "${cur%"${cur##*,}"}" \
            -W "$("${COMP_WORDS[0]}" --list-verbs)" -- "${cur##*,}")
        ;;
    *)
        if [[ $valued == *" $prev "* ]]; then
            return
        elif [[ $cur == -* ]]; then
            mapfile -t COMPREPLY < <(compgen -W "$(grep -oE -- '--[a-z][a-z-]+' <<<"$help")" -- "$cur")
        else
            _command_offset "$COMP_CWORD"
        fi
        ;;
    esac
}
complete -F _rdmadump rdmadump
