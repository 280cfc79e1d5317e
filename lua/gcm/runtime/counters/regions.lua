-- What gcm_begin and gcm_end measure: regions of the host's own thread.
local Laps = require "gcm.runtime.counters.laps"
local native = require "gcm.native.counters"
local session = require "gcm.runtime.session"

local regions = {}

-- Later ones are read closer to the region.
local DEFAULTS = "context-switches,page-faults,task-clock,{cycles,instructions}"

-- The C side keeps a pointer to it, so there is one for the engine's whole life.
local meter = native.meter()
---@type gcm.Laps?
local laps

function regions.evaluate()
  if laps then
    laps:push_all()
  end
end

---Evaluates the stored regions and, unless one is open, closes the counters, so that the next
---region takes up any new settings.
function regions.close()
  regions.evaluate()
  if not meter:running() then
    laps = nil
    meter:close()
  end
end

---@param pid integer
---@param tid integer
---@return gcm.Meter
function regions.open(pid, tid)
  regions.close()
  laps = Laps.open(meter, DEFAULTS, { pid = pid, tid = tid }, session.settings.name or "region")
  for _, tally in ipairs(laps.tallies) do
    if tally.from_usage then
      meter:read_usage()
    end
  end
  return meter
end

---Gives a host's event that has no time a place in the open region, or else in the latest.
---@param fields table
function regions.place(fields)
  regions.evaluate()
  if laps and not fields.time and not fields.start then
    fields.time = meter:running() and native.now() or laps.time
    fields.pid, fields.tid = fields.pid or laps.subject.pid, fields.tid or laps.subject.tid
  end
end

return regions
