-- One measured stretch of a test, as the events that its plugin reports. Every method raises errors.
local integer_in = require("gcm.cli.serve.fields").integer_in
local log = require "gcm.cli.serve.log"
local tables = require "gcm.util.tables"
local text_in = require("gcm.cli.serve.fields").text_in

---@class gcm.ServedRegion
---@field events table[] each with its type in `event`
---@field log? string
---@field log_offset integer
local Region = {}
Region.__index = Region

---@param path? string the runtime's own GC log
---@return gcm.ServedRegion
function Region.new(path)
  return setmetatable({ events = {}, log = path, log_offset = path and log.size(path) or 0 }, Region)
end

local BOOLEANS = { ["true"] = true, ["false"] = false }

---@param fields gcm.RequestFields
function Region:add_event(fields)
  ---@type table<string, any>
  local event = { event = text_in(fields, "event") or error("an event needs `event=TYPE`", 0) }
  for name, values in pairs(fields) do
    event[name] = BOOLEANS[values[1]]
    if event[name] == nil then
      event[name] = tonumber(values[1]) or values[1]
    end
  end
  for _, name in ipairs { "time", "start", "duration", "bytes" } do
    event[name] = integer_in(fields, name)
  end
  table.insert(self.events, event)
end

---The bytes that no sample stands for become one more allocation.
---@param allocated? integer
---@param sites table<string, integer> gets the sampled bytes
function Region:account_for_bytes(allocated, sites)
  local unplaced = allocated or 0
  for _, event in ipairs(self.events) do
    if event.event == "gc.alloc" and event.bytes then
      unplaced = unplaced - event.bytes
      if event.site then
        local site = tostring(event.site)
        sites[site] = (sites[site] or 0) + event.bytes
        event.site, event.stack = nil, { site }
      end
    end
  end
  if allocated then
    table.insert(self.events, { event = "gc.alloc", bytes = math.max(unplaced, 0) })
  end
end

---Adds the events of the log that began in the region.
---@param wanted string[] types
---@param start integer
---@param last integer
function Region:add_logged_events(wanted, start, last)
  local types = tables.filter(wanted, function(type)
    return type:find("^gc%.") or type:find("^runtime%.")
  end)
  for _, event in ipairs(log.events_since(self.log, self.log_offset, types)) do
    local began = event.start or event.time
    if began and began >= start and began <= last then
      table.insert(self.events, event)
    end
  end
end

---@param last integer the time of an event that has none
function Region:sort(last)
  local order = {}
  for i, event in ipairs(self.events) do
    order[event] = i
    local known_at = event.time or (event.start and event.start + (event.duration or 0))
    event.time = math.min(known_at or last, last)
  end
  table.sort(self.events, function(a, b)
    return a.time < b.time or (a.time == b.time and order[a] < order[b])
  end)
end

---@param fields gcm.RequestFields of `end`
---@param wanted string[] types
---@param sites table<string, integer> gets the sampled bytes
---@return table[] events in order
---@return table iteration the last of them
function Region:finish(fields, wanted, sites)
  local start, duration = integer_in(fields, "start"), integer_in(fields, "duration")
  if not start or not duration or duration < 0 then
    error("`end` needs the region's `start` and `duration`, in nanoseconds", 0)
  end
  local last = start + math.max(duration - 1, 0)
  local allocated = integer_in(fields, "allocated")
  self:account_for_bytes(allocated, sites)
  if self.log then
    self:add_logged_events(wanted, start, last)
  end
  self:sort(last)
  local iteration = { event = "iteration", time = last, start = start, duration = duration }
  iteration.ops = integer_in(fields, "ops") or 1
  iteration.allocated = allocated
  table.insert(self.events, iteration)
  return self.events, iteration
end

return Region
