local corpus = require "spec.support.corpus"
local nettrace = require "spec.support.nettrace"
local shell = require "spec.support.shell"
local sorted = require("spec.support.events").sorted

local FIXTURES = "spec/fixtures/dotnet/"
local SPACES = { "gen0", "gen1", "gen2", "loh", "poh" }
local TYPES = { NonConcurrentGC = "blocking", BackgroundGC = "background", ForegroundGC = "foreground" }

local function assert_ms(expected, ns, what)
  assert.near(expected, ns / 1e6, 1e-5, what)
end

local function sum(list)
  local total = 0
  for _, value in ipairs(list) do
    total = total + value
  end
  return total
end

local function check_collection(expected, gc, origin)
  local what = "collection " .. expected.number
  local type = expected.ran_blocking and "blocking" or TYPES[expected.type]
  assert.same(
    { expected.number, expected.generation, expected.reason, expected.type, type },
    { gc.number, gc.generation, gc.reason, gc.name, gc.type }
  )
  assert_ms(expected.start_ms, gc.start - origin, what)
  assert_ms(expected.duration_ms, gc.duration, what)
  assert_ms(expected.suspend_ms, gc.suspension, what)
  assert_ms(expected.pause_ms, gc.pause, what)
  assert_ms(expected.bgc_final_pause_ms or 0, gc.final_pause or 0, what)
  assert.same({ expected.heap_after, sum(expected.promoted) }, { gc.heap_after, gc.promoted }, what)
  for index, name in ipairs(SPACES) do
    local space = gc.spaces[name] or { size = 0, before = 0, after = 0 }
    assert.equal(expected.gen_size_after[index] or 0, space.size, what)
    if not expected.history_unknown then
      assert.equal(expected.obj_size_before[index] or 0, space.before, what)
      assert.equal(expected.obj_size_after[index] or 0, space.after, what)
    end
  end
  if expected.history_unknown then
    assert.is_true(gc.heap_before < 2 * gc.heap_after, what) -- where TraceEvent adds two histories up
  else
    assert.same({ expected.heap_before, expected.compacting }, { gc.heap_before, gc.compacting }, what)
  end
end

