local scripts = require "spec.support.scripts"

local function samples(values)
  local events = {}
  for i, value in ipairs(values) do
    events[i] = { event = "sample", time = i, tid = i % 2, value = value }
  end
  return events
end

describe("a tree", function()
  it("puts rows after their nearest ancestors, and one without any at the top level", function()
    local result = scripts.run(
      [[
      local t = m:table("t", { columns = { "n" }, sort = "n", tree = true })
      t:add { n = 1, path = { "a" } }
      t:add { n = 9, path = { "a", "b" } }
      t:add { n = 5, path = { "gone", "c" } }
      t:add { n = 7, path = { "d", "gone", "e" } }
      t:add { n = 2, path = { "d" } }]],
      samples({ 1 })
    )
    local order = {}
    for i, row in ipairs(result.results[1].tables.t) do
      order[i] = row.n
    end
    assert.same({ 5, 2, 7, 1, 9 }, order)
  end)
end)

describe("a histogram", function()
  it("has exact totals and nearest-rank percentiles within 0.1 %", function()
    math.randomseed(7)
    local values, total = {}, 0
    for i = 1, 5000 do
      values[i] = math.floor(10 ^ (math.random() * 11)) * (i % 10 == 0 and -1 or 1)
      total = total + values[i]
    end
    local result = scripts.run([[m:histogram("x", "ns"):observe("sample", "value")]], samples(values))
    table.sort(values)
    assert.equal(total, result:value("x.total"))
    assert.equal(values[1], result:value("x.min"))
    assert.equal(values[5000], result:value("x.max"))
    for name, rank in pairs({ p50 = 2500, p90 = 4500, p99 = 4950, p999 = 4995 }) do
      assert.near(values[rank], result:value("x." .. name), values[rank] * 0.001)
    end
  end)

  it("is exact for small integers", function()
    local result =
      scripts.run([[m:histogram("x", "count"):observe("sample", "value")]], samples { 0, 0, 3, 1025, 2000 })
    assert.equal(3, result:value("x.p50"))
  end)
end)

describe("a keyed instrument", function()
  it("yields its total and a table, the same from a handler as from C", function()
    local result = scripts.run(
      [[m:sum("c", "count", { by = "tid" }):observe("sample", "value")
      local lua = m:sum("lua", "count", { by = "tid" })
      m:on("sample", function(e) lua:add(e.value, e.tid) end)]],
      samples { 1, 10, 100 }
    )
    local expected = { { tid = 1, value = 101, count = 2 }, { tid = 0, value = 10, count = 1 } }
    assert.equal(111, result:value("c"))
    assert.same({ c = expected, lua = expected }, result.results[1].tables)
  end)
end)

describe("a sum", function()
  it("does not wrap around", function()
    local result = scripts.run(
      [[m:sum("x", "count"):observe("sample", "value")]],
      samples { math.maxinteger, math.maxinteger }
    )
    assert.equal(2 ^ 64, result:value("x"))
  end)

  it("refuses what is no finite number", function()
    assert.matches(
      "finite numbers, not text",
      scripts.failure([[m:sum("x", "count"):add("text")]], samples { 1 })
    )
    assert.matches(
      "finite numbers, not inf",
      scripts.failure([[m:sum("x", "count"):add(1 / 0)]], samples { 1 })
    )
  end)
end)

describe("a union", function()
  it("counts each instant of random spans once", function()
    math.randomseed(3)
    local events, covered, count = {}, {}, 0
    for i = 1, 400 do
      events[i] = scripts.pause(math.random(0, 5000), math.random(1, 30), { time = 6000 })
      for instant = events[i].start, events[i].start + events[i].duration - 1 do
        count, covered[instant] = count + (covered[instant] and 0 or 1), true
      end
    end
    local body = [[m:sum("x", "ns", { union = true }):observe("gc.pause", "duration")]]
    assert.equal(count, scripts.run(body, events):value("x"))
  end)

  it("keeps apart the spans of texts that are equally long", function()
    local events = {}
    for i, reason in ipairs { "ab", "ab", "ba", "ab", "ba", "ba" } do
      events[i] = scripts.pause(i, 10, { time = 100, name = "n", reason = reason })
    end
    local body = [[m:sum("x", "ns", { union = true, by = { "name", "reason" } })
      :observe("gc.pause", "duration")]]
    assert.equal((14 - 1) + (16 - 3), scripts.run(body, events):value("x"))
  end)
end)

