local corpus = require "spec.support.corpus"
local nettrace = require "spec.support.nettrace"
local shell = require "spec.support.shell"

local FIXTURES = "spec/fixtures/dotnet/"
local RUNTIME = "Microsoft-Windows-DotNETRuntime"
local GC = RUNTIME .. "/GC/"

-- The reference run had not loaded TraceEvent's parsers for the rundown and the sample profiler.
local RUNDOWN = "Microsoft-Windows-DotNETRuntimeRundown/"
local PROFILER = "Microsoft-DotNETCore-SampleProfiler/"
local PARSED_NAMES = {
  [RUNDOWN .. "EventID(144)"] = RUNDOWN .. "Method/DCStopVerbose",
  [RUNDOWN .. "EventID(146)"] = RUNDOWN .. "Method/DCStopComplete",
  [RUNDOWN .. "EventID(148)"] = RUNDOWN .. "Method/DCStopInit",
  [RUNDOWN .. "EventID(150)"] = RUNDOWN .. "Method/ILToNativeMapDCStop",
  [RUNDOWN .. "EventID(152)"] = RUNDOWN .. "Loader/DomainModuleDCStop",
  [RUNDOWN .. "EventID(156)"] = RUNDOWN .. "Loader/AssemblyDCStop",
  [RUNDOWN .. "EventID(158)"] = RUNDOWN .. "Loader/AppDomainDCStop",
  [RUNDOWN .. "EventID(300)"] = RUNDOWN .. "ExecutionCheckpointRundown/ExecutionCheckpointDCEnd",
  [PROFILER .. "EventWriteString"] = PROFILER .. "Thread/Sample",
}

