-- Shapes of HotSpot's records that are easy to misread. The expected values are read off the lines.
local shell = require "spec.support.shell"

local MS = 1000000

local function log_of(lines)
  return shell.file("gc.log", table.concat(lines, "\n") .. "\n")
end

-- The durations of the pauses in ms, and the number of lost events.
local function read(lines)
  local path = log_of(lines)
  local durations = {}
  for index, pause in ipairs(shell.dump("gc.pause", path)) do
    durations[index] = pause.duration / MS
  end
  return durations, shell.json("run", "pause", path).inputs[1].lost
end

local function young(stamp, id, ms)
  return ("%s GC(%d) Pause Young (Normal) (G1 Evacuation Pause) 40M->5M(128M) %.3fms"):format(stamp, id, ms)
end

describe("a log of JDK 8 or older", function()
  it("is read whatever follows the opening of a record", function()
    local lines = {
      "4.100: [GC TLAB: gc thread: 0x00007f1000004000 [id: 3101] desired_size: 512KB",
      "4.100: [ParNew: 52000K->3100K(59000K), 0.3103000 secs] 81000K->33000K(240000K), 0.3105000 secs]",
      "5.000: [GCBefore GC:",
      "5.000: [ParNew: 52000K->3100K(59000K), 0.0100000 secs] 81000K->33000K(240000K), 0.0200000 secs]",
      "6.000: [Full GC invoke=3 some flag's text 81000K->33000K(240000K), 1.0000000 secs]",
      "[GC monitor] an application's line",
      "8.000: [ParNew 45904K->38475K(83008K), 0.0600000 secs]",
    }
    assert.same({ { 310.5, 20, 1000, 60 }, 0 }, { read(lines) })
  end)

  it("keeps a full pause around a class histogram of any length", function()
    local lines = { "8.000: [Full GC (Heap Dump Initiated GC) 8.000: [Class Histogram (before full gc): " }
    for row = 1, 5000 do
      table.insert(lines, ("%4d:          9000        5000000  [[Ljava.lang.Object;"):format(row))
    end
    table.insert(lines, ", 0.4100000 secs] 232000K->95000K(240000K), 2.6150000 secs]")
    assert.same({ { 2615 }, 0 }, { read(lines) })
  end)

  for opening, title in pairs { ["GC (CMS Final Remark)"] = "with causes", GC = "without causes" } do
    it("takes a remark, not the scavenge inside it, " .. title, function()
      local lines = {
        ("7.000: [%s {Heap before GC invocations=4 (full 1):"):format(opening),
        " par new generation   total 59000K, used 21000K [0x00000000f0000000, 0x00000000f4000000)",
        ("7.001: [%s  120000K->101000K(240000K), 0.0400000 secs]"):format(opening),
        " 101000K(240000K), 0.0955000 secs]",
      }
      assert.same({ { 95.5 }, 0 }, { read(lines) })
    end)
  end

  it("loses only the record whose end was never written", function()
    local lines = {
      "7.000: [GC",
      "7.000: [GC 120000K->101000K(240000K), 0.0400000 secs]",
      "9.000: [GC 120000K->101000K(240000K), 0.0500000 secs]",
    }
    assert.same({ { 40, 50 }, 1 }, { read(lines) })
  end)

  it("gives Shenandoah's pauses and cycles", function()
    local path = log_of {
      "3.000: [Concurrent reset, 0.400 ms]",
      "3.010: [Pause Init Mark, start]",
      "3.012: [Pause Init Mark, 2.000 ms]",
      "3.020: [Concurrent marking",
      "Cancelling GC: Stopping VM",
      ", 410.000 ms]",
      "3.440: [Pause Final Mark, 6.500 ms]",
      "3.700: [Concurrent cleanup 700M->210M(1024M), 0.050 ms]",
      "9.000: [Concurrent reset, 0.400 ms]",
      "9.010: [Pause Init Mark, 1.000 ms]",
    }
    local pauses, cycles = {}, {}
    for index, e in ipairs(shell.dump("gc.pause", path)) do
      pauses[index] = { e.start // MS, e.collection }
    end
    for index, e in ipairs(shell.dump("gc.collection", path)) do
      cycles[index] = { e.pause / MS, e.heap_after }
    end
    assert.same({ { 3010, 0 }, { 3440, 0 }, { 9010, 1 } }, pauses)
    assert.same({ { 8.5, 210 << 20 }, { 1 } }, cycles)
  end)
end)

describe("a unified log", function()
  it("counts each collection that a hole leaves out as lost", function()
    local function lost(...)
      local lines = {}
      for index, id in ipairs { ... } do
        lines[index] = young(("[%d.000s]"):format(index), id, 5)
      end
      return select(2, read(lines))
    end
    assert.same({ 4998, 2, 0 }, { lost(0, 1, 5000), lost(7, 9, 11), lost(7, 9, 8, 10) })
  end)

  it("has no hole where a cycle has an id, a fragment begins, or a JVM starts again", function()
    local _, lost = read {
      "[0.5s] GC(3) Pause Remark 40M->40M(128M) 1.000ms",
      young("[1.0s]", 20, 5),
      "[1.5s] GC(21) Concurrent Undo Cycle 0.500ms",
      young("[2.0s]", 22, 5),
      "[0.010s] Using G1",
      young("[9.0s]", 5000, 5),
    }
    assert.equal(0, lost)
  end)

  it("counts a message once that two outputs wrote, whatever their decorators", function()
    local lines = {}
    for id = 0, 2 do
      local uptime, date = ("[%d.500s]"):format(id), ("[2024-05-01T12:00:0%d.500+0000]"):format(id)
      table.insert(lines, young(uptime .. "[info][gc]", id, id + 1))
      table.insert(lines, young(date .. "[gc]", id, id + 1))
      table.insert(lines, ("%s[gc,cpu] GC(%d) User=0.01s Sys=0.00s Real=0.00s"):format(date, id))
    end
    assert.same({ { 1, 2, 3 }, 0 }, { read(lines) })
    local result = shell.json("run", "pause", log_of(lines)).results[1]
    assert.near(6 / 2001, result.values["pause.share"].value, 1e-9)
  end)

  it("places the messages of a second output that has another clock", function()
    local pauses = shell.dump("gc.pause", log_of {
      "[1.000s] GC(0) Garbage Collection (Warmup)",
      "[2024-05-01T12:00:01.000+0000] GC(0) Garbage Collection (Warmup)",
      "[2024-05-01T12:00:01.250+0000] GC(0) Pause Mark End 2.000ms",
    })
    assert.equal(1248 * MS, pauses[1].start)
  end)

  it("lasts as long as its pauses, where rounding has put them at one time", function()
    local log = log_of { young("[1.000s]", 0, 0.4), young("[1.000s]", 1, 0.4) }
    assert.equal(1, shell.json("run", "pause", log).results[1].values["pause.share"].value)
  end)

  it("does not let pauses overlap by the rounding of their stamps", function()
    -- A pause of 0.3 ms ends every 0.5 ms.
    local lines = {}
    for id = 0, 399 do
      lines[id + 1] = young(("[%.3fs]"):format(1 + (id + 1) // 2 / 1000), id, 0.3)
    end
    local result = shell.json("run", "pause", log_of(lines)).results[1]
    assert.near(0.6, result.values["pause.share"].value, 0.005)
  end)
end)

describe("a user's source that is built on gcm.jvmlog.records", function()
  local SOURCE = [[
    local records = require "gcm.jvmlog.records"
    require("gcm").source("%s", { detect = function(line) return line:find("^pause ") end }, function(s)
      local log = records.new(s, nil, 0)
      s:on("pause ", function(line)
        log.pause(log.timeline.place(5000), tonumber(line:match("%%d+")), 0, "Pause Full (System.gc())")
      end)
    end)
  ]]

  local function dump(name, type)
    local script = shell.quote(shell.file("source.lua", SOURCE:format(name)))
    local command = shell.command("dump", "-e", type, log_of { "pause 70" })
    return shell.run(("GCM_PATH=%s %s"):format(script, command))
  end

  it("gets the shipped adapter if it replaces a shipped source, and else does not", function()
    assert.matches('"reason":"System.gc()"', dump("jvm8-log", "gc.pause").out, 1, true)
    assert.matches('"duration":70', dump("mine", "jvmlog.pause").out, 1, true)
    assert.equal("", dump("mine", "gc.pause").out)
  end)
end)
