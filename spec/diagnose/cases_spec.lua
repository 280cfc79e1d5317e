-- Real runs with a known ailment, or none. `make diagnosis` records and checks more of them.
local corpus = require "spec.support.corpus"
local shell = require "spec.support.shell"

local HOUR = 3600

describe("diagnose", function()
  for _, trace in ipairs(corpus.traces("diagnosis")) do
    local expected = trace.expected
    it(("on %s finds: %s"):format(trace.name, expected.injected), function()
      local total = shell.json("run", "diagnose", "gc", "heap", trace.path).results[1]
      local problems, count = {}, 0
      for _, row in ipairs(total.tables.diagnosis) do
        if row.severity == "problem" then
          problems[row.rule] = row
          count = count + 1
        end
      end
      assert.equal(count, total.values["diagnosis.problems"].value)
      for _, rule in ipairs(expected.problems_include) do
        assert.truthy(problems[rule], rule .. " was not found")
      end
      for _, rule in ipairs(expected.problems_exclude or {}) do
        assert.is_nil(problems[rule])
      end
      local counted = expected.counted_in_the_text or {}
      if counted.full then
        assert.equal(counted.full, total.values["gc.full.count"].value)
      end
      -- The runs last 20 s, and an array of 1,000 bytes takes a little more than that.
      local leak = (expected.leaked_mb or 45) * 1e6 / 20 * HOUR
      if expected.leaked_mb then
        assert.near(leak, total.values["heap.growth"].value, 0.15 * leak)
      elseif expected.no_problem then
        assert.same({}, total.tables.diagnosis)
        assert.matches("^Nothing wrong was found.*passed: leak, ", total.notes[1])
        assert.near(0, total.values["heap.growth"].value, 0.1 * leak)
      end
    end)
  end
end)

describe("gcm report", function()
  local LEAK = "spec/fixtures/diagnosis/jdk17-g1-leak.log.gz"
  local SMALL = "spec/fixtures/diagnosis/jdk17-g1-small.log.gz"

  local function report(zone, ...)
    return shell.run(("TZ=%s %s"):format(zone, shell.command("report", ...))).out
  end

  it("opens with the cause, ahead of its symptoms, and fits two screens", function()
    local text = report("UTC", SMALL)
    assert.matches("^[^\n]*\n[^\n]*\n\nProblem: heap%-too%-small, which cost .*Problem: full%-gc", text)
    assert.is_true(select(2, text:gsub("\n", "")) <= 80)
    assert.not_matches("pause.longest", text)
  end)

  it("has every table under --full, with times of day in the reader's zone", function()
    -- By the log's own lines, it starts at 12:02:42.293 UTC, and GC(192) is its longest pause, at 12:02:57.7.
    assert.matches("recorded from 2026%-12%-27 12:02:42 UTC", report("UTC", LEAK))
    assert.matches("pause.longest[^\n]*\n[^\n]*\n +14:02:57%.7%d%d +14.3 ms", report("EET-2", LEAK, "--full"))
  end)

  it("fails a budget on the problems", function()
    local budget = "diagnosis.problems == 0"
    assert.equal(1, shell.gcm("report", LEAK, "--budget", budget).status)
    assert.equal(0, shell.gcm("report", (LEAK:gsub("leak", "healthy")), "--budget", budget).status)
  end)

  it("counts ZGC's allocation stalls as the log's text has them", function()
    local total =
      shell.json("run", "diagnose", "gc-cost", "spec/fixtures/diagnosis/jdk17-zgc-small.log.gz").results[1]
    assert.near(1799.089e6, total.values["gc.allocation_stalls"].value, 1e3)
    assert.equal(1, total.values["gc.out_of_memory"].value)
  end)
end)
