-- Shares out each instant of a pause among the collector's threads that are not asleep.
local tables = require "gcm.util.tables"

---Nanoseconds of one pause, which add up to it.
---@class gcm.why.Parts
---@field running integer
---@field cpu_wait integer
---@field throttled integer
---@field io integer
---@field stopped integer
---@field suspending integer
---@field unknown integer
---@field safepoint? integer before the pause, and not among them

---One thread's wait for a CPU, and the part of the pause that it accounts for.
---@class gcm.why.Wait
---@field start integer
---@field duration integer
---@field cpu? integer
---@field weight number

local PART_OF_STATE = { running = "running", runnable = "cpu_wait", io = "io", stopped = "stopped" }

---@param states gcm.ThreadState[]
---@param edges integer[] times to measure at, besides those at which a state changes
---@return table<integer, number> share from the first edge to each, what one awake thread was given
---@return table<integer, integer> asleep from the first edge to each, the time in which none was awake
local function accumulate(states, edges)
  local changes = {}
  for _, edge in ipairs(edges) do
    changes[edge] = 0
  end
  for _, state in ipairs(states) do
    if PART_OF_STATE[state.state] then
      local from, to = state.start, state.start + state.duration
      changes[from] = (changes[from] or 0) + 1
      changes[to] = (changes[to] or 0) - 1
    end
  end
  local times = tables.sorted_keys(changes)

  local share, asleep, awake = { [times[1]] = 0 }, { [times[1]] = 0 }, 0
  for i = 2, #times do
    local from, to = times[i - 1], times[i]
    awake = awake + changes[from]
    share[to] = share[from] + (awake > 0 and (to - from) / awake or 0)
    asleep[to] = asleep[from] + (awake > 0 and 0 or to - from)
  end
  return share, asleep
end

local ORDER = { "running", "cpu_wait", "io", "stopped", "suspending", "unknown" }

---Rounds the parts; the largest takes up the difference.
---@param parts table<string, number>
---@param total integer
local function make_whole(parts, total)
  local largest = ORDER[1]
  for _, name in ipairs(ORDER) do
    parts[name] = math.floor(parts[name] + 0.5)
    total = total - parts[name]
    largest = parts[name] > parts[largest] and name or largest
  end
  parts[largest] = parts[largest] + total
end

---While the application is being halted, the collector spins or sleeps: both are `suspending`.
---@param states gcm.ThreadState[] of the collector's threads during the pause
---@param start integer
---@param duration integer
---@param suspension integer?
---@return gcm.why.Parts parts with all waits for a CPU in `cpu_wait`
---@return gcm.why.Wait[] waits
return function(states, start, duration, suspension)
  local halted, finish = start + math.max(0, math.min(suspension or 0, duration)), start + duration
  local share, asleep = accumulate(states, { start, halted, finish })
  local parts = { running = 0, cpu_wait = 0, throttled = 0, io = 0, stopped = 0 }
  parts.suspending, parts.unknown = asleep[halted], asleep[finish] - asleep[halted]

  local waits = {}
  for _, state in ipairs(states) do
    local part, from, to = PART_OF_STATE[state.state], state.start, state.start + state.duration
    if part == "running" and from < halted then
      local spun_until = math.min(to, halted)
      parts.suspending = parts.suspending + share[spun_until] - share[from]
      from = spun_until
    end
    if part then
      parts[part] = parts[part] + share[to] - share[from]
    end
    if part == "cpu_wait" then
      local weight = share[to] - share[from]
      waits[#waits + 1] = { start = from, duration = state.duration, cpu = state.cpu, weight = weight }
    end
  end
  make_whole(parts, duration)
  return parts, waits
end
