-- The rows of docs/reference/limits.md that end in a refusal.
local inputs = require "spec.suites.fuzz.limits.inputs"
local jfr = require "spec.support.jfr"
local nettrace = require "spec.support.nettrace"
local perfdata = require "spec.support.perfdata"
local shell = require "spec.support.shell"

local file, stream, with, script, LOG = inputs.file, inputs.stream, inputs.with, inputs.script, inputs.LOG
local w, varint = perfdata.writer(), nettrace.varint
local NUMBER = 0x23232323 -- packed, it is the "####" of inputs.stream
local STACKS = [[m:stacks("stacks", "count"):observe("*", 1)]]

local function numbered(count, make)
  local list = {}
  for i = 1, count do
    list[i] = make(i)
  end
  return list
end

local function refuses(subject, cases)
  describe(("past a limit of %s, under a cap on memory and time #unsanitized,"):format(subject), function()
    for message, make in pairs(cases) do
      it("a refusal says: " .. message, function()
        local case = make()
        local ran = inputs.run(case)
        assert.matches(message, ran.err)
        assert.equal(case.status or 3, ran.status)
      end)
    end
  end)
end

-- For cases that take gigabytes or several seconds; nil unless `make test-limits` runs them.
local function large(make)
  return os.getenv("GCM_LARGE_LIMITS") and make or nil
end

refuses("any recording", {
  ["limit of 900 files"] = function()
    local directory = shell.directory()
    shell.run(("cd %s && touch $(seq 901)"):format(directory))
    return { words = { "run", "pause", directory } }
  end,
  ["more threads than the limit of 4194304"] = function()
    local comm = w:record(3, w:pack("i4i4c8i4i4i8i8i8", 1, NUMBER, "a", 1, 1, 1, 0, 1))
    return with(1200, stream(w:pipe {}, comm .. w:round(), 4194305, "counters"))
  end,
  ["limit of 65536 kinds of event"] = function()
    return file("[" .. table.concat(numbered(65537, function(i)
      return ('{"ph":"i","pid":1,"ts":1,"name":"e%d"},'):format(i)
    end)))
  end,
  ["standard input: has more than the limit of 512 MiB of distinct names"] = function()
    local comm = w:comm(1, 10, ("x"):rep(60000) .. "####")
    return with(
      900,
      stream(w:pipe {}, comm .. w:round(), 10000, "counters", "i % 128 + (i >> 7 << 8) + 0x1010101")
    )
  end,
  ["standard input: has more than the limit of 4096 MiB of distinct stacks"] = large(function()
    local chain = numbered(8000, function(i)
      return i == 1 and NUMBER or i
    end)
    return with(
      5200,
      stream(w:pipe {}, w:sample { time = 1, chain = chain } .. w:round(), 17000, script(STACKS))
    )
  end),
  ["limit of 2000 times"] = function()
    return file(inputs.packed(shell.read(LOG)) .. inputs.filling(320))
  end,
  ["cannot decompress it: Frame requires too much memory"] = function()
    local window_of_256_mib = (28 - 10) << 3
    return file("\x28\xb5\x2f\xfd\0" .. string.char(window_of_256_mib) .. "\9\0\0x")
  end,
})

refuses("perf.data", {
  ["header is larger than the limit of 256 MiB"] = function()
    return file(w:pipe { w:record(66, w:pack("I4I4", 1 << 30, 0)) })
  end,
  ["format of a tracepoint is over the limit of 1 MiB"] = function()
    return file(perfdata.writer("<", { fields = ("\n"):rep(1 << 20) }):pipe {})
  end,
  ["more events than the limit of 16384"] = function()
    return file(w:pipe { w:record(64, w:attr(1, 0)):rep(16384) })
  end,
  ["more event ids than the limit of 4194304"] = function()
    return stream(w:pipe {}, w:record(64, w:attr(1, 0) .. w:pack("i8", 5):rep(8000)), 525)
  end,
  ["more data.N files than the limit of 16384"] = function()
    local path = shell.file("data", shell.read("spec/fixtures/perf/threads.data/data"))
    shell.run(("seq -f %s.%%g 0 16384 | xargs touch"):format(path))
    return { words = { "run", "counters", path } }
  end,
  ["unpacks to more than the limit of 256 MiB"] = function()
    local padding = inputs.packed(w:record(8, ("\0"):rep(65520)):rep(256))
    return file(w:pipe { w:record(81, padding:rep(17)) }, "counters")
  end,
  ["more places at once than the limit of 2097152"] = large(function()
    return stream(w:pipe {}, w:sample { time = NUMBER }, 2100000, "counters", "3000000 - i")
  end),
  ["more than the limit of 16777216 mappings"] = function()
    local parent = numbered(100000, function(i)
      return w:mmap(1, 10, i << 12, 4096, 0, "/a")
    end)
    local children = numbered(170, function(i)
      return w:fork(2, 10 + i, 10) .. w:mmap(2, 10 + i, 0, 4096, 0, "/b")
    end)
    return with(1200, file(w:pipe(parent) .. table.concat(children), script(STACKS)))
  end,
})

