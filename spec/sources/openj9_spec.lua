local expect = require "spec.support.expect"
local shell = require "spec.support.shell"

local MS, MIB = 1000000, 1 << 20
local GENCON, BALANCED = "spec/fixtures/openj9/gencon.xml", "spec/fixtures/openj9/balanced.xml"

local function in_ms(events, field)
  local list = expect.column(events, field)
  for index, ns in ipairs(list) do
    list[index] = ns // MS
  end
  return list
end

local function run(text)
  local report = shell.json("run", "pause", shell.file("verbosegc.xml", text))
  return report.results[1].values, report.inputs[1], table.concat(report.warnings, "\n")
end

describe("OpenJ9's verbose GC log", function()
  local text = shell.read(GENCON)

  it("has a pause for each exclusive access, with the wait before it and its CPU time", function()
    local pauses = shell.dump("gc.pause", GENCON)
    assert.same({ 10, 1, 20, 40, 180 }, in_ms(pauses, "duration"))
    assert.same({ "scavenge", "global", "scavenge", "global", "global" }, expect.column(pauses, "name"))
    assert.same({ 250000, 18 * MS, MS }, { pauses[1].safepoint, pauses[1].user_time, pauses[1].system_time })
    assert.equal(1000 * MS, pauses[2].start - pauses[1].start)
  end)

  it("gives a concurrent cycle all its pauses, and splits a pause that two cycles share", function()
    local cycles = shell.dump("gc.collection", GENCON)
    assert.same({ 10, 20, 41, 20, 160 }, in_ms(cycles, "pause"))
    assert.same({ 0, 0, 2, 0, 2 }, expect.column(cycles, "generation"))
    assert.same({ "background", 2040 * MS }, { cycles[3].type, cycles[3].duration })
    assert.same({ "blocking", true }, { cycles[5].type, cycles[5].compacting })
    assert.same({ false, false, false, true, false }, expect.column(cycles, "evacuation_failed"))
  end)

  it("has the heap's sizes, and what was allocated and promoted", function()
    local first = shell.dump("gc.collection", GENCON)[1]
    assert.same({ 80 * MIB, 56 * MIB, 128 * MIB }, { first.heap_before, first.heap_after, first.heap_size })
    assert.same({ 30 * MIB, 4 * MIB, "allocation" }, { first.allocated, first.promoted, first.trigger })
    assert.same({ before = 50 * MIB, after = 54 * MIB, size = 96 * MIB }, first.spaces.gen2)
    local config = shell.dump("gc.config", GENCON)
    assert.same({ "OpenJ9 gencon", 128 * MIB }, { config[1].collector, config[2].heap_limit })
  end)

  it("has the operations of a pause as its phases", function()
    local phases = shell.dump("gc.phase", GENCON)
    local compact = phases[#phases - 1]
    assert.same({ "compact", 100 * MS, "global" }, { compact.name, compact.duration, compact.parent })
  end)

  it("is read with the balanced policy, whose marking frees nothing", function()
    local cycles = shell.dump("gc.collection", BALANCED)
    assert.same({ 25, 12, 70 }, in_ms(cycles, "pause"))
    assert.same({ "blocking", "background", "blocking" }, expect.column(cycles, "type"))
    assert.same({ true, "explicit" }, { cycles[2].old_only, cycles[3].trigger })
  end)

  it("is read among other output, without its root, on one line, and with tags over two lines", function()
    local clean = run(text)
    for _, changed in ipairs {
      text:gsub("\n<gc%-start", '\nif a < b && <c d="caf\xe9%0'),
      text:match('<initialized.*durationms="180.000" />\n'),
      text:gsub("\n", ""),
      (text:gsub(" durationms=", "\n  durationms=")),
    } do
      local values, input = run(changed)
      assert.same({ clean, 0 }, { values, input.lost })
    end
  end)

  it("is cut when it ends inside a pause", function()
    local values, input = run(text:match("^(.*)<af%-end"))
    assert.same({ 71 * MS, true }, { values["pause.total"].value, input.truncated })
  end)

  it("counts missing pauses as lost", function()
    local without = text:gsub('<exclusive%-start[^\n]*10:00:03.000".-<exclusive%-end.-\n', "")
    local values, input, warnings = run(without)
    assert.same({ 231 * MS, 1 }, { values["pause.total"].value, input.lost })
    assert.matches("pauses are missing", warnings)
  end)

  it("is not misled by the change to or from summer time", function()
    for _, hour in ipairs { "09", "11" } do
      assert.same(run(text), (run((text:gsub("T10:00:0([345])", "T" .. hour .. ":00:0%1")))))
    end
  end)

  it("says that the metronome policy's pauses are left out", function()
    local _, input, warnings = run(text:gsub("</verbosegc>", '<quanta quantumCount="321" />\n'))
    assert.equal(321, input.lost)
    assert.matches("metronome", warnings)
  end)

  it("expands no entity", function()
    local declaration = '<!DOCTYPE verbosegc [<!ENTITY long "5000.000">]>\n'
    local values, input = run(declaration .. text:gsub('"180.000"', '"&long;"'))
    assert.same({ 71 * MS, 1 }, { values["pause.total"].value, input.lost })
  end)
end)

describe("the log of a JVM that gcm does not read", function()
  for name, line in pairs {
    ["JRockit"] = "[INFO ][memory ] [YC#1] 1.531-1.532: YC 156652KB->156691KB (233624KB), 0.001 s",
    ["HP-UX"] = "<GC: 1 0 14.9 1 16 31 1431 16 1431 679 737 1789 1224 1224 2684 0.03 0.03 >",
    ["IBM's JVM 1.4"] = "<AF[1]: Allocation Failure. need 528 bytes, 0 ms since last AF>",
    ["IBM's J9 before"] = '<verbosegc version="200811_07">\n<af type="tenured" id="1">',
  } do
    it("is refused by name: " .. name, function()
      local ran = shell.gcm("run", "pause", shell.file("gc.log", line .. "\n"))
      assert.equal(3, ran.status)
      assert.matches("a GC log of " .. name, ran.err, 1, true)
    end)
  end
end)
