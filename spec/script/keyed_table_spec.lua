local gcm = require "gcm"
local scripts = require "spec.support.scripts"

local function call(time, name, took, fields)
  fields = fields or {}
  fields.event, fields.time, fields.name, fields.took = "call", time, name, took
  return fields
end

local CALLS = {
  call(0, "read", 5, { failed = false }),
  call(10, "write", 30, { failed = true }),
  call(20, "read", 7, { failed = false }),
  call(130, "open", 1, { failed = true }),
  call(140, "read", 2, { failed = true }),
}

local BY_NAME = [[
  local t = m:table("t", { by = "name" })
  t:sum("total", "ns", { count = "calls", max = "longest" }):observe("call", "took")
  t:sum("failures", "count"):observe("call", 1, { failed = true })
]]

local function rows_of(result, scope)
  return result.results[scope or 1].tables.t
end

describe("a table with `by`", function()
  it("has a row for each key and a column for each aggregate, largest first", function()
    assert.same({
      { name = "write", total = 30, calls = 1, longest = 30, failures = 1 },
      { name = "read", total = 14, calls = 3, longest = 7, failures = 1 },
      { name = "open", total = 1, calls = 1, longest = 1, failures = 1 },
    }, rows_of(scripts.run(BY_NAME, CALLS)))
  end)

  it("gives each scope its own rows, with 0 for a sum to which nothing came", function()
    local result = scripts.run(BY_NAME, CALLS, { by = "100ns" })
    assert.same({ name = "read", total = 12, calls = 2, longest = 7, failures = 0 }, rows_of(result, 2)[2])
    assert.same({ name = "read", total = 2, calls = 1, longest = 2, failures = 1 }, rows_of(result, 3)[1])
  end)

  it("merges the rows of several runs before it takes the top", function()
    local metric = scripts.metric [[
      m:table("t", { by = "name", top = 1 }):sum("total", "ns", { min = "least" }):observe("call", "took")]]
    local first = gcm.events { call(0, "a", 10), call(1, "b", 9) }
    local second = gcm.events { call(0, "c", 10), call(1, "b", 8) }
    local result = assert(gcm.run({ metric }, { first, second }))
    assert.same({ { name = "b", total = 17, least = 8 } }, rows_of(result))
  end)

  it("leaves out a column that the trace cannot supply, and its total is missing", function()
    local result = scripts.run(
      [[local t = m:table("t", { by = "name", totals = true })
      t:sum("took", "ns"):observe("call", "took")
      t:sum("paused", "ns"):observe("gc.pause", "duration")]],
      CALLS
    )
    assert.same({ name = "write", took = 30 }, rows_of(result)[1])
    assert.equal(45, result:value("t.took"))
    assert.matches("no gc.pause events", result.results[1].missing["t.paused"])
  end)

  it("has in its totals what m:finish adds", function()
    local result = scripts.run(
      [[local took = m:table("t", { by = "name", totals = true }):sum("took", "ns"):observe("call", "took")
      m:finish(function() took:add(100, "late") end)]],
      CALLS
    )
    assert.same({ 145, 100 }, { result:value("t.took"), rows_of(result)[1].took })
  end)

  it("is missing if all its columns are", function()
    local result = scripts.run(
      [[m:sum("n", "count"):observe("call", 1)
      m:table("t", { by = "name" }):sum("paused", "ns"):observe("gc.pause", "duration")]],
      CALLS
    )
    assert.is_nil(rows_of(result))
    assert.matches("no gc.pause events", result.results[1].missing.t)
  end)

  it("lets `row` label rows or drop them, and takes adds from a handler", function()
    local result = scripts.run(
      [[local t = m:table("t", { by = "name", columns = { "label" }, row = function(row)
        row.label = row.name:upper()
        return row.least > 1 and row or nil
      end })
      local least = t:min("least", "ns")
      m:on("call", function(e) least:add(e.took, e.name) end)
      local kept = m:sum("kept", "count")
      m:finish(function() kept:add(#t:rows()) end)]],
      CALLS
    )
    assert.same({ { label = "READ", least = 2 }, { label = "WRITE", least = 30 } }, rows_of(result))
    assert.equal(2, result:value("kept"))
  end)

  it("refuses a column twice, an unknown `sort`, and having no aggregate", function()
    for body, message in pairs {
      [ [[local t = m:table("t", { by = "name" }) t:sum("a", "ns") t:max("a", "ns")]] ] = "two columns `a`",
      [ [[m:table("t", { by = "name", sort = "tok" }):sum("took", "ns")]] ] = "`took`",
      [ [[m:table("t", { by = "name" })]] ] = "needs a column",
    } do
      assert.matches(message, scripts.failure(body, CALLS))
    end
  end)
end)

describe("a max with a `window`", function()
  it("is the most time that spans cover in any window, even if they overlap or come late", function()
    local pause = scripts.pause
    local events = { pause(0, 10), pause(5, 10), pause(200, 30), pause(150, 20) }
    for i, event in ipairs(events) do
      event.time = 300 + i
    end
    local result = scripts.run(
      [[m:max("wide", "ns", { window = 100 }):observe("gc.pause", "duration")
      m:max("narrow", "ns", { window = 70 }):observe("gc.pause", "duration")]],
      events
    )
    assert.same({ 50, 40 }, { result:value("wide"), result:value("narrow") })
  end)
end)
