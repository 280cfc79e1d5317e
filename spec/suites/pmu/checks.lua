-- What gcm counted in the guest of `make test-pmu`, against what the loop is known to do.
local json = require "dkjson"
local shell = require "spec.support.shell"

local console = shell.read(shell.build .. "/pmu/console.txt"):gsub("\r", "")

local function printed(name)
  local status, out, err = console:match("<<< " .. name:gsub("%-", "%%-") .. " (%d+)\n(.-)===\n(.-)>>>")
  assert(status == "0", ("step %s: %s"):format(name, err or console))
  return out
end

local function results(name)
  return assert(json.decode(printed(name))).results
end

local function count(scope, name)
  return assert(scope.values["counters." .. name], scope.missing["counters." .. name] or name).value
end

describe("on an emulated ARM PMU", function()
  it("a command's loop of 2n instructions counts 2n and a constant", function()
    local short, long = results("short")[1], results("long")[1]
    assert.near(2 * 8000000, count(long, "instructions:u") - count(short, "instructions:u"), 100)
    assert.near(1, count(long, "ipc"), 0.001)
  end)

  it("a region's loop counts 2n and a constant", function()
    local scopes = results("regions")
    assert.equal(5, #scopes)
    -- The first region also binds the library's symbols.
    local constant = count(scopes[3], "instructions:u") - 2 * scopes[3].scope.ops
    assert.is_true(constant > 0 and constant < 2000, constant)
    for i = 4, 5 do
      assert.equal(2 * scopes[i].scope.ops + constant, count(scopes[i], "instructions:u"))
    end
  end)

  it("children are counted", function()
    assert.near(20000000, count(results("children")[1], "instructions:u"), 1000000)
  end)

  it("counters that take turns are scaled, with their share", function()
    local total, shares = results("multiplexed")[1], 0
    for name, entry in pairs(total.values) do
      local counter = name:match("^counters%.(.*)%.share$")
      if counter then
        shares = shares + 1
        assert.near(0.6, entry.value, 0.1)
        assert.near(400000000, count(total, counter), 4000000)
      end
    end
    assert.equal(10, shares)
  end)

  it("a counter that the CPU lacks is missing", function()
    assert.matches("this CPU does not have it", results("short")[1].missing["counters.cache-misses"])
  end)

  it("samples of cycles land in the loop", function()
    printed("record")
    local start, inside, all = tonumber(printed("where")), 0, 0
    for _, row in ipairs(results("sampled")[1].tables.ips) do
      local samples, offset = row.counter == "cycles:u" and row.samples or 0, tonumber(row.ip) - start
      all, inside = all + samples, inside + ((offset == 0 or offset == 4) and samples or 0)
    end
    assert.near(1000, inside, 10)
    assert.near(inside, all, 10)
  end)

  it("an ordinary user counts user mode, and is told how to get the rest", function()
    local total = results("paranoid-2")[1]
    assert.near(count(results("short")[1], "instructions:u"), count(total, "instructions"), 20000)
    assert.matches("user mode only: instructions", table.concat(total.notes))
    assert.matches("perf_event_paranoid is 2", total.missing["counters.cycles:k"])
  end)

  it("a user who may count nothing still gets what the kernel accounts", function()
    local total = results("paranoid-3")[1]
    assert.matches("is 3.*perf_event_paranoid=2", total.missing["counters.instructions"])
    assert.is_true(count(total, "cpu_time") > 2000000)
    assert.is_true(count(total, "cs") > 0)
  end)
end)
