-- What a JVM's trace tells beyond its pauses. The expected values are read off the logs' lines, or follow
-- from the flags with which the fixtures were recorded.
local shell = require "spec.support.shell"

local MS, KIB, MIB = 1000000, 1 << 10, 1 << 20

local function events_in(type, lines)
  return shell.dump(type, shell.file("gc.log", table.concat(lines, "\n") .. "\n"))
end

-- For each event, the values of the named fields.
local function columns(events, ...)
  local rows = {}
  for index, event in ipairs(events) do
    rows[index] = {}
    for column, name in ipairs { ... } do
      rows[index][column] = event[name]
    end
  end
  return rows
end

local function config_of(fixture)
  local config = {}
  for _, event in ipairs(shell.dump("gc.config", "spec/fixtures/" .. fixture)) do
    for _, name in ipairs { "collector", "version", "heap_limit" } do
      config[name] = event[name] or config[name]
    end
  end
  return config
end

describe("gc.config of a JVM", function()
  for fixture, expected in pairs {
    ["jvmlog/jdk17-zgc.log"] = {
      collector = "ZGC",
      version = "17.0.15+6-Debian-1deb12u1",
      heap_limit = 256 * MIB,
    },
    ["jvmlog/jdk11-cms.log"] = { collector = "CMS", heap_limit = 128 * MIB },
    ["jvmlog/jdk8-g1.log"] = { collector = "G1", version = "1.8.0_472-b08", heap_limit = 128 * MIB },
    ["jvmlog/shape-jdk8-torn-lines.log"] = { collector = "CMS" },
    ["jfr/jdk8-cms.jfr.gz"] = { collector = "CMS", version = "1.8.0_472-b08", heap_limit = 128 * MIB },
  } do
    it("is found in " .. fixture, function()
      assert.same(expected, config_of(fixture))
    end)
  end
end)

describe("the collections of a JVM's log", function()
  it("say what triggered them, what was allocated, and whether evacuation failed", function()
    local collections = events_in("gc.collection", {
      "[1.000s] GC(0) Pause Young (Concurrent Start) (G1 Humongous Allocation) 40M->10M(128M) 5.000ms",
      "[1.500s] GC(1) Pause Remark 30M->26M(128M) 1.000ms",
      "[1.600s] GC(1) Concurrent Mark Cycle 600.000ms",
      "[2.000s] GC(2) To-space exhausted",
      "[2.000s] GC(2) Metaspace: 200K(384K)->231K(384K) NonClass: 212K(256K)->212K(256K)",
      "[2.000s] GC(2) Pause Young (Normal) (G1 Evacuation Pause) 56M->50M(128M) 5.000ms",
      "[3.000s] GC(3) Pause Young (Normal) (G1 Evacuation Pause) (Evacuation Failure: Pinned) "
        .. "60M->9M(128M) 1.0ms",
      "[9.000s] GC(90) Pause Full (System.gc()) 70M->5M(64M) 5.000ms",
    })
    local fields = { "trigger", "allocated", "evacuation_failed", "heap_size", "metaspace", "old_only" }
    assert.same({
      { "large", nil, false, 128 * MIB },
      { nil, nil, nil, 128 * MIB, nil, true },
      { "allocation", 50 * MIB, true, 128 * MIB, 231 * KIB },
      { "allocation", 10 * MIB, false, 128 * MIB },
      { "explicit", nil, false, 64 * MIB },
    }, columns(collections, table.unpack(fields)))
  end)

  it("fail to promote in each of JDK 8's ways", function()
    local collections = events_in("gc.collection", {
      "1.000: [GC (Allocation Failure) --[PSYoungGen: 9K->9K(9K)] 20K->25K(30K), 0.1000000 secs]",
      "2.000: [GC 2.000: [ParNew (promotion failed): 9K->9K(9K), 0.1 secs] 26K->9K(30K), 0.2 secs]",
      "3.000: [GC pause (young) (to-space exhausted) 20K->25K(30K), 0.1000000 secs]",
      "4.000: [GC 4.000: [ParNew: 9K->1K(9K), 0.1000000 secs] 26K->9K(30K), 0.2000000 secs]",
    })
    assert.same({ { true }, { true }, { true }, { false } }, columns(collections, "evacuation_failed"))
  end)

  it("count what ZGC's tables say was allocated between cycles and during them", function()
    -- GC(0) ends at 108M. GC(1) begins at 132M.
    local row = "[%s] GC(%d) %s: %s 1M (1%%) 1M (1%%) %dM (9%%) %s"
    local collections = events_in("gc.collection", {
      "[1.000s] GC(0) Garbage Collection (Warmup)",
      row:format("1.1s", 0, "     Used", "32M (12%)", 108, "1M (1%) 1M (1%)"),
      "[1.100s] GC(0) Garbage Collection (Warmup) 32M(12%)->108M(42%)",
      "[2.000s] GC(1) Garbage Collection (Timer)",
      row:format("2.1s", 1, "     Used", "132M (52%)", 90, "1M (1%) 1M (1%)"),
      row:format("2.1s", 1, "Allocated", "-", 95, "- -"),
      "[2.100s] GC(1) Garbage Collection (Timer) 132M(52%)->90M(35%)",
    })
    local expected = { { "other" }, { "periodic", (24 + 95) * MIB } }
    assert.same(expected, columns(collections, "trigger", "allocated"))
  end)

  it("have no phase that exceeds its parent after an aborted cycle", function()
    local phases = events_in("gc.phase", {
      "[1.000s] GC(4) Concurrent Mark",
      "[1.000s] GC(4) Concurrent Mark From Roots",
      "[1.300s] GC(4) Concurrent Mark From Roots 300.200ms",
      "[1.300s] GC(4) Concurrent Mark Abort",
      "[1.300s] GC(4) Concurrent Mark Cycle 310.000ms",
    })
    assert.same(
      { { "Concurrent Mark From Roots", 1, 300200000 }, { "Concurrent Mark", 0, 300200000 } },
      columns(phases, "name", "level", "duration")
    )
  end)
end)

