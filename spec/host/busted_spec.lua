local gcm = require "gcm.busted"
local shell = require "spec.support.shell"

local function failure_of(assertion, ...)
  local passed, problem = pcall(assertion, ...)
  assert(not passed, "the assertion passed")
  return type(problem) == "table" and problem.message or problem
end

describe("assert.within_budget", function()
  it("shows the value, the limit and the worst offenders of a trace", function()
    local message = failure_of(assert.within_budget, "spec/fixtures/usdt/cpython.data", "pause.max < 10ms")
    assert.matches("pause.max is 171 ms, but must be < 10.0 ms.*generation 2", message)
  end)

  it("fails on a value that the trace cannot tell", function()
    assert.matches(
      "cannot check",
      failure_of(assert.within_budget, "spec/fixtures/perf/pipe.data", "pause.max < 1s")
    )
  end)

  it("records a command for a budget on pauses #unsanitized", function()
    local python = { "/usr/bin/python3", "-c", "import gc\nfor _ in range(7): gc.collect()" }
    assert.within_budget(python, { "pause.count >= 7", "gc.gen2.count >= 7" })
  end)

  it("measures a command #unsanitized", function()
    assert.within_budget(
      { "sleep", "0.01" },
      { "duration.count == 2", "duration.min >= 10ms" },
      { iterations = 2, warmup = 0 }
    )
  end)
end)

describe("assert.no_regression", function()
  local function measured(size)
    return assert(gcm.measure(function()
      return ("x"):rep(size)
    end))
  end

  it("fails when a function allocates more than in its saved baseline", function()
    local baseline = shell.file("baseline.json", measured(100):write("json"))
    assert.no_regression(baseline, measured(100), { values = { "alloc.*" } })
    assert.matches(
      "regression: alloc.bytes",
      failure_of(assert.no_regression, baseline, measured(500), { values = { "alloc.*" } })
    )
  end)
end)

describe("the busted example #unsanitized", function()
  local function run(change)
    local directory = shell.directory()
    shell.write(
      directory .. "/report.lua",
      (shell.read("examples/busted/report.lua"):gsub("return table.concat[^\n]*", change))
    )
    local line =
      'spec=$PWD/examples/busted/report_spec.lua; export LUA_PATH="$PWD/lua/?.lua;$PWD/lua/?/init.lua;;"; '
    return shell.run(line .. ("cd %s && lua5.4 $(command -v busted) $spec"):format(directory))
  end

  it("passes, and fails once the code allocates more", function()
    assert.equal(0, run("%0").status)
    local ran = run('local s = "" for _, line in ipairs(lines) do s = s .. line .. "\\n" end return s')
    assert.equal(1, ran.status)
    assert.matches("over budget: alloc.bytes.per_op is .* KiB, but must be < 8.00 KiB", ran.out)
  end)
end)
