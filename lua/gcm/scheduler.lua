-- What the scheduler's metrics share.
local scheduler = {}

---What a recording shows of the scheduler.
---@class gcm.SchedulerCoverage
---@field switches boolean every switch: without them, running time is estimated from CPU samples
---@field sleeps boolean the kind of each sleep, and so `io` and `stopped`
---@field wakeups boolean the wait for a CPU after a sleep
---@field limit? string what it leaves out, and how to get that

scheduler.RECORD_ALL = "record as root with `gcm record` or `perf sched record`"

---Final only in `flush` and `finish`.
---@param m gcm.Metric
---@return gcm.SchedulerCoverage
function scheduler.coverage(m)
  local sleeps = m:has("sched:sched_switch")
  local switches = sleeps or m:has("PERF_RECORD_SWITCH") or m:has("PERF_RECORD_SWITCH_CPU_WIDE")
  local wakeups = m:has("sched:sched_waking") or m:has("sched:sched_wakeup")
  local limit
  if not switches then
    limit = "the trace has no switches, so running time is an estimate from CPU samples"
  elseif not wakeups then
    limit = "the trace has no wakeups, so a wait for a CPU after a sleep counts as part of the sleep"
  end
  return {
    switches = switches,
    sleeps = sleeps,
    wakeups = wakeups,
    limit = limit and limit .. "; " .. scheduler.RECORD_ALL,
  }
end

scheduler.basis = scheduler.coverage -- Released scripts use this name.

---A thread or process for people: "backup (812)".
---@param comm string?
---@param id integer?
---@return string
function scheduler.label(comm, id)
  return id and ("%s (%d)"):format(comm or "?", id) or comm or "?"
end

return scheduler
