#!/bin/sh
# boot.sh ROOT BUILD
# Runs spec/suites/pmu/init.sh in a guest, and leaves what it printed in BUILD/console.txt.
set -eu
root=$1
build=$2
image=$build/image

rm -rf "$image"
mkdir -p "$image/bin" "$image/lib"
cp "$build/gcm" "$build/loop" "$(find "$root" -name busybox -type f -path '*/bin/*')" "$image/bin"
cp spec/suites/pmu/init.sh "$image/init"
chmod +x "$image/init"
# ICU is large, and only comes with libarchive, which the guest never loads.
find "$root" -path '*/lib/aarch64-linux-gnu/*' -name '*.so.*' ! -name 'libicu*' -exec cp -P {} "$image/lib" \;
(cd "$image" && find . | cpio -o -H newc -R 0:0 --quiet) >"$build/initrd"

# With -icount shift=0 an instruction takes one cycle and one nanosecond.
timeout 300 qemu-system-aarch64 -M virt -cpu cortex-a57,pmu=on -icount shift=0,sleep=off -m 512 -nic none \
  -nographic -no-reboot -kernel "$root"/boot/vmlinuz-* -initrd "$build/initrd" \
  -append 'console=ttyAMA0 quiet panic=-1' </dev/null >"$build/console.txt"
