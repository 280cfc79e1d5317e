-- One trace a side.
local gcm = require "gcm"
local shell = require "spec.support.shell"

local MS = 1000000

-- Ten pauses in each second, each `length(second)` long.
local function trace(seconds, length)
  local events = {}
  for tenth = 0, 10 * seconds - 1 do
    local start, duration = tenth * 100 * MS, math.floor(length(tenth // 10))
    table.insert(events, { event = "gc.pause", start = start, duration = duration, time = start + duration })
  end
  return assert(gcm.run({ "pause" }, { gcm.events(events) }, { by = "1s" }))
end

-- Each second's pauses remember those of the second before, as a passing load makes them.
local function wandering(mean, memory)
  local levels, level = {}, 0
  for second = 0, 99 do
    level = memory * level + (math.random() - 0.5) * math.sqrt(12 * (1 - memory ^ 2))
    levels[second] = mean * math.exp(0.3 * level)
  end
  return function(second)
    return levels[second]
  end
end

local function verdicts(comparison)
  local by_name = {}
  for _, change in ipairs(comparison.changes) do
    by_name[change.name] = change.verdict
  end
  return by_name
end

describe("a comparison by windows", function()
  it("compares shares and rates, so the length of a trace does not count", function()
    math.randomseed(1)
    local comparison = gcm.compare(trace(20, wandering(5 * MS, 0)), trace(80, wandering(5 * MS, 0)))
    assert.equal(0, comparison.regressions)
    assert.equal("same", verdicts(comparison)["pause.share"])
    assert.equal("same", verdicts(comparison)["pause.rate"])
    assert.is_nil(verdicts(comparison)["pause.total"])
    assert.matches("No difference could be shown", comparison.conclusion)
  end)

  it("raises at most 5 false alarms in 100 on dependent windows, and sees a doubling", function()
    math.randomseed(2)
    local alarms, seen = 0, 0
    local base = trace(20, wandering(5 * MS, 0.6))
    for round = 1, 100 do
      local new = trace(20, wandering(5 * MS, 0.6))
      alarms = alarms + math.min(gcm.compare(base, new).regressions, 1)
      if round <= 20 then
        seen = seen + math.min(gcm.compare(base, trace(20, wandering(10 * MS, 0.6))).regressions, 1)
      end
      base = new
    end
    assert.is_true(alarms <= 5, alarms .. " false alarms")
    assert.is_true(seen >= 16, seen .. " doublings seen")
  end)

  it("does not call it an improvement if the worst pause of all has doubled", function()
    local new = trace(20, function(second)
      return second == 7 and 20 * MS or MS
    end)
    local base = trace(20, function(second)
      return 10 * MS - second
    end)
    assert.matches("may be a trade%-off.*rose from 10.0 ms to 20.0 ms", gcm.compare(base, new).conclusion)
  end)
end)

describe("gcm compare on two logs", function()
  local function compare(base, new)
    return require("dkjson").decode(shell.gcm("compare", base, new, "--format", "json").out)
  end

  it("says that a larger heap helped", function()
    local comparison = compare("examples/traces/tight-heap.log.gz", "examples/traces/roomy-heap.log.gz")
    assert.matches("The change helped.*No longer found: heap%-too%-small", comparison.conclusion)
    assert.equal("context", verdicts(comparison)["heap.live.p50"])
  end)

  it("calls a move to ZGC a trade-off when threads stall in place of the pauses", function()
    local comparison = compare(
      "spec/fixtures/diagnosis/jdk17-g1-leak.log.gz",
      "spec/fixtures/diagnosis/jdk17-zgc-small.log.gz"
    )
    assert.equal("better", verdicts(comparison)["pause.share"])
    assert.matches("trade%-off.*New problems: .*allocation%-stall", comparison.conclusion)
    assert.not_matches("helped", comparison.conclusion)
  end)

  it("gives each value that did not change a reason", function()
    local log = "spec/fixtures/diagnosis/go126-healthy.log.gz"
    local text = shell.gcm("compare", log, log).out
    assert.matches("pause.share [^\n]* unchanged\n", text)
  end)
end)

describe("the number of runs that a comparison asks for", function()
  it("is enough, however the values rank then", function()
    local function runs(count, from)
      local traces = {}
      for run = 1, count do
        local event = { event = "run" }
        for value = 1, 12 do
          event["v" .. value] = from + math.random(1000)
        end
        traces[run] = gcm.events { event }
      end
      local metric = require("spec.support.scripts").metric [[
        for value = 1, 12 do m:sum("v" .. value, "count"):observe("run", "v" .. value) end]]
      return assert(gcm.run(metric, traces))
    end
    math.randomseed(3)
    local asked = tonumber(gcm.compare(runs(1, 0), runs(1, 5000)).warnings[1]:match("takes (%d+) on each"))
    local comparison = gcm.compare(runs(asked, 0), runs(asked, 5000))
    assert.same({ 12, {} }, { comparison.regressions, comparison.warnings })
  end)
end)
