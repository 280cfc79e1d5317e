local gcm = require "gcm"
local scripts = require "spec.support.scripts"
local shell = require "spec.support.shell"

-- The slope of a least-squares line through the points.
local SLOPE = [[local sums = {}
  for _, name in ipairs { "n", "x", "y", "xx", "xy" } do
    sums[name] = m:sum(name, "number", { hidden = true })
  end
  m:on("point", function(e)
    sums.n:add(1) sums.x:add(e.x) sums.y:add(e.y) sums.xx:add(e.x * e.x) sums.xy:add(e.x * e.y)
  end)
  local slope = m:derived("slope", "number", function()
    local n, x = sums.n:value(), sums.x:value()
    return (n * sums.xy:value() - x * sums.y:value()) / (n * sums.xx:value() - x * x)
  end)
  m:derived("doubled", "number", function() return 2 * slope:value() end)]]

local function points(...)
  local events = {}
  for i, point in ipairs({ ... }) do
    events[i] = { event = "point", time = point[3] or i, x = point[1], y = point[2] }
  end
  return events
end

describe("m:derived", function()
  -- Each pair has the slope -1, and the line through all four points has the slope 0.6.
  local FIRST, SECOND = points({ 0, 1 }, { 1, 0 }), points({ 2, 3 }, { 3, 2 })

  it("is computed from what several runs add up to, not from their values", function()
    local result = assert(gcm.run({ scripts.metric(SLOPE) }, { gcm.events(FIRST), gcm.events(SECOND) }))
    assert.near(0.6, result:value("slope"), 1e-12)
    assert.near(1.2, result:value("doubled"), 1e-12)
    assert.same({ -1, -1 }, scripts.per_scope(result, "slope"))
  end)

  it("is computed for each scope, and is null in one that is empty or has no answer", function()
    local events = points({ 0, 1, 0 }, { 1, 0, 1 }, { 2, 3, 25 }, { 3, 2, 35 })
    local result = scripts.run(SLOPE, events, { by = "10ns" })
    assert.near(0.6, result:value("slope"), 1e-12)
    assert.equal(-1, result:value("slope", 2))
    for scope = 3, 4 do
      assert.same({ unit = "number", better = "lower" }, result.results[scope].values.slope)
    end
  end)

  it("is missing with what it reads, or for a reason of its own", function()
    local own = ' m:derived("own", "ns", function() return nil, "it takes two" end)'
    local missing = scripts.run(
      SLOPE .. own .. ' m:sum("all", "count"):observe("*", 1)',
      { scripts.pause(0, 1) }
    ).results[1].missing
    assert.matches("no point events", missing.slope)
    assert.equal(missing.slope, missing.doubled)
    assert.equal("it takes two", missing.own)
  end)

  it("raises the errors of its function", function()
    local body = 'm:derived("x", "ns", function() return %s end)'
    assert.matches("test.lua:1: attempt to", scripts.failure(body:format("nothing + 1"), FIRST))
    assert.matches("returned a string", scripts.failure(body:format('"1"'), FIRST))
  end)

  it("is derived again from saved states, and is missing without its script", function()
    local script = shell.file("slope.lua", scripts.metric(SLOPE).source)
    local states = {}
    for i, events in ipairs({ FIRST, SECOND }) do
      states[i] = shell.file("state.json", scripts.run(SLOPE, events):write("state"))
    end
    local merge = shell.command("merge", "--format", "csv", table.unpack(states))
    assert.matches(",slope,0.6", shell.run(("GCM_PATH=%s %s"):format(script, merge)).out, 1, true)
    assert.matches(",slope,,[^\n]*put that on GCM_PATH", shell.run(merge).out)
  end)
end)

describe("a histogram in m:finish", function()
  it("gives any percentile by nearest rank, and each row's", function()
    local events = {}
    for i = 1, 1000 do
      events[i] = { event = "point", time = i, x = i, odd = i % 2 == 1 }
    end
    local body = [[local h = m:histogram("h", "count", { by = "odd" }):observe("point", "x")
      m:finish(function()
        for _, percent in ipairs { 0, 25, 99.9, 100 } do m:note(tostring(h:percentile(percent))) end
        for _, row in ipairs(h:rows()) do m:note(row.odd and "odd " .. row.p50 or "even " .. row.p50) end
      end)]]
    local notes = scripts.run(body, events).results[1].notes
    assert.same({ "1", "250", "999", "1000" }, { table.unpack(notes, 1, 4) })
    assert.same({ ["odd 499"] = true, ["even 500"] = true }, { [notes[5]] = true, [notes[6]] = true })
  end)
end)
