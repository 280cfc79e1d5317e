-- CPython's cycle collector, as gc.callbacks sees it. It runs on the thread that holds the GIL.
local gcm = require "gcm"

local options = { emits = { "gc.pause", "gc.collection" } }

local NO_PAUSES = "free-threaded CPython does not say for which part of a collection it stops the program; "
  .. "`gc` has their whole lengths"

---Without the GIL, a collection covers the whole heap, and the program runs beside its finalizers.
---@param a gcm.Adapter
local function free_threaded(a)
  local counts = {}
  a:supplies("gc.collection")
  a:lacks("gc.pause", NO_PAUSES)
  a:lacks("gc.collection", NO_PAUSES, "pause")
  a:on("cpython.whole_gc", function(e)
    local pid = e.pid or 0
    counts[pid] = (counts[pid] or 0) + 1
    a:emit("gc.collection", {
      start = e.start,
      duration = e.duration,
      number = counts[pid],
      generation = 2,
      name = "whole heap",
      type = "blocking",
      compacting = false,
      runtime = "cpython",
      domain = pid,
    })
  end)
  if a:has("cpython.gc") then
    a:warn("the pauses of some processes are left out: " .. NO_PAUSES)
  end
end

return gcm.adapter("cpython", options, function(a)
  if a:has("cpython.whole_gc") then
    free_threaded(a)
  end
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