-- Version 7, with `count` CPUs that all have this data at the same place.
local function tracedat(count, data, compressed)
  local start = "\x17\x08\x44tracing" .. w:pack("zBBI4zz", "7", 0, 8, 4096, "zstd", "")
  local section = #start + 8
  local cpus = w:pack("I4i8i8", 0, section + 16, #data):rep(count)
  local buffer = w:pack("i8zzI4I4", section, "", "mono", 4096, count) .. cpus
  return start
    .. w:pack("i8", section + 16 + #data)
    .. w:pack("I2I2I4s8", 3, compressed and 1 or 0, 0, data)
    .. w:pack("I2I2I4s8", 0, 0, 0, w:pack("I2s4I2I4i8", 3, buffer, 0, 8, 0))
end

local function chunk(size, packed)
  return w:pack("I4I4I4", 1, #packed, size) .. packed
end

refuses("trace.dat", {
  ["section is larger than the limit of 64 MiB"] = function()
    return file(tracedat(1, chunk(65 << 20, "x"), true))
  end,
  ["limits of %d+ and 1048576"] = function()
    return file(inputs.patched("spec/fixtures/tracedat/v6.dat", 14, w:pack("I4", 1 << 30)))
  end,
  ["more CPU buffers than the limit of 65536"] = function()
    return file(tracedat(65537, "x"))
  end,
  ["block of each CPU comes to more than the limit of 1024 MiB"] = large(function()
    local page = w:pack("i8i8I4c4076", 1, 8, 1, "")
    return with(
      1300,
      file(tracedat(65, chunk(16 << 20, inputs.packed(page:rep(4096))) .. ("\0"):rep(1 << 16), true))
    )
  end),
  ["parts overlap more than the limit of 16 times"] = function()
    return file(tracedat(60000, ("\0"):rep(4 << 20)))
  end,
})

local function nettrace_with(fields)
  local writer = nettrace.new()
  writer:type("My", 1, "Event", fields)
  return file(table.concat(writer.parts))
end

local NETTRACE = nettrace.new().parts[1]

refuses("nettrace", {
  ["block of %d+ bytes is over the limit of 16777216"] = function()
    local path = "spec/fixtures/dotnet/net10-workstation.nettrace"
    return file(
      inputs.patched(path, select(2, shell.read(path):find("EventBlock\6")), w:pack("I4", 17 << 20))
    )
  end,
  ["1024 fields"] = function()
    return nettrace_with(numbered(1025, function(i)
      return { "f" .. i, nettrace.U32 }
    end))
  end,
  ["16 levels"] = function()
    local fields = { { "x", nettrace.U32 } }
    for _ = 1, 17 do
      fields = { { "inner", "\1" .. nettrace.fields(fields) } }
    end
    return nettrace_with(fields)
  end,
  ["1048576 types"] = function()
    local row = nettrace.block(3, "\0\0" .. w:pack("s2", "####\1P\1\1E\0\0\0\0"))
    local padded_varint = "0x808080 | i & 127 | (i >> 7 & 127) << 8 | i >> 14 << 16"
    return stream(NETTRACE, row, 1048577, nil, padded_varint)
  end,
  ["stacks between two sequence points are over the limit of 512 MiB"] = function()
    local stack = nettrace.block(5, w:pack("I4I4s4", NUMBER, 1, ("\1"):rep(1 << 20)))
    return with(700, stream(NETTRACE, stack, 520, script(STACKS)))
  end,
})

-- A chunk whose one record is this metadata.
local function jfr_metadata(body)
  local size = #body + 8
  local record = string.char(size & 127 | 128, size >> 7 & 127 | 128, size >> 14 & 127 | 128, size >> 21)
  local header = jfr.chunk { events = {} }
  return header:sub(1, 8) .. (">i8"):pack(68 + size) .. header:sub(17, 68) .. record .. "\0\0\0\0" .. body
end

refuses("JFR", {
  ["limit of 1 GiB"] = function()
    local case = file(inputs.patched("spec/fixtures/jfr/jdk25-g1-profile.jfr", 8, (">i8"):pack(1 << 31)))
    shell.run("truncate -s 2G " .. case.words[3])
    return case
  end,
  ["more than 1048576 chunks"] = function()
    return file(jfr_metadata(""):rep(1048577))
  end,
  ["metadata is over the limit of 16 MiB"] = function()
    return file(jfr_metadata(("\0"):rep(17 << 20)))
  end,
  ["metadata nests deeper than the limit of 16"] = function()
    return file(jfr_metadata("\1\3\1a" .. ("\0\0\1"):rep(20) .. "\0\0\0"))
  end,
  ["limit of 1024 fields"] = function()
    local event = { "my.Wide", at = 1 }
    for i = 1, 1025 do
      event["f" .. i] = i
    end
    return file(jfr.chunk { events = { event } })
  end,
})

local GO = "go 1.26 trace\0\0\0"

local function go_batch(data)
  return "\1\1\7\0" .. varint(#data) .. data
end

refuses("a Go trace", {
  ["batch is over the limit of 64 KiB"] = function()
    return file(GO .. go_batch(("\0"):rep(65537)))
  end,
  ["limit of 128 frames"] = function()
    return file(GO .. go_batch("\2\3\1" .. varint(129)))
  end,
  ["generation is over the limit of 1 GiB"] = large(function()
    return with(1700, stream(GO, go_batch(""):rep(10000), 5000))
  end),
})

refuses("text and JSON", {
  ["limit of 64 MiB"] = function()
    return file(
      inputs.packed('{"traceEvents":[{"ph":"X","ts":1,"name":"a"},{"name":"') .. inputs.filling(160)
    )
  end,
  ["no trace or GC log"] = function()
    return { words = { "run", "pause", "-" }, feed = "yes " .. ("x"):rep(200) }
  end,
  ["limit of 4194304 links"] = function()
    return stream("gcm links 1\n", ("thread 1 2 3\n"):rep(4096), 1025)
  end,
})

local function mistake(mib, ...)
  return { words = { "run", ... }, status = 2, mib = mib }
end

refuses("a script or a flag", {
  ["limit of 262144 scopes"] = function()
    return mistake(nil, "pause", LOG, "--by", "1ns")
  end,
  ["limit of 8 keys"] = function()
    return mistake(
      nil,
      script [[m:sum("x", "count", { by = { "a", "b", "c", "d", "e", "f", "g", "h", "i" } })]],
      LOG
    )
  end,
  ["limit of 4194304 keys"] = function()
    return mistake(
      1200,
      script [[local x = m:sum("x", "count", { by = "k" })
      m:on("gc.pause", function() for k = 1, 1e9 do x:add(1, k) end end)]],
      LOG
    )
  end,
  ["deeper than the limit of 32"] = function()
    return mistake(
      nil,
      script [[local t, loop = m:table("t", { columns = { "a" } }), {}
      loop[1] = loop
      m:on("gc.pause", function() t:add { a = loop } end)]],
      LOG
    )
  end,
  ["one event led to more than the limit of 4194304 others"] = large(function()
    return mistake(
      1200,
      script [[gcm.event("echo", {})
      for _, type in ipairs { "gc.pause", "echo" } do m:on(type, function() m:emit("echo", {}) end) end]],
      LOG
    )
  end),
  ["limit of 1048576 events from one line"] = function()
    local path = shell.file(
      "source.lua",
      [[local gcm = require "gcm"
      gcm.source("endless", { detect = function(line) return line == "endless" end }, function(s)
        local emit = s:event("again", {})
        s:on("", function() while true do emit { time = 1 } end end)
      end)
      return gcm.metric("all", "Counts", function(m) m:sum("n", "count"):observe("again", 1) end)]]
    )
    return mistake(nil, path, shell.file("log", "endless\n"))
  end,
})
