local gcm = require "gcm"
local growth = require "gcm.diagnose.growth"

local HIDDEN = { hidden = true, from = "gc.collection" }
local TOO_FEW = "it takes two collections of the old generation, with a time and a heap size"

return gcm.metric("heap", "The heap after each collection, its growth, and the promotion rate", function(m)
  m:histogram("heap.live", "bytes", { help = "in use after a collection" })
    :observe("gc.collection", "heap_after", { old_only = { "~=", true } })
  m:max("heap.limit", "bytes", { help = "the most that it may take" }):observe("gc.config", "heap_limit")
  m:max("heap.metaspace", "bytes", { help = "the most for classes" }):observe("gc.collection", "metaspace")
  m:sum("heap.promoted", "bytes", { help = "to an older generation" }):observe("gc.collection", "promoted")
  m:ratio("heap.promotion_rate", "bytes/s", "heap.promoted", "wall", { help = "heap.promoted in a second" })
  if m:charted() then
    require "gcm.diagnose.timeline"(m)
  end

  local grown, watched = m:sum("heap.grown", "bytes", HIDDEN), m:sum("heap.watched", "ns", HIDDEN)
  m:ratio("heap.growth", "bytes/h", "heap.grown", "heap.watched", { help = "of live objects, after warm-up" })
  local growth_in = growth.follow(m)
  m:finish(function(scope)
    local bytes, time = growth_in(scope)
    grown:add(bytes)
    watched:add(time)
    if not time and m:has("gc.collection") then
      m:missing("heap.growth", TOO_FEW)
    end
  end)
end)
