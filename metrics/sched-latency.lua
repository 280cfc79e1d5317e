local gcm = require "gcm"
local scheduler = require "gcm.scheduler"

local WAITS = { state = "runnable", open = false }
local COLUMNS =
  { "start:time", "duration:ns", "tid", "comm", "cpu", "after", "holder", "holder_tid", "held:ns" }
local WORST = { columns = COLUMNS, sort = "duration", top = 10, help = "the longest, with who had the CPU" }

return gcm.metric("sched-latency", "How long runnable threads waited for a CPU, and behind whom", function(m)
  m:needs(scheduler.has_switches)
  m:histogram("sched.latency", "ns", { from = scheduler.has_switches, help = "from runnable until running" })
    :observe("thread.interval", "duration", WAITS)
  local long = m:param("long", 1000000, "waits this long (ns) are always looked into, as are the longest yet")
  local worst = m:table("sched.worst", WORST)

  scheduler.longest_waits(m, worst, long, function(wait, holder)
    wait.after = wait.switch == "preempted" and "preemption" or "wakeup"
    if holder then
      wait.holder = holder.state == "idle" and "(idle)" or holder.comm
      wait.holder_tid, wait.held = holder.tid, holder.duration
    end
    worst:add(wait)
  end)

  m:finish(function(scope)
    local coverage = scheduler.coverage(m)
    if scope.total and coverage.switches and not coverage.wakers then
      m:note("sched.latency has only the waits after preemptions; for wakeups, " .. scheduler.RECORD_ALL)
    end
  end)
end)
