-- CPython's cycle collector, as gc.callbacks sees it. It runs on the thread that holds the GIL.
local gcm = require "gcm"

local options = { emits = { "gc.pause", "gc.collection" } }

return gcm.adapter("cpython", options, function(a)
  if not a:has("cpython.gc") then
    return
  end
  a:supplies("gc.pause")
  a:supplies("gc.collection")
  local wants_collections, counts = a:wants("gc.collection"), {}
  a:on("cpython.gc", function(e)
    local pid, duration, name = e.pid or 0, e.duration, "generation " .. e.generation
    local number = (counts[pid] or 0) + 1
    counts[pid] = number
    a:emit("gc.pause", {
      start = e.start,
      duration = duration,
      name = name,
      collection = number,
      runtime = "cpython",
      domain = pid,
    })
    if wants_collections then
      a:emit("gc.collection", {
        start = e.start,
        duration = duration,
        number = number,
        generation = e.generation,
        name = name,
        type = "blocking",
        compacting = false,
        pause = duration,
        longest_pause = duration,
        runtime = "cpython",
        domain = pid,
      })
    end
  end)
end)
