-- Recordings with very many scopes, whose results are kept packed.
local shell = require "spec.support.shell"

local COUNT = 5001

-- Iteration i takes 1 to COUNT µs, each length once, and runs i operations.
local function length_of(i)
  return i * 997 % COUNT + 1
end

local function trace()
  local lines, line = { "# tracer: nop" }, " bench-100 [000] ..... %d.%06d: tracing_mark_write: iteration %s"
  for i = 1, COUNT do
    table.insert(lines, line:format(i, 0, "begin work"))
    table.insert(lines, line:format(i, length_of(i), "end ops=" .. i))
  end
  return shell.file("trace.txt", table.concat(lines, "\n") .. "\n")
end

describe("thousands of iterations", function()
  local path = trace()

  it("each have their values, and a median with its interval, in a few kB each", function()
    local result = shell.json("run", "duration", "--by", "iteration", path, "--memory-limit", "8MiB")
    assert.equal(COUNT + 1, #result.results)
    for i = 1, COUNT do
      local scope, took = result.results[i + 1], length_of(i) * 1000
      assert(scope.scope.index == i - 1 and scope.wall == took and scope.values["duration.p99"].value == took)
      assert(math.abs(scope.values["duration.per_op"].value - took / i) < 1e-6)
    end
    -- For 5,001 values, the binomial distribution puts the bounds at the ranks 2,431 and 2,571.
    assert.same(
      { median = 2501000, low = 2431000, high = 2571000, n = COUNT },
      result.summary["duration.max"]
    )
  end)

  it("come back whole from a state", function()
    local state = shell.directory() .. "/a.state"
    assert.equal(0, shell.gcm("run", "duration", "--by", "iteration", path, "-o", state).status)
    local last = shell.json("merge", state).results[COUNT + 1]
    assert.same({ COUNT, length_of(COUNT) * 1000 }, { last.scope.ops, last.values["duration.total"].value })
  end)

  it("each have a line of text", function()
    local out = shell.gcm("run", "duration", "--by", "iteration", path).out
    assert.equal(COUNT, select(2, out:gsub("\n  work #%d+ ", "")))
    assert.matches("\n  work #0 +1 +998 µs +998 µs +998 µs\n", out)
  end)
end)
