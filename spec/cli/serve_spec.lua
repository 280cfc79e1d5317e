local shell = require "spec.support.shell"

---The replies to these requests, in which `|` stands for a tab.
local function serve(...)
  local requests = shell.file("requests", table.concat({ ... }, "\n"):gsub("|", "\t") .. "\n")
  local ran = shell.run(shell.command("serve") .. " < " .. requests)
  assert.same({ 0, "" }, { ran.status, ran.err })
  local replies = {}
  for line in ran.out:gmatch("(.-)\n") do
    table.insert(replies, (line:gsub("\t", "|")))
  end
  return replies
end

local REGION = "end|start=1000000|duration=90000000"

describe("gcm serve", function()
  it("says which events the budgets need, and passes what is within them", function()
    local replies =
      serve("open|protocol=1|budget=gc.count < 1", "begin", REGION, "close|reports=gc.collection")
    assert.matches("^ok|.*gc%.collection", replies[1])
    assert.same({ "ok|", "ok|", "ok|" }, { table.unpack(replies, 2) })
  end)

  it("fails with the value, the limit and the worst pauses", function()
    local replies = serve(
      "open|protocol=1|budget=pause.max < 10ms",
      "begin",
      "event|event=gc.pause|start=2000000|duration=25000000|name=a\\tb",
      REGION,
      "close"
    )
    assert.matches("^fail|over budget: pause.max is 25.0 ms, but must be < 10.0 ms\\n.*name a", replies[4])
  end)

  it("divides the bytes by the operations, and names where they were allocated", function()
    local replies = serve(
      "open|protocol=1|budget=alloc.bytes/op < 100",
      "begin",
      "event|event=gc.alloc|bytes=1024|site=small",
      "event|event=gc.alloc|bytes=4096|site=large",
      REGION .. "|allocated=6000|ops=10",
      "close"
    )
    assert.matches("is 600 B.*4.00 KiB  large.*1.00 KiB  small", replies[4])
  end)

  it("fails on a value that the plugin did not report", function()
    for _, budget in ipairs { "pause.max < 1s", "alloc.bytes < 1GB", "counters.page-faults < 1G" } do
      assert.matches("^fail|", serve("open|protocol=1|budget=" .. budget, "begin", REGION, "close")[4])
    end
  end)

  it("answers each mistake, and serves the next test", function()
    local replies = serve(
      "hello",
      "begin",
      "open|protocol=2|budget=duration.max < 1s",
      "open|protocol=1|budget=nothing < 1",
      "open|protocol=1|budget=duration.max < 1s",
      "event|event=gc.pause",
      "begin",
      "end|start=soon",
      "open|protocol=1|budget=duration.max < 1s",
      "begin",
      REGION,
      "close"
    )
    local complaints = { "no request `hello`", "no test is open", "protocol=1", "no metric has the value" }
    for i, complaint in ipairs(complaints) do
      assert.matches("^fail|.*" .. complaint, replies[i])
    end
    assert.matches("^fail|no region is open", replies[6])
    assert.matches("^fail|`start` takes a whole number", replies[7])
    assert.equal("ok|", replies[11])
  end)

  it("does not hold one measurement of a time to a baseline, and says so", function()
    local open = "open|protocol=1|name=a/b|budget=duration.max < 1s|"
    local directory = shell.directory()
    assert.equal("ok|", serve(open .. "save=" .. directory, "begin", REGION, "close")[4])
    local reply =
      serve(open .. "baseline=" .. directory, "begin", "end|start=0|duration=500000000", "close")[4]
    assert.matches("^ok|duration.max was not held to the baseline", reply)
  end)
end)
