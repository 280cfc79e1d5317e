local gcm = require "gcm"

return gcm.metric("heap", "The heap after each collection, its growth, and the promotion rate", function(m)
  m:histogram("heap.live", "bytes", { help = "in use after a collection" })
    :observe("gc.collection", "heap_after")
  m:sum("heap.promoted", "bytes"):observe("gc.collection", "promoted")
  m:ratio("heap.promotion_rate", "bytes/s", "heap.promoted", "wall")

  -- Growth is the slope of a least-squares line through each heap's sizes: unlike last minus first,
  -- it does not depend on where in its sawtooth the recording stops.
  local terms = m:sum("heap.terms", "ratio", { by = { "domain", "term" }, hidden = true })
  local grown = m:sum("heap.grown", "bytes", { hidden = true })
  local watched = m:sum("heap.watched", "ns", { hidden = true })
  m:ratio("heap.growth", "bytes/h", "heap.grown", "heap.watched", { help = "trend of heap.live" })

  local origin
  m:on("gc.collection", function(e)
    if e.start and e.heap_after then
      origin = origin or e.start
      local x, y, domain = (e.start - origin) / 1e9, e.heap_after + 0.0, e.domain or 0
      terms:add(x, domain, "x")
      terms:add(y, domain, "y")
      terms:add(x * x, domain, "xx")
      terms:add(x * y, domain, "xy")
    end
  end)

  m:finish(function()
    local heaps, slope, seconds = {}, 0, 0
    for _, row in ipairs(terms:rows()) do
      heaps[row.domain] = heaps[row.domain] or {}
      heaps[row.domain][row.term] = row
    end
    for _, heap in pairs(heaps) do
      local n, x, y = heap.x.count, heap.x.total, heap.y.total
      local variance = heap.xx.total - x * x / n
      if n > 1 and variance > 0 then
        slope = slope + (heap.xy.total - x * y / n) / variance
        seconds = math.max(seconds, heap.x.max - heap.x.min)
      end
    end
    if seconds > 0 then
      grown:add(math.floor(slope * seconds + 0.5))
      watched:add(math.floor(seconds * 1e9 + 0.5))
    else
      m:missing("heap.growth", "it takes two collections with a time and a heap size")
    end
  end)
end)
