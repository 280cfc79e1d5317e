-- What gcm_begin and gcm_end measure: regions of the host's own thread.
local Counters = require "gcm.engine.measuring.counters"
local native = require "gcm.native.counters"
local pushing = require "gcm.engine.pushing"
local session = require "gcm.engine.session"

local regions = {}

-- Later ones are read closer to the region.
local DEFAULTS = "context-switches,page-faults,task-clock,{cycles,instructions}"

-- The C side keeps a pointer to it, so there is one for the engine's whole life.
local meter = native.meter()
local forgets_measurements = {
  __close = function()
    meter:forget()
  end,
}
---@type gcm.Counters?
local counters

-- Events pushed inside a region wait, so that no script runs while it is measured.
local WAITING_LIMIT = 65536
---@type {[1]: string, [2]: table, measurement: integer}[]
local waiting = {}

---Pushes the stored regions and the events within them, which are gone even if a script fails.
function regions.evaluate()
  local events, next_event, count = waiting, 1, meter:measurements()
  if not counters or count == 0 and not events[1] then
    return
  end
  waiting = {}
  local _ <close> = setmetatable({}, forgets_measurements)
  pushing.run(counters.name)
  for measurement = 1, count + 1 do
    while events[next_event] and events[next_event].measurement == measurement do
      pushing.push(events[next_event][1], events[next_event][2])
      next_event = next_event + 1
    end
    if measurement <= count and counters.counts_only then
      local latest = events[next_event - 1]
      counters:push_counts(measurement, latest and latest[2].time or 0)
    elseif measurement <= count then
      counters:push_measurement(measurement)
    end
  end
end

---Evaluates the stored regions and, unless one is open, closes the counters, so that the next
---region takes up any new settings.
function regions.close()
  regions.evaluate()
  if not meter:running() then
    counters = nil
    meter:close()
  end
end

---@param pid integer
---@param tid integer
---@return gcm.Meter
function regions.open(pid, tid)
  regions.close()
  local other = session.settings.thread
  meter:follow(other and other.tid)
  local subject = other or { pid = pid, tid = tid }
  counters = Counters.open(meter, DEFAULTS, subject, session.settings.name or "region")
  counters.counts_only = other ~= nil
  for _, open in ipairs(counters.opened) do
    if open.from_usage then
      meter:read_usage()
    end
  end
  return meter
end

---Takes an event that the host pushes. Without a time, it is the open region's, or else the latest's.
---@param name string
---@param fields table
function regions.push(name, fields)
  local running = meter:running()
  if not running or #waiting >= WAITING_LIMIT then
    regions.evaluate()
  end
  if counters and not fields.time and not fields.start then
    fields.time = running and native.now() or counters.time
    fields.pid = fields.pid or counters.subject.pid
    fields.tid = fields.tid or counters.subject.tid
  end
  if running then
    waiting[#waiting + 1] = { name, fields, measurement = meter:measurements() + 1 }
  else
    pushing.push(name, fields)
  end
end

return regions
