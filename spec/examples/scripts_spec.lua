local gcm = require "gcm"

describe("examples/correlation.lua", function()
  local function collections(points)
    local events = {}
    for i, point in ipairs(points) do
      events[i] = { event = "gc.collection", time = i, heap_after = point[1] << 20, pause = point[2] }
    end
    return gcm.events(events)
  end

  it("gives the correlation and slope of all runs together", function()
    local runs = { collections { { 0, 1 }, { 1, 0 } }, collections { { 2, 3 }, { 3, 2 } } }
    local result = assert(gcm.run({ "examples/correlation.lua" }, runs))
    -- Around their means, the squares of x and of y each add up to 5, and the products to 3.
    assert.near(3 / 5, result:value("correlation"), 1e-12)
    assert.near(3 / 5, result:value("pause_per_mib"), 1e-12)
  end)
end)
