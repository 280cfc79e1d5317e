#!/bin/sh
# download.sh METAPACKAGE [ARCHITECTURE]
# Saves in the current directory the package that a metapackage stands for. It needs no privileges
# and installs nothing.
set -eu
metapackage=$1
architecture=${2:-}

download() {
  package=$(apt-cache "$@" depends "$metapackage" 2>/dev/null | awk '/Depends: linux-/ { print $2; exit }')
  [ -n "$package" ] && apt-get -qq -o APT::Sandbox::User="$(id -un)" "$@" download "$package"
}

if [ -z "$architecture" ] && download 2>/dev/null; then exit; fi

# The system's package lists are absent, stale or for another architecture: use private ones.
mkdir -p apt/lists/partial apt/cache
: >apt/status
set -- -o Dir::State::lists="$PWD/apt/lists" -o Dir::State::status="$PWD/apt/status" -o Dir::Cache="$PWD/apt/cache"
[ -z "$architecture" ] || set -- "$@" -o APT::Architecture="$architecture" -o APT::Architectures="$architecture"
apt-get -qq -o APT::Sandbox::User="$(id -un)" "$@" update
download "$@"
