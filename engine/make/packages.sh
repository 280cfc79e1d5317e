#!/bin/sh
# packages.sh check|install PROOF=PACKAGE...
# Names or installs the Debian packages whose proof fails. A proof is cmd:PROGRAM,
# pc:PKG-CONFIG-NAME, lua:MODULE or file:PATH.
set -eu
action=$1
shift

present() {
  case $1 in
    cmd:*) command -v "${1#cmd:}" ;;
    pc:*) pkg-config --exists "${1#pc:}" ;;
    lua:*) "${LUA:-lua5.4}" -e "assert(package.searchpath('${1#lua:}', package.path .. ';' .. package.cpath))" ;;
    file:*) test -e "${1#file:}" ;;
  esac >/dev/null 2>&1
}

missing=
for need in "$@"; do
  present "${need%=*}" || missing="$missing ${need##*=}"
done
[ -n "$missing" ] || exit 0

if [ "$action" = check ] || ! command -v apt-get >/dev/null; then
  echo "Missing packages (Debian and Ubuntu names):$missing" >&2
  echo "Install them with: sudo apt-get install$missing" >&2
  exit 1
fi

echo "Installing missing packages:$missing"
sudo=
[ "$(id -u)" = 0 ] || sudo=sudo
$sudo apt-get update -qq
# shellcheck disable=SC2086
$sudo env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends libc6-dev $missing >/dev/null
