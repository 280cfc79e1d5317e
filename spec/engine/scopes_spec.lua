local gcm = require "gcm"
local scripts = require "spec.support.scripts"

local SECOND = 1000000000
local PAUSES = {
  scripts.pause(0, SECOND // 2, { pid = 1 }),
  scripts.pause(SECOND * 3 // 4, SECOND // 2, { pid = 2 }),
  scripts.pause(3 * SECOND, SECOND // 4, { pid = 1 }),
}
local BODY = [[local whole, cut = m:sum("whole", "ns"), m:sum("cut", "ns")
  m:on("gc.pause", function(e) whole:add(e.duration) cut:add_span(e.start, e.duration) end)]]

describe("--by a window", function()
  local result = scripts.run(BODY, PAUSES, { by = "1s" })

  it("books a span where it starts, cuts an amount at the edges, and keeps quiet windows", function()
    assert.same({ SECOND, 0, 0, SECOND // 4 }, scripts.per_scope(result, "whole"))
    assert.same({ SECOND * 3 // 4, SECOND // 4, 0, SECOND // 4 }, scripts.per_scope(result, "cut"))
    assert.same({ start = 3 * SECOND, duration = SECOND // 4 }, result.results[5].scope)
  end)

  it("leaves the total as it is", function()
    assert.same(scripts.run(BODY, PAUSES).results[1], result.results[1])
  end)

  it("cuts a thread's interval", function()
    local interval = { event = "thread.interval", start = 0, duration = 25, state = "running", tid = 1 }
    local body = [[m:sum("x", "ns"):observe("thread.interval", "duration")]]
    assert.same({ 10, 10, 5 }, scripts.per_scope(scripts.run(body, { interval }, { by = "10ns" }), "x"))
  end)
end)

describe("--by process", function()
  it("divides by pid, also within windows", function()
    assert.equal(SECOND * 3 // 4, scripts.run(BODY, PAUSES, { by = "process" }):value("whole", { pid = 1 }))
    local both = scripts.run(BODY, PAUSES, { by = "process,1s" })
    assert.equal(SECOND // 4, both:value("cut", { pid = 2, start = SECOND }))
  end)

  it("follows m:at", function()
    local body = [[local x = m:sum("x", "count") m:on("gc.pause", function() m:at { pid = 9 } x:add(1) end)]]
    assert.equal(3, scripts.run(body, PAUSES, { by = "process" }):value("x", { pid = 9 }))
  end)

  it("makes places matter to m:at, as a filter does", function()
    local body = BODY .. [[ local matters m:on("gc.pause", function() matters = m:at {} end)
      m:finish(function() m:note(tostring(matters)) end)]]
    assert.same({ "false" }, scripts.run(body, PAUSES).results[1].notes)
    assert.same({ "true" }, scripts.run(body, PAUSES, { by = "process" }).results[1].notes)
    assert.same({ "true" }, scripts.run(body, PAUSES, { pid = 2 }).results[1].notes)
  end)

  it("runs m:finish for the total and for each scope", function()
    local body = BODY
      .. [[ local twice = m:sum("twice", "ns") m:finish(function() twice:add(2 * whole:value()) end)]]
    local result = scripts.run(body, PAUSES, { by = "process" })
    assert.equal(SECOND * 5 // 2, result:value("twice"))
    assert.same({ SECOND * 3 // 2, SECOND }, scripts.per_scope(result, "twice"))
  end)
end)

describe("a filter", function()
  it("drops adds, while handlers still see every event", function()
    local body = BODY
      .. [[ local n = 0 m:on("gc.pause", function() n = n + 1 end) m:finish(function() m:note(n .. "") end)]]
    local result = scripts.run(body, PAUSES, { pid = 2 })
    assert.equal(SECOND // 2, result:value("whole"))
    assert.same({ "3" }, result.results[1].notes)
  end)

  it("by time cuts amounts", function()
    local result = scripts.run(BODY, PAUSES, { from = "250ms", to = "1s" })
    assert.equal(SECOND // 2, result:value("whole"))
    assert.equal(SECOND // 2, result:value("cut"))
    assert.equal(SECOND * 3 // 4, result.results[1].wall)
  end)

  it("that leaves nothing is an error, not zeros", function()
    assert.matches("leave none of it", scripts.failure(BODY, PAUSES, { from = "1h" }))
  end)

  it("takes the time of day where the trace knows it", function()
    local trace = "spec/fixtures/dotnet/net10-workstation.nettrace"
    local whole = assert(gcm.run("pause", trace))
    local longest = whole.results[1].tables["pause.longest"][1]
    local function at(elapsed, zone, offset)
      local unix = whole.started + elapsed
      return os.date("!%Y-%m-%dT%H:%M:%S", unix // SECOND + offset) .. (".%09d"):format(unix % SECOND) .. zone
    end
    local part = assert(
      gcm.run(
        "pause",
        trace,
        { from = at(longest.start, "Z", 0), to = at(longest.start + 1, "-05:30", -19800) }
      )
    )
    assert.equal(longest.duration, part:value("pause.total"))
  end)
end)

describe("--by iteration", function()
  local events = {}
  for i, length in ipairs({ 90, 10, 30, 20 }) do
    table.insert(events, scripts.pause(i * 1000 + 5, length))
    table.insert(events, { event = "iteration", start = i * 1000, duration = 500, name = "work", ops = 10 })
  end

  it("takes markers that come at the end, and leaves warm-up out of the summary", function()
    local result = scripts.run(BODY, events, { by = "iteration", warmup = 1 })
    assert.same({ 9, 1, 3, 2 }, scripts.per_scope(result, "whole.per_op"))
    assert.same({ median = 20, low = 10, high = 30, n = 3 }, result.summary.whole)
    assert.same(
      { iteration = "work", index = 1, ops = 10, start = 1000, duration = 500 },
      result.results[3].scope
    )
  end)

  it("says so when there are none", function()
    assert.matches("has no iterations", scripts.failure(BODY, PAUSES, { by = "iteration" }))
  end)
end)

describe("pause.share", function()
  it("is the union of the pauses of the worst domain", function()
    local result = assert(gcm.run(
      "pause",
      gcm.events {
        scripts.pause(10, 10, { domain = 1 }),
        scripts.pause(25, 5, { domain = 1 }),
        scripts.pause(0, 40, { domain = 1 }),
        scripts.pause(35, 15, { domain = 1 }),
        scripts.pause(70, 30, { domain = 2 }),
      }
    ))
    assert.equal(100, result:value("pause.total"))
    assert.equal(0.5, result:value("pause.share"))
  end)
end)