describe("the .NET adapter", function()
  for _, trace in ipairs(corpus.traces("dotnet")) do
    local expected = trace.expected
    local origin = expected.header.sync_ticks * (1e9 / expected.header.ticks_per_second)

    it("finds the pauses of " .. trace.name, function()
      local pauses = sorted(shell.dump("gc.pause", trace.path), "start")
      assert.equal(expected.gc.pause_count, #pauses)
      for index, pause in ipairs(sorted(expected.pauses or {}, "start_ms")) do
        assert_ms(pause.start_ms, pauses[index].start - origin)
        assert_ms(pause.pause_ms, pauses[index].duration)
        assert.same({ expected.header.pid, pause.tid }, { pauses[index].pid, pauses[index].tid })
      end
    end)

    it("describes each collection of " .. trace.name, function()
      local collections = sorted(shell.dump("gc.collection", trace.path), "number")
      assert.equal(expected.gc.count, #collections)
      for index, collection in ipairs(expected.collections or {}) do
        check_collection(collection, collections[index], origin)
      end
    end)

    if expected.allocation_ticks then
      it("sums the allocation ticks of " .. trace.name, function()
        local result = shell.json("run", "alloc", trace.path).results[1]
        assert.equal(expected.allocation_ticks.bytes, result.values["alloc.bytes"].value)
        for _, name in ipairs { "alloc.threads", "alloc.classes" } do
          local bytes = 0
          for _, row in ipairs(result.tables[name]) do
            bytes = bytes + row.value
          end
          assert.equal(expected.allocation_ticks.bytes, bytes)
          assert.is_nil(result.values[name])
        end
      end)
    end
  end

  it("gives phases whose pauses add up to TraceEvent's, and a background collection's stretches", function()
    local paused, concurrent = 0, {}
    for _, phase in ipairs(shell.dump("gc.phase", FIXTURES .. "net10-verbose.nettrace.gz")) do
      paused = paused + (phase.level == 0 and not phase.concurrent and phase.duration or 0)
      if phase.concurrent and phase.collection == 10 then
        table.insert(concurrent, phase.name)
      end
    end
    assert_ms(576.691578, paused)
    assert.same({ "Concurrent Mark", "Concurrent Sweep" }, concurrent)
  end)

  it("finds the threads of server GC, and takes no application thread for one", function()
    local roles = { pause = 0, concurrent = 0 }
    for _, thread in ipairs(shell.dump("gc.thread", FIXTURES .. "net10-server.nettrace")) do
      roles[thread.role] = roles[thread.role] + 1
      assert.not_equal(thread.pid, thread.tid)
    end
    assert.equal(2, roles.pause)
    assert.same({}, shell.dump("gc.thread", FIXTURES .. "net10-workstation.nettrace"))
  end)

  it("reads the working set from counters, and says what has no virtual size", function()
    local result = shell.json("run", "memory", FIXTURES .. "net10-verbose.nettrace.gz").results[1]
    assert.equal(63967232, result.values["memory.working_set.peak"].value)
    assert.matches("gcm record", result.missing["memory.virtual.peak"])
  end)

  it("says what to record for allocations and CPU time", function()
    local path = FIXTURES .. "net10-workstation.nettrace"
    local result = shell.json("run", "gc", "alloc", "gc-cpu", path).results[1]
    assert.matches("0x1:5", result.missing["alloc.bytes"])
    assert.matches("gcm record", result.missing["gc.cpu_time"])
  end)

  it("gives no advice about .NET on events from elsewhere", function()
    local gcm = require "gcm"
    local events = gcm.events { { event = "memory.usage", time = 0, working_set = 1 } }
    local missing = assert(gcm.run({ "memory" }, { events })).results[1].missing
    assert.not_matches("EventPipe", missing["memory.virtual.peak"])
  end)

  it("warns of a collection that a cut left unfinished", function()
    local warnings = shell.json("run", "gc", FIXTURES .. "net10-cut.nettrace").warnings
    assert.matches("only a part of are left out: 1", table.concat(warnings, "\n"))
  end)

  it("does not join the start of one pause to the end of another across lost events", function()
    local writer = nettrace.new()
    local suspend = writer:type("Microsoft-Windows-DotNETRuntime", 9)
    local restart = writer:type("Microsoft-Windows-DotNETRuntime", 3)
    for _, pause in ipairs { { 100, 9000, lost = 40 }, { 9100, 9150 } } do
      writer:event(suspend, pause[1], ("<I4I4I2"):pack(1, 0, 0))
      writer:event(restart, pause[2], "\0\0", { lost = pause.lost })
    end
    local pauses = shell.dump("gc.pause", writer:save())
    assert.same({ 1, 50 }, { #pauses, pauses[1].duration })
  end)

  it("names the reason of GC.Collect in aggressive mode", function()
    local writer = nettrace.new()
    for time, event in ipairs {
      { 9, ("<I4I4I2"):pack(1, 0, 0) },
      { 8, "\0\0" },
      { 1, ("<I4I4I4I4I2"):pack(1, 2, 17, 0, 0) },
      { 3, "\0\0" },
    } do
      writer:event(writer:type("Microsoft-Windows-DotNETRuntime", event[1]), time, event[2])
    end
    assert.equal("InducedAggressive", shell.dump("gc.pause", writer:save())[1].reason)
  end)

  it("weighs a randomised sample by its chance", function()
    local writer = nettrace.new()
    local sample = writer:type("Microsoft-Windows-DotNETRuntime", 303)
    for _, size in ipairs { 24, 10000000 } do
      writer:event(sample, 1, ("<I4I2i8c4i8i8i8"):pack(0, 0, 0, nettrace.utf16("T"), 0, size, 0))
    end
    local small, large = table.unpack(shell.dump("gc.alloc", writer:save()))
    assert.near(102400, small.bytes, 24)
    assert.same({ 10000000, "T" }, { large.bytes, large.class })
    assert.equal(2, shell.event_counts(writer:save())["Microsoft-Windows-DotNETRuntime/AllocationSampling"])
  end)
end)
