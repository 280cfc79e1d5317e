#!/bin/sh
# sysroot.sh ROOT PACKAGE...
# Unpacks into ROOT, once, the arm64 builds of these libraries, a shell and a kernel.
set -eu
root=$1
shift
if [ "$(cat "$root/packages" 2>/dev/null)" = "$*" ]; then exit; fi
download=$PWD/engine/make/download.sh

echo "Downloading arm64 packages into $root"
rm -rf "$root"
mkdir -p "$root/download"
cd "$root/download"
sh "$download" linux-image-cloud-arm64 arm64
dpkg-deb --fsys-tarfile linux-image-*.deb | tar -x -C "$root" ./boot
APT_CONFIG=apt/config apt-get -qq install --download-only --no-install-recommends busybox-static "$@"
# The cross compiler has C headers of its own, which must not mix with these.
rm -f apt/cache/archives/libc6-dev_* apt/cache/archives/linux-libc-dev_*
for package in apt/cache/archives/*.deb; do dpkg -x "$package" "$root"; done
cd "$root"
rm -rf download
find . -type l -lname '/*' | while read -r link; do ln -sfnr "$root$(readlink "$link")" "$link"; done
echo "$*" >packages
