-- The latest samples of page faults and other counters, to be summed over a pause.

---@class gcm.why.Samples
---@field package count integer of all samples so far; the arrays are rings
---@field package times integer[]
---@field package tids integer[]
---@field package counters string[]
---@field package periods integer[]
---@field package names table<string, string|false> without modifiers; false for a clock
local Samples = {}
Samples.__index = Samples

local KEPT = 65536

---@param counter string such as "page-faults:u" or "cpu_core/cycles/"
---@return string|false
local function plain_name(counter)
  local name = counter:match("^[%w_]+/([%w%-_]+)[/,]") or counter:match("^[^:/]*")
  return name == "faults" and "page-faults" or not name:find("clock") and name
end

---@param m gcm.Metric
---@return gcm.why.Samples
function Samples.follow(m)
  local times, tids, counters, periods, names = {}, {}, {}, {}, {}
  local self = { times = times, tids = tids, counters = counters, periods = periods, names = names }
  self.count = 0
  m:on("counter.sample", function(e)
    local counter = e.counter
    if names[counter] == nil then
      names[counter] = plain_name(counter)
    end
    if names[counter] and e.time then
      local slot = self.count % KEPT + 1
      self.count = self.count + 1
      times[slot], tids[slot], counters[slot], periods[slot] = e.time, e.tid, names[counter], e.period
    end
  end)
  return setmetatable(self, Samples)
end

---Each counter's sum over some threads; empty if the samples of that time are gone.
---@param states gcm.ThreadState[] of those threads
---@param from integer
---@param to integer
---@return table<string, integer>
function Samples:sum(states, from, to)
  local sums, wanted = {}, {}
  for _, state in ipairs(states) do
    wanted[state.local_tid or state.tid] = true
  end
  for _, name in pairs(self.names) do
    if name and next(wanted) then
      sums[name] = 0
    end
  end
  for index = self.count - 1, math.max(0, self.count - KEPT), -1 do
    local slot = index % KEPT + 1
    if self.times[slot] < from then
      return sums
    elseif self.times[slot] < to and wanted[self.tids[slot]] then
      sums[self.counters[slot]] = sums[self.counters[slot]] + (self.periods[slot] or 0)
    end
  end
  return self.count > KEPT and {} or sums
end

return Samples
