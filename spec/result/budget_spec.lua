local gcm = require "gcm"
local scripts = require "spec.support.scripts"
local shell = require "spec.support.shell"

local TRACE = "spec/fixtures/usdt/cpython.data" -- its longest pause takes 171 ms

describe("a budget", function()
  local result = assert(gcm.run(
    { "pause", "memory" },
    gcm.events {
      scripts.pause(0, 2000000, { reason = "young" }),
      scripts.pause(88000000, 12000000, { reason = "full" }),
    }
  ))

  it("compares in the value's unit", function()
    for budget, holds in pairs({
      ["pause.max < 12ms"] = false,
      ["pause.max <= 0.012s"] = true,
      ["pause.min>=2000us"] = true,
      ["pause.count == 2"] = true,
      ["pause.share < 15 %"] = true,
      ["pause.share < 0.1"] = false,
    }) do
      assert.equal(holds, result:check(budget), budget)
    end
  end)

  it("that fails shows the value, the limit and the worst offenders", function()
    assert.matches(
      "pause.max is 12.0 ms, but must be < 10.0 ms.*reason full",
      select(2, result:check("pause.max < 10ms"))
    )
  end)

  it("on a missing value does not pass", function()
    local held, why = result:check("memory.working_set.peak < 1GiB")
    assert.is_false(held)
    assert.matches("no memory.usage events", why)
  end)

  it("is refused for a wrong name, unit or form", function()
    for budget, complaint in pairs({
      ["pause.p98 < 1ms"] = "names no value",
      ["pause.max < 10"] = "in the unit",
      ["pause.max < 10MB"] = "in the unit",
      ["pause.max 10ms"] = "not of the form",
    }) do
      assert.error_matches(function()
        result:check(budget)
      end, complaint)
    end
  end)
end)

describe("--budget", function()
  it("sets the exit status", function()
    assert.equal(0, shell.gcm("run", "pause", TRACE, "--budget", "pause.max < 200ms").status)
    assert.equal(
      1,
      shell.gcm("run", "pause", TRACE, "--budget", "pause.max < 200ms", "--budget", "pause.max < 1ms").status
    )
    assert.equal(
      3,
      shell.gcm("run", "pause", "memory", TRACE, "--budget", "memory.virtual.peak < 1GB").status
    )
  end)

  it("passes with a note when nothing came", function()
    local verdict = shell.json("run", "pause", TRACE, "--pid", 1, "--budget", "pause.max < 1ms").budgets[1]
    assert.same({ "pass", "there was nothing to measure" }, { verdict.outcome, verdict.note })
  end)

  it("holds for each scope when it says so", function()
    local ran = shell.gcm("run", "pause", TRACE, "--by", "100ms", "--budget", "each pause.count < 300")
    assert.equal(0, ran.status)
    assert.equal(1, shell.gcm("run", "pause", TRACE, "--by", "100ms", "--budget", "pause.count < 300").status)
  end)

  it("does not pass on a cut trace unless that is allowed", function()
    local cut = "spec/fixtures/dotnet/net10-cut.nettrace"
    local ran = shell.gcm("run", "pause", cut, "--budget", "pause.max < 1s")
    assert.equal(3, ran.status)
    assert.matches("cut short", ran.err)
    assert.equal(0, shell.gcm("run", "pause", cut, "--budget", "pause.max < 1s", "--allow-loss").status)
  end)

  it("is read from a file as Windows saves it, and a bad line is named", function()
    local file = shell.file("budgets", "\xef\xbb\xbf# limits\r\npause.max < 1ms # tight\r\n\r\n")
    assert.equal(1, shell.gcm("run", "pause", TRACE, "--budget-file", file).status)
    local wide = shell.file("budgets", "\xff\xfe" .. ("pause.max < 900\xb5s\r\n"):gsub(".", "%0\0"))
    assert.matches("must be < 900 µs", shell.gcm("run", "pause", TRACE, "--budget-file", wide).err)
    assert.matches(
      "budgets:2: ",
      shell.gcm("run", "pause", TRACE, "--budget-file", shell.file("budgets", "\nnonsense")).err
    )
  end)
end)
