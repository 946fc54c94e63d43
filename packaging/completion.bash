# Bash completion for reprise. Commands and options come from its help.

_reprise() {
    local word=$2 previous=$3 choices i
    for ((i = 2; i < COMP_CWORD; i++)); do
        if [[ ${COMP_WORDS[i]} == -- ]]; then
            ((i + 1 < COMP_CWORD)) || mapfile -t COMPREPLY < <(compgen -c -- "$word")
            return
        fi
    done
    if ((COMP_CWORD == 1)); then
        choices=$("$1" --help | awk '$1 == "reprise" { print $2 }')
    elif [[ $previous == --clock ]]; then
        choices='real virtual'
    elif [[ $previous == --policy ]]; then
        choices=$("$1" record --policy '' 2>&1 | awk 'NR > 1 { print $1 }')
    elif [[ $word == -* ]]; then
        choices=$("$1" "${COMP_WORDS[1]}" --help 2>/dev/null | grep -Eo '^  --?[a-z-]+')
    fi
    mapfile -t COMPREPLY < <(compgen -W "${choices-}" -- "$word")
}

complete -o default -F _reprise reprise