describe("the phases of G1 on JDK 8", function()
  it("do not lie inside the times that -XX:+PrintReferenceGC adds", function()
    local phases = events_in("gc.phase", {
      "1.000: [GC pause (young)1.010: [JNI Weak Reference, 0.0000100 secs], 0.0200000 secs]",
      "   [Parallel Time: 12.9 ms, GC Workers: 2]",
    })
    assert.same({ { 0 }, { 1 }, { 1 } }, columns(phases, "level"))
  end)
end)

describe("the collections of a JFR file", function()
  it("agree with its heap summaries about what was allocated", function()
    local path = "spec/fixtures/jfr/jdk25-parallel.jfr.gz"
    local summaries, expected, actual = shell.dump("jdk.GCHeapSummary", path), 0, 0
    for index = 3, #summaries, 2 do
      expected = expected + summaries[index].heapUsed - summaries[index - 1].heapUsed
    end
    for _, collection in ipairs(shell.dump("gc.collection", path)) do
      actual = actual + (collection.allocated or 0)
      assert.is_true(collection.heap_size >= collection.heap_after and collection.metaspace > MIB)
    end
    assert.is_true(expected > 500 * MIB)
    assert.equal(expected, actual)
  end)
end)

describe("a JVM's log", function()
  it("tells which memory ran out", function()
    local errors = events_in("gc.out_of_memory", {
      "[1.000s] GC(0) Pause Full (G1 Compaction Pause) 60M->60M(64M) 5.000ms",
      "[1.000s][info][gc] Out Of Memory (main)",
      "[1.000s][info][gc,metaspace,freelist,oom] Metaspace (data) allocation failed for size 11",
      'Exception in thread "jms-1" java.lang.OutOfMemoryError: Java heap space',
      "Caused by: java.lang.OutOfMemoryError: Java heap space",
      "java.lang.OutOfMemoryError: unable to create native thread",
      "[1.000s][info][class,load] java.lang.OutOfMemoryError source: shared objects file",
    })
    assert.same({ { "heap" }, { "metaspace" }, { "heap" }, { "other" } }, columns(errors, "space"))
  end)

  it("gives the safepoints that are not the collector's", function()
    local safepoint = '[%s] Safepoint "%s", Time since last: 9 ns, Reaching safepoint: 7000 ns, Total: %d ns'
    local stops = events_in("runtime.stop", {
      "[1.000s] GC(0) Pause Young (Normal) (G1 Evacuation Pause) 40M->5M(128M) 5.000ms",
      safepoint:format("1.000s", "G1CollectForAllocation", 6 * MS),
      safepoint:format("2.000s", "ThreadDump", 30 * MS),
      "[3.000s] GC(1) Pause Full (Heap Inspection Initiated GC) 40M->5M(128M) 50.000ms",
      safepoint:format("3.200s", "GC_HeapInspection", 260 * MS),
      "[4.000s] Entering safepoint region: RevokeBias",
      "[4.000s] Total time for which application threads were stopped: 0.0020000 seconds",
    })
    assert.same({
      { "ThreadDump", 1970 * MS, 30 * MS, 7000 },
      { "GC_HeapInspection", 2940 * MS, 260 * MS, 7000 },
      { "RevokeBias", 3998 * MS, 2 * MS },
    }, columns(stops, "name", "start", "duration", "suspension"))
  end)

  it("tells of a long wait for a safepoint only in the stall that had it", function()
    local log = table.concat({
      "1.500: [GC (Allocation Failure)  20K->5K(30K), 0.1000000 secs]",
      "1.600: Total time for which application threads were stopped: 0.6000000 seconds, "
        .. "Stopping threads took: 0.5000000 seconds",
      "3.000: [GC (Allocation Failure)  20K->5K(30K), 0.2000000 secs]\n",
    }, "\n")
    local rows = shell.json("run", "stalls", shell.file("gc.log", log)).results[1].tables.stalls
    assert.same({ { "safepoint", 600 * MS }, { "gc", 200 * MS } }, columns(rows, "cause", "duration"))
    assert.matches("safepoint", rows[1].summary)
    assert.not_matches("safepoint", rows[2].summary)
  end)

  it("gives the stops of JDK 8 that hold no pause, or a tool's", function()
    local stopped = "%s: Total time for which application threads were stopped: %s seconds"
    local stops = events_in("runtime.stop", {
      "1.000: [GC (Allocation Failure)  20K->5K(30K), 0.1000000 secs]",
      stopped:format("1.101", "0.1010000"),
      stopped:format("2.000", "0.3000000"),
      "3.000: [Full GC (Heap Dump Initiated GC)  20K->5K(30K), 0.1000000 secs]",
      stopped:format("5.000", "2.0000000"),
    })
    assert.same({ { 300 * MS }, { 2000 * MS } }, columns(stops, "duration"))
  end)

  it("gives each kind of wait for memory, with its thread", function()
    local stalls = events_in("gc.stall", {
      "[1.000s][info][gc] Using Shenandoah",
      "[1.000s][info][gc] Allocation Stall (pool (a)) 8.000ms",
      "[1.100s][info][gc] Relocation Stall (main) 2.000ms",
      "[2.000s][info][gc] Failed to allocate TLAB, 115K",
      "[2.040s][info][gc] GC(1) Pause Degenerated GC (Mark) 70M->20M(80M) 30.000ms",
      "[2.040s][info][gc,stats]      57 of  2535 ms (  2.3%): pool-1-thread-1",
      "[2.040s][info][gc,stats]      57 of  2535 ms (  2.3%): <total>",
    })
    assert.same({
      { "Allocation Stall", "allocation", 8 * MS, 992 * MS, "pool (a)" },
      { "Relocation Stall", "relocation", 2 * MS, 1098 * MS, "main" },
      { "Allocation Failure", "allocation", 10 * MS, 2000 * MS },
      { "Allocation Pacing", "allocation", 57 * MS, nil, "pool-1-thread-1" },
    }, columns(stalls, "name", "kind", "duration", "start", "comm"))
  end)

  it("has every kind of its raw events counted by `gcm events`", function()
    for _, fixture in ipairs { "jdk25-g1-alldeco.log.gz", "jdk17-zgc.log", "jdk8-g1.log" } do
      local path, dumped = "spec/fixtures/jvmlog/" .. fixture, {}
      for _, event in ipairs(shell.dump("jvmlog.*", path)) do
        dumped[event.event] = (dumped[event.event] or 0) + 1
      end
      assert.same(dumped, (shell.event_counts(path)))
    end
  end)
end)
