local gcm = require "gcm"
local jfr = require "spec.support.jfr"
local shell = require "spec.support.shell"

local function phase(type, name, number, at, duration)
  return { "jdk.GCPhase" .. type, name = name, gcId = number, at = at, duration = duration }
end

local function run(events)
  return shell.json("run", "phases", jfr.file(jfr.chunk({ events = events }))).results[1]
end

describe("phases", function()
  it("adds up each place in the tree, longest first, and pause apart from concurrent time", function()
    local result = run({
      phase("Pause", "Remark", 1, 200, 30),
      phase("PauseLevel1", "Roots", 1, 205, 10),
      phase("Concurrent", "Mark", 1, 100, 500),
      phase("ConcurrentLevel1", "Roots", 1, 110, 40),
      phase("ConcurrentLevel1", "Follow", 1, 150, 300),
      phase("Pause", "Remark", 2, 1000, 50),
      phase("PauseLevel1", "Roots", 2, 1010, 20),
    })
    assert.same({ "Remark", "Roots" }, result.tables.phases[5].path)
    for _, row in ipairs(result.tables.phases) do
      row.path = nil
    end
    assert.same({
      { phase = "Mark", level = 0, type = "concurrent", count = 1, total = 500, longest = 500 },
      { phase = "  Follow", level = 1, type = "concurrent", count = 1, total = 300, longest = 300 },
      { phase = "  Roots", level = 1, type = "concurrent", count = 1, total = 40, longest = 40 },
      { phase = "Remark", level = 0, type = "pause", count = 2, total = 80, longest = 50 },
      { phase = "  Roots", level = 1, type = "pause", count = 2, total = 30, longest = 20 },
    }, result.tables.phases)
    assert.same(
      { 80, 500 },
      { result.values["phases.pause"].value, result.values["phases.concurrent"].value }
    )
  end)

  it("adds several runs up to one tree, and leaves each run its own", function()
    local function trace(remark, roots, cleanup)
      local events = {
        phase("Pause", "Remark", 1, 200, remark),
        phase("PauseLevel1", "Roots", 1, 205, roots),
        phase("Pause", "Cleanup", 1, 400, cleanup),
      }
      return jfr.file(jfr.chunk({ events = events }))
    end
    local results = shell.json("run", "phases", trace(30, 10, 20), trace(40, 15, 90), trace(9, 1, 2)).results
    local found = {}
    for i, row in ipairs(results[1].tables.phases) do
      found[i] = { row.phase, row.count, row.total, row.longest }
    end
    assert.same({ { "Cleanup", 3, 112, 90 }, { "Remark", 3, 79, 40 }, { "  Roots", 3, 26, 15 } }, found)
    assert.equal(30, results[2].tables.phases[1].total)
  end)

  it("does not take concurrent work that the trace leaves out for none", function()
    local events = gcm.events({
      { event = "gc.phase", start = 0, duration = 5, name = "Remark", level = 0, concurrent = false },
      { event = "gc.collection", start = 0, duration = 90, type = "background" },
    })
    local total = assert(gcm.run("phases", { events })).results[1]
    assert.equal(5, total.values["phases.pause"].value)
    assert.matches("not their phases", total.missing["phases.concurrent"])
  end)

  it("goes six levels deep", function()
    local events = { phase("Pause", "0", 1, 100, 100) }
    for level = 1, 5 do
      events[level + 1] = phase("PauseLevel" .. level, tostring(level), 1, 100 + level, 100 - 2 * level)
    end
    local rows = run(events).tables.phases
    assert.same({ 6, 5, 90 }, { #rows, rows[6].level, rows[6].total })
  end)
end)
