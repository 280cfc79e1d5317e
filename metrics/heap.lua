local gcm = require "gcm"
local growth = require "gcm.diagnose.growth"

local TIMELINE = {
  "start:time",
  "heap_before:bytes",
  "heap_after:bytes",
  "heap_size:bytes",
  "heap_limit:bytes",
  "domain",
  "run",
}

return gcm.metric("heap", "The heap after each collection, its growth, and the promotion rate", function(m)
  m:histogram("heap.live", "bytes", { help = "in use after a collection" })
    :observe("gc.collection", "heap_after", { old_only = { "~=", true } })
  m:max("heap.limit", "bytes", { help = "the most that the heap may take" })
    :observe("gc.config", "heap_limit")
  m:max("heap.metaspace", "bytes", { help = "the most that classes took" })
    :observe("gc.collection", "metaspace")
  m:sum("heap.promoted", "bytes", { help = "moved to an older generation" })
    :observe("gc.collection", "promoted")
  m:ratio("heap.promotion_rate", "bytes/s", "heap.promoted", "wall", { help = "heap.promoted in a second" })
  local grown = m:sum("heap.grown", "bytes", { hidden = true, from = "gc.collection" })
  local watched = m:sum("heap.watched", "ns", { hidden = true, from = "gc.collection" })
  m:ratio("heap.growth", "bytes/h", "heap.grown", "heap.watched", { help = "of live objects, after warm-up" })

  local trends = growth.new(m)
  local timeline = m:charted()
    and m:table("heap.timeline", { columns = TIMELINE, help = "the heap over time", from = "gc.collection" })
  local limits = {}
  m:on("gc.config", function(e)
    limits[e.domain or 0] = e.heap_limit or limits[e.domain or 0]
  end)
  m:on("gc.collection", function(e)
    local run = trends.add(e)
    if timeline and e.heap_after and not e.old_only then
      timeline:add { e.start, e.heap_before, e.heap_after, e.heap_size, limits[e.domain or 0], e.domain, run }
    end
  end)

  m:finish(function(scope)
    local bytes, time = trends.total(scope)
    grown:add(bytes)
    watched:add(time)
    if not time and m:has("gc.collection") then
      m:missing("heap.growth", "it takes two collections of the old generation, with a time and a heap size")
    end
  end)
end)
