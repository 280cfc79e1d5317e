local gcm = require "gcm"
local series = require "gcm.util.series"

local COLUMNS = { "start:time", "duration:ns", "safepoint:ns", "name", "reason", "collection", "pid" }

return gcm.metric("pause", "How long the collector stopped the application", function(m)
  m:table("pause.longest", {
    columns = COLUMNS,
    sort = "duration",
    timeline = "pause",
    help = "the longest pauses",
    top = m:param("top", 5, "how many of the longest pauses to list"),
  }):observe("gc.pause")
  m:histogram("pause", "ns", { by = "reason", help = "of one pause" }):observe("gc.pause", "duration")

  -- Pauses can overlap, and each process or isolate is stopped by its own.
  local stopped = m:sum("pause.stopped", "ns", { by = series.KEYS, union = true, hidden = true })
  local worst = m:sum("pause.worst_domain", "ns", { from = "gc.pause", hidden = true })
  stopped:observe("gc.pause", "duration")
  m:ratio("pause.share", "ratio", "pause.worst_domain", "wall", { help = "of wall time" })
  if m:charted() then
    m:table("pause.timeline", { columns = COLUMNS, timeline = "pause", help = "every pause" })
      :observe("gc.pause")
  end
  m:finish(function()
    worst:add(series.greatest_total(stopped:rows()))
  end)
end)
