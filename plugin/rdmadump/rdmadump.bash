# Bash completion for rdmadump.
# SPDX-License-Identifier: GPL-2.0-or-later

_rdmadump() {
    local cur=${COMP_WORDS[COMP_CWORD]} prev=${COMP_WORDS[COMP_CWORD - 1]} i
    local options='--write --file-size --file-count --verbs --exclude --failures --data-path
        --redact-keys --host --max-stall --quiet --list-verbs --help --version'

    # From the command's name on, the completion is the command's own.
    for ((i = 1; i < COMP_CWORD; i++)); do
        case ${COMP_WORDS[i]} in
        --)
            _command_offset $((i + 1))
            return
            ;;
        -[wCWex] | --write | --file-size | --file-count | --verbs | --exclude | --host | --max-stall)
            [[ ${COMP_WORDS[i + 1]} == = ]] && ((i++))
            ((i++))
            ;;
        -*) ;;
        *)
            _command_offset "$i"
            return
            ;;
        esac
    done

    case $prev in
    -w | --write)
        compopt -o filenames 2>/dev/null
        mapfile -t COMPREPLY < <(compgen -f -- "$cur")
        ;;
    -e | -x | --verbs | --exclude)
        mapfile -t COMPREPLY < <(compgen -P "${cur%"${cur##*,}"}" \
            -W "$("${COMP_WORDS[0]}" --list-verbs)" -- "${cur##*,}")
        ;;
    -C | -W | --file-size | --file-count | --host | --max-stall) ;;
    *)
        if [[ $cur == -* ]]; then
            mapfile -t COMPREPLY < <(compgen -W "$options" -- "$cur")
        else
            _command_offset "$COMP_CWORD"
        fi
        ;;
    esac
}
complete -F _rdmadump rdmadump
