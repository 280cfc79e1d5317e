-- What the scheduler's metrics share.
local scheduler = {}

---What a recording shows of the scheduler.
---@class gcm.SchedulerCoverage
---@field switches boolean every switch
---@field waits boolean the time off a CPU: without it, running time is estimated from CPU samples
---@field sleeps boolean the kind of each sleep, and so `io` and `stopped`
---@field wakeups boolean the wait for a CPU after a sleep
---@field wakers boolean which thread ended a sleep
---@field resolution? integer in ns, where the states are estimated from readings of /proc
---@field limit? string what it leaves out, and how to get that

scheduler.RECORD_ALL = "record as root with `gcm record` or `perf sched record`"

local READING_INTERVAL = 10000000

---Final only in `flush` and `finish`.
---@param m gcm.Metric
---@return gcm.SchedulerCoverage
function scheduler.coverage(m)
  local tracepoints = m:has("sched:sched_switch")
  local switches = tracepoints or m:has("PERF_RECORD_SWITCH") or m:has("PERF_RECORD_SWITCH_CPU_WIDE")
  local wakers = m:has("sched:sched_waking") or m:has("sched:sched_wakeup")
  local readings = not tracepoints and m:has("proc.reading")
  local limit
  if readings then
    limit = "threads' states are estimates from /proc, read every 10 ms, which does not tell who woke a "
      .. "thread or who had its CPU"
  elseif not switches then
    limit = "the trace has no switches, so running time is an estimate from CPU samples"
  elseif not wakers then
    limit = "the trace has no wakeups, so a wait for a CPU after a sleep counts as part of the sleep"
  end
  return {
    switches = switches,
    waits = switches or readings,
    sleeps = tracepoints or readings,
    wakeups = wakers or readings,
    wakers = wakers,
    resolution = readings and READING_INTERVAL or nil,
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
