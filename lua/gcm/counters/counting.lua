-- Opens counters on a meter, as far as the machine allows, and turns its readings into counts.
local refusal = require "gcm.counters.refusal"

local counting = {}

---A counter being counted. It has slots, or is taken from the usage, or is missing.
---@class gcm.CounterTally
---@field counter gcm.Counter
---@field slots integer[] of the meter, one per PMU
---@field from_usage? boolean
---@field user_only? boolean the kernel's part was left out for want of permission
---@field missing? string

---@param tally gcm.CounterTally
---@param pmu string|false
---@return gcm.KernelEvent?
local function event_on(tally, pmu)
  for _, event in ipairs(tally.counter.events) do
    if not event.cpus or event.pmu == pmu then
      local copy = {}
      for key, value in pairs(event) do
        copy[key] = value
      end
      copy.exclude_kernel, copy.exclude_hv =
        tally.user_only or copy.exclude_kernel, tally.user_only or copy.exclude_hv
      return copy
    end
  end
end

---Tries the next best way to count what the kernel refused.
---@param tally gcm.CounterTally
---@param code integer
---@param machine gcm.Machine
local function fall_back(tally, code, machine)
  local counter = tally.counter
  if refusal.is_denial(code) and not (tally.user_only or counter.modes_given or counter.needs_kernel) then
    tally.user_only = true
  elseif counter.usage and not counter.modes_given then
    tally.user_only, tally.from_usage = nil, true
  else
    tally.missing = refusal.explain(code, counter, machine)
  end
end

---Opens a group on one PMU, without the members that the kernel refuses.
---@param meter gcm.Meter
---@param group gcm.CounterTally[]
---@param pmu string|false
---@param machine gcm.Machine
local function open_on(meter, group, pmu, machine)
  while true do
    local members, events = {}, {}
    for _, tally in ipairs(group) do
      local event = not (tally.missing or tally.from_usage) and event_on(tally, pmu)
      if event then
        table.insert(members, tally)
        table.insert(events, event)
      end
    end
    if #members == 0 then
      return
    end
    local first, code, refused = meter:add(events)
    if first then
      for position, tally in ipairs(members) do
        table.insert(tally.slots, first + position - 1)
      end
      return
    end
    fall_back(members[refused], code, machine)
  end
end

---A group cannot span kinds of core, so it is opened once on each.
---@param group gcm.CounterTally[]
---@return (string|false)[]
local function core_pmus_of(group)
  local pmus, seen = {}, {}
  for _, tally in ipairs(group) do
    for _, event in ipairs(tally.counter.events) do
      if event.cpus and not seen[event.pmu] then
        seen[event.pmu] = true
        table.insert(pmus, event.pmu)
      end
    end
  end
  return #pmus > 0 and pmus or { false }
end

---@param meter gcm.Meter
---@param groups gcm.Counter[][]
---@param machine gcm.Machine
---@return gcm.CounterTally[]
function counting.open(meter, groups, machine)
  local tallies = {}
  for _, counters in ipairs(groups) do
    local group = {}
    for position, counter in ipairs(counters) do
      local from_usage = counter.usage and #counter.events == 0
      local missing = not from_usage and counter.unavailable or nil
      group[position] = { counter = counter, slots = {}, from_usage = from_usage, missing = missing }
      table.insert(tallies, group[position])
    end
    for _, pmu in ipairs(core_pmus_of(group)) do
      open_on(meter, group, pmu, machine)
    end
  end
  return tallies
end

---What was counted in a lap, scaled up if the counter had to take turns with others.
---@param meter gcm.Meter
---@param lap integer
---@param tally gcm.CounterTally
---@return integer? count nil if its turn never came
---@return number? share of the time that it counted, if not all
function counting.count(meter, lap, tally)
  local count, enabled, running = 0, 0, 0
  if tally.from_usage then
    for _, field in ipairs(tally.counter.usage) do
      count = count + meter:usage(lap, field)
    end
    return count
  end
  -- The PMUs of a hybrid CPU are all enabled throughout, and each runs while the thread is on its cores.
  for _, slot in ipairs(tally.slots) do
    local value, slot_enabled, slot_running = meter:reading(lap, slot)
    count, enabled, running = count + value, math.max(enabled, slot_enabled), running + slot_running
  end
  if running >= enabled or tally.counter.events[1].cpus and #tally.slots == 1 then
    return count
  elseif running == 0 then
    return nil
  end
  return math.floor(count * (enabled / running) + 0.5), running / enabled
end

return counting
