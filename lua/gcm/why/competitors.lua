-- Who had the CPU while the collector waited for it.

---@alias gcm.why.CompetitorKind "collector"|"sibling"|"neighbour"|"crowd"|"idle"|"unknown"

---@class gcm.why.Competitor
---@field kind gcm.why.CompetitorKind a sibling is another thread of the collector's process
---@field comm? string
---@field pid? integer of a neighbour; its tid where the trace has no pids
---@field time number

---@class gcm.why.ContestedWait: gcm.why.Wait
---@field competitors gcm.why.Competitor[] shared among the waits of a pause
---@field times integer[] for how long each had the CPU; they add up to the wait

local competitors = {}

-- How many of the threads that had the CPU during one wait are told apart.
local NAMED = 4

---Gives one Competitor for all holders that the findings do not tell apart.
---@param states gcm.ThreadState[] of the collector's threads
---@return fun(holder: gcm.ThreadState, before: gcm.why.Competitor?): gcm.why.Competitor
local function classifier(states)
  local known, by_tid, pid = {}, {}, nil
  local function competitor(kind, comm, process)
    local key = comm and ("%s %s %s"):format(kind, process, comm) or process or kind
    known[key] = known[key] or { kind = kind, comm = comm, pid = process, time = 0 }
    return known[key]
  end
  for _, state in ipairs(states) do
    by_tid[state.tid], pid = competitor("collector"), state.pid or pid
  end
  return function(holder, before)
    local tid = holder.tid
    if holder.state ~= "running" then
      return competitor(holder.state)
    elseif not tid then
      -- The threads that are not named are taken to be the collector's if the last named one is.
      return before and before.kind == "collector" and before or competitor("crowd")
    elseif not by_tid[tid] then
      by_tid[tid] = pid and holder.pid == pid and competitor("sibling", holder.comm)
        or competitor("neighbour", holder.comm, holder.pid or tid)
    end
    return by_tid[tid]
  end
end

---Gives each wait its competitors, which must be done while the history still holds them.
---@param m gcm.Metric
---@param waits gcm.why.Wait[]
---@param states gcm.ThreadState[] of the collector's threads
---@return gcm.why.ContestedWait[]
function competitors.find(m, waits, states)
  ---@cast waits gcm.why.ContestedWait[]
  local classify, which = waits[1] and classifier(states), { top = NAMED }
  for _, wait in ipairs(waits) do
    local found, times = {}, {}
    which.cpu = wait.cpu or -1
    for i, holder in ipairs(m:states(which, wait.start, wait.start + wait.duration)) do
      found[i], times[i] = classify(holder, found[i - 1]), holder.duration
    end
    wait.competitors, wait.times = found, times
  end
  return waits
end

-- While a cgroup is throttled on a CPU, none of its threads runs there.
local INSIDE = { collector = true, sibling = true }

---Divides the pause's time in these waits between the quota and the competitors.
---@param waits gcm.why.ContestedWait[]
---@param quota gcm.why.Quota
---@param pid integer?
---@return number throttled
---@return gcm.why.Competitor[] competitors the greatest first
function competitors.blame(waits, quota, pid)
  local throttled, list = 0, {}
  for _, wait in ipairs(waits) do
    local outside, scale = 0, wait.weight / wait.duration
    for i, competitor in ipairs(wait.competitors) do
      outside = outside + (INSIDE[competitor.kind] and 0 or wait.times[i])
    end
    local held_back = math.min(outside, quota:throttled(pid, wait.start, wait.start + wait.duration))
    throttled = throttled + held_back * scale
    for i, competitor in ipairs(wait.competitors) do
      local time = wait.times[i] * scale * (INSIDE[competitor.kind] and 1 or 1 - held_back / outside)
      if competitor.time == 0 and time > 0 then
        table.insert(list, competitor)
      end
      competitor.time = competitor.time + time
    end
  end
  table.sort(list, function(a, b)
    return a.time > b.time
  end)
  return throttled, list
end

---@param competitor gcm.why.Competitor
---@return string? name nil if the trace cannot tell
function competitors.name(competitor)
  if competitor.kind == "neighbour" then
    return ("`%s` (pid %d)"):format(competitor.comm or "?", competitor.pid)
  elseif competitor.kind == "sibling" then
    return ("`%s` of the same process"):format(competitor.comm or "?")
  end
  return ({
    collector = "the collector's other threads",
    crowd = "a crowd of other threads",
    idle = "an idle CPU",
  })[competitor.kind]
end

return competitors
