local jfr = require "spec.support.jfr"
local shell = require "spec.support.shell"

local MS = 1000000
local WINDOWS = { ["mmu.1ms"] = 1, ["mmu.10ms"] = 10, ["mmu.100ms"] = 100, ["mmu.1s"] = 1000 }

-- A second of a JVM's life, with pauses as {start, duration} in ms.
local function process(pid, pauses)
  local events = { { "jdk.JVMInformation", at = 0, pid = pid } }
  for number, pause in ipairs(pauses) do
    table.insert(events, jfr.pause(number, pause[1] * MS, pause[2] * MS))
  end
  return jfr.chunk({ events = events })
end

local function by_trying_every_window(pauses, width)
  local stopped, worst = {}, 0
  for _, pause in ipairs(pauses) do
    for ms = pause[1], pause[1] + pause[2] - 1 do
      stopped[ms] = 1
    end
  end
  for from = 0, 1000 - width do
    local sum = 0
    for ms = from, from + width - 1 do
      sum = sum + (stopped[ms] or 0)
    end
    worst = math.max(worst, sum)
  end
  return 1 - worst / width
end

local function mmu(...)
  return shell.json("run", "mmu", ...).results
end

describe("mmu", function()
  it("equals a search of every window, however pauses overlap", function()
    math.randomseed(7)
    for _ = 1, 8 do
      local pauses = {}
      for i = 1, math.random(60) do
        pauses[i] = { math.random(0, 980), math.random(math.random(20)) }
      end
      local values = mmu(jfr.file(process(1, pauses)))[1].values
      for name, width in pairs(WINDOWS) do
        assert.near(by_trying_every_window(pauses, width), values[name].value, 1e-9)
      end
    end
  end)

  it("reports the worst process, not the sum of them", function()
    local values = mmu(jfr.file(process(1, { { 100, 20 } }), process(2, { { 130, 30 } })))[1].values
    assert.near(0.7, values["mmu.100ms"].value, 1e-9)
    assert.equal("higher", values["mmu.100ms"].better)
  end)

  it("leaves out a window that is longer than the recording", function()
    local result = mmu(jfr.file(process(1, { { 100, 20 } })))[1]
    assert.is_nil(result.values["mmu.10s"])
    assert.matches("longer", result.missing["mmu.10s"])
  end)

  it("keeps a window within its scope, but not those of the total", function()
    local trace = jfr.file(process(1, { { 460, 30 }, { 510, 20 } }))
    local results = mmu(trace, "--by", "500ms")
    for i, expected in ipairs({ 0.5, 0.7, 0.8 }) do
      assert.near(expected, results[i].values["mmu.100ms"].value, 1e-9)
    end
    assert.near(0.8, mmu(trace, "--from", "500ms")[1].values["mmu.100ms"].value, 1e-9)
  end)

  it("is the worst of several runs", function()
    local results = mmu(jfr.file(process(1, { { 100, 20 } })), jfr.file(process(2, { { 130, 30 } })))
    assert.near(0.7, results[1].values["mmu.100ms"].value, 1e-9)
  end)

  it("is 1 in a scope without pauses", function()
    local results = mmu(jfr.file(process(1, { { 100, 20 } })), "--by", "500ms")
    assert.near(0.8, results[2].values["mmu.100ms"].value, 1e-9)
    assert.equal(1, results[3].values["mmu.100ms"].value)
  end)
end)
