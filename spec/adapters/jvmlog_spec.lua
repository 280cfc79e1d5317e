-- The expected values are read off the logs' lines.
local shell = require "spec.support.shell"

local MS, KIB, MIB = 1000000, 1 << 10, 1 << 20

local function events(type, name)
  return shell.dump(type, "spec/fixtures/jvmlog/" .. name)
end

local function events_in(type, lines)
  return shell.dump(type, shell.file("gc.log", table.concat(lines, "\n") .. "\n"))
end

local function pick(event, names)
  local values = {}
  for name in names:gmatch("%S+") do
    table.insert(values, event[name] == nil and "nil" or event[name])
  end
  return values
end

local function find(list, field, value)
  for _, event in ipairs(list) do
    if event[field] == value then
      return event
    end
  end
  error(("no event has the %s %s"):format(field, value))
end

local YOUNG = "GC(0) Pause Young (Normal) (G1 Evacuation Pause) 41M->5M(128M) 20.000ms"

describe("the JVM log adapter", function()
  it("gives a pause its reason, thread, CPU times and the wait before it", function()
    local pause = events_in("gc.pause", {
      "[5000000000ns][2000000000ns][12][14] " .. YOUNG,
      "[5000100000ns][2000100000ns][12][15] GC(1) Concurrent Mark Cycle",
      "[5000200000ns][2000200000ns][12][14] GC(0) User=0.03s Sys=0.01s Real=0.02s",
      '[5000300000ns][2000300000ns][12][14] Safepoint "G1CollectForAllocation", Time since last: 9 ns, '
        .. "Reaching safepoint: 7000 ns, At safepoint: 20400000 ns, Total: 20407000 ns",
    })[1]
    assert.same(
      { 4980 * MS, "Pause Young (Normal)", "G1 Evacuation Pause", 12, 14, 30 * MS, 10 * MS, 7000 },
      pick(pause, "start name reason pid tid user_time system_time safepoint")
    )
  end)

  it("does not take a later safepoint for a pause's own", function()
    local pause = events_in("gc.pause", {
      "[2.000s] " .. YOUNG,
      "[3.000s] Total time for which application threads were stopped: 0.0500000 seconds, "
        .. "Stopping threads took: 0.0400000 seconds",
    })[1]
    assert.is_nil(pause.safepoint)
  end)

  it("tells a lone pid from a lone tid", function()
    local with_pid = events_in("gc.pause", { "[0.010s][12] Using G1", "[2.000s][12] " .. YOUNG })[1]
    local with_tid = events_in("gc.pause", { "[0.010s][13] Using G1", "[2.000s][14] " .. YOUNG })[1]
    assert.same({ { 12, "nil" }, { "nil", 14 } }, { pick(with_pid, "pid tid"), pick(with_tid, "pid tid") })
  end)

  it("places a second run by the wall clock, or else after the first", function()
    local function starts(first, second)
      local pauses = events_in("gc.pause", {
        first:format(0) .. "[0.000s] Using G1",
        first:format(2) .. "[2.000s] " .. YOUNG,
        second:format(0) .. "[0.000s] Using G1",
        second:format(1) .. "[1.000s] " .. YOUNG,
      })
      return { pauses[1].start // MS, pauses[2].start // MS }
    end
    assert.same({ 1980, 60980 }, starts("[2024-05-01T12:00:0%d.000+0000]", "[2024-05-01T14:01:0%d.000+0200]"))
    assert.same({ 1980, 2980 }, starts("", ""))
  end)

  it("relates a log to the wall clock", function()
    local from = { "--from", "2026-12-25T11:52:46.500Z", "--to", "2026-12-25T11:52:46.520Z" }
    local result =
      shell.json("run", "pause", "spec/fixtures/jvmlog/jdk8-g1.log", table.unpack(from)).results[1]
    assert.equal(77242900, result.values["pause.total"].value)
  end)

  it("gives the same length of time whatever is asked for", function()
    local log = shell.file("gc.log", "[2.000s] " .. YOUNG .. "\n[2.980s] GC(1) Concurrent Mark 900.000ms\n")
    for _, metrics in ipairs { { "pause", log }, { "pause", "gc", "phases", log } } do
      assert.near(0.02, shell.json("run", table.unpack(metrics)).results[1].values["pause.share"].value, 1e-9)
    end
  end)

  it("describes young collections and concurrent cycles", function()
    local collections = events("gc.collection", "jdk11-cms.log")
    local young = find(collections, "number", 8)
    assert.same({ 0, "blocking", 2662 * KIB, 10 * MS }, pick(young, "generation type promoted cpu_time"))
    assert.same({ before = 43634 * KIB, after = 4462 * KIB, size = 44288 * KIB }, young.spaces.gen0)
    assert.same(
      { 2, "background", 42585000, "nil" },
      pick(find(collections, "number", 7), "generation type longest_pause cpu_time")
    )
    local g1 = find(events("gc.collection", "jdk25-g1-alldeco.log.gz"), "number", 1)
    assert.equal(5 * MIB, g1.promoted)
  end)

  it("knows the generations of ZGC and Shenandoah", function()
    local zgc = events("gc.collection", "shape-zgc-minor-inside-major.log")
    assert.same(
      { { 8, 0 }, { 7, 2 } },
      { pick(zgc[1], "number generation"), pick(zgc[2], "number generation") }
    )
    assert.equal(
      "Allocation Rate",
      find(events("gc.pause", "shape-zgc-minor-inside-major.log"), "collection", 8).reason
    )
    assert.equal(0, events("gc.collection", "jdk25-shenandoah-gen.log.gz")[1].generation)
  end)

  it("numbers the collections of an old log, and sees a full one that does not say so", function()
    local cms = events("gc.collection", "jdk8-cms.log")
    assert.same({ "background", 3742100 + 27920400 }, pick(find(cms, "number", 7), "type pause"))
    local full = find(events("gc.collection", "jdk8-serial-comma.log"), "pause", 48444100)
    assert.same({ 2, 65528 * KIB, 23715 * KIB }, pick(full, "generation heap_before heap_after"))
    local bare = events_in("gc.collection", {
      "0.907: [GC 45904K->38475K(83008K), 0.0600000 secs]",
      "0.980: [GC 46914K(83008K), 0.0010000 secs]",
      "1.200: [GC 55904K->48475K(83008K), 0.0500000 secs]",
      "1.500: [GC 56914K(83008K), 0.0020000 secs]",
    })
    assert.same({ 3, 2, 3 * MS }, { #bare, table.unpack(pick(find(bare, "number", 1), "generation pause")) })
  end)

  it("nests phases", function()
    local function phase(log, name)
      return pick(find(events("gc.phase", log), "name", name), "level parent concurrent duration")
    end
    assert.same(
      { 1, "Pause Young (Normal)", false, 90000 },
      phase("jdk25-g1-alldeco.log.gz", "Merge Heap Roots")
    )
    assert.same(
      { 1, "Concurrent Mark", true, 149058000 },
      phase("jdk25-g1-alldeco.log.gz", "Concurrent Mark From Roots")
    )
    assert.same(
      { 2, "Pause Young > Pause Full", false, 11814000 },
      phase("jdk11-serial-nested.log", "Phase 1: Mark live objects")
    )
    assert.same({ 2, "GC pause (young) > Other", false, 400000 }, phase("jdk8-g1.log", "Ref Proc"))
    assert.same({ 0, "nil", true, 13 * MS }, phase("jdk8-cms.log", "CMS-concurrent-mark"))
  end)

  it("nests the phases that the debug level announces", function()
    local seen = {}
    for index, e in
      ipairs(events_in("gc.phase", {
        "[0.717s][debug][gc,phases,start] GC(2) y: Pause Mark Start",
        "[0.717s][info ][gc,phases      ] GC(2) y: Pause Mark Start 0.033ms",
        "[0.717s][debug][gc,phases,start] GC(2) y: Concurrent Mark",
        "[0.763s][info ][gc,phases      ] GC(2) y: Concurrent Mark 45.810ms",
        "[0.800s][debug][gc,phases,start] GC(3) Pre Compact",
        "[0.800s][debug][gc,phases      ] GC(3) Pre Compact 0.020ms",
        "[0.800s][info ][gc,start       ] GC(3) Pause Full (System.gc())",
        "[0.801s][debug][gc,phases,start] GC(3) G1 Complete Cleaning",
        "[0.803s][debug][gc,phases      ] GC(3) G1 Complete Cleaning 1.717ms",
        "[0.810s][info ][gc             ] GC(3) Pause Full (System.gc()) 41M->5M(128M) 10.000ms",
      }))
    do
      seen[index] = pick(e, "name level concurrent")
    end
    assert.same({
      { "y: Pause Mark Start", 0, false },
      { "y: Concurrent Mark", 0, true },
      { "Pause Full", 0, false },
      { "Pre Compact", 1, false },
      { "G1 Complete Cleaning", 1, false },
    }, seen)
  end)

  it("takes neither a tenuring threshold for a reason nor string deduplication for a cycle", function()
    local collections = events_in("gc.collection", {
      "0.400: [GC pause (young)",
      "Desired survivor size 1048576 bytes, new threshold 15 (max 15)",
      " (plab_sz = 8  desired_plab_sz = 256)  (to-space exhausted), 0.0100000 secs]",
      "0.424: [GC concurrent-string-deduplication, 357.4K->273.4K(86000.0B), avg 23.5%, 0.0007344 secs]",
    })
    assert.equal(1, #collections)
    assert.same({ "GC pause (young) (to-space exhausted)", "nil" }, pick(collections[1], "name reason"))
  end)

  it("counts as lost the lines that asynchronous logging dropped", function()
    local log = "[0.500s][info][gc] "
      .. YOUNG
      .. "\n[0.636s][warning][  ]     48 messages dropped due to async logging\n"
    local result = shell.json("run", "pause", shell.file("gc.log", log))
    assert.equal(48, result.inputs[1].lost)
    assert.matches("AsyncLogBufferSize", table.concat(result.warnings))
  end)

  it("counts no pauses as zero only if the collector was logging", function()
    local quiet = shell.json("run", "pause", shell.file("gc.log", "[0.010s][info][gc] Using G1\n"))
    assert.equal(0, quiet.results[1].values["pause.total"].value)
    local line =
      '[1.000s] Safepoint "Cleanup", Time since last: 9 ns, Reaching safepoint: 7 ns, Total: 9 ns\n'
    local ran = shell.gcm("run", "pause", shell.file("gc.log", line))
    assert.equal(3, ran.status)
    assert.matches("-Xlog:gc*", ran.err, 1, true)
  end)
end)
