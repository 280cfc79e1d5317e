-- A log with more long pauses than `stalls` keeps, or shows.
local shell = require "spec.support.shell"

local MS = 1000000
local COUNT = 40000
local PAUSE = "[%d.000s][info][gc] GC(%d) Pause Young (Allocation Failure) 3M->1M(8M) %d.000ms"
local THREAD_DUMP = '[%d.500s][info][safepoint] Safepoint "PrintThreads", Time since last: 1000 ns, '
  .. "Reaching safepoint: 0 ns, At safepoint: 55000000 ns, Total: 55000000 ns"

describe("stalls, on a long log", function()
  local lines, total = { "[0.000s][info][gc] Using Serial" }, 0
  for number = 1, COUNT do
    -- Every fourth pause is too short to be a stall.
    local length = number % 4 == 0 and 20 or 60 + number % 101
    total = total + (length >= 50 and length * MS or 0)
    table.insert(lines, PAUSE:format(number, number, length))
    if number == COUNT - 10 then
      table.insert(lines, THREAD_DUMP:format(number))
    end
  end
  local log = shell.file("gc.log", table.concat(lines, "\n") .. "\n")

  it("counts each long pause once, also in windows", function()
    local results = shell.json("run", "stalls", "--by", "1h", log).results
    assert.equal(COUNT * 3 // 4 + 1, results[1].values["stall.count"].value)
    assert.equal(total, results[1].values["stall.gc"].value)
    local in_windows = 0
    for index = 2, #results do
      in_windows = in_windows + results[index].values["stall.gc"].value
    end
    assert.equal(total, in_windows)
    assert.equal(total, shell.json("run", "stalls", log).results[1].values["stall.gc"].value)
  end)

  it("tells of a kind whose stalls are all too short for the table", function()
    local findings = shell.json("run", "stalls", log).results[1].tables["stalls.findings"]
    assert.same({ total, 55 * MS }, { findings[1].cost, findings[2].cost })
  end)
end)
