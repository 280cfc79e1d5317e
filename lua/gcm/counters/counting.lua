-- Opens counters on a meter, as far as the machine allows, and turns its readings into counts.
local refusal = require "gcm.counters.refusal"

local counting = {}

---A counter being counted. It has slots, or is taken from the usage, or is missing.
---@class gcm.OpenCounter
---@field counter gcm.Counter
---@field slots integer[] of the meter, one per PMU
---@field from_usage? boolean
---@field user_only? boolean the kernel's part was left out for want of permission
---@field missing? string

---@param open gcm.OpenCounter
---@param pmu string|false
---@return gcm.KernelEvent?
local function event_on(open, pmu)
  for _, event in ipairs(open.counter.events) do
    if not event.cpus or event.pmu == pmu then
      local copy = {}
      for key, value in pairs(event) do
        copy[key] = value
      end
      copy.exclude_kernel, copy.exclude_hv =
        open.user_only or copy.exclude_kernel, open.user_only or copy.exclude_hv
      return copy
    end
  end
end

---Tries the next best way to count what the kernel refused.
---@param open gcm.OpenCounter
---@param code integer
---@param machine gcm.Machine
local function fall_back(open, code, machine)
  local counter = open.counter
  if refusal.is_denial(code) and not (open.user_only or counter.modes_given or counter.needs_kernel) then
    open.user_only = true
  elseif counter.usage and not counter.modes_given then
    open.user_only = nil
    open.from_usage = true
  else
    open.missing = refusal.explain(code, counter, machine)
  end
end

---Opens a group on one PMU, without the members that the kernel refuses.
---@param meter gcm.Meter
---@param group gcm.OpenCounter[]
---@param pmu string|false
---@param machine gcm.Machine
local function open_on(meter, group, pmu, machine)
  while true do
    local members, events = {}, {}
    for _, open in ipairs(group) do
      local event = not (open.missing or open.from_usage) and event_on(open, pmu)
      if event then
        table.insert(members, open)
        table.insert(events, event)
      end
    end
    if #members == 0 then
      return
    end
    local first, code, refused = meter:add(events)
    if first then
      for position, open in ipairs(members) do
        table.insert(open.slots, first + position - 1)
      end
      return
    end
    fall_back(members[refused], code, machine)
  end
end

---A group cannot span kinds of core, so it is opened once on each.
---@param group gcm.OpenCounter[]
---@return (string|false)[]
local function core_pmus_of(group)
  local pmus, seen = {}, {}
  for _, open in ipairs(group) do
    for _, event in ipairs(open.counter.events) do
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
---@return gcm.OpenCounter[]
function counting.open(meter, groups, machine)
  local opened = {}
  for _, counters in ipairs(groups) do
    local group = {}
    for position, counter in ipairs(counters) do
      local from_usage = counter.usage and #counter.events == 0
      local missing = not from_usage and counter.unavailable or nil
      group[position] = { counter = counter, slots = {}, from_usage = from_usage, missing = missing }
      table.insert(opened, group[position])
    end
    for _, pmu in ipairs(core_pmus_of(group)) do
      open_on(meter, group, pmu, machine)
    end
  end
  return opened
end

---What was counted in a measurement, scaled up if the counter had to take turns with others.
---@param meter gcm.Meter
---@param measurement integer
---@param open gcm.OpenCounter
---@return integer? count nil if its turn never came
---@return number? share of the time that it counted, if not all
function counting.count(meter, measurement, open)
  local count, enabled, running = 0, 0, 0
  if open.from_usage then
    for _, field in ipairs(open.counter.usage) do
      count = count + meter:usage(measurement, field)
    end
    return count
  end
  -- The PMUs of a hybrid CPU are all enabled throughout, and each runs while the thread is on its cores.
  for _, slot in ipairs(open.slots) do
    local value, slot_enabled, slot_running = meter:reading(measurement, slot)
    count, enabled, running = count + value, math.max(enabled, slot_enabled), running + slot_running
  end
  if running >= enabled or open.counter.events[1].cpus and #open.slots == 1 then
    return count
  elseif running == 0 then
    return nil
  end
  return math.floor(count * (enabled / running) + 0.5), running / enabled
end

return counting
