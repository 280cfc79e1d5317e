-- How much the live objects of all heaps grew, for the metric `heap`.
local LiveSize = require "gcm.diagnose.live"
local heaps = require "gcm.diagnose.heaps"

local growth = {}

---Time in which several heaps were watched counts once. So the rates of processes that run side by
---side add up, and those of one that was restarted are averaged.
---@param trends gcm.Trend[]
---@return integer? bytes
---@return integer? time
local function add_up(trends)
  if not trends[1] then
    return nil, nil
  end
  table.sort(trends, function(a, b)
    return a.from < b.from
  end)
  local bytes, time = 0, 0
  local covered = trends[1].from
  for _, trend in ipairs(trends) do
    bytes = bytes + trend.last - trend.first
    time = time + math.max(trend.to - math.max(trend.from, covered), 0)
    covered = math.max(covered, trend.to)
  end
  return math.floor(bytes + 0.5), time
end

---@class gcm.Growth
---@field add fun(e: gcm.Collection): integer? gives a number for the collection's heap, from 1
---@field total fun(scope: gcm.Scope): integer?, integer? in m:finish: the bytes gained, and in what time

---@param m gcm.Metric
---@return gcm.Growth
function growth.new(m)
  local count = 0
  local of, list = heaps.new(m, function(_, is_total)
    count = count + (is_total and 1 or 0)
    return { live = LiveSize.new(), number = count }
  end)
  return {
    add = function(e)
      local total, scoped = of(e, true)
      if scoped then
        scoped.live:add(e)
      end
      if total then
        total.live:add(e)
        return total.number
      end
    end,
    total = function(scope)
      local trends = {}
      for _, heap in ipairs(list(scope)) do
        heap.live:finish()
        trends[#trends + 1] = heap.live.series:trend() or heap.live:level_trend()
      end
      return add_up(trends)
    end,
  }
end

return growth
