-- Who had the CPU while the collector waited for it.

---@alias gcm.why.RivalKind "collector"|"sibling"|"neighbour"|"crowd"|"idle"|"unknown"

---@class gcm.why.Rival
---@field kind gcm.why.RivalKind a sibling is another thread of the collector's process
---@field comm? string
---@field pid? integer of a neighbour; its tid where the trace has no pids
---@field time number

---@class gcm.why.ContestedWait: gcm.why.Wait
---@field rivals gcm.why.Rival[] their times add up to the wait

local rivals = {}

-- How many of the threads that had the CPU during one wait are told apart.
local NAMED = 8

---@param turn gcm.ThreadState
---@param collectors table<integer, true>
---@param pid integer?
---@return gcm.why.Rival
local function rival_of(turn, collectors, pid)
  if turn.state ~= "running" then
    return { kind = turn.state == "idle" and "idle" or "unknown", time = turn.duration }
  elseif not turn.tid then
    return { kind = "crowd", time = turn.duration }
  elseif collectors[turn.tid] then
    return { kind = "collector", time = turn.duration }
  elseif pid and turn.pid == pid then
    return { kind = "sibling", comm = turn.comm, time = turn.duration }
  end
  return { kind = "neighbour", comm = turn.comm, pid = turn.pid or turn.tid, time = turn.duration }
end

---Gives each wait its rivals, which must be done while the history still holds them.
---@param m gcm.Metric
---@param waits gcm.why.Wait[]
---@param states gcm.ThreadState[] of the collector's threads
---@return gcm.why.ContestedWait[]
function rivals.find(m, waits, states)
  ---@cast waits gcm.why.ContestedWait[]
  local collectors, pid = {}, nil
  for _, state in ipairs(states) do
    collectors[state.tid], pid = true, state.pid or pid
  end
  for _, wait in ipairs(waits) do
    local which, found = wait.cpu and { cpu = wait.cpu, top = NAMED }, {}
    for i, holder in ipairs(which and m:states(which, wait.start, wait.start + wait.duration) or {}) do
      found[i] = rival_of(holder, collectors, pid)
      -- The threads that are not named are taken to be like the last one that is.
      if found[i].kind == "crowd" and found[i - 1].kind == "collector" then
        found[i].kind = "collector"
      end
    end
    wait.rivals = found[1] and found or { { kind = "unknown", time = wait.duration } }
  end
  return waits
end

---While a cgroup is throttled on a CPU, none of its threads runs there.
---@param rival gcm.why.Rival
local function is_outside(rival)
  return rival.kind ~= "collector" and rival.kind ~= "sibling"
end

---Divides the pause's time in these waits between the quota and the rivals.
---@param waits gcm.why.ContestedWait[]
---@param quota gcm.why.Quota
---@param pid integer?
---@return number throttled
---@return gcm.why.Rival[] rivals the greatest first
function rivals.blame(waits, quota, pid)
  local throttled, list, by_key = 0, {}, {}
  for _, wait in ipairs(waits) do
    local outside, scale = 0, wait.weight / wait.duration
    for _, rival in ipairs(wait.rivals) do
      outside = outside + (is_outside(rival) and rival.time or 0)
    end
    local held_back = math.min(outside, quota:throttled(pid, wait.start, wait.start + wait.duration))
    throttled = throttled + held_back * scale
    for _, rival in ipairs(wait.rivals) do
      local time = rival.time * scale * (is_outside(rival) and 1 - held_back / outside or 1)
      local key = ("%s %s %s"):format(rival.kind, rival.pid, rival.comm)
      if not by_key[key] and time > 0 then
        by_key[key] = { kind = rival.kind, comm = rival.comm, pid = rival.pid, time = time }
        table.insert(list, by_key[key])
      elseif time > 0 then
        by_key[key].time = by_key[key].time + time
      end
    end
  end
  table.sort(list, function(a, b)
    return a.time > b.time
  end)
  return throttled, list
end

---@param rival gcm.why.Rival
---@return string? name nil if the trace cannot tell
function rivals.name(rival)
  if rival.kind == "neighbour" then
    return ("`%s` (pid %d)"):format(rival.comm or "?", rival.pid)
  elseif rival.kind == "sibling" then
    return ("`%s` of the same process"):format(rival.comm or "?")
  end
  return ({
    collector = "the collector's other threads",
    crowd = "a crowd of other threads",
    idle = "an idle CPU",
  })[rival.kind]
end

return rivals
