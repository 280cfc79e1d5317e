local gcm = require "gcm"
local SEPARATOR = require("gcm.phases").SEPARATOR

local COLUMNS = { "phase", "level", "type", "count:count", "total:ns", "longest:ns" }
local MERGE = { count = "sum", total = "sum", longest = "max" }

local function path_of(parent, name)
  local path = {}
  if parent ~= "" then
    for ancestor in (parent .. SEPARATOR):gmatch("(.-)" .. SEPARATOR) do
      table.insert(path, ancestor)
    end
  end
  table.insert(path, name)
  return path
end

return gcm.metric("phases", "The collector's phases as a tree, and pause against concurrent time", function(m)
  m:sum("phases.pause", "ns", { help = "in top-level pause phases" })
    :observe("gc.phase", "duration", { level = 0, concurrent = false })
  local concurrent = m:sum("phases.concurrent", "ns", { help = "in top-level phases beside the application" })

  local times =
    m:sum("phases.times", "ns", { by = { "parent", "name", "level", "concurrent" }, hidden = true })
  local has_concurrent_phase, has_background_collection = false, false
  m:needs("gc.phase")
  m:on("gc.collection", { type = "background" }, function()
    has_background_collection = true
  end)
  m:on("gc.phase", function(e)
    if e.worker then
      return -- the phase that it is a share of has an event too
    elseif e.concurrent and e.level == 0 then
      concurrent:add(e.duration)
    end
    has_concurrent_phase = has_concurrent_phase or e.concurrent
    times:add(e.duration, e.parent or "", e.name or "", e.level or 0, e.concurrent or false)
  end)

  local tree = m:table("phases", { columns = COLUMNS, sort = "total", tree = true, merge = MERGE })
  m:finish(function()
    if has_background_collection and not has_concurrent_phase then
      m:missing("phases.concurrent", "the trace has background collections, but not their phases")
    end
    for _, row in ipairs(times:rows()) do
      tree:add({
        path = path_of(row.parent, row.name),
        phase = ("  "):rep(row.level) .. row.name,
        level = row.level,
        type = row.concurrent and "concurrent" or "pause",
        count = row.count,
        total = row.total,
        longest = row.max,
      })
    end
  end)
end)
