# shellcheck shell=bash
# Completion for bash. The program itself says what may follow.

_fanin() {
  local answer
  mapfile -t answer < <("${1/#\~/$HOME}" __complete "${COMP_WORDS[@]:1:COMP_CWORD-1}" "$2" 2>/dev/null)
  COMPREPLY=()
  case ${answer[0]-} in
  files) compopt -o default ;;
  folders) compopt -o dirnames ;;
  words) answer=("${answer[@]:1}") && COMPREPLY=("${answer[@]%%$'\t'*}") ;;
  esac
}

complete -F _fanin fanin
