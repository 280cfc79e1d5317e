local gcm = require "gcm"

return gcm.metric("alloc", "Bytes allocated: how fast, by which threads, of which classes", function(m)
  m:sum("alloc.bytes", "bytes", { help = "estimated from allocation samples" }):observe("gc.alloc", "bytes")
  m:ratio("alloc.rate", "bytes/s", "alloc.bytes", "wall")
  local threads = m:sum("alloc.threads", "bytes", { by = "tid", rows_only = true })
  threads:observe("gc.alloc", "bytes")
  m:sum("alloc.classes", "bytes", { by = "class", rows_only = true }):observe("gc.alloc", "bytes")

  local own = m:sum("alloc.thread.bytes", "bytes", { help = "by the thread that marked the iteration" })
  local uncounted = m:sum("alloc.uncounted", "count", { by = "tid", hidden = true })
  m:on("iteration", function(e)
    if e.allocated then
      own:add(e.allocated)
    elseif e.tid then
      uncounted:add(1, e.tid)
    end
  end)

  -- Where the markers carry no byte count, the marking threads' samples stand in for it.
  m:finish(function()
    local marking = {}
    for _, row in ipairs(uncounted:rows()) do
      marking[row.tid] = true
    end
    if next(marking) and m:has("gc.alloc") then
      own:add(0)
      for _, row in ipairs(threads:rows()) do
        own:add(marking[row.tid] and row.value or 0)
      end
    elseif next(marking) then
      m:missing("alloc.thread.bytes", "the markers have no byte count, and the trace no allocation samples")
    end
  end)
end)
