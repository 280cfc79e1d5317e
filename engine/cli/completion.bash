# Completes gcm's commands, flags and metrics from its own help, and otherwise file names.
_gcm() {
  local gcm=${COMP_WORDS[0]} command=${COMP_WORDS[1]} word=${COMP_WORDS[COMP_CWORD]} choices=
  if ((COMP_CWORD == 1)); then
    choices=$("$gcm" --help | sed -n '/^Commands:/,/^$/s/^  *\([a-z]*\) .*/\1/p')
  elif [[ $word == -* ]]; then
    choices=$("$gcm" "$command" --help 2>/dev/null | sed -n 's/^   \(-[a-z], \)\{0,1\}\(--[a-z-]*\).*/\2/p')
  elif [[ ${COMP_WORDS[COMP_CWORD - 1]} == --by ]]; then
    choices='process iteration 1s 1m'
  elif [[ $command == @(run|watch|list|compare) && ${COMP_WORDS[COMP_CWORD - 1]} != -* ]]; then
    choices=$("$gcm" list | cut -d' ' -f1)
  fi
  mapfile -t COMPREPLY < <(compgen -W "$choices" -- "$word")
}
complete -o default -F _gcm gcm
