# Completion of fsctl's commands, options and files. It never calls the daemon.
# shellcheck shell=bash

# Offers those of the arguments that begin as the word at the cursor does.
_fsctl_offer() {
    mapfile -t COMPREPLY < <(compgen -W "$*" -- "$cur")
}

# Sets `command` to the words of a command's name that come before the cursor.
_fsctl_find_command() {
    local i
    for ((i = 1; i < cword; i++)); do
        if [[ ${parameters['*']} == *"${words[i]}="* && ${words[i]} == --* ]]; then
            ((i++))
        elif [[ ${words[i]} != -* && ${words[i]} != help ]]; then
            command+=${command:+ }${words[i]}
            [[ ${parameters[$command]+known} ]] && return
        fi
    done
}

_fsctl_offer_next_word() {
    local name offers=()
    [[ $command || " ${words[*]:0:cword} " == *" help "* ]] || offers=(help)
    for name in "${!parameters[@]}"; do
        if [[ $name != '*' && $name == "${command:+$command }"* ]]; then
            name=${name#"${command:+$command }"}
            offers+=("${name%% *}")
        fi
    done
    _fsctl_offer "${offers[@]}"
}

_fsctl() {
    # By command, with * for all. "=" is a value, and "=/" a file, of an option or by position.
    local -A parameters=(
# insert completions
    )
    # shellcheck disable=SC2034 # _init_completion sets split
    local cur prev words cword split command=
    _init_completion -s -n : || return
    _fsctl_find_command

    local accepted=" ${parameters['*']}${parameters[${command:-none}]-}"
    if [[ $prev == --* && $accepted == *" $prev=/ "* ]]; then
        _filedir
    elif [[ $prev == --* && $accepted == *" $prev= "* ]]; then
        return
    elif [[ $cur == -* ]]; then
        _fsctl_offer "${accepted//[=\/]/}"
    elif [[ ! ${parameters[${command:-none}]+known} ]]; then
        _fsctl_offer_next_word
    elif [[ $accepted == *" =/ "* ]]; then
        _filedir
    fi
}

complete -F _fsctl fsctl
