local gcm = require "gcm"
local phases = require "gcm.phases"

local function describe(row)
  row.level = row.level or 0
  row.path = phases.split(row.parent, row.name or "")
  row.phase = ("  "):rep(row.level) .. (row.name or "")
  row.type = row.concurrent and "concurrent" or "pause"
  return row
end

return gcm.metric("phases", "The collector's phases as a tree, and pause against concurrent time", function(m)
  m:needs("gc.phase")
  -- The phase that a worker's event is a share of has an event too.
  local not_a_share = { "~=", true }
  m:sum("phases.pause", "ns", { help = "in top-level pause phases" })
    :observe("gc.phase", "duration", { level = 0, concurrent = false })

  local has_background, has_concurrent = false, false
  m:on("gc.collection", { type = "background" }, function()
    has_background = true
  end)
  m:on("gc.phase", { concurrent = true }, function()
    has_concurrent = true
  end)
  local function is_reported()
    return has_concurrent or not has_background, "the trace has background collections, but not their phases"
  end
  m
    :sum(
      "phases.concurrent",
      "ns",
      { from = is_reported, help = "in top-level phases beside the application" }
    )
    :observe("gc.phase", "duration", { level = 0, concurrent = true, worker = not_a_share })

  local tree = m:table("phases", {
    by = { "parent", "name", "level", "concurrent" },
    columns = { "phase", "level", "type", "count" },
    row = describe,
    tree = true,
    help = "each phase below its parent",
  })
  tree
    :sum("total", "ns", { count = "count", max = "longest" })
    :observe("gc.phase", "duration", { worker = not_a_share })
end)
