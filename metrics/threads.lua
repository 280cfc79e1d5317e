local gcm = require "gcm"
local scheduler = require "gcm.scheduler"

local SWITCHED = { "voluntary", "preempted" }

return gcm.metric("threads", "Where every thread's time went", function(m)
  local with_open =
    m:param("open", false, "also count turns and waits whose start or end is not in the trace")
  local counted = with_open and { false, true } or false
  m:thread()

  local function label(row)
    local thread = m:thread(row.thread, "thread")
    row.tid, row.pid, row.comm = thread.tid, thread.pid, thread.comm
    return row.known > 0 and row
  end
  local threads =
    m:table("threads", { by = "thread", columns = { "tid", "pid", "comm" }, row = label, totals = true })
  threads
    :sum("known", "count", { hidden = true })
    :observe("thread.interval", 1, { state = { "~=", "unknown" } })

  -- `needs` is what the trace must show of the scheduler.
  local function column(name, unit, needs, help, where)
    local function is_shown()
      return not needs or scheduler.coverage(m)[needs],
        "the trace has no sched_switch; " .. scheduler.RECORD_ALL
    end
    threads
      :sum(name, unit, { from = { "thread.interval", is_shown }, help = help })
      :observe("thread.interval", unit == "ns" and "duration" or 1, where)
  end
  column("running", "ns", nil, "on a CPU", { state = "running", open = counted })
  column("runnable", "ns", "waits", "waiting for a CPU", { state = "runnable", open = counted })
  column("sleeping", "ns", "waits", "waiting for an event", { state = "sleeping", open = counted })
  column("io", "ns", "sleeps", "in uninterruptible sleep", { state = "io", open = counted })
  -- A stop counts even if it outlasts the trace: nothing else would show a process that never ran.
  column("stopped", "ns", "sleeps", "stopped by a signal, a debugger or a freezer", { state = "stopped" })
  local off_cpu = { state = { "~=", "running" }, switch = SWITCHED, open = counted }
  column("blocked", "ns", "switches", "off a CPU after a switch", off_cpu)
  column("switches", "count", "switches", "off a CPU", { state = "running", switch = SWITCHED })
  column(
    "preemptions",
    "count",
    "switches",
    "involuntary switches",
    { state = "running", switch = "preempted" }
  )
  column("unknown", "ns", nil, "in a state that the trace does not tell", { state = "unknown" })
  local uncounted = { state = { "~=", { "unknown", "stopped" } }, open = { "~=", counted } }
  column("open", "ns", nil, "in turns and waits that are left out above", uncounted)

  m:finish(function(scope)
    local limit = scheduler.coverage(m).limit
    if scope.total and limit and m:has("thread.interval") then
      m:note(limit)
    end
  end)
end)
