local corpus = require "spec.support.corpus"
local expect = require "spec.support.expect"
local shell = require "spec.support.shell"

local MS, MIB = 1000000, 1 << 20

-- Lists of collections, one for each isolate, in the order of their first heap sizes.
local function by_isolate(collections, key)
  local lists, found = {}, {}
  for _, collection in ipairs(collections) do
    if not found[collection[key]] then
      found[collection[key]] = {}
      table.insert(lists, found[collection[key]])
    end
    table.insert(found[collection[key]], collection)
  end
  table.sort(lists, function(a, b)
    return expect.total(a, "heap_after") < expect.total(b, "heap_after")
  end)
  return lists
end

describe("V8's account of its collections", function()
  for _, file in ipairs(corpus.traces("v8")) do
    it("agrees with v8.GCProfiler: " .. file.name, function()
      local expected, collections = file.expected, shell.dump("gc.collection", file.path)
      local exact_sizes = file.name:find("json") or file.name:find("nvp")
      local ours, theirs = by_isolate(collections, "domain"), by_isolate(expected.collections, "tid")
      assert.equal(#theirs, #ours)
      for isolate, list in ipairs(theirs) do
        assert.equal(#list, #ours[isolate])
        for index, want in ipairs(list) do
          local got = ours[isolate][index]
          assert.same({ want.number, want.kind == "minor" and 0 or 2 }, { got.number, got.generation })
          assert.near(want.heap_before, got.heap_before, exact_sizes and 0 or 0.1 * MIB)
          assert.near(want.heap_after, got.heap_after, exact_sizes and 0 or 0.1 * MIB)
          if got.reason then
            assert.equal(want.forced, got.reason == "testing")
          end
          if #theirs == 1 then
            assert.near(want.pause_ms * MS, got.pause, 0.5 * MS)
          end
        end
      end
      local result = shell.json("run", "pause", file.path)
      local values = result.results[1].values
      assert.same({ expected.gc.pause_count, {} }, { values["pause.count"].value, result.warnings })
      assert.near(1, values["pause.total"].value / (expected.gc.pause_total_ms * MS), 0.02)
      if expected.events then
        assert.same(expected.events.by_name, (shell.event_counts(file.path)))
      end
    end)
  end
end)

describe("a --trace-gc log", function()
  local function scavenge(address, stamp)
    return ("[9:%s] %8d ms: Scavenge 7.3 (7.5) -> 7.0 (11.7) MB, 10.00 / 0.00 ms  "):format(address, stamp)
      .. "(average mu = 1.000, current mu = 1.000) allocation failure; \n"
  end

  it("stamps a pause at its end, and keeps incremental marking out of it", function()
    local path = shell.file(
      "gc.log",
      scavenge("0xa", 100)
        .. "[9:0xa] 954 ms: Mark-sweep 42.9 (75.7) -> 17.1 (53.5) MB, 54.0 / 0.2 ms  (+ 3.5 ms in 18 steps "
        .. "since start of marking, biggest step 1.0 ms) (average mu = 1.000, current mu = 1.000) testing\n"
    )
    local pauses = shell.dump("gc.pause", path)
    assert.same({ 54 * MS, "testing", 9 }, { pauses[2].duration, pauses[2].reason, pauses[2].pid })
    assert.equal(810 * MS, pauses[2].start - pauses[1].start)
    assert.equal(
      3.5 * MS,
      expect.total(shell.dump("gc.phase", path), "duration", function(e)
        return e.concurrent
      end)
    )
  end)

  it("does not add up the pauses of different isolates as a share of time", function()
    local log = scavenge("0xa", 10) .. scavenge("0xb", 10) .. scavenge("0xa", 100) .. scavenge("0xb", 100)
    local values = shell.json("run", "pause", shell.file("gc.log", log)).results[1].values
    assert.equal(40 * MS, values["pause.total"].value)
    assert.near(0.2, values["pause.share"].value, 1e-9)
  end)

  it("takes a clock that starts again for a new isolate", function()
    local pauses = shell.dump("gc.pause", shell.file("gc.log", scavenge("0xa", 500) .. scavenge("0xa", 20)))
    assert.same({ "9:0xa", "9:0xa#2" }, expect.column(pauses, "domain"))
  end)

  it("counts once the collections that an out-of-memory report repeats", function()
    local last = scavenge("0xa", 200) .. scavenge("0xa", 300)
    local log = scavenge("0xa", 100) .. last .. "\n<--- Last few GCs --->\n\n" .. last
    assert.equal(3, #shell.dump("gc.pause", shell.file("gc.log", log)))
  end)

  it("reports a record that it cannot read, and one that is cut", function()
    local log = scavenge("0xa", 100) .. scavenge("0xa", 200):gsub("10%.00", "ten") .. scavenge("0xa", 300)
    local result = shell.json("run", "pause", shell.file("gc.log", log .. scavenge("0xa", 400):sub(1, 60)))
    assert.equal(2, result.results[1].values["pause.count"].value)
    assert.same({ 1, true }, { result.inputs[1].lost, result.inputs[1].truncated })
    assert.truthy(table.concat(result.warnings):find("line 2"))
  end)

  it("reads --trace-gc-nvp with the sizes' names of Node 24", function()
    local line = "[9:0xa:0]       43 ms: pause=9.3 mutator=28.0 gc=s reduce_memory=0 interleaved=0 "
      .. "start_object_size=1711968 end_object_size=950000 start_memory_size=2895872 promoted=64 "
      .. "pool_total_chunks=0\n"
    local gc = shell.dump("gc.collection", shell.file("gc.log", line))[1]
    assert.same({ 9300000, 1711968, 950000, 64 }, { gc.pause, gc.heap_before, gc.heap_after, gc.promoted })
  end)

  it("has the steps of a pause with --trace-gc-nvp", function()
    for name, duration in pairs { ["node20-nvp.log.gz"] = 11290000, ["node26-nvp.log"] = 5301000 } do
      local first
      for _, phase in ipairs(shell.dump("gc.phase", "spec/fixtures/v8/" .. name)) do
        first = first or phase.name == "scavenge.parallel" and phase
      end
      assert.same({ duration, "Scavenge > scavenge", 2 }, { first.duration, first.parent, first.level })
    end
  end)
end)

describe("trace-event JSON", function()
  local function event(name, ph, ts, rest)
    return ('{"pid":1,"tid":2,"ts":%s,"ph":"%s","name":"%s"%s}'):format(ts, ph, name, rest or "")
  end
  local PAIR = event("MinorGC", "B", 10) .. "," .. event("MinorGC", "E", 15)

  local function durations(text)
    return expect.column(shell.dump("gc.pause", shell.file("trace.json", text)), "duration")
  end

  it("tells a pause's time on the CPU", function()
    local pauses = shell.dump("gc.pause", "spec/fixtures/v8/node20-workers.trace.json.gz")
    assert.near(797 * MS, expect.total(pauses, "thread_time"), MS)
  end)

  it("nests the phases of a pause, and names the threads that help", function()
    local events, parents = shell.dump("gc.*", "spec/fixtures/v8/node20-phases.trace.json.gz"), {}
    for _, phase in ipairs(expect.only(events, "gc.phase")) do
      parents[phase.name] = phase.parent
    end
    assert.equal("MajorGC > V8.GC_MARK_COMPACTOR > V8.GC_MC_MARK", parents["V8.GC_MC_MARK_ROOTS"])
    local helpers = expect.column(expect.only(events, "gc.thread"), "tid")
    table.sort(helpers)
    assert.same({ 24085, 24086, 24087, 24088 }, helpers)
    assert.equal(211 + 8, #expect.only(events, "gc.stall"))
  end)

  it("nests the phases of a pause that is one complete event, as Chrome writes it", function()
    local events = {}
    for index, span in ipairs {
      { "V8.GC_MC_INCREMENTAL", 1, 5 },
      { "MajorGC", 10, 50 },
      { "V8.GC_MC_MARK", 12, 30 },
      { "V8.GC_MC_MARK_ROOTS", 13, 4 },
      { "V8.GC_CONSERVATIVE_STACK_SCANNING", 13, 4 },
      { "MinorGC", 70, 5 },
    } do
      events[index] = event(span[1], "X", span[2], ',"dur":' .. span[3])
    end
    local phases = shell.dump("gc.phase", shell.file("trace.json", "[" .. table.concat(events, ",") .. "]"))
    assert.same({ 50000, 30000, 4000, 4000, 5000 }, expect.column(phases, "duration"))
    assert.equal("MajorGC > V8.GC_MC_MARK > V8.GC_MC_MARK_ROOTS", phases[4].parent)
  end)

  it("is read in each of its forms", function()
    for _, text in ipairs {
      '{"traceEvents":[' .. PAIR .. "]}",
      '\xef\xbb\xbf{\r\n "other": {"a": ["]}"]},\r\n "traceEvents" : [\r\n' .. PAIR .. '\r\n], "n": 1}\r\n',
      "[" .. PAIR .. "]",
      "[" .. PAIR:gsub("%d+", '"%0"') .. "]",
      "[" .. PAIR .. ",\n",
      "[" .. PAIR:gsub('"pid":1,', "") .. "]",
      "[" .. PAIR:gsub('"pid":1,"tid":2,', "") .. "]",
      "[" .. event("MinorGC", "E", 15) .. "," .. event("MinorGC", "B", 10) .. "]",
      "[" .. event("MajorGC", "X", "1.05e1", ',"dur":5.0') .. "]",
    } do
      assert.same({ 5000 }, durations(text))
    end
  end)

  it("decodes arguments of any type", function()
    local args = ',"args":{"text":"a\\"\\u00e9","list":[1,-2.5,true],"deep":{"k":"v"}}'
    local e = shell.dump("mine", shell.file("trace.json", "[" .. event("mine", "I", 1, args) .. "]"))[1]
    assert.same({ 'a"é', { 1, -2.5, true }, { k = "v" } }, { e.text, e.list, e.deep })
  end)

  it("gives what it holds when it is cut", function()
    local whole = '{"traceEvents":[' .. PAIR .. "," .. event("MinorGC", "B", 20, ',"args":{"type":"task"}')
    for size = #PAIR + 16, #whole, 7 do
      local result = shell.json("run", "pause", shell.file("trace.json", whole:sub(1, size)))
      assert.equal(5000, result.results[1].values["pause.total"].value)
      assert.is_true(result.inputs[1].truncated)
    end
  end)

  it("says where it stops being JSON", function()
    local ran = shell.gcm("run", "pause", shell.file("trace.json", "[" .. PAIR .. ",oops]"))
    assert.equal(3, ran.status)
    assert.truthy(ran.err:find(("offset %d: what follows is not valid JSON"):format(#PAIR + 1), 1, true))
  end)

  it("says which category to turn on when it has no events of V8", function()
    local ran = shell.gcm("run", "pause", shell.file("trace.json", "[" .. event("fs.read", "B", 1) .. "]"))
    assert.equal(3, ran.status)
    assert.truthy((ran.out .. ran.err):find("--trace-event-categories v8", 1, true))
  end)

  it("goes on in Node's next file after a full one", function()
    local directory = shell.directory()
    shell.write(directory .. "/node_trace.1.log", "[" .. PAIR .. (" "):rep(32 * MIB) .. "]")
    shell.write(directory .. "/node_trace.2.log", "[" .. event("MajorGC", "X", 50, ',"dur":7') .. "]")
    assert.same({ 5000, 7000 }, expect.column(shell.dump("gc.pause", directory), "duration"))
  end)
end)
