-- Puts OpenJ9's cycles together. A cycle has one or more increments, each inside a pause, and one
-- pause can hold increments of several cycles.
local cycles = {}

-- A log that has lost the ends of its cycles must not fill the memory.
local OPEN_LIMIT = 16

---@class gcm.J9Memory
---@field used? integer
---@field size? integer

---@class gcm.J9Increment
---@field cycle gcm.J9Cycle
---@field before table<string, gcm.J9Memory> by space, and for "heap"
---@field after table<string, gcm.J9Memory>
---@field duration? integer

---@class gcm.J9Cycle
---@field id string
---@field number integer
---@field name? string
---@field start? integer
---@field pauses integer
---@field pause integer
---@field longest_pause integer
---@field first? gcm.J9Increment
---@field last? gcm.J9Increment
---@field reason? string
---@field allocated? integer
---@field promoted? integer
---@field cpu_time? integer
---@field failed? boolean
---@field compacted? boolean
---@field has_ended? boolean

---@class gcm.J9Cycles
---@field open gcm.J9Cycle[]
---@field count integer
---@field emit gcm.Emit
local Cycles = {}
Cycles.__index = Cycles

local FIELDS = {
  start = "time",
  duration = "ns",
  number = "id",
  name = "text",
  reason = "text",
  concurrent = "boolean",
  pause = "ns",
  longest_pause = "ns",
  cpu_time = "ns",
  allocated = "bytes",
  promoted = "bytes",
  failed = "boolean",
  compacted = "boolean",
}

local SPACES = { "heap", "nursery", "eden", "tenure" }
---@type table<string, true>
cycles.is_space = {}
for _, space in ipairs(SPACES) do
  cycles.is_space[space] = true
  for _, figure in ipairs { "_before", "_after", "_size" } do
    FIELDS[space .. figure] = "bytes"
  end
end

---@param s gcm.Source
---@return gcm.J9Cycles
function cycles.new(s)
  return setmetatable({ open = {}, count = 0, emit = s:event("openj9.cycle", FIELDS) }, Cycles)
end

---The open cycle with this id. One that began before the log did is made up.
---@param id string?
---@return gcm.J9Cycle
function Cycles:get(id)
  for _, cycle in ipairs(self.open) do
    if cycle.id == id then
      return cycle
    end
  end
  if #self.open == OPEN_LIMIT then
    table.remove(self.open, 1)
  end
  self.count = self.count + 1
  local cycle = { id = id, number = self.count, pauses = 0, pause = 0, longest_pause = 0 }
  table.insert(self.open, cycle)
  return cycle
end

---@param cycle gcm.J9Cycle
---@param time integer?
function Cycles:publish(cycle, time)
  local concurrent = cycle.reason == "concurrent"
  local fields = {
    time = time,
    start = cycle.start,
    duration = time and cycle.start and time - cycle.start,
    number = cycle.number,
    name = cycle.name,
    reason = cycle.reason,
    concurrent = concurrent,
    pause = cycle.pause,
    longest_pause = cycle.longest_pause,
    cpu_time = cycle.cpu_time,
    allocated = cycle.allocated,
    promoted = cycle.promoted,
    failed = cycle.failed or false,
    compacted = cycle.compacted or false,
  }
  if cycle.pauses == 1 and time then
    fields.start, fields.duration = time - cycle.pause, cycle.pause
  end
  for _, space in ipairs(SPACES) do
    local before, after = cycle.first and cycle.first.before[space], cycle.last and cycle.last.after[space]
    fields[space .. "_before"] = before and before.used
    fields[space .. "_after"] = after and after.used
    fields[space .. "_size"] = after and after.size
  end
  self.emit(fields)
end

---Shares a pause among the cycles that it served. The last of them gets what the others leave.
---@param served {cycle: gcm.J9Cycle, duration: integer?}[]
---@param duration integer
function cycles.share(served, duration)
  for index, part in ipairs(served) do
    local cycle = part.cycle
    local share = index == #served and duration or math.min(part.duration or 0, duration)
    duration = duration - share
    cycle.pauses = cycle.pauses + 1
    cycle.pause = cycle.pause + share
    cycle.longest_pause = math.max(cycle.longest_pause, share)
  end
end

---@param time integer?
function Cycles:publish_ended(time)
  local still_open = {}
  for _, cycle in ipairs(self.open) do
    if cycle.has_ended then
      self:publish(cycle, time)
    else
      table.insert(still_open, cycle)
    end
  end
  self.open = still_open
end

return cycles
