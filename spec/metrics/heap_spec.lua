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
