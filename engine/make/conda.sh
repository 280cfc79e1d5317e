#!/bin/sh
# conda.sh PREFIX PROGRAM=PACKAGE...
# Installs from conda-forge, into PREFIX, the packages whose program is neither there nor on PATH.
set -eu
prefix=$1
shift

missing=
for need in "$@"; do
  PATH=$PATH:$prefix/bin command -v "${need%%=*}" >/dev/null || missing="$missing ${need#*=}"
done
[ -n "$missing" ] || exit 0

if ! command -v micromamba >/dev/null; then
  echo "Missing programs (conda-forge names):$missing" >&2
  echo "Put them on PATH, or install micromamba and run this again." >&2
  exit 1
fi

echo "Installing from conda-forge:$missing"
action=create
[ ! -d "$prefix/conda-meta" ] || action=install
# shellcheck disable=SC2086
micromamba $action -q -y -p "$prefix" -c conda-forge $missing >/dev/null
