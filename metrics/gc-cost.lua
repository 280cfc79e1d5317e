local gcm = require "gcm"

local CAN_STALL = { ZGC = true, Shenandoah = true }

-- Collectors trade pauses for stalls and for work beside the program. These values compare any two.
return gcm.metric("gc-cost", "What the collector costs besides its pauses", function(m)
  local can_stall = false
  m:on("gc.config", function(e)
    can_stall = can_stall or CAN_STALL[e.collector]
  end)
  local function knows_stalls()
    return not can_stall or m:has("gc.stall"), "the trace does not report the collector's allocation stalls"
  end
  m:histogram("gc.stall", "ns", { help = "one thread held up by the collector, or made to help it" })
    :observe("gc.stall", "duration")
  local waited = m:sum(
    "gc.allocation_stalls",
    "ns",
    { help = "that threads waited for memory", from = { "gc.collection", knows_stalls } }
  )
  local delay =
    m:histogram("gc.delay", "ns", { help = "a pause, or a wait for the collector", from = "gc.pause" })
  delay:observe("gc.pause", "duration")
  m:on("gc.stall", { kind = { "~=", "assist" } }, function(e)
    waited:add(e.kind == "allocation" and e.duration or 0)
    delay:add(e.start and e.duration)
  end)
  m:sum("gc.concurrent", "ns", { help = "in cycles that ran beside the program" })
    :observe("gc.collection", "duration", { type = "background" })
  m:sum("gc.out_of_memory", "count", { help = "times that the runtime ran out of memory" })
    :observe("gc.out_of_memory", 1)
end)
