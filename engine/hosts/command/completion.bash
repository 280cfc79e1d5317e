# Completes gcm's commands, flags and metrics from its own help, and otherwise file names.
_gcm() {
  local gcm=${COMP_WORDS[0]/#\~\//$HOME/} command=${COMP_WORDS[1]} choices=
  local word=${COMP_WORDS[COMP_CWORD]} previous=${COMP_WORDS[COMP_CWORD - 1]}
  if [[ $previous == -- ]]; then
    choices=$(compgen -c -- "$word")
  elif [[ " ${COMP_WORDS[*]:0:COMP_CWORD} " == *' -- '* ]]; then
    choices= # the recorded command's own arguments
  elif ((COMP_CWORD == 1)); then
    choices=$("$gcm" --help | sed -n '/^Commands:/,/^$/s/^  *\([a-z]*\) .*/\1/p')
  elif [[ $word == -* ]]; then
    choices=$("$gcm" "$command" --help 2>/dev/null | sed -n 's/^   \(-[a-z], \)\{0,1\}\(--[a-z-]*\).*/\2/p')
  elif [[ $previous == --by ]]; then
    choices='process iteration 1s 1m'
  elif [[ $previous == --for || ($command == @(run|watch|list|compare) && $previous != -*) ]]; then
    choices=$("$gcm" list | cut -d' ' -f1)
  fi
  mapfile -t COMPREPLY < <(compgen -W "$choices" -- "$word")
}
complete -o default -F _gcm gcm
