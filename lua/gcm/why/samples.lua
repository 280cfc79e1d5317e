-- The samples of page faults and other counters, summed over a pause.

---@class gcm.why.Samples
---@field package m gcm.Metric
---@field package names table<string, string|false> without modifiers; false for a clock
local Samples = {}
Samples.__index = Samples

---@param counter string such as "page-faults:u" or "cpu_core/cycles/"
---@return string|false
local function plain_name(counter)
  local name = counter:match("^[%w_]+/([%w%-_]+)[/,]") or counter:match("^[^:/]*")
  return name == "faults" and "page-faults" or not name:find("clock") and name
end

---@param m gcm.Metric
---@return gcm.why.Samples
function Samples.follow(m)
  local names = {}
  m:samples()
  m:on_fields("counter.sample", { "counter" }, function(counter)
    if names[counter] == nil then
      names[counter] = plain_name(counter)
    end
  end)
  return setmetatable({ m = m, names = names }, Samples)
end

---Each counter's sum over some threads; empty if the samples of that time are gone.
---@param states gcm.ThreadState[] of those threads
---@param from integer
---@param to integer
---@return table<string, integer>
function Samples:sum(states, from, to)
  local tids, sums = {}, {}
  for _, state in ipairs(states) do
    local tid = state.local_tid or state.tid
    if tid ~= tids[#tids] then
      tids[#tids + 1] = tid
    end
  end
  local samples, complete = self.m:samples(from, to, tids)
  if not complete or not tids[1] then
    return sums
  end
  for _, name in pairs(self.names) do
    if name then
      sums[name] = 0
    end
  end
  for _, sample in ipairs(samples) do
    local name = self.names[sample.counter]
    if name then
      sums[name] = sums[name] + (sample.period or 0)
    end
  end
  return sums
end

return Samples
