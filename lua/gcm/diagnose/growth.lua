-- How much the live objects of all heaps grew, for the metric `heap`.
local LiveSize = require "gcm.diagnose.live"
local Heaps = require "gcm.diagnose.heaps"

local growth = {}

-- stylua: ignore
local FIELDS = {
  "domain", "pid", "time", "number", "generation", "type", "start", "pause", "heap_after", "live", "old_only",
}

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

---@param m gcm.Metric
---@return fun(scope: gcm.Scope): integer?, integer? growth_in the bytes gained, and in what time
function growth.follow(m)
  local heaps = Heaps.new(m, function(_, _, previous)
    return previous or LiveSize.new()
  end)
  local objects_for, add_young, add_old = Heaps.objects_for, LiveSize.add_young, LiveSize.add_old
  -- stylua: ignore
  m:on_fields("gc.collection", FIELDS, function(
    domain, pid, time, number, generation, type, start, pause, heap_after, live, old_only
  )
    local total, in_scope = objects_for(heaps, domain or pid or 0, number, generation, type)
    local add = (generation or 2) < 2 and add_young or add_old
    if total then
      add(total, start or time, live or heap_after, old_only, pause)
    end
    if in_scope then
      add(in_scope, start or time, live or heap_after, old_only, pause)
    end
  end)
  return function(scope)
    local trends = {}
    for _, live in ipairs(heaps:take(scope)) do
      live:finish()
      trends[#trends + 1] = live:trend() or live:level_trend()
    end
    return add_up(trends)
  end
end

return growth
