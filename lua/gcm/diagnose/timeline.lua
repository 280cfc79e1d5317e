-- The table of the heap over time, which only charts need.
local heaps = require "gcm.diagnose.heaps"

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
  local count = 0
  local run_of = heaps.new(m, function(_, is_total)
    count = count + (is_total and 1 or 0)
    return count
  end)
  m:on("gc.config", function(e)
    limits[heaps.key(e)] = e.heap_limit or limits[heaps.key(e)]
  end)
  m:on("gc.collection", function(e)
    local run = run_of(e, true)
    if e.heap_after and not e.old_only then
      timeline:add { e.start, e.heap_before, e.heap_after, e.heap_size, limits[heaps.key(e)], e.domain, run }
    end
  end)
end
