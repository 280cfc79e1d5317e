-- Tables with many rows: all of them for programs, the first for people, and a few thousand for charts.
local gcm = require "gcm"
local json = require "dkjson"
local scripts = require "spec.support.scripts"
local shell = require "spec.support.shell"

local MS = 1000000

local function log_of(count)
  local lines = { "[0.000s][info][gc] Using Serial" }
  for i = 1, count do
    local shape = "[%d.000s][info][gc] GC(%d) Pause Young (Allocation Failure) 3M->1M(8M) %d.000ms"
    lines[i + 1] = shape:format(i, i, 1 + i % 7)
  end
  return shell.file("gc.log", table.concat(lines, "\n") .. "\n")
end

local function script(body)
  return shell.file("t.lua", ('return require("gcm").metric("t", "", function(m) %s end)'):format(body))
end

local COLUMNS = '{ "collection", "start:time", "duration:ns", "reason" }'
local OBSERVED = script(('m:table("t", { columns = %s }):observe("gc.pause")'):format(COLUMNS))

describe("a table of thousands of rows", function()
  local log = log_of(3000)

  local function assert_whole(rows)
    assert.equal(3000, #rows)
    for i, row in ipairs(rows) do
      assert(row.collection == i and row.duration == (1 + i % 7) * MS and row.reason == "Allocation Failure")
      assert(row.start + row.duration == i * 1000 * MS)
    end
  end

  it("is whole in JSON, in a state and for a host", function()
    assert_whole(shell.json("run", OBSERVED, log).results[1].tables.t)
    local state = shell.file("a.state", shell.gcm("run", OBSERVED, log, "--format", "state").out)
    assert_whole(shell.json("merge", state).results[1].tables.t)
    assert_whole(assert(gcm.run({ OBSERVED }, { log })).results[1].tables.t)
  end)

  it("is whole in CSV and JSON lines, and among several runs", function()
    for format, lines in pairs { csv = 3001, jsonl = 3000 } do
      local out = shell.gcm("run", OBSERVED, log, "--format", format, "--table", "t").out
      assert.equal(lines, select(2, out:gsub("\n", "")))
    end
    for _, jobs in ipairs { 1, 2 } do
      local rows = shell.json("run", OBSERVED, log, log_of(2000), "--jobs", jobs).results[1].tables.t
      assert.same({ 5000, log }, { #rows, rows[3000].input })
    end
  end)

  it("shows its first rows as text, and counts all the others", function()
    local sorted = script(([[local t = m:table("t", { columns = %s, sort = "collection" })
      m:on("gc.pause", function(e) t:add(e) end)]]):format(COLUMNS))
    for metric, tenth in pairs { [OBSERVED] = "\n +10  [^\n]*\n", [sorted] = "\n +2991  [^\n]*\n" } do
      assert.matches(tenth .. " +and 2,990 more rows", shell.gcm("run", metric, log).out)
      assert.matches("and 2,900 more rows", shell.gcm("run", metric, log, "--rows", 100).out)
      assert.matches("and 4,990 more rows", shell.gcm("run", metric, log, log_of(2000)).out)
      assert.matches("10 of 3000 rows", shell.gcm("run", metric, log, "--format", "markdown").out)
    end
  end)

  it("counts up to its `top`, where text shows fewer", function()
    local topped = script(([[m:table("t", { columns = %s, sort = "collection", top = 500 })
      :observe("gc.pause")]]):format(COLUMNS))
    assert.matches("\n +2961  [^\n]*\n +and 460 more rows", shell.gcm("run", topped, log).out)
    assert.matches("and 460 more rows", shell.gcm("run", topped, log, log_of(2000)).out)
    assert.matches("and 60 more rows", shell.gcm("run", topped, log_of(100)).out)
    assert.equal(2501, shell.json("run", topped, log).results[1].tables.t[500].collection)
  end)

  it("takes no memory for rows that text does not show, and counts others towards the limit", function()
    local wordy = script [[local t = m:table("t", { columns = { "words" } })
      m:flush(function() for i = 1, 20000 do t:add { words = i .. ("x"):rep(1000) } end end)]]
    assert.equal(0, shell.gcm("run", wordy, log, "--memory-limit", "8MiB").status)
    assert.matches("memory", shell.gcm("run", wordy, log, "--memory-limit", "8MiB", "--format", "json").err)
  end)

  it("keeps nested values as they were when the row was added", function()
    local result = scripts.run(
      [[local t, nested = m:table("t", { columns = { "n", "v" } }), { list = { 1.5, false, "a\0b" } }
      for n = -1, 2000 do nested.n = n << 50; t:add { n = n, v = nested } end]],
      { scripts.pause(0, 1) }
    )
    local rows = json.decode(result:write("json")).results[1].tables.t
    assert.same({ n = -1, v = { n = -1 << 50, list = { 1.5, false, "a\0b" } } }, rows[1])
    assert.equal(2000 << 50, rows[2002].v.n)
  end)
end)

describe("a thinned table", function()
  local COUNT = 40000

  -- `row_of` is the body of a function of i. Returns the rows that stay, and all of them.
  local function thinned(row_of, sort, runs)
    local metric = scripts.metric(([[
      local t = m:table("t", { columns = { "at:time", "duration:ns" }, sort = %s })
      local function row_of(i) %s end
      m:on("gc.pause", function() for i = 1, %d do t:add(row_of(i)) end end)]]):format(sort, row_of, COUNT))
    local traces, all, make = {}, {}, assert(load("local i = ... " .. row_of))
    for i = 1, runs or 1 do
      traces[i] = gcm.events { scripts.pause(0, 1) }
    end
    for i = 1, COUNT do
      all[i] = make(i)
    end
    local kept = assert(gcm.run({ metric }, traces, { charts = true })).results[1].tables.t
    assert.is_true(#kept <= 4000 and #kept > 1000)
    return kept, all
  end

  local function totals(rows)
    local count, time = 0, 0
    for _, row in ipairs(rows) do
      count = count + (row.stands_for or 1)
      time = time + (row.stands_for_time or row.duration)
    end
    return { count, time }
  end

  -- The second half is quiet, so that none of it is among the greatest.
  local VARIED = "return { at = i * 1000, duration = (i * 7919 % 40009) * (i <= 20000 and 100000 or 1) }"

  it("keeps the greatest rows, the count and the time", function()
    local kept, all = thinned(VARIED)
    assert.same(totals(all), totals(kept))
    local alone = {}
    for _, row in ipairs(kept) do
      alone[row.at] = not row.stands_for
      if row.stands_for then
        assert(row.stands_from <= row.at and row.at <= row.stands_to)
        assert(row.stands_to - row.stands_from < COUNT * 1000 / 400)
      end
    end
    table.sort(all, function(a, b)
      return a.duration > b.duration
    end)
    for i = 1, 2000 do
      assert(alone[all[i].at])
    end
  end)

  it("keeps both sums when runs are merged", function()
    local kept, all = thinned(VARIED, nil, 3)
    assert.same({ 3 * COUNT, 3 * totals(all)[2] }, totals(kept))
  end)

  it("spreads rows that share a stamp over many, and leaves a lone one alone", function()
    local kept, all = thinned("return { at = i == 777 and 5000000 or 0, duration = 1 }")
    assert.same(totals(all), totals(kept))
    for _, row in ipairs(kept) do
      assert((row.stands_for or 1) <= (row.at == 0 and 40 or 1))
    end
  end)

  it("keeps the smallest of a table that is sorted that way, even without times", function()
    local kept = thinned("return { duration = i == 77 and 0 or 1 }", '"+duration"')
    assert.same({ duration = 0 }, kept[1])
  end)
end)
