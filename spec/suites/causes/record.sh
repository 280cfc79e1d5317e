#!/bin/sh
# record.sh GCM CACHE OUTPUT KERNEL CPUS SCENARIO...
# Records the scenarios of guest/init in a qemu guest, and unpacks the recordings in OUTPUT.
# KERNEL is the Debian package that stands for the guest's kernel.
set -eu
here=$(cd "$(dirname "$0")" && pwd)
gcm=$1 cache=$2 output=$3 kernel=$4 cpus=$5
shift 5
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

# add_program ROOT PROGRAM PLACE: copies a program with its libraries.
add_program() {
  install -D "$2" "$1/$3"
  add_libraries "$1" "$2"
}

add_libraries() {
  for library in $(ldd "$2" | grep -o '/[^ ]* (' | cut -d' ' -f1 | grep -v "^$1"); do
    install -D "$library" "$1$library"
  done
}

pack() {
  (cd "$1" && find . | cpio -o -H newc -R 0:0 --quiet)
}

# The kernel and the runtimes seldom change, so they are kept.
if [ ! -e "$cache/$kernel" ]; then
  mkdir -p "$cache" "$work/kernel"
  (cd "$work/kernel" && sh "$here/../../../engine/make/download.sh" "$kernel" &&
    dpkg-deb --fsys-tarfile linux-image-*.deb | tar x ./boot && mv boot/vmlinuz-* "$cache/$kernel")
fi
if [ ! -e "$cache/runtimes.cpio" ]; then
  mkdir -p "$work/base/proc" "$work/base/sys" "$work/base/dev" "$work/base/tmp"
  base=$work/base
  install -D /bin/busybox "$base/bin/busybox"
  jlink --add-modules java.base --no-header-files --no-man-pages --output "$base/jre"
  "$base/jre/bin/java" -Xshare:dump -Xmx64m >/dev/null
  for program in bin/java lib/server/libjvm.so lib/libzip.so; do add_libraries "$base" "$base/jre/$program"; done
  add_program "$base" "$(command -v node)" usr/bin/node
  [ ! -d /usr/share/nodejs ] || cp -rL --parents /usr/share/nodejs "$base"
  add_program "$base" /usr/bin/python3 usr/bin/python3
  library=$(/usr/bin/python3 -c 'import os; print(os.path.dirname(os.__file__))')
  cp -r --parents "$library/os.py" "$library/encodings" "$library/lib-dynload" "$base"
  pack "$base" >"$cache/runtimes.tmp"
  mv "$cache/runtimes.tmp" "$cache/runtimes.cpio"
fi

top=$work/top
add_program "$top" "$gcm" usr/bin/gcm
add_program "$top" "$(command -v unshare)" usr/bin/unshare
cc -o "$top/usr/bin/without_perf" "$here/../../fixtures/without_perf.c"
cp -r "$here/guest" "$top/app"
mv "$top/app/init" "$top/init"
javac -d "$top/app" "$here/guest/Orders.java"
{ cat "$cache/runtimes.cpio" && pack "$top"; } >"$work/initrd"

# -icount makes the guest's clock count instructions, so a busy host cannot add causes of its own.
# But it runs the CPUs in turn, so a guest with several needs the host's clock, and a quiet host.
# Its kernel can crash if it patches its code while other CPUs run, as it does once it has entropy.
machine='-icount shift=0'
[ "$cpus" = 1 ] || machine='-cpu qemu64,+rdrand'
truncate -s 128M "$work/results" "$work/swap"
# shellcheck disable=SC2086
timeout 3600 qemu-system-x86_64 -accel tcg $machine -smp "$cpus" -m 1024 -nic none -nographic \
  -no-reboot -kernel "$cache/$kernel" -initrd "$work/initrd" -device nvme,serial=1 \
  -drive "file=$work/results,format=raw,if=none,id=results" -device nvme-ns,drive=results \
  -drive "file=$work/swap,format=raw,if=none,id=swap,throttling.iops-read=500" -device nvme-ns,drive=swap \
  -append "console=ttyS0 quiet panic=-1 nokaslr tsc=reliable mitigations=off scenarios=$(echo "$@" | tr ' ' ,)" \
  </dev/null | sed -un 's/\r//; s/^.*Recording/Recording/; /^Recording/,$p'

mkdir -p "$output"
for scenario in "$@"; do rm -rf "${output:?}/$scenario".* "$output/$scenario"-[0-9].data; done
tar xf "$work/results" -C "$output" --no-same-owner -m
chmod -R u+rwX,go+rX "$output"
