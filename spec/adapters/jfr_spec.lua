local corpus = require "spec.support.corpus"
local jfr = require "spec.support.jfr"
local json = require "dkjson"
local shell = require "spec.support.shell"
local total = require("spec.support.expect").total
local by_type = require("spec.support.events").by_type
local sorted = require("spec.support.events").sorted

local FIXTURES = "spec/fixtures/jfr/"
local YOUNG = { DefNew = true, ParNew = true, ParallelScavenge = true, G1New = true, ["ZGC Minor"] = true }

local function check_pauses(expected, pauses)
  local chunk, reasons = expected.chunks[1], {}
  for _, collection in ipairs(expected.collections) do
    reasons[collection.number] = collection.reason
  end
  assert.equal(#expected.pauses, #sorted(pauses, "start"))
  for i, wanted in ipairs(sorted(expected.pauses, "start_ticks")) do
    local e = pauses[i]
    assert.same(
      { wanted.number, wanted.name, wanted.tid, wanted.comm, reasons[wanted.number], "jvm" },
      { e.collection, e.name, e.tid, e.comm, e.reason, e.runtime }
    )
    assert.near(wanted.pause_ms * 1e6, e.duration, 2)
    assert.near(
      (wanted.start_ticks - chunk.start_ticks) * 1e9 / chunk.ticks_per_second,
      e.start - chunk.start_nanos,
      2
    )
  end
end

local function check_collections(expected, collections)
  assert.equal(expected.gc.count, #sorted(collections, "number"))
  for i, wanted in ipairs(sorted(expected.collections or {}, "number")) do
    local e = collections[i]
    assert.same(
      { wanted.number, wanted.kind, wanted.reason, wanted.heap_before, wanted.heap_after },
      { e.number, e.name, e.reason, e.heap_before, e.heap_after }
    )
    assert.near(0, wanted.start_unix_ns - e.start, 2)
    assert.near(wanted.duration_ms * 1e6, e.duration, 2)
    assert.near(wanted.pause_ms * 1e6, e.pause, 2)
    assert.near(wanted.longest_pause_ms * 1e6, e.longest_pause, 2)
    if wanted.kind ~= "Shenandoah" then
      assert.equal(YOUNG[wanted.kind] and 0 or 2, e.generation)
    end
  end
end

local function flatten(nodes, parent, into)
  for _, node in ipairs(nodes or {}) do
    node.parent = parent
    table.insert(into, node)
    flatten(node.children, parent and parent .. " > " .. node.name or node.name, into)
  end
  return into
end

local function check_tree(tree, start, phases)
  local unmatched = {}
  for _, e in ipairs(phases) do
    unmatched[e] = e.collection == tree.number or nil
  end
  for _, node in ipairs(flatten(tree.phases, nil, {})) do
    local found
    for e in pairs(unmatched) do
      local placed = math.abs(e.start - start - node.offset_ms * 1e6) <= 3
      found = placed and e.name == node.name and e.level == node.level and e or found
    end
    assert(found, ("collection %d lacks %s"):format(tree.number, node.name))
    assert.same({ node.parent, node.type == "concurrent" }, { found.parent, found.concurrent })
    assert.near(node.ms * 1e6, found.duration, 2)
    unmatched[found] = nil
  end
  assert.is_nil(next(unmatched))
end

describe("the JFR adapter", function()
  for _, trace in ipairs(corpus.traces("jfr")) do
    local expected = trace.expected
    if trace.name:find("%.jfr$") then
      it("agrees with the JDK's reader on " .. trace.name, function()
        local events, starts = by_type(shell.dump("gc.*", trace.path)), {}
        check_collections(expected, events["gc.collection"])
        if expected.pauses then
          check_pauses(expected, events["gc.pause"])
        end
        for _, e in ipairs(events["gc.collection"]) do
          starts[e.number] = e.start
        end
        for _, tree in ipairs(expected.phase_trees or {}) do
          check_tree(tree, starts[tree.number], events["gc.phase"])
        end
        local stalls = expected.allocation_stalls or { count = 0, total_ms = 0 }
        assert.equal(stalls.count, #events["gc.stall"])
        assert.near(stalls.total_ms * 1e6, total(events["gc.stall"], "duration"), 2)
      end)

      it("gives the pause figures of " .. trace.name, function()
        local gc = expected.gc
        if gc.count == 0 then
          local ran = shell.gcm("run", "pause", trace.path)
          assert.equal(3, ran.status)
          assert.matches("no jdk.GCPhasePause", ran.out .. ran.err)
          return
        end
        local values = shell.json("run", "pause", trace.path).results[1].values
        local sum = gc.pause_count > 0 and gc.pause_total_ms or gc.sum_of_pauses_ms
        assert.near(sum * 1e6, values["pause.total"].value, 2 * values["pause.count"].value)
      end)
    end
  end

  it("puts the wait for the safepoint and the CPU time beside each pause", function()
    local path = FIXTURES .. "jdk25-parallel.jfr.gz"
    local raw, cpu = by_type(shell.dump("jdk.*", path)), {}
    for _, e in ipairs(raw["jdk.GCCPUTime"]) do
      cpu[e.gcId] = e
    end
    local waits = 0
    for _, pause in ipairs(shell.dump("gc.pause", path)) do
      local latest
      for _, e in ipairs(raw["jdk.SafepointBegin"]) do
        latest = e.time <= pause.start and e or latest
      end
      -- Collections that share a safepoint count its wait once.
      assert.equal(not latest.used and latest.duration or nil, pause.safepoint)
      latest.used, waits = true, waits + 1
      assert.same(
        { cpu[pause.collection].userTime, cpu[pause.collection].systemTime },
        { pause.user_time, pause.system_time }
      )
    end
    assert.is_true(waits > 5)
  end)

  it("places pauses on the clock of a kernel trace", function()
    local expected = json.decode(shell.read(FIXTURES .. "g1-joined.json")).pauses
    local pauses = shell.dump("gc.pause", FIXTURES .. "g1-joined")
    assert.equal(#expected, #pauses)
    for i, wanted in ipairs(expected) do
      assert.near(wanted.start_monotonic_ns, pauses[i].start, 10000)
    end
  end)

  it("divides the heap into spaces that add up to it", function()
    for _, e in ipairs(shell.dump("gc.collection", FIXTURES .. "jdk25-parallel.jfr.gz")) do
      assert.equal(e.heap_before, e.spaces.gen0.before + e.spaces.gen2.before)
      assert.equal(e.heap_after, e.spaces.gen0.after + e.spaces.gen2.after)
      assert.equal(e.generation == 0 and e.spaces.gen2.after - e.spaces.gen2.before or nil, e.promoted)
    end
  end)

  it("tells Shenandoah's young cycles from the others", function()
    local events, young = by_type(shell.dump("gc.*", FIXTURES .. "jdk25-shenandoah-gen.jfr.gz")), {}
    for _, e in ipairs(events["gc.pause"]) do
      young[e.collection] = young[e.collection] or e.name == "Pause Init Mark (Young)" or nil
    end
    assert.truthy(next(young))
    for _, e in ipairs(events["gc.collection"]) do
      assert.equal(young[e.number] and 0 or 2, e.generation)
    end
  end)

  it("counts a concurrent phase once, although Shenandoah's workers report it again", function()
    local path, controlled = FIXTURES .. "jdk25-shenandoah-gen.jfr.gz", 0
    for _, e in ipairs(shell.dump("jdk.GCPhaseConcurrent", path)) do
      controlled = controlled + (e.comm == "Shenandoah Control Thread" and e.duration or 0)
    end
    assert.equal(controlled, shell.json("run", "phases", path).results[1].values["phases.concurrent"].value)
  end)

  it("names the collector's threads", function()
    local roles = {}
    for _, e in ipairs(shell.dump("gc.thread", FIXTURES .. "jdk21-zgc-gen-stalls.jfr.gz")) do
      roles[e.comm] = e.role
    end
    assert.same({ ["VM Thread"] = "pause", ZDriverMajor = "concurrent", ZDriverMinor = "concurrent" }, roles)
  end)

  it("weighs allocation samples, and keeps their class and stack", function()
    local path = FIXTURES .. "jdk25-g1-profile.jfr"
    local samples = shell.dump("gc.alloc", path)
    assert.equal(total(shell.dump("jdk.ObjectAllocationSample", path), "weight"), (total(samples, "bytes")))
    local largest = sorted(samples, "bytes")[#samples]
    assert.same({ "byte[]", "Churn.work" }, { largest.class, largest.stack[1] })
  end)

  it("does not count bytes twice when TLAB events and samples are both on", function()
    local path = jfr.file(jfr.chunk({
      events = {
        { "jdk.ObjectAllocationSample", at = 1, weight = 1000, objectClass = "A" },
        { "jdk.ObjectAllocationInNewTLAB", at = 1, allocationSize = 16, tlabSize = 1000, objectClass = "A" },
        { "jdk.ObjectAllocationOutsideTLAB", at = 2, allocationSize = 5000, objectClass = "B" },
      },
    }))
    assert.equal(6000, shell.json("run", "alloc", path).results[1].values["alloc.bytes"].value)
  end)

  it("keeps to the samples when only allocations outside a TLAB are recorded beside them", function()
    local path = jfr.file(jfr.chunk({
      events = {
        { "jdk.ObjectAllocationOutsideTLAB", at = 1, allocationSize = 5000, objectClass = "B" },
        { "jdk.ObjectAllocationSample", at = 1, weight = 6000, objectClass = "B" },
      },
    }))
    assert.equal(6000, shell.json("run", "alloc", path).results[1].values["alloc.bytes"].value)
  end)

  local function collection(number, at, duration, sum, longest)
    return {
      "jdk.GarbageCollection",
      at = at,
      duration = duration,
      gcId = number,
      name = "G1Old",
      cause = "Test",
      sumOfPauses = sum,
      longestPause = longest,
    }
  end

  it("falls back on a collection's sums without pause events", function()
    local result =
      shell.json("run", "pause", jfr.file(jfr.chunk({ events = { collection(1, 100, 900, 50, 30) } })))
    local values = result.results[1].values
    assert.same({ 50, 30 }, { values["pause.total"].value, values["pause.max"].value })
    assert.matches("shown as two", table.concat(result.warnings))
  end)

  it("warns when a threshold has hidden pauses", function()
    local path =
      jfr.file(jfr.chunk({ events = { jfr.pause(1, 100, 3000), collection(1, 100, 9000, 4000, 3000) } }))
    assert.matches("only 75%%.*threshold", table.concat(shell.json("run", "pause", path).warnings))
  end)

  it("tells no pauses from pauses that were not recorded", function()
    local function setting(value)
      -- The first type of a made chunk has the id 20.
      return jfr.file(jfr.chunk({
        unused = { jfr.pause(0, 0, 0) },
        events = {
          { "jdk.ActiveSetting", at = 1, id = 20, name = "enabled", value = value },
        },
      }))
    end
    assert.equal(0, shell.json("run", "pause", setting("true")).results[1].values["pause.count"].value)
    assert.equal(3, shell.gcm("run", "pause", setting("false")).status)
  end)
end)
