local shell = require "spec.support.shell"

local TRACE = "spec/fixtures/jfr/jdk25-g1-profile.jfr"

-- `adds` runs once, with the instruments `bytes` and `time`, and `stack` being Churn.main > Churn.values.
local function metric(adds)
  return shell.file(
    "stacks.lua",
    ([[
    return require("gcm").metric("stacks", "Made-up weights", function(m)
      local bytes, time = m:stacks("bytes", "bytes"), m:stacks("time", "ns")
      m:on("demo.Values", { text = "abc" }, function(e)
        local stack = e.stack
        %s
      end)
    end)]]):format(adds)
  )
end

local ADDS = [[
  bytes:add(300, stack, "b") bytes:add(5, stack, "a") bytes:add(1 << 40, stack, "b") bytes:add(2, nil, "a")
  time:add(7000, stack)]]

describe("--format folded", function()
  local function folded(adds, ...)
    local ran = shell.gcm("run", metric(adds), TRACE, "--format", "folded", ...)
    assert.equal(0, ran.status, ran.err)
    return ran.out
  end

  it("writes a sorted line per stack, root first", function()
    assert.equal(
      "a 2\na;Churn.main;Churn.values 5\nb;Churn.main;Churn.values 1099511628076\n",
      folded(ADDS, "--table", "bytes")
    )
  end)

  it("puts several instruments under their names", function()
    assert.matches("^bytes;a 2\n.*\ntime;Churn.main;Churn.values 7000\n$", folded(ADDS))
  end)

  it("keeps a name one frame on one line", function()
    assert.equal("a:b\\x0ac\\x1b 1\n", folded([[bytes:add(1, nil, "a;b\nc\27")]], "--table", "bytes"))
  end)

  it("says what to run when there are no stacks", function()
    local ran = shell.gcm("run", "pause", TRACE, "--format", "folded")
    assert.equal(2, ran.status)
    assert.matches("run `blocked`", ran.err)
  end)
end)

describe("--format pprof", function()
  local profile

  setup(function()
    profile = shell.directory() .. "/profile.pb.gz"
    assert.equal(0, shell.gcm("run", metric(ADDS), TRACE, "-o", profile).status)
  end)

  it("is gzip", function()
    assert.matches("nanoseconds", shell.run("gzip -dc " .. profile).out)
  end)

  it("is read by go tool pprof #unsanitized", function()
    if shell.run("command -v go").status ~= 0 then
      return pending("needs go")
    end
    local function traces(index, unit)
      local ran =
        shell.run(("go tool pprof -traces -sample_index=%s -unit=%s %s"):format(index, unit, profile))
      assert.same({ 0, "" }, { ran.status, ran.err })
      return (ran.out:gsub("%-+%+%-+", "|"):gsub("%s+", " "))
    end
    local bytes = traces("bytes", "B")
    assert.matches("| 1099511628076B Churn.values Churn.main b |", bytes, 1, true)
    assert.matches("| 5B Churn.values Churn.main a |", bytes, 1, true)
    assert.matches("| 7us Churn.values Churn.main |", traces("time", "us"), 1, true)
  end)
end)
