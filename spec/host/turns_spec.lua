local gcm = require "gcm.busted"
local shell = require "spec.support.shell"

local function tables(count)
  return function()
    for _ = 1, count do
      local _ = {}
    end
  end
end

describe("gcm.measure", function()
  it("calls a function as often as asked in each iteration", function()
    local calls = 0
    local result = assert(gcm.measure(function()
      calls = calls + 1
    end, { calls = 7, ops = 2, warmup = 1, iterations = 3 }))
    assert.same({ 28, 14 }, { calls, result.results[2].scope.ops })
  end)

  it("finds its own number of calls, and still gives the bytes of one", function()
    local once = assert(gcm.measure(tables(1)))
    local result = assert(gcm.measure(tables(1), { calls = "auto" }))
    assert.is_true(result.results[2].scope.ops > 8)
    assert.equal(once.summary["alloc.bytes"].median, result.summary["alloc.bytes.per_op"].median)
  end)
end)

describe("gcm.measure_in_turns", function()
  it("lets each side go first equally often", function()
    local order = {}
    local function side(letter)
      return function()
        table.insert(order, letter)
      end
    end
    assert(gcm.measure_in_turns(side("a"), side("b"), { calls = 1, warmup = 0, iterations = 4 }))
    assert.equal("abbabaab", table.concat(order))
  end)

  it("runs two commands", function()
    local log = shell.file("log", "")
    local function side(letter)
      return { "sh", "-c", ("printf %s >> %s"):format(letter, log) }
    end
    local base, new = assert(gcm.measure_in_turns(side("a"), side("b"), { warmup = 0, iterations = 2 }))
    assert.same(
      { "abba", 2, 2 },
      { shell.read(log), base:value("duration.count"), new:value("duration.count") }
    )
  end)

  it("refuses a function against a command", function()
    assert.matches("two functions or two commands", select(2, gcm.measure_in_turns(print, { "true" })))
  end)

  it("is how assert.no_regression takes two functions", function()
    local options = { values = { "alloc.bytes/op" }, iterations = 10 }
    assert.no_regression(tables(100), tables(100), options)
    local _, problem = pcall(assert.no_regression, tables(100), tables(125), options)
    assert.matches("alloc.bytes.* went from .*%+25.0 %%", problem.message)
  end)
end)

describe("assert.within_baseline", function()
  it("saves a result, and holds a later run to it #unsanitized", function()
    local directory = shell.directory() .. "/baselines"
    local function run(variable, size)
      local code = [[require "gcm.busted"
        local function text() return ("x"):rep(%d) end
        require("luassert").within_baseline("text", text, {values = {"alloc.bytes"}})]]
      local line = "%s=%s LUA_PATH='lua/?.lua;lua/?/init.lua;;' lua5.4 -e %s"
      return shell.run(line:format(variable, directory, shell.quote(code:format(size)))).status
    end
    assert.equal(0, run("GCM_SAVE_BASELINE", 100000))
    assert.equal(0, run("GCM_BASELINE", 100000))
    assert.equal(1, run("GCM_BASELINE", 125000))
  end)
end)

describe("a budget that names an iteration", function()
  local function check(budget)
    local events = {}
    for i, mark in ipairs {
      { "cart", 90, true },
      { "cart", 10 },
      { "pay in full", 50 },
      { "cart", 30 },
      { "cart", 20 },
    } do
      events[i] =
        { event = "iteration", name = mark[1], start = i * 1000, duration = mark[2], warmup = mark[3] }
    end
    return assert(gcm.run("duration", gcm.events(events), { budget = budget })):check(budget)
  end

  it("holds for each iteration of that name but the warm-up", function()
    assert.is_true((check("duration.max < 31ns in cart")))
    assert.matches("duration.max is 30.* in .*cart", select(2, check("duration.max < 30ns in cart")))
    assert.is_false((check("duration.max < 31ns in pay in full")))
  end)

  it("may be for their median", function()
    assert.is_true((check("median duration.max == 20ns in cart")))
  end)

  it("cannot be checked without one", function()
    assert.matches(
      "no iteration of that name.*cart, pay in full",
      select(2, check("duration.max < 1s in kart"))
    )
  end)
end)
