-- The table of the heap over time, which only charts need.
local Heaps = require "gcm.diagnose.heaps"

local COLUMNS = {
  "start:time",
  "heap_before:bytes",
  "heap_after:bytes",
  "heap_size:bytes",
  "heap_limit:bytes",
  "domain",
  "run",
}

---@param m gcm.Metric
return function(m)
  local help = "the heap at each collection; `run` numbers the processes and their restarts"
  local timeline = m:table("heap.timeline", { columns = COLUMNS, help = help, from = "gc.collection" })
  local limits = {}
  m:on("gc.config", function(e)
    limits[Heaps.key(e)] = e.heap_limit or limits[Heaps.key(e)]
  end)
  local count = 0
  -- A row goes to the total and to its scope by itself, so only the total's heaps are numbered.
  local heaps = Heaps.new(m, function(_, is_total)
    count = count + (is_total and 1 or 0)
    return { run = count }
  end)
  m:on("gc.collection", function(e)
    local key = Heaps.key(e)
    local heap = heaps:objects_for(key, e.number, e.generation, e.type)
    if heap and e.heap_after and not e.old_only then
      local limit, domain = limits[key], key ~= 0 and key or nil
      timeline:add { e.start or e.time, e.heap_before, e.heap_after, e.heap_size, limit, domain, heap.run }
    end
  end)
end
