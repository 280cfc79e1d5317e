local scripts = require "spec.support.scripts"

local MS = 1000000
local PAUSES = {
  scripts.pause(0, 1 * MS, { name = "young" }),
  scripts.pause(10 * MS, 5 * MS, { name = "young", reason = "full" }),
  scripts.pause(20 * MS, 10 * MS, { name = "<" }),
  scripts.pause(40 * MS, 20 * MS, { name = "old" }),
}
local SCHEDULER = "spec/fixtures/perf/sched-6.1.data"

local function counting(type, where)
  return ('m:sum("all", "count"):observe("*", 1) m:sum("x", "count"):observe(%q, 1, %s)'):format(type, where)
end

describe("`where`", function()
  for where, count in pairs({
    ['{ duration = { ">", 5000000 } }'] = 2,
    ['{ duration = { ">=", "5ms" } }'] = 3,
    ['{ duration = { "<", 5e6 } }'] = 1,
    ['{ duration = { ">", "1ms", "<=", "10ms" } }'] = 2,
    ['{ duration = { "<", "20ms" }, name = { "~=", "young" } }'] = 1,
    ['{ name = { "!=", { "young", "old" } } }'] = 1,
    ['{ reason = { "~=", "full" } }'] = 3,
    ['{ name = { "<", ">" } }'] = 1,
    ['{ duration = { ">", "1h" } }'] = 0,
  }) do
    it("selects alike for an observer and a handler: " .. where, function()
      local handler = ' local y = m:sum("y", "count") m:on("gc.pause", %s, function() y:add(1) end)'
      local result = scripts.run(counting("gc.pause", where) .. handler:format(where), PAUSES)
      assert.same({ count, count }, { result:value("x"), result:value("y") })
    end)
  end

  it("takes a domain that is a text", function()
    local pauses = { scripts.pause(0, 1, { domain = "7:0x1" }), scripts.pause(2, 1, { domain = 7 }) }
    assert.equal(1, scripts.run(counting("gc.pause", '{ domain = "7:0x1" }'), pauses):value("x"))
  end)

  it("compares in a span, whose end must agree", function()
    local body = [[local x = m:sum("x", "count")
      m:span("go", "done", { where = { size = { ">", 5 } } }, function(b) x:add(b.size) end)]]
    local events = {}
    for i, size in ipairs({ 3, 8 }) do
      table.insert(events, { event = "go", time = 2 * i, tid = 1, size = size })
      table.insert(events, { event = "done", time = 2 * i + 1, tid = 1, size = size })
    end
    assert.equal(8, scripts.run(body, events):value("x"))
  end)

  for where, message in pairs({
    ['{ duration = "> 10ms" }'] = 'is a number, so it cannot be compared with "> 10ms"; write a number, or a',
    ['{ duration = { ">", "10MB" } }'] = "is in ns, not bytes",
    ['{ duration = { ">", "soon" } }'] = "takes a number or a quantity",
    ['{ duration = { ">", 9, "<", 2 } }'] = "can never match",
    ['{ duration = { "=>", 5 } }'] = 'cannot be compared with "=>"',
    ['{ duration = { ">", 5, "<" } }'] = "takes a value, a list of values, or comparisons",
    ["{ duration = { above = 5 } }"] = "takes a value, a list of values, or comparisons",
    ["{ duration = print }"] = "takes a value, a list of values, or comparisons",
    ['{ name = { ">", 5 } }'] = "the `name` of gc.pause is a text",
    ['{ duration = { 1, ">" } }'] = 'cannot be compared with ">"',
    ["{ name = {} }"] = "an empty list",
    ['{ pid = "12" }'] = "the `pid` of gc.pause is a number",
  }) do
    it("is refused at its line: " .. where, function()
      local why = scripts.failure(counting("gc.pause", where), PAUSES)
      assert.matches("^test.lua:1: ", why)
      assert.matches(message, why, 1, true)
    end)
  end

  for _, case in ipairs({
    { "gc.pause", "{ collection = 3 }", PAUSES, "do not report collection" },
    {
      "gc.*",
      '{ duraton = { ">", 1 } }',
      PAUSES,
      "no event has a field `duraton`; the nearest is `duration`",
    },
    { "gc.*", '{ duration = "long" }', PAUSES, "is a number" },
    { "gc.pause", '{ comm = "java" }', PAUSES, "do not report comm" },
    { "sched:sched_switch", "{ next_comm = 3 }", SCHEDULER, "is a text" },
    { "sched:sched_switch", '{ next_pid = "sleeper" }', SCHEDULER, "is a number" },
  }) do
    it("gives no zero where no event could match " .. case[2], function()
      local value, why = scripts.run(counting(case[1], case[2]), case[3]):value("x")
      assert.is_nil(value)
      assert.matches(case[4], why, 1, true)
    end)
  end
end)

describe("a path into a field", function()
  local function collection(time, size, list)
    return {
      event = "made",
      time = time,
      class = { name = size > 5 and "big" or "small", size = size },
      list = list,
    }
  end
  local EVENTS = { collection(1, 2, { 7, 8 }), collection(2, 9, { 7, 9 }), collection(3, 6, { 1 }) }

  it("is a key, a value and a condition", function()
    local body = [[m:sum("x", "bytes", { by = "class.name" }):observe("made", "class.size")
      m:sum("y", "count"):observe("made", "list.2", { ["class.size"] = { ">", 5 } })]]
    local result = scripts.run(body, EVENTS)
    assert.same({
      { ["class.name"] = "big", value = 15, count = 2 },
      { ["class.name"] = "small", value = 2, count = 1 },
    }, result.results[1].tables.x)
    assert.equal(9, result:value("y"))
  end)

  it("is a column", function()
    for _, options in ipairs({ "", 'top = 3, sort = "+time"' }) do
      local body = ('m:table("t", { columns = { "time", "class.size" }, %s }):observe("made")'):format(
        options
      )
      assert.same({ time = 2, ["class.size"] = 9 }, scripts.run(body, EVENTS).results[1].tables.t[2])
    end
  end)

  it("that no event has makes a value missing, and a key a warning", function()
    local body = [[m:sum("x", "count", { by = "class.nmae" }):observe("made", 1)
      m:sum("y", "count"):observe("made", 1, { ["class.sise"] = 2 })]]
    local result = scripts.run(body, EVENTS)
    assert.matches("test.lua:1: no made event has `class.nmae`", result.warnings[1], 1, true)
    assert.matches("do not report class.sise", result.results[1].missing.y, 1, true)
  end)
end)
