-- The iterations that a first pass has found, packed, since there can be hundreds of thousands.
local packed = require "gcm.native.packed"
local scopes = require "gcm.native.scopes"

---@class gcm.MarkedIteration
---@field start integer
---@field duration integer
---@field name string
---@field index integer
---@field ops? integer
---@field warmup? true
---@field pid? integer
---@field tid? integer

---@class gcm.Iterations
---@field list gcm.MarkedIteration[] in the order in which they ended
---@field order? integer[] their places in the list by their starts, if that is another order
---@field ordinals integer[] the number of each among those of its name and process, from 1
---@field warmup integer how many of each of those series are warm-up
local Iterations = {}
Iterations.__index = Iterations

local FIELDS = { "start", "duration", "name", "index", "ops", "warmup", "pid", "tid" }

---@param m gcm.Metric
---@return gcm.Iterations
function Iterations.gather(m)
  local self = setmetatable({ list = packed.new(), ordinals = packed.new(), warmup = 0 }, Iterations)
  local record, latest_start = {}, math.mininteger
  m:on_fields("iteration", FIELDS, function(start, duration, name, index, ops, warmup, pid, tid)
    if not (start and duration) then
      return
    end
    record.start, record.duration = start, duration
    record.name, record.index, record.ops, record.warmup = name, index, ops, warmup or nil
    record.pid, record.tid = pid, tid
    packed.append(self.list, record)
    if start < latest_start then
      self.order = self.order or {}
    end
    latest_start = start
  end)
  return self
end

---@return boolean
function Iterations:is_empty()
  return #self.list == 0
end

function Iterations:sort()
  local order, starts = {}, {}
  for place, iteration in ipairs(self.list) do
    order[place], starts[place] = place, iteration.start
  end
  table.sort(order, function(a, b)
    return starts[a] < starts[b] or (starts[a] == starts[b] and a < b)
  end)
  self.order = order
end

---Numbers the iterations, and makes them the scopes of the open recording.
---@param warmup integer
function Iterations:start(warmup)
  if self.order then
    self:sort()
  end
  self.warmup = warmup
  local counts = {}
  for place = 1, #self.list do
    local iteration = self.list[self.order and self.order[place] or place]
    local pid, name = iteration.pid or 0, iteration.name or ""
    local by_name = counts[pid] or {}
    counts[pid] = by_name
    by_name[name] = (by_name[name] or 0) + 1
    packed.append(self.ordinals, by_name[name])
    scopes.add_iteration(iteration.start, iteration.duration, iteration.pid, iteration.tid)
  end
end

---@param place integer in the order of their starts
---@return gcm.MarkedIteration
function Iterations:at(place)
  local iteration, ordinal = self.list[self.order and self.order[place] or place], self.ordinals[place]
  iteration.name = iteration.name or "iteration"
  iteration.index = iteration.index or ordinal - 1
  if ordinal <= self.warmup then
    iteration.warmup = true
  end
  return iteration
end

return Iterations
