local scripts = require "spec.support.scripts"
local shell = require "spec.support.shell"

local EVENTS = { { event = "stop", time = 1, tid = 1, size = 2 }, scripts.pause(2, 3) }

describe("a mistake in a script", function()
  for body, message in pairs({
    ['m:has("gc.puase")'] = "test.lua:1: there is no event `gc.puase`; the nearest is `gc.pause`",
    ['m:has("gc.pause", "durtion")'] = "test.lua:1: gc.pause has no field `durtion`",
    ['m:on("stop", { sise = 2 }, print)'] = "test.lua:1: stop has no field `sise`; the nearest is `size`",
    ['m:histgram("a", "ns")'] = "(method 'histgram'); the nearest is `histogram`",
    ['local x = m:sum("a", "ns") m:on("stop", function() m:at {} x:ad(1) end)'] = "the nearest is `add`",
    ['m:table("t"):obsrve("stop")'] = "the nearest is `observe`",
    ["gcm.fromat(1)"] = "(field 'fromat'); the nearest is `format`",
    ["m:frobnicate()"] = "(method 'frobnicate')\n",
    ['m:on("thread.interval", { state = { "io", "runing" } }, print)'] = "test.lua:1: the `state` of "
      .. 'thread.interval is never "runing"; the nearest is `running`',
    ['m:sum("a", "count"):observe("gc.collection", 1, { type = "bocking" })'] = "the nearest is `blocking`",
    ['m:on("gc.collection", { generation = "2" }, print)'] = 'is never "2"\n  It is one of: 0, 1, 2',
    ['m:on("gc.collection", { generation = { ">", 2 } }, print)'] = "is never > 2",
    ['m:on("gc.pause", { ["name.x"] = 1 }, print)'] = "`name` of gc.pause is a single value",
    ['m:span("a", "b", { keys = "tid" }, print)'] = "no option `keys`; the nearest is `key`",
    ['m:on("stop", function() m:at { thread = 1 } end)'] = "m:at takes only pid, tid and time",
    ['m:on("stop", function() m:on("gc.pause", print) end)'] = "subscribe in the metric's own function",
    ['m:sum("a", "ns") m:sum("a.per_op", "ns")'] = "the name `a.per_op` is taken",
    ['m:sum("a", "ns", { by = "count" })'] = "two columns `count`",
    ['m:histogram("a", "time")'] = "a histogram takes amounts",
    ['m:table("t", { columns = { "a" }, merge = { b = "sum" } })'] = "`merge` names no column of t",
    ['m:table("t", { columns = { "a" }, merge = { a = "mean" } })'] = "`merge` maps columns to",
    ['m:table("t", { columns = { "a" }, tree = true }):add { a = 1 }'] = "needs a `path`",
  }) do
    it("is named: " .. body, function()
      assert.matches(message, scripts.failure(body, EVENTS), 1, true)
    end)
  end
end)

describe("a value that no event could feed", function()
  local function why_missing(body, trace)
    local fed = 'm:sum("fed", "count"):observe("*", 1) local x = m:sum("x", "count") '
    return scripts.run(fed .. body, trace or EVENTS).results[1].missing.x
  end

  it("is missing when a span's first type is not in the trace", function()
    assert.matches("no strat events", why_missing('m:span("strat", "stop", function() x:add(1) end)'))
  end)

  it("is missing when it observes a text", function()
    local body = 'x:observe("sched:sched_switch", "next_comm")'
    assert.matches(
      "`next_comm` of sched:sched_switch is not a number",
      why_missing(body, "examples/trace.data")
    )
  end)

  it("is missing when its counter was not sampled, though another was", function()
    local body = 'x:observe("counter.sample", "period", { counter = "cycles" })'
    assert.matches("no cycles events", why_missing(body, "examples/trace.data"))
  end)
end)

describe("a shipped metric whose other events are there", function()
  it("is missing without the ones that it needs", function()
    local without_gc =
      shell.gcm("run", "why", "--join", "examples/trace.data/data", "examples/trace.data/samples")
    assert.equal(3, without_gc.status)
    assert.matches("No runtime wrote a GC trace", without_gc.err, 1, true)
    local without_samples = shell.gcm("run", "counters", "examples/trace.data/jvm-134.log")
    assert.equal(3, without_samples.status)
    assert.matches("no counter.sample events", without_samples.err, 1, true)
  end)
end)

describe("--pid", function()
  it("warns of a process for which nothing was counted", function()
    local warnings = shell.json("run", "pause", "examples/trace.data", "--pid", "134,99999").warnings
    assert.equal(1, #warnings)
    assert.matches("nothing was counted for --pid 99999", warnings[1], 1, true)
  end)
end)