describe("the nettrace source", function()
  for _, trace in ipairs(corpus.traces("dotnet")) do
    it("counts the events of " .. trace.name .. " as TraceEvent does", function()
      local expected = {}
      for name, count in pairs(trace.expected.events.by_name) do
        expected[PARSED_NAMES[name] or name] = count
      end
      local counts, input = shell.event_counts(trace.path)
      assert.same(expected, counts)
      assert.equal(trace.expected.events.total, input.events)
      assert.equal(trace.expected.events.lost, input.lost)
      assert.equal(trace.expected.truncated ~= nil, input.truncated)
    end)

    if trace.expected.clock_markers then
      it("gives the fields, threads and times of a user's events in " .. trace.name, function()
        local markers = {}
        for index, e in ipairs(shell.dump("Demo-Bench/Clock", trace.path)) do
          markers[index] = { timestamp = e.time, thread = e.tid, monotonicNs = e.monotonicNs }
          markers[index].tid = e.args.tid
        end
        assert.same(trace.expected.clock_markers, markers)
      end)
    end
  end

  it("gives nested structs", function()
    local means = {}
    for _, e in ipairs(shell.dump("System.Runtime/EventCounters", FIXTURES .. "net10-verbose.nettrace.gz")) do
      means[e.Payload.Name] = e.Payload.Mean
    end
    assert.near(63.967232, means["working-set"], 1e-9)
  end)

  it("knows the layout of the runtime's events to their last field", function()
    for _, e in ipairs(shell.dump(RUNDOWN .. "*", FIXTURES .. "net8-sampleprofiler.nettrace.gz")) do
      assert.equal(0, e.ClrInstanceID, e.event)
    end
    local start = shell.dump("*/Runtime/Start", FIXTURES .. "net10-workstation.nettrace")[1]
    assert.matches("10%.0%.12/libcoreclr%.so$", start.RuntimeDllPath)
  end)

  it("names the frames of a stack from the rundown", function()
    local stacks = {}
    for _, e in ipairs(shell.dump("*/Thread/Sample", FIXTURES .. "net8-sampleprofiler.nettrace.gz")) do
      stacks[#stacks + 1] = table.concat(e.stack or {}, " ")
    end
    assert.matches("GcDemo.Tree GcDemo.Churn GcDemo.Main\n", table.concat(stacks, "\n"), 1, true)
  end)

  it("names a frame from the symbols of its own process, and of mappings that it shares", function()
    local stacks = {}
    for _, e in ipairs(shell.dump("Universal.Events/cpu", nettrace.processes())) do
      stacks[e.pid] = e.stack
    end
    assert.same({ { "memcpy", "serve" }, { "0x10ff", "compile" }, { "memcpy", "0x2010" } }, stacks)
  end)

  it("gives addresses, and says why, when the trace names no methods", function()
    local writer = nettrace.new()
    writer:add(5, ("<I4I4s4"):pack(9, 1, ("<i8i8"):pack(0x1000, 0x2000)))
    writer:event(writer:type("P", 1, "E"), 5, "", { stack = 9 })
    local ran = shell.gcm("dump", writer:save())
    assert.matches('"0x1000", ?"0x2000"', ran.out)
    assert.matches("DOTNET_EventPipeRundown=1", ran.err)
  end)

  it("decodes every type of format 6", function()
    local cases = {
      { "flag", "\3", "\1\0\0\0", true },
      { "small_flag", "\26", "\0", false },
      { "letter", "\4", "\xe9\0", "é" },
      { "i8", "\5", "\xff", -1 },
      { "u16", "\8", "\xff\xff", 65535 },
      { "single", "\13", ("<f"):pack(1.5), 1.5 },
      { "date", "\16", ("<i8"):pack(116444736000000001), "1970-01-01T00:00:00.0000001Z" },
      { "guid", "\17", "\4\3\2\1\6\5\8\7\9\10\11\12\13\14\15\16", "01020304-0506-0708-090a-0b0c0d0e0f10" },
      { "emoji", "\18", "\x3d\xd8\0\xde\0\0", "😀" },
      { "signed", "\20", "\5", -3 },
      { "unsigned", "\21", "\x81\1", 129 },
      { "list", "\19\7", ("<I2i2i2"):pack(2, -1, 2), { -1, 2 } },
      { "chars", "\22\23\4\0", "ab\0\0", "ab" },
      { "object", "\1" .. nettrace.fields { { "a", "\19\6" } }, "\1\0\2", { a = { 2 } } },
      { "absolute", "\25\6", ("<I2I2"):pack(0, 2), { 1, 0 } },
      { "relative", "\24\8", ("<I2I2I2I2"):pack(0, 4, 7, 8), { 7, 8 } },
    }
    local writer, payload = nettrace.new(), ""
    for _, case in ipairs(cases) do
      payload = payload .. case[3]
    end
    writer:event(writer:type("P", 1, "All", cases), 5, payload, { tid = 12 })
    local e = shell.dump("P/All", writer:save())[1]
    for _, case in ipairs(cases) do
      assert.same(case[4], e[case[1]], case[1])
    end
    assert.same({ nettrace.PID, 12, 3, "t12" }, { e.pid, e.tid, e.cpu, e.comm })
  end)

  it("steps over the padding in the structs that the collector copies out", function()
    for _, pointer_size in ipairs { 4, 8 } do
      local writer = nettrace.new(pointer_size)
      local function struct(format, ...)
        return ("<!8" .. format:gsub("P", "I" .. pointer_size)):pack(...)
      end
      local heaps = struct("I4I4I4PP", 1, 2, 3, 40, 5):rep(2)
      writer:event(writer:type(RUNTIME, 208), 1, ("<I2I2"):pack(0, 2) .. heaps)
      local buckets = struct("I2I4P", 6, 7, 800):rep(2)
      writer:event(writer:type(RUNTIME, 209), 2, ("<I2I2i8I2"):pack(0, 0, 1600, 2) .. buckets)
      local compaction, fit = table.unpack(shell.dump(GC .. "*", writer:save()))
      assert.same(
        { TimePlan = 1, TimeCompact = 2, TimeRelocate = 3, TotalRefs = 40, ZeroRefs = 5 },
        compaction.Info[2]
      )
      assert.same({ Index = 6, Count = 7, Size = 800 }, fit.Buckets[2])
    end
  end)

  it("reads the strings of Universal.System, which their metadata gives as one code unit", function()
    local writer = nettrace.new()
    local fields = { { "NamespaceId", "\21" }, { "Name", "\23" }, { "NamespaceName", "\23" } }
    local payload = nettrace.varint(300) .. ("<s2s2"):pack("dotnet", "Unknown")
    writer:event(writer:type("Universal.System", 1, "ProcessCreate", fields), 1, payload)
    local e = shell.dump("Universal.System/ProcessCreate", writer:save())[1]
    assert.same({ 300, "dotnet", "Unknown" }, { e.NamespaceId, e.Name, e.NamespaceName })
  end)

  it("reads the uncompressed rows of format 4", function()
    local UNSORTED = 1 << 31
    local function row(id, sequence, tid, time, payload)
      local header = ("<I4I4i8i8I4I4i8c32"):pack(id, sequence, tid, 9, 3, 0, time, ("\xaa"):rep(32))
      return header .. ("<s4"):pack(payload)
    end
    -- The runtime counts a row's padding in its size; the specification puts it after the row.
    for _, format in ipairs { "<s4", "<!4s4Xi4" } do
      local function rows(...)
        local bytes = ("<I2I2i8i8"):pack(20, 0, 0, 30)
        for _, data in ipairs { ... } do
          bytes = bytes .. format:pack(data .. ("\0"):rep(format == "<s4" and -#data % 4 or 0))
        end
        return bytes
      end
      local text = nettrace.utf16
      local type = ("<I4c4I4c4i8I4I4I4I4"):pack(1, text "P", 5, text "E", 0, 0, 4, 1, 18) .. text "word"
      local path = nettrace.format4 {
        { "MetadataBlock", rows(row(0, 0, 0, 0, type)) },
        {
          "EventBlock",
          rows(row(1, 1, 7, 10, text "ab"), row(1 | UNSORTED, 2, 7, 30, text "c"), row(1, 5, 8, 20, text "")),
        },
      }
      local seen = {}
      for index, e in ipairs(shell.dump("P/E", path)) do
        seen[index] = { e.time, e.pid, e.tid, e.cpu, e.word }
      end
      assert.same({ { 10, 77, 7, 3, "ab" }, { 20, 77, 8, 3, "" }, { 30, 77, 7, 3, "c" } }, seen)
      assert.equal(2, select(2, shell.event_counts(path)).lost)
    end
  end)

  it("gives nil for what a short payload lacks, and the bytes of an unknown event", function()
    local writer = nettrace.new()
    local fields = { { "a", nettrace.U32 }, { "b", nettrace.TEXT }, { "c", nettrace.U32 } }
    writer:event(writer:type("P", 1, "Short", fields), 5, "\1\0\0\0x\0")
    writer:event(writer:type("P", 2), 6, "\1\2")
    local short, unknown = table.unpack(shell.dump("P/*", writer:save()))
    assert.same({ 1 }, { short.a, short.b, short.c })
    assert.same({ "P/EventID(2)", { 1, 2 } }, { unknown.event, unknown.Data })
  end)

  it("reads the one-byte booleans that self-describing events declare as four", function()
    local writer = nettrace.new()
    local type = writer:type("P", 1, "E", { { "flag", "\3" }, { "after", nettrace.U32 } })
    writer:event(type, 5, ("<I1I4"):pack(0, 42))
    writer:event(type, 6, ("<I4I4"):pack(1, 43))
    local narrow, wide = table.unpack(shell.dump("P/E", writer:save()))
    assert.same({ false, 42, true, 43 }, { narrow.flag, narrow.after, wide.flag, wide.after })
  end)

  it("puts threads' runs in time order, and keeps file order on a tie", function()
    local writer = nettrace.new()
    local type = writer:type("P", 1, "E", { { "n", nettrace.U32 } })
    for _, row in ipairs { { 1, 10, 1 }, { 1, 30, 3 }, { 2, 20, 2 }, { 2, 30, 4 }, { 2, 30, 5 } } do
      writer:event(type, row[2], ("<I4"):pack(row[3]), { tid = row[1] })
    end
    local order = {}
    for index, e in ipairs(shell.dump("P/E", writer:save())) do
      order[index] = e.n
    end
    assert.same({ 1, 2, 3, 4, 5 }, order)
  end)

  it("counts gaps, and what a sequence point or a thread's removal shows to be lost", function()
    local writer = nettrace.new()
    local type = writer:type("P", 1, "E")
    writer:event(type, 1, "", { lost = 2 })
    writer:event(type, 1, "", { tid = 2 })
    writer:add(4, ("<i8I4I4"):pack(2, 0, 1) .. "\1\13")
    writer:add(7, "\2\101")
    assert.equal(2 + 10 + 100, select(2, shell.event_counts(writer:save())).lost)
  end)

  describe("on bad input", function()
    local whole = shell.read(FIXTURES .. "net10-concurrent.nettrace")

    local function patched(bytes, offset, with)
      return shell.file("bad.nettrace", bytes:sub(1, offset) .. with .. bytes:sub(offset + #with + 1))
    end

    local function assert_refused(path, pattern)
      local ran = shell.gcm("run", "gc", path)
      assert.equal(3, ran.status, ran.err)
      assert.matches(pattern, ran.err)
    end

    it("refuses newer versions by name", function()
      assert_refused(patched(shell.read(FIXTURES .. "v6-transcoded.nettrace"), 12, "\7"), "format version 7")
      assert_refused(patched(whole, 35, "\9\0\0\0\9"), "trace version 9 is not supported")
    end)

    it("says where a file is damaged", function()
      local block = whole:find("EventBlock", 1, true) - 16
      assert_refused(patched(whole, block, "\x42"), "offset " .. block .. ": .*damaged")
      assert_refused(patched(whole, block + 26, "\xff\xff\xff\x7f"), "over the limit")
      local writer = nettrace.new()
      writer:event(5, 1)
      assert_refused(writer:save(), "type 5, which nothing describes")
    end)

    it("refuses fields that nest too deep", function()
      local writer = nettrace.new()
      writer:type("P", 1, "E", { { "deep", ("\19"):rep(1000) .. "\6" } })
      assert_refused(writer:save(), "16 levels")
    end)

    it("does not expand a few bytes into billions of values", function()
      local writer = nettrace.new()
      local empty = "\22\22\22\1" .. nettrace.fields {} .. ("\xff\xff"):rep(3)
      writer:event(writer:type("P", 1, "E", { { "huge", empty } }), 1)
      assert.is_nil(shell.dump("P/E", writer:save())[1].huge)
    end)

    it("reads a file that lacks only its end, or has zeros for it", function()
      for _, ending in ipairs { "", ("\0"):rep(100) } do
        local counts, input = shell.event_counts(shell.file("cut.nettrace", whole:sub(1, -2) .. ending))
        assert.equal(31, counts[GC .. "Start"])
        assert.is_true(input.truncated)
      end
    end)

    it("never takes a cut file for a whole one", function()
      for length = 9, #whole - 1, 1733 do
        local ran = shell.gcm("run", "gc", "--strict", shell.file("cut.nettrace", whole:sub(1, length)))
        assert.equal(3, ran.status, length)
      end
    end)
  end)
end)
