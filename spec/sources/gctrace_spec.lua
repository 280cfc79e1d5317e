local corpus = require "spec.support.corpus"
local expect = require "spec.support.expect"
local shell = require "spec.support.shell"

local MS, MIB = 1000000, 1 << 20

-- The pieces in which the runtime writes a line.
local PIECES = "gc |7| @|1.250|s |21|%|: |0.24|+|7.0|+|12| ms clock, |0.48|+|0|/|1.7|/|9.9|+|24| ms cpu, "
  .. "|23|->|25|->|10| MB, |30| MB goal, |0| MB stacks, |0| MB globals, |2| P| (forced)"
local LINE = PIECES:gsub("|", "") .. "\n"

local function cycle(number, second)
  return (LINE:gsub("^gc 7 @1.250", ("gc %d @%d.000"):format(number, second or number)))
end

local function read(text)
  local path = shell.file("gc.log", text)
  return shell.dump("gc.collection", path), shell.json("run", "gc", path)
end

describe("a gctrace log", function()
  for _, log in ipairs(corpus.traces("go")) do
    if log.name:find("%.log$") then
      it("agrees with MemStats: " .. log.name, function()
        local expected, collections = log.expected.gc, shell.dump("gc.collection", log.path)
        assert.same(expect.column(log.expected.collections, "number"), expect.column(collections, "number"))
        local _, forced = expect.total(collections, "pause", function(e)
          return e.reason == "forced"
        end)
        assert.equal(expected.forced, forced)
        local result = shell.json("run", "pause", log.path)
        local values = result.results[1].values
        assert.same({ 2 * expected.count, 0 }, { values["pause.count"].value, result.inputs[1].lost })
        assert.near(1, values["pause.total"].value / (expected.pause_total_ms * MS), 0.1)
      end)
    end
  end

  it("has two pauses in a line, around the concurrent part", function()
    local path = shell.file("gc.log", LINE)
    local pauses, collection = shell.dump("gc.pause", path), shell.dump("gc.collection", path)[1]
    assert.same({ 240000, 12 * MS }, expect.column(pauses, "duration"))
    assert.equal(7240000, pauses[2].start - pauses[1].start)
    assert.same({ 23 * MIB, 10 * MIB }, { collection.heap_before, collection.heap_after })
    assert.equal(36080000, collection.cpu_time)
  end)

  it("is read in the shapes of Go 1.5 and 1.26", function()
    local collections = read(
      "gc 1 @0.010s 2%: 0.1+1.0+0.2+2.0+0.3 ms clock, 0.2+1.0+0+0.1/1.0/2.0+0.6 ms cpu, "
        .. "4->4->1 MB, 4 MB goal, 2 P\n"
        .. cycle(2):gsub("%%:", "%% (checking for goroutine leaks):")
    )
    assert.same({ 400000, 12240000 }, expect.column(collections, "pause"))
  end)

  it("is read with GOGC=off, when the heap has no goal", function()
    for _, goal in ipairs { "8532210231535", "17592186044415" } do
      local path = shell.file("gc.log", (LINE:gsub("30 MB goal", goal .. " MB goal")))
      assert.same({ 240000, 12 * MS }, expect.column(shell.dump("gc.pause", path), "duration"))
      assert.is_nil(shell.dump("go.gctrace", path)[1].heap_goal)
    end
  end)

  it("reads the same with the application's lines torn into it", function()
    local torn = expect.fixture("go/go126-mixed.log")
    assert.same(read((torn:gsub("level=info[^\n]*\n", ""))), (read(torn)))
  end)

  it("restores a line torn at any piece, also by output that begins with a date", function()
    for _, foreign in ipairs { "warning: slow\n", ("2024/05/01 12:00:00 served\n"):rep(2) } do
      local log, count = {}, 0
      for at in PIECES:gmatch("()|") do
        count = count + 1
        log[count] = (PIECES:sub(1, at) .. foreign .. PIECES:sub(at)):gsub("|7|", "|" .. count + 1 .. "|")
      end
      local collections = read(cycle(1) .. table.concat(log, "\n"):gsub("|", "") .. "\n")
      assert.equal(count + 1, #collections)
      for _, collection in ipairs(collections) do
        assert.same({ 12240000, 36080000 }, { collection.pause, collection.cpu_time })
        assert.same({ 10 * MIB, "forced" }, { collection.heap_after, collection.reason })
      end
    end
  end)

  it("does not take foreign digits for part of a pause", function()
    local collections, result = read(cycle(1) .. cycle(2):gsub("%+12 ms", "+12404 gone\n ms") .. cycle(3))
    assert.same({ { 1, 3 }, 1 }, { expect.column(collections, "number"), result.inputs[1].lost })
    assert.truthy(table.concat(result.warnings):find("line 2"))
  end)

  it("counts the cycles that it lacks, but not those before its first", function()
    local collections, result = read(cycle(40) .. cycle(41) .. cycle(45))
    assert.same({ 3, 3 }, { #collections, result.inputs[1].lost })
  end)

  it("keeps apart processes that follow or overlap each other", function()
    local function other(number)
      return (cycle(number):gsub("21%%", "5%%"))
    end
    local collections, result = read(cycle(1) .. cycle(2) .. cycle(3) .. other(1) .. cycle(4) .. other(2))
    assert.same({ 6, 0 }, { #collections, result.inputs[1].lost })
    assert.same({ [4] = "run 2", [6] = "run 2" }, expect.column(collections, "domain"))
  end)

  it("is cut when it ends inside a line", function()
    local collections, result = read(cycle(1) .. cycle(2):sub(1, 50))
    assert.same({ 1, true }, { #collections, result.inputs[1].truncated })
  end)
end)
