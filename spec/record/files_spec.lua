-- The text files that only `gcm record` writes.
local shell = require "spec.support.shell"

local PYTHON = "gcm cpython 1 3.11.2\ngc 1000 1400 7 8 0 5 0\ngcm cpython 1 3.12.1\ngc 2000 9000 9 9 2 0 1\n"
local SAMPLES = "gcm samples 1\n1 recording begins\n2 memory 7 4096 8192 my app\n3 memory 7 65536 - my app\n"
  .. "4 cpu 7 1 9 2 7000 - 20000000 100000000\n5 recording ends\n"

describe("CPython's log", function()
  it("gives each process's collections", function()
    local rows = shell.json("run", "gc", shell.file("python.log", PYTHON)).results[1].tables.collections
    assert.same({ 7, 1, 0, 400 }, { rows[1].pid, rows[1].number, rows[1].generation, rows[1].pause })
    assert.same({ 9, 1, 2, 7000 }, { rows[2].pid, rows[2].number, rows[2].generation, rows[2].pause })
  end)

  it("gives no pauses, rather than missing ones, if the collector never ran", function()
    local total = shell.json("run", "pause", shell.file("python.log", "gcm cpython 1 3.11.2\n")).results[1]
    assert.equal(0, total.values["pause.count"].value)
  end)

  it("has whole-heap collections and no pauses for a free-threaded build", function()
    local path = shell.file("python.log", "gcm cpython 1 3.14.0t\nwhole 1000 1400 7 8 0 5 0\n")
    local total = shell.json("run", "gc", "pause", path).results[1]
    assert.same({ 0, 1 }, { total.values["gc.gen0.count"].value, total.values["gc.gen2.count"].value })
    assert.matches("free%-threaded", total.missing["pause.total"] or total.missing.pause)
  end)

  it("counts the records that its ring lost", function()
    assert.equal(
      12,
      shell.json("run", "pause", shell.file("python.log", PYTHON .. "lost 12\n")).inputs[1].lost
    )
  end)

  it("reports a damaged line and a cut one, and keeps the rest", function()
    local result = shell.json(
      "run",
      "pause",
      shell.file("python.log", PYTHON .. "gc 9 1 7 7 0 0 0\ngc 9500 9600 7 7 0 0 1")
    )
    assert.same({ 1, true }, { result.inputs[1].lost, result.inputs[1].truncated })
    assert.equal(7400, result.results[1].values["pause.total"].value)
  end)
end)

describe("a recording's samples", function()
  it("give memory and cpu.stat, without what was not known", function()
    local path = shell.file("samples", SAMPLES)
    local peak = shell.dump("memory.usage", path)[2]
    assert.same({ "my app", 65536 }, { peak.comm, peak.working_set, peak.virtual })
    local cpu = shell.dump("cgroup.cpu", path)[1]
    assert.same({ 2, 7000, 20000000 }, { cpu.throttled_periods, cpu.throttled_time, cpu.quota, cpu.usage })
  end)

  it("are refused in a newer version", function()
    local ran = shell.gcm("run", "memory", shell.file("samples", (SAMPLES:gsub("samples 1", "samples 2"))))
    assert.equal(3, ran.status)
    assert.matches("newer gcm", ran.err)
  end)
end)
