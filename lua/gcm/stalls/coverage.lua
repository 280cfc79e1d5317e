-- Which kinds of stall a recording cannot show, and how to record them.
local causes = require "gcm.causes"
local scheduler = require "gcm.scheduler"

local coverage = {}

local RECORD = "record as root with `gcm record --for stalls`"
local EVIDENCE =
  { "gc.pause", "gc.stall", "runtime.stop", "request", "iteration", "lock.wait", "thread.interval" }

---@param m gcm.Metric
---@return string? why nil if the recording can show some kind of stall
function coverage.lacks_all(m)
  for _, event in ipairs(EVIDENCE) do
    if m:has(event) then
      return nil
    end
  end
  for _, cause in ipairs(causes.of_stalls) do
    if cause.event and m:has(cause.event) then
      return nil
    end
  end
  return "the trace has no pauses, requests, marks or scheduler events; " .. RECORD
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
  if not shown.waits or not m:has("cgroup.cpu") then
    lacks.throttled = "it takes the scheduler's events and readings of cpu.stat, which `gcm record` has"
  end
  for _, cause in ipairs(causes.of_stalls) do
    if cause.event and not m:has(cause.event) then
      lacks[cause.name] = "the trace has no " .. cause.event
    end
  end
  return lacks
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
  return ("This recording cannot show %s; to see more, %s."):format(list, RECORD)
end

return coverage
