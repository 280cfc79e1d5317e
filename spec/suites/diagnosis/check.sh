#!/bin/sh
# Usage: check.sh GCM DIRECTORY RUNTIME-MODE...
# Checks that the trace of each case has the problem that was put into it, and a healthy one has none.
set -eu
gcm=$1
directory=$2
shift 2
status=0

for case in "$@"; do
  case ${case#*-} in
  healthy) wanted= ;;
  small) wanted=heap-too-small ;;
  explicit) wanted=explicit-gc ;;
  large) wanted=large-objects ;;
  *) wanted=${case#*-} ;;
  esac
  table=$("$gcm" run diagnose "$directory/$case".* --format csv --table diagnosis)
  found=$(echo "$table" | sed -n 's/^\([a-z-]*\),problem,.*/\1/p' | tr '\n' ' ')
  if [ -z "$wanted$found" ] || { [ -n "$wanted" ] && echo " $found" | grep -q " $wanted "; }; then
    echo "ok      $case: ${found:-no problem}"
  else
    echo "FAILED  $case: ${found:-no problem}"
    status=1
  fi
done
exit $status
