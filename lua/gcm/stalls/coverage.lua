-- Which kinds of stall a recording cannot show, and how to record them.
local causes = require "gcm.causes"
local scheduler = require "gcm.scheduler"

local coverage = {}

local RECORD = "record as root with `gcm record --for stalls`"
local EVIDENCE =
  { "gc.pause", "gc.stall", "runtime.stop", "request", "iteration", "lock.wait", "thread.interval" }

---Whether the recording can show any kind of stall.
---@param m gcm.Metric
---@return boolean
---@return string? why_not
function coverage.shows_any(m)
  for _, event in ipairs(EVIDENCE) do
    if m:has(event) then
      return true
    end
  end
  for _, cause in ipairs(causes.of_stalls) do
    if cause.event and m:has(cause.event) then
      return true
    end
  end
  return false, "the trace has no pauses, requests, marks or scheduler events; " .. RECORD
end

---@param m gcm.Metric
---@return table<string, string> reasons by the cause that the recording cannot tell
function coverage.lacks(m)
  local shown, lacks = scheduler.coverage(m), {}
  if not m:has("gc.pause") and not m:has("gc.stall") then
    lacks.gc = "the trace has no GC events"
  end
  if not m:has("runtime.stop") and not m:has("gc.pause", "safepoint") then
    lacks.safepoint = "the trace has no safepoints or suspensions; a JVM logs them with -Xlog:safepoint"
  end
  local no_scheduler = "the trace has too few of the scheduler's events; " .. RECORD
  if not shown.waits then
    lacks.running, lacks.cpu_wait = no_scheduler, no_scheduler
  end
  if not shown.sleeps then
    lacks.io, lacks.stopped = no_scheduler, no_scheduler
  end
  if not shown.wakers then
    lacks.sleeping = no_scheduler
  end
  if not shown.waits then
    lacks.throttled = no_scheduler
  elseif not m:has("cgroup.cpu") then
    lacks.throttled = scheduler.NO_QUOTA .. "; any throttling is in stall.cpu_wait"
  end
  for _, cause in ipairs(causes.of_stalls) do
    if cause.event and not m:has(cause.event) then
      lacks[cause.name] = "the trace has no " .. cause.event
    end
  end
  return lacks
end

---For the `from` of a cause's sum.
---@param cause string
---@return function[]
function coverage.shows(cause)
  local function is_shown(m)
    local why_not = coverage.lacks(m)[cause]
    return not why_not, why_not
  end
  return { coverage.shows_any, is_shown }
end

---@param m gcm.Metric
---@return string? sentence nil if nothing of note is hidden
function coverage.note(m)
  local shown, hidden = scheduler.coverage(m), {}
  if not m:has("request") then
    table.insert(hidden, "slow requests")
  end
  if not shown.waits then
    table.insert(hidden, "waits for a CPU")
  end
  if not shown.sleeps then
    table.insert(hidden, "waits for a disk")
    table.insert(hidden, "a stopped process")
  end
  if not shown.wakers then
    table.insert(hidden, "which thread waited for which")
  elseif not m:has("cgroup.cpu") then
    table.insert(hidden, "throttling")
  end
  if not hidden[1] then
    return nil
  end
  local last = table.remove(hidden)
  local list = hidden[1] and table.concat(hidden, ", ") .. " or " .. last or last
  local estimates = shown.resolution and ", and its threads' states are estimates from /proc" or ""
  return ("This recording cannot show %s%s; to see more, %s."):format(list, estimates, RECORD)
end

return coverage