describe("a table", function()
  it("that observes keeps the same top rows", function()
    local body = [[m:table("t", { columns = { "value" }, sort = "value", top = 2 }):observe("sample")]]
    local result = scripts.run(body, samples { 5, 1, 9, 2, 3, 7, 4, 8, 1 })
    assert.same({ { value = 9 }, { value = 8 } }, result.results[1].tables.t)
  end)

  it("keeps every row under the greatest top", function()
    local body = [[m:table("t", { columns = { "value" }, sort = "value", top = math.maxinteger })
      :observe("sample")]]
    local result = scripts.run(body, samples { 5, 1, 9 })
    assert.same({ { value = 9 }, { value = 5 }, { value = 1 } }, result.results[1].tables.t)
  end)

  it("admits every row that ends among the top of a scope, and turns hopeless ones away", function()
    local body = [[local t = m:table("t", { columns = { "value" }, sort = "value", top = 1 })
      local refused = m:sum("refused", "count")
      m:on("sample", function(e)
        if t:admits(e.value) then t:add { value = e.value } else refused:add(1) end
      end)]]
    local events = samples { 9, 8, 1, 2, 3, 10 }
    local result = scripts.run(body, events)
    assert.same({ { value = 10 } }, result.results[1].tables.t)
    assert.equal(3, result:value("refused"))
    events[4].pid, events[4].tid = 77, 77
    local found
    for _, scope in ipairs(scripts.run(body, events, { by = "process" }).results) do
      found = scope.scope.pid == 77 and scope.tables.t or found
    end
    assert.same({ { value = 2 } }, found)
  end)

  it("keeps its top rows, with times from the recording's start and addresses in hex", function()
    local result = scripts.run(
      [[local t = m:table("t", { columns = { "value", "at:time", "ip:address" }, sort = "value", top = 2 })
      m:on("sample", function(e) t:add { value = e.value, at = e.time, ip = -e.value } end)]],
      samples { 5, 1, 9, 2, 3, 7, 4 }
    )
    local expected =
      { { value = 9, at = 2, ip = "0xfffffffffffffff7" }, { value = 7, at = 5, ip = "0xfffffffffffffff9" } }
    assert.same(expected, result.results[1].tables.t)
  end)
end)

describe("stacks", function()
  it("put their tags before the root", function()
    local result = scripts.run(
      [[local s = m:stacks("s", "ns") m:on("sample", function(e) s:add(4, e.stack, "app") end)]],
      { { event = "sample", stack = { "leaf", "main" } }, { event = "sample", stack = { "leaf", "main" } } }
    )
    assert.same(
      { { frames = { "app", "main", "leaf" }, tags = 1, value = 8, count = 2 } },
      result.results[1].tables.s
    )
  end)
end)

describe("a ratio", function()
  it("divides values, or by wall time", function()
    local result = scripts.run(
      [[m:histogram("x", "bytes"):observe("sample", "value")
      m:ratio("skew", "ratio", "x.max", "x.total")
      m:ratio("rate", "bytes/s", "x.total", "wall")]],
      samples { 1, 1, 6 }
    )
    assert.equal(0.75, result:value("skew"))
    assert.equal(4e9, result:value("rate"))
  end)
end)

describe("a name", function()
  it("that clashes is an error", function()
    local body = [[m:histogram("x", "ns") m:sum("x.max", "ns")]]
    assert.matches("test.lua:1: the name `x.max` is taken", scripts.failure(body, samples { 1 }))
  end)
end)

describe("absence", function()
  local pauses = { scripts.pause(0, 5, { reason = "young" }) }

  it("is zero and null when the trace could tell and nothing came", function()
    local total = scripts.run(
      [[m:histogram("x", "ns"):observe("gc.pause", "duration", { reason = "old" })]],
      pauses
    ).results[1]
    assert.equal(0, total.values["x.count"].value)
    assert.same({ unit = "ns", better = "lower" }, total.values["x.max"])
    assert.same({}, total.missing)
  end)

  it("is missing, with the reason, for each instrument whose events the trace lacks", function()
    local total = scripts.run(
      [[local stalls, old = m:sum("stalls", "ns"), m:sum("old", "ns", { from = "gc.pause" })
      m:ratio("share", "ratio", "stalls", "wall")
      m:on("gc.stall", function(e) stalls:add(e.duration) end)
      m:on("gc.pause", { reason = "old" }, function(e) old:add(e.duration) end)]],
      pauses
    ).results[1]
    assert.equal(0, total.values.old.value)
    assert.is_nil(total.values.stalls)
    assert.matches("no gc.stall events", total.missing.stalls)
    assert.equal(total.missing.stalls, total.missing.share)
  end)

  it("is missing for a field that the runtime does not report", function()
    local body = [[local x = m:sum("x", "ns") m:on("gc.pause", function(e) x:add(e.safepoint) end)]]
    local value, why = scripts.run(body, pauses):value("x")
    assert.is_nil(value)
    assert.matches("do not report safepoint", why)
  end)
end)
