local gcm = require "gcm"

-- Heap sizes show allocation only at a collection, so a few of them say little about a stretch of time.
local FEWEST_COLLECTIONS = 4
local TOO_FEW = "heap sizes tell it only over several collections; `--for alloc` samples a JVM or .NET"
local UNCOUNTED = "the markers have no byte count, and the trace no allocation samples of their thread"

return gcm.metric("alloc", "Bytes allocated: how fast, by which threads, of which classes", function(m)
  local function sampled(name, options)
    return m:sum(name, "bytes", options):observe("gc.alloc", "bytes")
  end
  local bytes = sampled("alloc.bytes", { help = "from allocation samples, or else from heap sizes" })
  m:ratio("alloc.rate", "bytes/s", "alloc.bytes", "wall", { help = "alloc.bytes in a second" })
  local threads = sampled("alloc.threads", { by = "tid", rows_only = true, help = "by each thread" })
  sampled("alloc.classes", { by = "class", rows_only = true, help = "of each class" })

  local collected = m:sum("alloc.collected", "bytes", { hidden = true }):observe("gc.collection", "allocated")
  m:finish(function(scope)
    if not m:has("gc.alloc") and m:has("gc.collection", "allocated") then
      local sizes = collected:rows()[1]
      if sizes and sizes.count >= FEWEST_COLLECTIONS and not scope.iteration then
        bytes:add(sizes.total)
      else
        m:missing("alloc.bytes", TOO_FEW)
      end
    end
  end)

  -- Where the markers carry no byte count, the marking threads' samples stand in for it.
  local own = m:sum(
    "alloc.thread.bytes",
    "bytes",
    { help = "by the thread that marked the iteration", from = "iteration" }
  )
  own:observe("iteration", "allocated")
  local uncounted = m:sum("alloc.uncounted", "count", { by = "tid", hidden = true })
  m:on("iteration", function(e)
    uncounted:add(not e.allocated and 1 or nil, e.tid)
  end)
  m:finish(function()
    for _, marker in ipairs(uncounted:rows()) do
      if not (marker.tid and m:has("gc.alloc", "tid")) then
        return m:missing("alloc.thread.bytes", UNCOUNTED)
      end
      own:add(0)
      for _, thread in ipairs(threads:rows()) do
        own:add(thread.tid == marker.tid and thread.value or 0)
      end
    end
  end)
end)
