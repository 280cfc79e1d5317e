#!/usr/bin/env bash
# check.sh TARBALL: installs from the tarball, from a rock built here and from a git URL.
set -euo pipefail
tarball=$1
name=$(basename "$tarball" .tar.gz)
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cp -r examples/trace.data examples/busted "$work"
cd "$work"
unset LUA_PATH LUA_CPATH MAKEFLAGS MAKELEVEL MFLAGS

# The three builds compile the same files, so they share a cache; none needs to be fast.
MAKEFLAGS=-sj$(nproc)
export CCACHE_DIR=$work/ccache PATH=/usr/lib/ccache:$PATH MAKEFLAGS
cflags='-O0 -fPIC'

quietly() {
  "$@" >log 2>&1 || { cat log; return 1; }
}

# run_main_job HOW PREFIX METRICS-DIRECTORY
run_main_job() {
  rm -rf "$name"
  "$2/bin/gcm" run "$3/pause.lua" trace.data | grep 'pause.share' >/dev/null
  (
    export LUA_PATH="$2/share/lua/5.4/?.lua;$2/share/lua/5.4/?/init.lua;;" LUA_CPATH="$2/lib/lua/5.4/?.so;;"
    lua5.4 -e 'assert(require("gcm").run({ "pause" }, { "trace.data" }):value("pause.count") > 0)'
    cd busted && quietly lua5.4 "$(command -v busted)" report_spec.lua
  )
  echo "installed and ran: $1"
}

tar xf "$tarball"
quietly make -C "$name" install CFLAGS="$cflags" DESTDIR="$work/stage" PREFIX="$work/usr"
mv "stage$work/usr" usr
usr/bin/gcm report usr/share/gcm/examples/traces/jvm17-g1.log >/dev/null
run_main_job 'the tarball' "$work/usr" usr/share/gcm/metrics
man --warnings -l usr/share/man/man1/gcm.1 2>log | grep -e '--budget' >/dev/null && [ ! -s log ]
printf '#include <gcm.h>\nint main(void) { gcm *g = gcm_new(0); gcm_free(g); return !g; }\n' >host.c
# shellcheck disable=SC2046
cc host.c $(PKG_CONFIG_PATH=usr/lib/pkgconfig pkg-config --cflags --libs gcm) -o host
LD_LIBRARY_PATH=usr/lib ./host

rocks() {
  quietly luarocks --lua-version=5.4 --tree="$work/$1" "${@:2}"
}
metrics_of() {
  echo "$1"/lib/luarocks/rocks-5.4/gcm/*/share/gcm/metrics
}

tar xf "$tarball"
rockspec=$(basename "$name"/rockspec/*.rockspec)
(cd "$name" && rocks builder make "rockspec/$rockspec" CFLAGS="$cflags")
rocks builder pack gcm
rm -rf builder
rocks from-rock install ./*.rock
run_main_job 'a rock' "$work/from-rock" "$(metrics_of from-rock)"

tar xf "$tarball"
sed "s|^source = .*|source = { url = 'git+file://$work/$name' }|" "$name/rockspec/$rockspec" >"$rockspec"
git -C "$name" init -q
git -C "$name" add .
git -C "$name" -c user.name=gcm -c user.email=gcm@localhost commit -qm 'Import the tarball'
rocks from-git install "$rockspec" CFLAGS="$cflags"
run_main_job 'a git URL' "$work/from-git" "$(metrics_of from-git)"
