#!/bin/busybox sh
# shellcheck shell=dash
# The guest's only process. spec/suites/pmu/checks.lua reads what it prints.
/bin/busybox --install -s /bin
export PATH=/bin
mkdir -p /proc /sys /dev /tmp /etc
mount -t proc proc /proc
mount -t sysfs sysfs /sys
mount -t devtmpfs dev /dev
echo 'user:x:1000:1000::/tmp:/bin/sh' >/etc/passwd
cd /tmp || exit

step() {
  name=$1
  shift
  "$@" >out 2>err
  echo "<<< $name $?"
  cat out
  echo "==="
  cat err
  echo ">>>"
}

count() {
  name=$1
  shift
  step "$name" gcm stat --format json "$@"
}

count short -e '{cycles,instructions}:u,cache-misses' -- loop 1000000
count long -e '{cycles,instructions}:u' -- loop 9000000
count children -e instructions:u -- sh -c 'loop 5000000; loop 5000000; true'
# Ten spellings of one event, on a PMU with six general counters.
count multiplexed -e instructions:u,retired:u,issues:u,InstructionRetired:u,TotalIssues:u,r8:u,r08:u \
  -e INST_RETIRED:u,inst_retired:u,armv8_pmuv3/event=8/u -- loop 200000000
step regions loop regions

step where loop where
step record gcm record --own -o trace.data -e cycles/period=100000/u -- loop 50000000
step sampled gcm run counters trace.data --format json

for level in 2 3; do
  echo $level >/proc/sys/kernel/perf_event_paranoid
  step paranoid-$level su user -c 'gcm stat --format json -e instructions,cycles:k,cs -- loop 1000000'
done
poweroff -f
