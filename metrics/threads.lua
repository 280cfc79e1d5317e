local gcm = require "gcm"
local scheduler = require "gcm.scheduler"

local SWITCHED = { "voluntary", "preempted" }
local NO_SWITCHES = "the trace has no sched_switch; " .. scheduler.RECORD_ALL

return gcm.metric("threads", "Where every thread's time went", function(m)
  local with_open = m:param("open", false, "also count turns and waits that the trace shows in part")
  local counted = with_open and { false, true } or false
  m:thread()
  local function label(row)
    local thread = m:thread(row.thread, "thread")
    row.tid, row.pid, row.comm = thread.tid, thread.pid, thread.comm
    return row.known_intervals > 0 and row
  end
  local columns, about = { "tid", "pid", "comm" }, "each thread's time by state"
  local t = m:table("threads", { by = "thread", columns = columns, row = label, totals = true, help = about })
  local known = t:sum("known", "ns", { count = "known_intervals", hidden = true })
  known:observe("thread.interval", "duration", { state = { "~=", "unknown" } })

  -- `needs` is what the trace must show of the scheduler.
  local function column(name, unit, help, where, needs)
    local function is_shown()
      return not needs or scheduler.coverage(m)[needs], NO_SWITCHES
    end
    local sum = t:sum(name, unit, { from = { "thread.interval", is_shown }, help = help })
    sum:observe("thread.interval", unit == "ns" and "duration" or 1, where)
  end
  column("running", "ns", "on a CPU", { state = "running", open = counted })
  column("runnable", "ns", "waiting for a CPU", { state = "runnable", open = counted }, "waits")
  column("sleeping", "ns", "waiting for an event", { state = "sleeping", open = counted }, "waits")
  column("io", "ns", "in uninterruptible sleep", { state = "io", open = counted }, "sleeps")
  -- A stop counts even if it outlasts the trace, since nothing else shows a process that never ran.
  column("stopped", "ns", "stopped by a signal or a debugger", { state = "stopped" }, "sleeps")
  local off_cpu = { state = { "~=", "running" }, switch = SWITCHED, open = counted }
  column("blocked", "ns", "off a CPU after a switch", off_cpu, "switches")
  column("switches", "count", "turns that ended", { state = "running", switch = SWITCHED }, "switches")
  column("preemptions", "count", "turns cut short", { state = "running", switch = "preempted" }, "switches")
  column("unknown", "ns", "in a state that the trace does not tell", { state = "unknown" })
  local in_part = { state = { "~=", { "unknown", "stopped" } }, open = { "~=", counted } }
  column("open", "ns", "in turns and waits that the trace shows in part", in_part)

  m:finish(function(scope)
    local limit = scheduler.coverage(m).limit
    if scope.total and limit and m:has("thread.interval") then
      m:note(limit)
    end
  end)
end)
