-- Runs metrics on made-up events, in process.
local gcm = require "gcm"

local pushed = {}

-- The total's result.
function pushed.run(metrics, events, options)
  return assert(gcm.run(metrics, { gcm.events(events) }, options)).results[1]
end

local function rows_of(body, events)
  local script = ([[
    return require("gcm").metric("rows", "", function(m)
      local rows = m:table("rows", { columns = {
        "thread", "tid", "cpu", "start", "duration", "state", "open", "estimated", "preempted_by", "waker",
      } })
      %s
    end)]]):format(body)
  return pushed.run({ gcm.script("rows", script) }, events).tables.rows
end

function pushed.intervals(events)
  return rows_of('m:on("thread.interval", function(e) rows:add(e) end)', events)
end

-- What m:states tells at the last event. `which` is Lua text.
function pushed.states(events, which, from, to)
  local asking = table.move(events, 1, #events, 1, {})
  table.insert(asking, { event = "ask", time = events[#events].time })
  local body = 'm:on("ask", function() for _, row in ipairs(m:states(%s, %d, %d)) do rows:add(row) end end)'
  return rows_of(body:format(which, from, to), asking)
end

return pushed
