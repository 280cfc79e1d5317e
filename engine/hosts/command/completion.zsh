#compdef gcm
# Completes gcm's commands, flags and metrics from its own help, and file names.
local gcm=${(Q)~words[1]} previous=$words[CURRENT-1] dashes=$words[(i)--]
if ((dashes < CURRENT)); then
  shift $dashes words
  ((CURRENT -= dashes))
  _normal
elif ((CURRENT == 2)); then
  compadd -- $($gcm --help | sed -n '/^Commands:/,/^$/s/^  *\([a-z]*\) .*/\1/p')
elif [[ $PREFIX == -* ]]; then
  compadd -- $($gcm $words[2] --help 2>/dev/null | grep -o -e ' --[a-z][a-z-]*')
elif [[ $previous == --by ]]; then
  compadd process iteration 1s 1m
else
  if [[ $previous == --for || ($words[2] == (run|watch|list|compare) && $previous != -*) ]]; then
    compadd -- $($gcm list | cut -d' ' -f1)
  fi
  _files
fi
