-- Notices when hardware counters have had to take turns on the PMU. Such a counter misses samples,
-- and unlike a count they cannot be scaled: nothing says in which pause or thread they were.
local samples = require "gcm.record.samples"

local multiplexing = {}

local SOFTWARE, TRACEPOINT = 1, 2
local CHECK_INTERVAL = 2000000000
-- The events are read one after the other, while their threads run on.
local LEAST_SHARE = 0.98
local SHARED = "it shared the PMU with other counters and ran for %.0f %% of the time; record fewer"

---The set's first event is a software one, which counts whenever its threads run.
---@param session gcm.RecordSession
---@param set gcm.EventSet
---@param suspects table<integer, gcm.SampledEvent> by their place in the set
local function look(session, set, suspects)
  local possible = set.rings:time_running(1)
  for index, event in pairs(suspects) do
    local share = possible > 0 and set.rings:time_running(index) / possible or 1
    if share < LEAST_SHARE then
      local name = event.name:gsub(":u$", "")
      local why = SHARED:format(100 * share)
      session:say(("%s has no total: %s"):format(name, why))
      samples.note_unavailable(session, name, why)
      suspects[index] = nil
    end
  end
end

---@param session gcm.RecordSession
---@param set gcm.EventSet that follows the recorded threads
function multiplexing.check(session, set)
  local suspects = {}
  for index, event in ipairs(set.events) do
    if event.type ~= SOFTWARE and event.type ~= TRACEPOINT then
      suspects[index] = event
    end
  end
  if not next(suspects) then
    return
  end
  session.loop:after(CHECK_INTERVAL, function()
    look(session, set, suspects)
    return next(suspects) and CHECK_INTERVAL
  end)
  session:at_close(function()
    look(session, set, suspects)
  end)
end

return multiplexing
