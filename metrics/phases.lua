local gcm = require "gcm"
local phases = require "gcm.phases"

-- The phase that a worker's event is a share of has an event too.
local NO_SHARE = { "~=", true }

return gcm.metric("phases", "The collector's phases as a tree, and pause against concurrent time", function(m)
  m:needs("gc.phase")
  m:sum("phases.pause", "ns", { help = "in top-level pause phases" })
    :observe("gc.phase", "duration", { level = 0, concurrent = false })

  local has_background, has_concurrent = false, false
  m:on_fields("gc.collection", { "type" }, { type = "background" }, function()
    has_background = true
  end)
  m:on("gc.phase", { concurrent = true }, function()
    has_concurrent = true
  end)
  local function is_reported()
    return has_concurrent or not has_background, "the trace has background collections, but not their phases"
  end
  local beside = { from = is_reported, help = "in top-level phases beside the application" }
  m:sum("phases.concurrent", "ns", beside)
    :observe("gc.phase", "duration", { level = 0, concurrent = true, worker = NO_SHARE })

  local tree = m:table("phases", {
    by = { "parent", "name", "level", "concurrent" },
    columns = { "phase", "level", "type", "count" },
    row = phases.describe,
    tree = true,
    help = "each phase below its parent",
  })
  local total = tree:sum("total", "ns", { count = "count", max = "longest" })
  total:observe("gc.phase", "duration", { worker = NO_SHARE })
end)
