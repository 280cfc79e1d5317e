local corpus = require "spec.support.corpus"
local expect = require "spec.support.expect"
local shell = require "spec.support.shell"

local MS = 1e6

local function varints(...)
  local bytes = {}
  for _, value in ipairs { ... } do
    while value >> 7 ~= 0 do
      bytes[#bytes + 1], value = value & 0x7f | 0x80, value >> 7
    end
    bytes[#bytes + 1] = value
  end
  return string.char(table.unpack(bytes))
end

local function batch(generation, thread, ticks, ...)
  local data = table.concat { ... }
  return varints(1, generation, thread, ticks, #data) .. data
end

-- A tick is a nanosecond, and the strings are numbered from 1.
local function tables(generation, strings)
  local entries = {}
  for id, text in ipairs(strings) do
    entries[id] = varints(5, id, #text) .. text
  end
  local frequency = batch(generation, -1, 0, varints(8, 1000000000))
  return frequency .. batch(generation, -1, 0, "\4", table.concat(entries))
end

local function trace(...)
  return shell.file("go.trace", "go 1.23 trace\0\0\0" .. table.concat { ... })
end

local PROC_STOP, GO_START, GO_STOP, STW_BEGIN, STW_END, GC_BEGIN, GC_END = 11, 16, 19, 26, 27, 29, 30
local GC_ACTIVE, ASSIST_BEGIN, ASSIST_END, REGION_BEGIN, REGION_END = 28, 35, 36, 42, 43
local HEAP_ALLOC = 37

describe("a Go execution trace", function()
  for _, recording in ipairs(corpus.traces("go")) do
    local expected = recording.expected
    if recording.name:find("%.trace$") and expected.events then
      it("has the records that go tool trace counts: " .. recording.name, function()
        local counts, input = shell.event_counts(recording.path)
        assert.same(expected.events.by_name, counts)
        assert.same({ expected.events.total, false }, { input.events, input.truncated })
      end)

      it("has its pauses, cycles, assists and regions: " .. recording.name, function()
        local events = shell.dump("gc.*", recording.path)
        local pauses, collections = expect.only(events, "gc.pause"), expect.only(events, "gc.collection")
        assert.same({ expected.gc.pause_count, expected.gc.count }, { #pauses, #collections })
        for number, cycle in ipairs(expected.collections) do
          assert.near(cycle.pause_ms * MS, collections[number].pause, 2000)
          for _, stop in ipairs(cycle.pauses) do
            local pause = table.remove(pauses, 1)
            assert.same({ stop.kind, stop.tid, number }, { pause.name, pause.tid, pause.collection })
            assert.near(stop.start_ns, pause.start, 1000)
            assert.near(stop.ms * MS, pause.duration, 1000)
          end
        end

        local assists = expected.ranges["GC mark assist"]
        local total, count = expect.total(expect.only(events, "gc.stall"), "duration")
        assert.equal(assists.count, count)
        assert.near(assists.total_ms * MS, total, 1000)

        local forced = select(
          2,
          expect.total(collections, "pause", function(e)
            return e.reason == "forced"
          end)
        )
        assert.equal(expected.memstats.NumForcedGC, forced)
        local allocated = expect.total(expect.only(events, "gc.alloc"), "bytes")
        assert.near(1, allocated / expected.memstats.TotalAlloc, 0.05)

        local iterations = shell.dump("iteration", recording.path)
        assert.equal(#expected.regions, #iterations)
        for index, region in ipairs(expected.regions) do
          assert.equal(region.name, iterations[index].name)
          assert.near(region.ms * MS, iterations[index].duration, 1000)
        end
      end)
    end
  end

  it("has the heap sizes that gctrace printed in the same run", function()
    local from_trace = shell.dump("gc.collection", "spec/fixtures/go/go122-basic.trace.gz")
    -- "3->4->3 MB", "6->9->8 MB" and "14->17->9 MB"
    for index, sizes in ipairs { { 3, 3 }, { 6, 8 }, { 14, 9 } } do
      assert.same(sizes, { from_trace[index].heap_before >> 20, from_trace[index].heap_after >> 20 })
    end
  end)

  it("gives an assist the stack that allocated", function()
    local stack = shell.dump("GCMarkAssistBegin", "spec/fixtures/go/go122-basic.trace.gz")[1].stack
    assert.truthy(table.concat(stack, " "):find("main.build", 1, true))
  end)

  it("follows an assist from one thread to another, and into the next generation", function()
    local path = trace(
      batch(1, 7, 100, varints(GO_START, 0, 5, 1, ASSIST_BEGIN, 10, 0, GO_STOP, 10, 0, 0)),
      batch(1, 7, 130, varints(GO_START, 0, 6, 1, ASSIST_BEGIN, 0, 0, ASSIST_END, 3)),
      tables(1, {}),
      batch(2, 8, 500, varints(GO_START, 0, 5, 2, ASSIST_END, 10)),
      tables(2, {})
    )
    assert.same({ 3, 400 }, expect.column(shell.dump("gc.stall", path), "duration"))
  end)

  it("counts every stop of a cycle, and no stop for another reason", function()
    local path = trace(
      batch(
        1,
        7,
        100,
        varints(GC_BEGIN, 0, 1, 0, STW_BEGIN, 1, 1, 0, STW_END, 10),
        varints(STW_BEGIN, 100, 3, 0, STW_END, 999),
        varints(STW_BEGIN, 100, 2, 0, STW_END, 40),
        varints(STW_BEGIN, 100, 2, 0, GC_END, 5, 2, STW_END, 15)
      ),
      batch(1, 8, 105, varints(PROC_STOP, 0)),
      tables(1, { "GC sweep termination", "GC mark termination", "read mem stats" })
    )
    local pauses, cycle = shell.dump("gc.pause", path), shell.dump("gc.collection", path)[1]
    assert.same({ 10, 40, 20 }, expect.column(pauses, "duration"))
    assert.same({ 4, 0, 0 }, expect.column(pauses, "suspension"))
    assert.same({ 70, 40, 20 }, { cycle.pause, cycle.longest_pause, cycle.final_pause })
  end)

  it("keeps a cycle that goes on into later generations", function()
    local strings = { "GC sweep termination", "GC mark termination" }
    local path = trace(
      batch(1, 7, 100, varints(GC_BEGIN, 0, 1, 0, STW_BEGIN, 1, 1, 0, STW_END, 10)),
      tables(1, strings),
      batch(2, 8, 200, varints(GC_ACTIVE, 0, 2)),
      tables(2, strings),
      batch(3, 8, 300, varints(GC_ACTIVE, 0, 3, STW_BEGIN, 100, 2, 0, GC_END, 5, 4, STW_END, 15)),
      tables(3, strings)
    )
    local cycles = shell.dump("gc.collection", path)
    assert.same({ { 30 }, { 320 } }, { expect.column(cycles, "pause"), expect.column(cycles, "duration") })
    assert.same({ 1, 1 }, expect.column(shell.dump("gc.pause", path), "collection"))
  end)

  it("takes the outermost regions as iterations, or those that are named", function()
    local inner = varints(REGION_BEGIN, 1, 0, 2, 0, REGION_END, 20, 0, 2, 0)
    local path = trace(
      batch(1, 7, 100, varints(GO_START, 0, 5, 1, REGION_BEGIN, 0, 0, 1, 0), inner, inner),
      batch(1, 7, 200, varints(REGION_END, 0, 0, 1, 0)),
      tables(1, { "request", "query" })
    )
    assert.same({ 100 }, expect.column(shell.dump("iteration", path), "duration"))
    local values = shell.json("run", "duration", path, "--iteration", "query").results[1].values
    assert.same({ 2, 40 }, { values["duration.count"].value, values["duration.total"].value })
  end)

  it("is refused by name when it is too old or too new", function()
    for version, advice in pairs { ["21"] = "GODEBUG=gctrace=1", ["99"] = "update gcm" } do
      local ran = shell.gcm("run", "pause", shell.file("trace", "go 1." .. version .. " trace\0\0\0\1\2\3"))
      assert.equal(3, ran.status)
      assert.truthy(ran.err:find("Go 1." .. version .. " execution trace", 1, true))
      assert.truthy(ran.err:find(advice, 1, true))
    end
  end)

  it("says where and how it is damaged", function()
    for data, message in pairs {
      [batch(1, 7, 0, varints(STW_END, 1, 99, 1)) .. tables(1, {})] = "offset 23: a record of type 99",
      [batch(1, 7, 0, varints(STW_BEGIN, 1)) .. tables(1, {})] = "runs past the end of its batch",
      [varints(1, 1, 7, 0, 70000) .. ("\0"):rep(70000)] = "limit of 64 KiB",
      [batch(1, -1, 0, varints(2, 3, 1, 129))] = "limit of 128 frames",
      [batch(1, -1, 0, varints(8, 0))] = "frequency is not positive",
      [batch(2, 7, 0) .. batch(1, 7, 0)] = "generations are out of order",
      ["text"] = "a batch should start here",
      [tables(1, {}) .. "text, and then more of the trace" .. batch(2, 7, 0)] = "a batch should start here",
    } do
      local ran = shell.gcm("run", "pause", trace(data))
      assert.equal(3, ran.status, message)
      assert.truthy(ran.err:find(message, 1, true), ran.err)
    end
  end)

  it("refuses too long a number also in a record that no metric wants", function()
    local sound, too_long = varints(HEAP_ALLOC, 1, 5), varints(HEAP_ALLOC, 1) .. ("\128"):rep(10) .. "\1"
    local records = batch(1, 7, 0, sound, too_long, sound:rep(40))
    local ran = shell.gcm("run", "pause", trace(records, tables(1, {})))
    assert.equal(3, ran.status)
    assert.matches("too long a number", ran.err)
  end)

  it("gives only true pauses when it is cut, and says that it is", function()
    for _, name in ipairs { "go122-basic.trace", "go126-generations.trace" } do
      local whole, known = expect.fixture("go/" .. name), {}
      for _, pause in ipairs(shell.dump("gc.pause", shell.file(name, whole))) do
        known[pause.start] = { pause.duration, pause.name }
      end
      for _, size in ipairs { 100000, #whole // 2, #whole - 1 } do
        local path = shell.file(name, whole:sub(1, size))
        local pauses = shell.dump("gc.pause", path)
        assert.is_true(#pauses > 0)
        for _, pause in ipairs(pauses) do
          assert.same(known[pause.start], { pause.duration, pause.name })
        end
        assert.is_true(select(2, shell.event_counts(path)).truncated)
      end
    end
  end)
end)
