local gcm = require "gcm"
local SEPARATOR = require("gcm.phases").SEPARATOR

local COLUMNS = { "phase", "level", "type", "count:count", "total:ns", "longest:ns" }

return gcm.metric("phases", "The collector's phases as a tree, and pause against concurrent time", function(m)
  m:sum("phases.pause", "ns", { help = "in top-level pause phases" })
    :observe("gc.phase", "duration", { level = 0, concurrent = false })
  m:sum("phases.concurrent", "ns", { help = "in top-level phases beside the application" })
    :observe("gc.phase", "duration", { level = 0, concurrent = true })

  local times =
    m:sum("phases.times", "ns", { by = { "parent", "name", "level", "concurrent" }, hidden = true })
  m:on("gc.phase", function(e)
    times:add(e.duration, e.parent or "", e.name or "", e.level or 0, e.concurrent or false)
  end)

  local tree = m:table("phases", { columns = COLUMNS, top = 10000 })
  m:finish(function()
    local rows, children = times:rows(), {}
    table.sort(rows, function(a, b)
      return a.total > b.total or a.total == b.total and a.name < b.name
    end)
    for _, row in ipairs(rows) do
      children[row.parent] = children[row.parent] or {}
      table.insert(children[row.parent], row)
    end
    local function list(path)
      local below = children[path] or {}
      children[path] = nil
      for _, row in ipairs(below) do
        local phase, type = ("  "):rep(row.level) .. row.name, row.concurrent and "concurrent" or "pause"
        tree:add({
          phase = phase,
          level = row.level,
          type = type,
          count = row.count,
          total = row.total,
          longest = row.max,
        })
        list(path == "" and row.name or path .. SEPARATOR .. row.name)
      end
    end
    list("")
    -- A scope's edge can part phases from their parent.
    for _, row in ipairs(rows) do
      list(row.parent)
    end
  end)
end)
