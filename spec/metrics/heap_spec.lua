local gcm = require "gcm"

local SECOND, MB = 1000000000, 1000000

local function run(collections)
  for _, gc in ipairs(collections) do
    gc.event, gc.duration, gc.time = "gc.collection", 0, gc.start
  end
  return assert(gcm.run({ "heap" }, { gcm.events(collections) }))
end

describe("the heap metric", function()
  it("gives the live heap, its growth per hour and the promotion rate", function()
    local collections = {}
    for second = 0, 10 do
      table.insert(
        collections,
        { start = second * SECOND, heap_after = (50 + second) * MB, promoted = 10 * MB }
      )
    end
    local result = run(collections)
    assert.equal(60 * MB, result:value("heap.live.max"))
    assert.near(3600 * MB, result:value("heap.growth"), MB)
    assert.near(11 * MB, result:value("heap.promotion_rate"), 1)
  end)

  it("sees no growth between two steady heaps of different sizes", function()
    local collections = {}
    for second = 0, 9 do
      local pid = second < 5 and 1 or 2
      table.insert(collections, { start = second * SECOND, heap_after = pid * 100 * MB, domain = pid })
    end
    assert.near(0, run(collections):value("heap.growth"), 1)
  end)

  it("gives several runs their mean growth, not its sum", function()
    local function growing(rate)
      return gcm.events({
        { event = "gc.collection", start = 0, duration = 0, heap_after = 0 },
        { event = "gc.collection", start = SECOND, duration = 0, heap_after = rate },
      })
    end
    local result = assert(gcm.run({ "heap" }, { growing(MB), growing(3 * MB) }))
    assert.near(3600 * 2 * MB, result:value("heap.growth"), 1)
  end)

  it("sees a heap shrink", function()
    local result = run { { start = 0, heap_after = 9 * MB }, { start = 3600 * SECOND, heap_after = 4 * MB } }
    assert.near(-5 * MB, result:value("heap.growth"), 1)
  end)

  it("gives no growth from one collection", function()
    local result = run { { start = 0, heap_after = MB } }
    assert.matches("two collections", result.results[1].missing["heap.growth"])
  end)
end)

describe("heap.live and heap.growth", function()
  it("leave out a concurrent cycle's occupancy, which has young garbage in it", function()
    local result = run {
      { start = 0, generation = 0, heap_after = 51 * MB },
      { start = SECOND, generation = 2, old_only = true, pause = 1, heap_after = 74 * MB },
    }
    assert.equal(51 * MB, result:value("heap.live.max"))
  end)

  it("see no trend in a warm-up", function()
    local collections = {}
    for second = 0, 99 do
      table.insert(collections, { start = second * SECOND, heap_after = math.min(second, 40) * MB })
    end
    assert.equal(0, run(collections):value("heap.growth"))
  end)

  it("give a process that was restarted its own growth, not that of a line through both runs", function()
    local collections = {}
    for second = 0, 39 do
      local number = second % 20
      table.insert(collections, { start = second * SECOND, number = number, heap_after = number * MB })
    end
    assert.near(3600 * MB, run(collections):value("heap.growth"), MB)
  end)

  it("take the lowest size between two cycles for the live one", function()
    local collections = {}
    for second = 0, 99 do
      local cycle = second % 10 == 0
      local heap = cycle and 90 or 20 + second % 10 * 5
      table.insert(collections, {
        start = second * SECOND,
        generation = cycle and 2 or 0,
        old_only = cycle,
        pause = 1,
        heap_after = heap * MB,
      })
    end
    assert.equal(0, run(collections):value("heap.growth"))
  end)
end)

describe("alloc.rate", function()
  it("comes from a log's heap sizes", function()
    -- The Go program allocates 220 slices of 1,024 bytes in each turn of a little over 1 ms.
    local total = assert(gcm.run({ "alloc" }, { "spec/fixtures/diagnosis/go126-healthy.log.gz" }))
    assert.is_true(total:value("alloc.rate") > 150 * MB and total:value("alloc.rate") < 226 * MB)
  end)

  it("is missing where too few collections tell it", function()
    local events = gcm.events { { event = "gc.collection", start = 0, duration = 1, allocated = MB } }
    assert.matches(
      "several collections",
      gcm.run({ "alloc", "gc" }, { events }).results[1].missing["alloc.bytes"]
    )
  end)
end)
