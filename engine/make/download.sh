#!/bin/sh
# download.sh METAPACKAGE [ARCHITECTURE]
# Saves in the current directory the package that a metapackage stands for. It needs no privileges
# and installs nothing.
set -eu
metapackage=$1
architecture=${2:-}

download() {
  package=$(apt-cache depends "$metapackage" 2>/dev/null | awk '/Depends: linux-/ { print $2; exit }')
  [ -n "$package" ] && apt-get -qq -o APT::Sandbox::User="$(id -un)" download "$package"
}

if [ -z "$architecture" ] && download 2>/dev/null; then exit; fi

# The system's package lists are absent, stale or for another architecture: use private ones.
mkdir -p apt/lists/partial apt/cache/archives/partial
: >apt/status
architecture=${architecture:-$(dpkg --print-architecture)}
cat >apt/config <<END
Dir::State::lists "$PWD/apt/lists";
Dir::State::status "$PWD/apt/status";
Dir::Cache "$PWD/apt/cache";
APT::Architecture "$architecture";
APT::Architectures { "$architecture"; };
APT::Sandbox::User "$(id -un)";
Debug::NoLocking "true";
END
export APT_CONFIG="$PWD/apt/config"
apt-get -qq update
download
