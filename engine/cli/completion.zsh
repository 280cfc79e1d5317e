#compdef gcm
# Completes gcm's commands, flags and metrics from its own help, and file names.
if ((CURRENT == 2)); then
  compadd -- $($words[1] --help | sed -n '/^Commands:/,/^$/s/^  *\([a-z]*\) .*/\1/p')
elif [[ $PREFIX == -* ]]; then
  compadd -- $($words[1] $words[2] --help 2>/dev/null | grep -o -e ' --[a-z][a-z-]*')
else
  [[ $words[2] == (run|watch|list|compare) ]] && compadd -- $($words[1] list | cut -d' ' -f1)
  _files
fi
