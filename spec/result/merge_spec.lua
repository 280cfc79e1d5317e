local gcm = require "gcm"
local json = require "dkjson"
local scripts = require "spec.support.scripts"
local shell = require "spec.support.shell"

local function merged(states)
  local engine = gcm.engine({}, {})
  for _, state in ipairs(states) do
    assert(engine:merge("state", state))
  end
  return require("gcm.host.result").of(engine)
end

describe("saved states", function()
  it("merge in any order and grouping to the result of one pass", function()
    math.randomseed(2)
    for _ = 1, 10 do
      local states, all, clock = {}, {}, 0
      for i = 1, math.random(2, 7) do
        local events = {}
        for j = 1, math.random(1, 60) do
          local duration = math.floor(10 ^ (3 + 5 * math.random()))
          events[j] = scripts.pause(clock, duration, { reason = "reason " .. math.random(4) })
          all[#all + 1], clock = events[j], clock + duration
        end
        states[i] = assert(gcm.run("pause", gcm.events(events))):write("state")
      end
      while states[2] do
        local group = {}
        for i = 1, math.random(2, math.min(3, #states)) do
          group[i] = table.remove(states, math.random(#states))
        end
        table.insert(states, merged(group):write("state"))
      end
      local one_pass, total = assert(gcm.run("pause", gcm.events(all))).results[1], merged(states).results[1]
      assert.same(one_pass.values, total.values)
      assert.same(one_pass.tables.pause, total.tables.pause)
      assert.equal(one_pass.tables["pause.longest"][1].duration, total.tables["pause.longest"][1].duration)
    end
  end)

  it("leave a run that lacks a value out of its total and of its ratio, and say so", function()
    local result = assert(gcm.run("pause", {
      gcm.events { scripts.pause(0, 10), { event = "other", time = 100 } },
      gcm.events { { event = "other", time = 0 }, { event = "other", time = 900 } },
    }))
    assert.equal(0.1, result:value("pause.share"))
    assert.matches("leaves out 1 of 2 runs", result.warnings[1])
  end)

  it("of reports merge to the report of both traces", function()
    local traces, saved = { "spec/fixtures/usdt/cpython.data", "examples/trace.data" }, {}
    for i, trace in ipairs(traces) do
      saved[i] = shell.file("report.state", shell.gcm("report", trace, "--format", "state").out)
    end
    assert.same(shell.json("report", traces[1], traces[2]), shell.json("merge", saved[1], saved[2]))
  end)

  it("keep the notes that every run has", function()
    local metric = scripts.metric([[m:on("gc.pause", function(e) m:note(e.name) end)]])
    local function run(name)
      return gcm.events { scripts.pause(0, 1, { name = name }), scripts.pause(5, 1, { name = "both" }) }
    end
    assert.same({ "both" }, assert(gcm.run({ metric }, { run("a"), run("b") })).results[1].notes)
  end)

  it("join the rows of a table with `merge`, in any grouping", function()
    local metric = scripts.metric([[
      local merge = { n = "sum", most = "max" }
      local t = m:table("t", { columns = { "name", "n", "most" }, sort = "n", merge = merge })
      m:on("gc.pause", function(e) t:add { e.name, 1, e.duration } end)]])
    local function state(...)
      local runs = {}
      for i, pause in ipairs({ ... }) do
        runs[i] = gcm.events { scripts.pause(0, pause[2], { name = pause[1] }) }
      end
      return assert(gcm.run({ metric }, runs)):write("state")
    end
    local result = merged({ state({ "a", 3 }, { "b", 4 }), state({ "a", 9 }), state({ "a", 5 }, { "a", 1 }) })
    assert.same(
      { { name = "a", n = 4, most = 9 }, { name = "b", n = 1, most = 4 } },
      result.results[1].tables.t
    )
  end)

  it("give no ratio of values from different runs", function()
    local script = scripts.metric [[m:sum("a", "count"):observe("a", 1) m:sum("b", "count"):observe("b", 1)
      m:ratio("r", "ratio", "a", "b")]]
    local result = assert(
      gcm.run(script, { gcm.events { { event = "a" }, { event = "b" } }, gcm.events { { event = "a" } } })
    )
    assert.equal(1, result:value("r", 2))
    assert.matches("not measured in the same runs", select(2, result:value("r")))
  end)

  it("are refused when cut, damaged, newer or of another kind", function()
    local state = assert(gcm.run("pause", gcm.events { scripts.pause(0, 10) })):write("state")
    for complaint, text in pairs({
      ["cut or damaged at line 1"] = state:sub(1, 200),
      ["%.total%.runs should be an integer"] = state:gsub('"runs":1', '"runs":"1"'),
      ["counts do not add up"] = state:gsub('"buckets":%[(%d+),1%]', '"buckets":[%1,2]'),
      ["buckets%[1%] follows a null"] = state:gsub('"buckets":%[%d+,', '"buckets":[null,'),
      ["version 2"] = state:gsub('"version":1', '"version":2'),
      ["no saved state"] = "{}",
    }) do
      local ran = shell.gcm("merge", shell.file("x.state", text))
      assert.equal(3, ran.status)
      assert.matches("x.state: .*" .. complaint, ran.err)
    end
  end)

  it("are refused when an instrument has changed", function()
    local function state(unit)
      return shell.file(
        "x.state",
        scripts.run(('m:sum("x", %q):add(1)'):format(unit), { { event = "any" } }):write("state")
      )
    end
    assert.matches("cannot be totalled", shell.gcm("merge", state("ns"), state("bytes")).err)
  end)
end)

describe("many traces", function()
  local directory = shell.directory()
  for i = 1, 6 do
    shell.run(
      ("cp spec/fixtures/usdt/%s %s/%d.data"):format(
        i == 4 and "cpython.data" or "hotspot.data.gz",
        directory,
        i
      )
    )
  end
  shell.write(directory .. "/3-bad.data", "no trace")

  it("give the total, a result each and the worst, on any number of threads, despite a bad one", function()
    local one = shell.gcm("run", "pause", "--each", directory, "--jobs", 1, "--format", "json")
    local result = json.decode(one.out)
    assert.equal(3, one.status)
    assert.equal(5 * 27 + 402, result.results[1].values["pause.count"].value)
    assert.equal(7, #result.results)
    assert.equal(directory .. "/4.data", result.results[1].tables["pause.longest"][1].input)
    assert.matches("no trace or GC log", result.inputs[3].error)
    assert.same(one, shell.gcm("run", "pause", "--each", directory, "--jobs", 3, "--format", "json"))
  end)

  it("stop at a script's error", function()
    local script =
      shell.file("x.lua", scripts.metric([[m:on("gc.pause", function() error("broken") end)]]).source)
    local ran = shell.gcm("run", script, "--each", directory, "--jobs", 2)
    assert.equal(2, ran.status)
    assert.matches("x.lua:1: broken", ran.err)
  end)
end)

describe("m:conclude", function()
  local script = scripts.metric [[
    local time = m:sum("time", "ns", { hidden = true, by = "name" }):observe("gc.pause", "duration")
    m:sum("pauses", "count"):observe("gc.pause", 1)
    m:conclude(function() m:note(time:rows()[1].name .. " " .. time:value()) end)]]

  it("speaks of each run, and of their total", function()
    local function run_of(duration)
      return gcm.events { scripts.pause(0, duration, { name = "young" }) }
    end
    local results = assert(gcm.run({ script }, { run_of(3), run_of(4) })).results
    assert.same(
      { { "young 7" }, { "young 3" }, { "young 4" } },
      { results[1].notes, results[2].notes, results[3].notes }
    )
  end)

  it("blames a saved state whose evidence is damaged", function()
    local saved = shell.gcm("run", "why", "spec/fixtures/causes/jvm-safepoint.data", "--format", "state").out
    local path = shell.file("a.state", (saved:gsub('"tid":%d+', '"tid":"x"')))
    local ran = shell.gcm("merge", path, path)
    assert.equal(3, ran.status)
    assert.matches("a saved state is damaged", ran.err)
  end)

  it("never runs a script that a saved state names", function()
    local trap = shell.file("trap.lua", 'error("it ran")')
    local saved = shell.gcm("run", "why", "examples/trace.data", "--format", "state").out
    local edited, count = saved:gsub('"concluding":%["why"%]', ('"concluding":["%s"]'):format(trap))
    assert.equal(1, count)
    assert.equal(0, shell.gcm("merge", shell.file("a.state", edited), shell.file("b.state", edited)).status)
  end)
end)
