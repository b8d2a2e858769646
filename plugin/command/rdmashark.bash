# Bash completion for rdmashark.
# SPDX-License-Identifier: GPL-2.0-or-later

_rdmashark() {
    local cur=${COMP_WORDS[COMP_CWORD]} prev=${COMP_WORDS[COMP_CWORD - 1]} i
    COMPREPLY=()

    # From the command's name on, the completion is the command's own.
    for ((i = 1; i < COMP_CWORD; i++)); do
        if [[ ${COMP_WORDS[i]} == -- ]]; then
            _command_offset $((i + 1))
            return
        fi
    done

    case $prev in
    --ignore)
        mapfile -t COMPREPLY < <(compgen -P "${cur%"${cur##*,}"}" \
            -W "$("${COMP_WORDS[0]}" --list-kinds)" -- "${cur##*,}")
        ;;
    --ca)
        mapfile -t COMPREPLY < <(compgen -W "$(ls /sys/class/infiniband 2>/dev/null)" -- "$cur")
        ;;
    -p | --pid | -o | --preference | --port | --m-key | --readings | --interval) ;;
    *)
        if [[ $cur == -* ]]; then
            mapfile -t COMPREPLY < <(compgen -W \
                "$("${COMP_WORDS[0]}" --help | grep -o -- '--[a-z-]*' | sort -u)" -- "$cur")
        else
            compopt -o filenames 2>/dev/null
            mapfile -t COMPREPLY < <(compgen -f -- "$cur")
        fi
        ;;
    esac
}
complete -F _rdmashark rdmashark
