#!/bin/sh
# libperf.sh SOURCES PREFIX COMPILER
# Builds a static, position-independent libperf into PREFIX from the kernel sources in SOURCES,
# which are first taken from the distribution's package if they are not there.
set -eu
sources=$1
prefix=$2
compiler=$3
here=$(cd "$(dirname "$0")" && pwd)

give_up() {
  echo "$1" >&2
  echo "Install libperf (libperf-dev, libperf-devel), name a kernel tree with LIBPERF_SOURCES=DIR," >&2
  echo "or build a gcm that only reads traces with: make LIBPERF=no" >&2
  exit 1
}

unpack_sources() {
  command -v apt-get >/dev/null || give_up "pkg-config does not know libperf, and there is no apt-get to fetch its sources."
  echo "Downloading the kernel source package (140 MB) for libperf; make LIBPERF=no does without."
  sh "$here/download.sh" linux-source || give_up "The package linux-source could not be downloaded."
  dpkg -x linux-source-*.deb package
  mkdir sources
  tar -xf "$(find package -type f -name 'linux-source-*.tar.*')" -C sources --strip-components=1 \
    --wildcards --no-wildcards-match-slash \
    '*/tools/lib' '*/tools/include' '*/tools/arch' '*/tools/build' '*/tools/scripts' '*/scripts'
  mkdir -p "$(dirname "$sources")"
  mv sources "$sources"
}

build() {
  mkdir -p tree/tools result/lib result/include
  for part in lib include arch build scripts; do cp -RL "$sources/tools/$part" tree/tools; done
  ln -s "$sources/scripts" tree/scripts
  machine=$($compiler -dumpmachine)
  # An empty LIBPERF_API keeps libperf's names out of what gcm's libraries export.
  env -i PATH="$PATH" HOME="${HOME:-}" make -C tree/tools/lib/perf libs ARCH="${machine%%-*}" CC="$compiler" \
    LD="$($compiler -print-prog-name=ld)" AR="$($compiler -print-prog-name=ar)" WERROR=0 \
    EXTRA_CFLAGS='-O2 -fPIC -fvisibility=hidden -DLIBPERF_API= -Wno-error' >log 2>&1 ||
    { cat log >&2; give_up "libperf did not build."; }
  cp tree/tools/lib/perf/libperf.a tree/tools/lib/api/libapi.a result/lib
  cp -R tree/tools/lib/perf/include/perf result/include
  rm -rf "$prefix"
  mv result "$prefix"
}

cache=$(dirname "$prefix")
mkdir -p "$cache"
# Several checkouts may share the cache.
exec 9>"$cache/lock"
flock 9
[ ! -e "$prefix/lib/libperf.a" ] || exit 0

work=$(mktemp -d "$cache/work.XXXXXX")
trap 'rm -rf "$work"' EXIT
trap 'exit 130' INT TERM
cd "$work"
[ -d "$sources" ] || unpack_sources
echo "Building libperf into $prefix"
build
