local gcm = require "gcm"
local scheduler = require "gcm.scheduler"

-- The thread, or the idle task, that held a CPU for the longest between two times.
local function holder_of(m, cpu, from, to)
  local best
  for _, holder in ipairs(cpu and m:states({ cpu = cpu, top = 1 }, from, to) or {}) do
    best = holder.tid and (not best or holder.duration > best.duration) and holder or best
  end
  return best
end

return gcm.metric("sched-latency", "How long runnable threads waited for a CPU, and behind whom", function(m)
  local WAITS = { state = "runnable", open = false }
  m:histogram("sched.latency", "ns", { help = "from runnable until running" })
    :observe("thread.interval", "duration", WAITS)

  local long = m:param("long", 1000000, "waits this long (ns) are always looked into, as are the longest yet")
  local worst = m:table("sched.worst", {
    columns = {
      "start:time",
      "duration:ns",
      "tid",
      "comm",
      "cpu",
      "after",
      "holder",
      "holder_tid",
      "held:ns",
    },
    sort = "duration",
    top = 10,
  })
  local longest = 0
  m:states()
  m:on("thread.interval", WAITS, function(e)
    local duration = e.duration
    if duration < long and duration * 4 < longest or not worst:admits(duration) then
      return
    end
    longest = math.max(longest, duration)
    local holder = holder_of(m, e.cpu, e.start, e.start + duration)
    worst:add {
      start = e.start,
      duration = duration,
      tid = e.tid,
      comm = e.comm,
      cpu = e.cpu,
      after = e.switch == "preempted" and "preemption" or "wakeup",
      holder = holder and (holder.state == "idle" and "(idle)" or holder.comm),
      holder_tid = holder and holder.tid,
      held = holder and holder.duration,
    }
  end)

  m:finish(function(scope)
    local coverage = scheduler.coverage(m)
    if not coverage.switches then
      local why = "the trace has no switches; " .. scheduler.RECORD_ALL
      m:missing("sched.latency", why)
      m:missing("sched.worst", why)
    elseif scope.total and not coverage.wakeups then
      m:note("sched.latency has only the waits after preemptions; for wakeups, " .. scheduler.RECORD_ALL)
    end
  end)
end)
