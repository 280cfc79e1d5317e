local shell = require "spec.support.shell"

local SECOND = 1000000000
local NOON = 1700000000000 -- ms since 1970

local function directory(files)
  local path = shell.directory()
  for name, text in pairs(files) do
    shell.write(path .. "/" .. name, text)
  end
  return path
end

local function samples(from, to)
  return ("gcm samples 1\n%d recording begins\n%d recording ends\n"):format(from * SECOND, to * SECOND)
end

local function python(start, pid, tid)
  return ("gcm cpython 1 3.11.2\ngc %d %d %d %d 0 0 0\n"):format(
    start * SECOND,
    start * SECOND + 1000,
    pid,
    tid
  )
end

-- A JVM log of one pause of 5 ms that ends `at` seconds after boot, on a machine booted at `boot`.
local function jvm(at, boot, wall_only)
  local stamps = ("[%dms]"):format(boot + at * 1000)
    .. (wall_only and "" or ("[%dns][%dns]"):format(at * SECOND, SECOND))
  return stamps .. "[info][gc] GC(0) Pause Young (Allocation Failure) 9M->1M(20M) 5.000ms\n"
end

local GCTRACE = "gc 1 @0.500s 2%: 1+7+2 ms clock, 2+0/1/9+4 ms cpu, 23->23->10 MB, 30 MB goal, 2 P\n"

local function refusal(files)
  local ran = shell.gcm("run", "pause", directory(files))
  assert.equal(3, ran.status, ran.out)
  return ran.err
end

describe("the files of a recording", function()
  it("are joined through the wall clock, with the error stated", function()
    local path =
      directory({ a = jvm(10, NOON) .. jvm(30, NOON):gsub("GC%(0", "GC(1"), b = jvm(20, NOON, true) })
    local pauses = shell.dump("gc.pause", path)
    assert.near(10 * SECOND, pauses[2].start - pauses[1].start, 2e6)
    local result = shell.json("run", "pause", path)
    assert.equal(0, result.inputs[1].clock_error)
    assert.is_true(result.inputs[2].clock_error >= 1e6)
    assert.matches("/b: joined .* through the wall clock, to within %d%.%d+ ms", result.warnings[1])
  end)

  it("are refused without a common clock, with what to record", function()
    assert.matches(
      "go.log: shares no clock.*gcm record",
      refusal({ samples = samples(1, 2), ["go.log"] = GCTRACE })
    )
    assert.matches(
      "log: shares no clock.*timenanos",
      refusal({ samples = samples(1, 30), log = jvm(20, NOON, true) })
    )
  end)

  it("are refused if one ends before the other begins", function()
    local why = refusal({ samples = samples(1, 2), log = python(5, 7, 7) })
    assert.matches("samples and .*log are not of one run: the first ends 3.000 s before.*%-%-each", why)
  end)

  it("are refused if they are of different boots, though their clocks overlap", function()
    assert.matches(
      "different machines or boots.* 3600 s apart",
      refusal({ a = jvm(10, NOON), b = jvm(10, NOON + 3600000) })
    )
  end)

  it("may follow each other while one file spans them", function()
    assert.equal(
      2,
      #shell.dump(
        "gc.pause",
        directory({ samples = samples(1, 9), a = python(2, 7, 7), b = python(8, 9, 9) })
      )
    )
  end)

  it("take their process and their clock from the recorder's links", function()
    local links = "gcm links 1\nprocess go.log 42\norigin go.log 9 1\norigin go.log 1000000000 2000000\n"
    local path =
      directory({ samples = samples(1, 2), ["go.log"] = GCTRACE, log = python(1, 7, 7), links = links })
    local pauses = shell.dump("gc.pause", path)
    assert.same({ 42, SECOND / 2 }, { pauses[2].pid, pauses[2].start - pauses[1].start })
    assert.matches("go.log: joined .* to within 2.000 ms", shell.json("run", "pause", path).warnings[1])
  end)

  it("are not used to explain a pause that is shorter than the error", function()
    local path = directory({ ["go.log"] = GCTRACE, data = shell.read("examples/trace.data/data") })
    local start, pid = shell.read("examples/trace.data/samples"):match("(%d+) memory (%d+)")
    shell.write(
      path .. "/links",
      ("gcm links 1\nprocess go.log %s\norigin go.log %s 3000000\n"):format(pid, start)
    )
    local total = shell.json("run", "why", path).results[1]
    assert.equal(3000000, total.values["why.unknown"].value)
    assert.matches("shorter than the error", total.notes[1])
  end)

  it("name threads as the recorder's pid namespace does, or not at all", function()
    local links = "gcm links 1\nthread 1 1 900\nthread 1 2 901\n"
    local log = python(2, 1, 2) .. python(3, 1, 3) .. python(4, 2, 2)
    local ids = {}
    for index, pause in ipairs(shell.dump("gc.pause", directory({ log = log, links = links }))) do
      ids[index] = { pause.pid, pause.tid }
    end
    assert.same({ { 900, 901 }, { 900 }, { 2, 2 } }, ids)
  end)

  it("are refused with a damaged link, and read with a cut one", function()
    assert.matches(
      "links: at line 2",
      refusal({ log = python(2, 1, 1), links = "gcm links 1\nthread 1 x 9\n" })
    )
    local result =
      shell.json("run", "pause", directory({ log = python(2, 1, 1), links = "gcm links 1\nthread 1 1 9" }))
    assert.is_true(result.inputs[1].truncated)
  end)
end)
