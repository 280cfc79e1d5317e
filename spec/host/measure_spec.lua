local gcm = require "gcm"
local scripts = require "spec.support.scripts"

local function measure(...)
  return assert(gcm.measure(...))
end

local function nothing() end

describe("gcm.measure", function()
  it("runs the warm-up, and measures only the iterations", function()
    local calls = 0
    local result = measure(function()
      calls = calls + 1
    end, { warmup = 2, iterations = 5, ops = 10 })
    assert.equal(7, calls)
    assert.equal(5, result:value("duration.count"))
    assert.equal(5, result.summary["duration.per_op"].n)
    assert.equal(result:value("duration.total") / 50, result:value("duration.per_op"))
    assert.is_number(result:value("counters.context-switches.per_op"))
  end)

  it("sees none of gcm's own garbage", function()
    local result = measure(nothing, { iterations = 200 })
    assert.same({ 0, 0 }, { result:value("alloc.bytes"), (result:value("gc.count")) })
  end)

  it("counts the bytes that Lua's own accounting counts, though they are collected meanwhile", function()
    local function allocate()
      for _ = 1, 20000 do
        local _ = { 1, 2, 3 }
      end
    end
    collectgarbage("stop")
    allocate()
    local before = collectgarbage("count")
    allocate()
    local expected = (collectgarbage("count") - before) * 1024
    collectgarbage("restart")
    local result = measure(allocate, { iterations = 5, ops = 20000 })
    assert.equal(expected / 20000, result.summary["alloc.bytes.per_op"].median)
    assert.near(5 * expected, result:value("alloc.bytes"), 2000)
  end)

  for _, mode in ipairs { "incremental", "generational" } do
    it(("counts %s collections"):format(mode), function()
      local before = collectgarbage(mode)
      local result = measure(function()
        collectgarbage()
        collectgarbage()
      end, { warmup = 0, iterations = 3 })
      collectgarbage(before)
      assert.same({ 2, 2, 2 }, scripts.per_scope(result, "gc.count"))
    end)
  end

  it("takes counters, further metrics and budgets", function()
    local extra = scripts.metric('m:sum("marks", "count"):observe("iteration", 1)')
    local options =
      { counters = { "minor-faults" }, metrics = { extra }, name = "idle", budget = "marks < 3" }
    local result = measure(nothing, options)
    assert.equal(10, result:value("marks"))
    assert.equal(1, result:value("marks", { iteration = "idle", index = 9 }))
    assert.is_number(result:value("counters.minor-faults"))
    assert.equal("fail", result.budgets[1].outcome)
  end)

  it("gives the reason for a counter that it cannot have, also per operation", function()
    local result = measure(nothing, { counters = { "no_such_pmu/event=1/" } })
    local value, why = result:value("counters.no_such_pmu/event=1/.per_op")
    assert.is_nil(value)
    assert.matches("no PMU", why)
  end)

  it("measures a command", function()
    local result = measure({ "sleep", "0.01" }, { warmup = 0, iterations = 2 })
    assert.is_true(result:value("duration.min") >= 10e6)
    assert.matches("false exited with status 1", select(2, gcm.measure { "false" }))
  end)

  it("can be nested, and used in a coroutine", function()
    local inner
    local outer = coroutine.wrap(measure)(function()
      inner = measure(nothing, { warmup = 0, iterations = 1 })
    end, { warmup = 0, iterations = 1 })
    assert.equal(0, inner:value("alloc.bytes"))
    assert.is_true(outer:value("alloc.bytes") > 0)
  end)

  it("returns the function's error, and wrong options, as messages", function()
    local result, message = gcm.measure(function()
      error("broken")
    end)
    assert.is_nil(result)
    assert.matches("measure_spec.lua:%d+: broken", message)
    assert.matches("`iterations` must be", select(2, gcm.measure(nothing, { iterations = 0 })))
    assert.matches("no setting `iteratons`", select(2, gcm.measure(nothing, { iteratons = 5 })))
    assert.matches("takes a function", select(2, gcm.measure("ls")))
  end)
end)
