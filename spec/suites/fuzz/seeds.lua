-- What each fuzz target starts from: fixtures, cut down where the format allows, and made-up files.
-- Maps a target's name to a function that returns its inputs, in the form that harness.h describes.
local jfr = require "spec.support.jfr"
local logs = require "spec.support.logs"
local nettrace = require "spec.support.nettrace"
local perfdata = require "spec.support.perfdata"
local shell = require "spec.support.shell"

local FIXTURES = "spec/fixtures/"
local TEXT_SIZE, PADDED_SIZE = 3000, 4096

local function output_of(line)
  local ran = shell.run(line)
  assert(ran.out ~= "", line .. "\n" .. ran.err)
  return ran.out
end

local function fixture(name)
  return output_of("gzip -dcf " .. FIXTURES .. name)
end

-- The starts of the fixtures that the shell's patterns match, after `extra`.
local function heads(patterns, size, extra)
  local inputs = extra or {}
  for name in output_of(("cd %s && ls -d %s"):format(FIXTURES, patterns)):gmatch("[^\n]+") do
    inputs[#inputs + 1] = not name:find("expected") and fixture(name):sub(1, size) or nil
  end
  return inputs
end

local function part(name, content)
  return ("==> %s <==\n%s"):format(name, content)
end

local function sampled(order)
  local w = perfdata.writer(order)
  local chain = { perfdata.KERNEL_CONTEXT, 0xffffffff81000010, 0xffffffffc0000010 }
  table.move({ perfdata.USER_CONTEXT, 0x1010, 0x5010 }, 1, 3, 4, chain)
  return w,
    {
      w:comm(1, 10, "app", true),
      w:mmap(2, -1, 0xffffffff81000000, 0x1000, 0xffffffff81000000, "[kernel.kallsyms]_text"),
      w:mmap(2, -1, 0xffffffffc0000000, 0x1000, 0, "[ext4]"),
      w:mmap(3, 10, 0x1000, 0x1000, 0, "//anon"),
      w:mmap(3, 10, 0x5000, 0x1000, 0, "/bin/app"),
      w:fork(4, 11, 10),
      w:sample { time = 5, chain = chain },
      w:round(),
      w:lost(6, 3),
      w:sample { time = 7, pid = 11, chain = chain },
    }
end

-- A pipe whose one tracepoint has this format, which may grow or shrink.
local function with_format(fields, print)
  local tracepoint = { fields = fields, print = print }
  local w = perfdata.writer("<", tracepoint)
  local function stop()
    return select(2, w:pipe({}):find("print fmt: " .. tracepoint.print, 1, true))
  end
  local length = stop()
  tracepoint.print = print .. (" "):rep(PADDED_SIZE - length)
  local file = w:pipe { w:sample { event = 2, time = 1, raw = "\7\0\0\0" .. ("\16\0\4\0\2\0\0\0"):rep(16) } }
  return file:sub(1, length) .. part("+", file:sub(PADDED_SIZE + 1))
end

local function saved(format)
  local inputs = {}
  for i, words in ipairs {
    "pause jvmlog/jdk17-zgc-brief.log",
    "pause jvmlog/jdk8-serial-comma.log",
    "gc heap phases jvmlog/jdk25-g1-brief.log",
    "pause jvmlog/jdk25-zgc-brief.log --by 1s",
    "duration dotnet/net10-workstation.nettrace --by iteration",
    "blocked perf/switch-task.data",
  } do
    local line = shell.command("run", "--format", format) .. " " .. words:gsub("%S+/", FIXTURES .. "%0")
    inputs[i] = part("input." .. format, output_of(line):gsub("\n *", ""))
  end
  return inputs
end

local seeds = {}

function seeds.perfdata()
  local little, records = sampled("<")
  local big, big_records = sampled(">")
  local inputs = {
    little:file(records),
    little:pipe(records),
    big:file(big_records, 4),
    part("input/data", fixture("perf/threads.data/data"))
      .. part("input/data.0", fixture("perf/threads.data/data.0"):sub(1, TEXT_SIZE)),
  }
  heads("perf/pipe*.data perf/killed*.gz", 24000, inputs)
  return heads(
    "perf/switch-task.data perf/zstd2.data perf/group* joined/node*/data usdt/cpython.data",
    -1,
    inputs
  )
end

-- A page with a short record, a later time, a long record, padding and a count of lost ones.
local function trace_page(w)
  local function word(type, delta)
    return w:pack("I4", w.order == ">" and type << 27 | delta or delta << 5 | type)
  end
  local event = w:pack("I2I2i4i4", 7, 0, 42, 5)
  local records = word(3, 1)
    .. event
    .. word(30, 1)
    .. w:pack("I4", 2)
    .. word(0, 1)
    .. w:pack("I4", 16)
    .. event
  records = records .. word(29, 1) .. w:pack("I4I4", 8, 0)
  return w:pack("c256", w:pack("i8i8", 1000, #records | 3 << 30) .. records .. w:pack("i8", 9))
end

-- Each part of version 7 starts at a multiple of 256 bytes.
local function small_tracedat(order, version)
  local w = perfdata.writer(order, { fields = "\tfield:int value;\toffset:8;\tsize:4;\tsigned:1;" })
  local formats, names, page = w:tracing_data(version, 8), w:pack("s8", "42 my task\n"), trace_page(w)
  local options =
    w:pack("I2s4I2s4I2s4I2s4", 1, "0x5\0", 2, "CPU: 0\noverrun: 3\0", 7, "9\0", 14, w:pack("I4I4i8", 3, 1, 0))
  if version == "6" then
    local cpus = w:pack("I2s4I2zi8i8i8i8s8", 4, "", 0, "flyrecord", 768, 256, 1024, 256, "local [mono]\n")
    return w:pack("c768", formats .. names .. w:pack("I4z", 2, "options  ") .. options .. cpus) .. page:rep(2)
  end
  local function section(id, content)
    return w:pack("I2I2I4s8", id, 0, 0, content)
  end
  local headers_at, systems_at = formats:find("header_page"), formats:find("test\0") - 4
  options = options
    .. w:pack("I2I4i8I2I4i8I2I4i8", 16, 8, 256, 18, 8, 512, 21, 8, 768)
    .. w:pack("I2s4I2I4i8", 3, w:pack("i8zzI4I4I4i8i8", 1024, "", "mono", 256, 1, 0, 1040, 256), 0, 8, 0)
  return w:pack(
    "c256c256c256c256c512",
    formats:sub(1, headers_at - 1) .. w:pack("zzi8", "none", "", 1536),
    section(16, formats:sub(headers_at, systems_at - 5)),
    section(18, formats:sub(systems_at, -9)),
    section(21, names),
    section(3, page)
  ) .. section(0, options)
end

function seeds.tracedat()
  local small =
    { small_tracedat("<", "6"), small_tracedat(">", "6"), small_tracedat("<", "7"), small_tracedat(">", "7") }
  return heads("tracedat/v7-zstd.dat tracedat/v7-instance.dat", -1, small)
end

function seeds.tracefmt()
  local inputs = {}
  for _, name in ipairs { "perf/sched-6.1.data", "tracedat/v7-marker.dat", "usdt/cpython.data" } do
    for fields, print in fixture(name):gmatch("\nformat:\n(.-)\n\nprint fmt: ([^\n]*)") do
      inputs[#inputs + 1] = #fields + #print < TEXT_SIZE and with_format(fields, print) or nil
    end
  end
  return inputs
end

function seeds.nettrace()
  local recorded = "dotnet/*-workstation.nettrace dotnet/*-server.nettrace dotnet/v6* dotnet/*-verbose*"
  return heads(recorded, 32000, { shell.read(nettrace.processes()) })
end

function seeds.jfr()
  local events = {
    { "jdk.JVMInformation", at = 0, pid = 7, jvmVersion = "JRE (17.0.15+6), built on" },
    jfr.pause(1, 100, 50),
    { "jdk.GCPhasePauseLevel1", at = 110, duration = 10, gcId = 1, name = "Roots" },
    { "jdk.GCHeapSummary", at = 100, gcId = 1, when = "Before GC", heapUsed = 9 },
    {
      "jdk.GarbageCollection",
      at = 100,
      duration = 50,
      gcId = 1,
      name = "G1New",
      cause = "System.gc()",
      sumOfPauses = 50,
      longestPause = 50,
    },
    { "jdk.ObjectAllocationSample", at = 200, weight = 64, objectClass = "a.B" },
    { "my.Iteration", at = 10, duration = 300, ops = 2 },
  }
  return {
    jfr.chunk { events = events }:rep(2),
    jfr.sampled("run", 3),
    fixture("jfr/jdk8-cms.jfr.gz"),
    fixture("jfr/jdk11-g1.jfr.gz"),
  }
end

-- A record is its type and its arguments; engine/sources/gotrace/wire.c names them.
local function go_batch(generation, thread, records)
  local data = records:gsub("(%S+)%s*", function(word)
    return tonumber(word) and nettrace.varint(tonumber(word)) or ("s1"):pack((word:gsub("_", " ")))
  end)
  return string.char(1, generation, thread, 100) .. nettrace.varint(#data) .. data
end

local function go_generation(number, is_recent)
  local cycle = "9 0 2 1 16 0 5 1 42 0 0 3 1 37 0 900 38 0 2000 29 0 1 1 26 1 1 1 27 9 35 1 1 19 1 3 1"
  local finish = "25 30 6 8 2 16 0 5 2 36 3 26 5 2 0 30 5 2 37 0 400 27 9 44 1 0 3 3 1 43 1 0 3 1 11 0"
  return go_batch(number, 0, is_recent and "50 8 1000000000 51 0 5000 1700000000 7" or "8 1000000000")
    .. go_batch(number, 7, cycle)
    .. go_batch(number, 8, finish)
    .. go_batch(number, 0, "6 7 110 7 0 5 1")
    .. go_batch(number, 0, "2 3 1 1 4096 3 3 12")
    .. go_batch(number, 0, "4 5 1 GC_sweep_termination 5 2 GC_mark_termination 5 3 work")
    .. (is_recent and "\52" or "")
end

function seeds.gotrace()
  return {
    "go 1.23 trace\0\0\0" .. go_generation(1) .. go_generation(2),
    "go 1.26 trace\0\0\0" .. go_generation(1, true) .. go_generation(2, true),
  }
end

function seeds.tracejson()
  return heads("v8/*.trace.json* joined/node*/v8.json", 2 * TEXT_SIZE)
end

function seeds.text()
  local inputs = {
    shell.read("examples/trace.data/samples"),
    "gcm cpython 1 3.11\ngc 100 200 7 7 0 3 0\n",
    part("input/links", "gcm links 1\nthread 1 7 7\nprocess gc.log 7\norigin gc.log 100 5\n")
      .. part("input/gc.log", fixture("jvmlog/jdk25-g1-wrapped.log"))
      .. part("input/gc.log.0", fixture("jvmlog/jdk25-g1-wrapped.log.0"):sub(1, TEXT_SIZE)),
  }
  return heads("go/*.log* v8/*.log* perftext/*.txt* files/v8*.log files/re*.log", TEXT_SIZE, inputs)
end

function seeds.hotspot()
  local inputs = heads("jvmlog/*.log* files/[bchjl]*.log", TEXT_SIZE)
  for _, name in ipairs { "jdk8-cms.log", "jdk8-g1.log", "jdk17-zgc.log", "jdk11-serial-nested.log" } do
    table.insert(inputs, fixture("jvmlog/" .. name):sub(-TEXT_SIZE))
  end
  return inputs
end

function seeds.otherjvms()
  local inputs = heads("openj9/*.xml files/openj9*.xml graal/* files/graal*.log", 2 * TEXT_SIZE)
  table.insert(inputs, fixture("openj9/gencon.xml"):sub(-2 * TEXT_SIZE))
  return inputs
end

-- Logs that are wrapped in an export, repeated, reversed or rotated.
function seeds.exports()
  local inputs = heads("files/lines-*.log files/quoted*.log files/newest*.log", TEXT_SIZE)
  for _, name in ipairs { "jvmlog/jdk25-g1-brief.log", "jvmlog/jdk8-cms.log", "go/go126-basic.log" } do
    local lines = logs.slice(logs.lines_of(fixture(name)), 1, 8)
    for _, export in pairs(logs.exports) do
      table.insert(inputs, export(lines))
    end
    table.insert(inputs, logs.text_of(logs.join(lines, logs.slice(lines, 3, 8))))
    table.insert(inputs, logs.text_of(logs.reversed(lines)))
    local older, newer = logs.text_of(logs.slice(lines, 1, 6)), logs.text_of(logs.slice(lines, 4, 8))
    table.insert(inputs, part("input/gc.log", newer) .. part("input/gc.log.0", older))
  end
  return inputs
end

function seeds.archives()
  local directory = shell.directory()
  shell.write(directory .. "/gc.log", fixture("files/hole.log"))
  shell.write(directory .. "/gc.log.1", fixture("files/lines-twice.log"))
  local inputs = {}
  local packers = { "tar -b1 -cf - .", "tar -czf - .", "zip -qr - .", "zip -qr0 - ." }
  for _, line in ipairs(logs.join(packers, { "xz -c gc.log", "bzip2 -c gc.log" })) do
    table.insert(inputs, output_of(("cd %s && %s"):format(directory, line)))
  end
  local current = part("input/gc.log", fixture("files/hole.log"))
  table.insert(inputs, current .. part("input/gc.log.1.zip", inputs[3]))
  return inputs
end

function seeds.compressed()
  local inputs = {}
  for _, packer in ipairs { "gzip -nc", "zstd -qc" } do
    for _, name in ipairs { "jvmlog/jdk17-zgc-brief.log", "perf/switch-task.data" } do
      table.insert(inputs, output_of(("%s %s%s"):format(packer, FIXTURES, name)))
    end
    table.insert(inputs, inputs[#inputs - 1]:rep(2))
  end
  return inputs
end

-- A small program with a build id, and the same stripped, with a link to its debug file.
local function programs()
  local directory = shell.directory()
  shell.write(directory .. "/app.c", "int _ZN3foo3barEv(void) { return 1; } void _start(void) {}")
  local linked = output_of(table.concat({
    "cd " .. directory,
    "cc -nostdlib -static -fno-asynchronous-unwind-tables -Wl,-n,--build-id app.c -o app.debug",
    "objcopy -S --add-gnu-debuglink=app.debug app.debug app",
    "cat app.debug",
  }, " && "))
  return part("root/bin/app", linked),
    part("root/bin/app", shell.read(directory .. "/app")) .. part("root/bin/app.debug", linked)
end

function seeds.symbols()
  local w, records = sampled("<")
  local whole, split = programs()
  for address = 0x5100, 0x5140, 8 do
    table.insert(records, w:sample { time = 8, chain = { perfdata.USER_CONTEXT, address } })
  end
  return {
    part("input/data", w:pipe(records)) .. whole,
    part("input/data", w:pipe(records)) .. split,
    part("input/data", w:pipe(records))
      .. part("root/proc/kallsyms", "ffffffff81000000 T _text\nffffffff81000008 t schedule\n")
      .. "ffffffffc0000000 t ext4_read\t[ext4]\n"
      .. part("root/sys/kernel/notes", ("<I4I4I4zc20"):pack(4, 20, 3, "GNU", "id"))
      .. part("root/tmp/perf-10.map", "1000 20 Main.run\n0x1008 0x10 _ZN3foo3barEv\n"),
  }
end

function seeds.saved()
  local inputs, results = saved("state"), saved("json")
  return table.move(results, 1, #results, #inputs + 1, inputs)
end

local SYSFS = [[

cpu/type 4
cpu/format/event config:0-7,32-35
cpu/format/umask config:8-15
cpu/events/walks event=0x8,umask=1
cpu_atom/type 8
cpu_atom/cpus 4-7
header_page -
sched/sched_switch/id 7
]]

local PROC =
  "Name:\tapp\nState:\tZ\nTgid:\t7\nPPid:\t1\nUid:\t0\t0\nNSpid:\t7\t1\nVmRSS:\t8 kB\nThreads:\t1\n"
local CGROUP = "50000 100000\n0::/a/b\n3:cpu,cpuacct:/a\nnr_periods 3\nthrottled_usec 9\nusage_usec 8\n"
  .. "30 25 0:26 / /sys/fs/c\\040g rw - cgroup cgroup rw,cpu\n31 25 0:27 /a /cg rw - cgroup2 none rw\n"

-- Short texts: flags, budgets, units, counter names, and what the recorder reads.
function seeds.words()
  local log = part("input/trace", fixture("jvmlog/jdk17-zgc-brief.log"):sub(1, 500))
  local function with(lines)
    return log .. part("input.settings", lines)
  end
  return {
    with("budget pause.p99 < 10ms\nbudget each pause.count >= 1.5k\nby 1s,process\n"),
    with("budget median pause.share <= 5%\nbudget pause.max > 3 MiB\nwidth 40\n"),
    with("from 0.01s\nto 2026-01-31T14:05:00.5+01:00\npid 7,8\nwarmup 1\nrows 2\n"),
    with("label a=b\nbetter lower\nby iteration\niteration a*\nset a.b=1\n"),
    part("input.counters", "{cycles:u,instructions/period=9/k}:G,L1-dcache-load-misses,r1a8" .. SYSFS),
    part("input.counters", "cpu/walks,umask=0x2,name=x/u,cpu_atom/cycles/,sched:sched_switch,cs" .. SYSFS),
    part("input.recorder", PROC .. "7 (a) b) S" .. (" 1"):rep(20)),
    part("input.recorder", CGROUP),
    part("input.recorder", fixture("go/go126-mixed.log.gz"):sub(1, 1000)),
  }
end

return seeds
