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

scheduler.NO_QUOTA = "the trace has no readings of cpu.stat; `gcm record` takes them, but before "
  .. "Linux 6.6 it cannot see a quota above its container"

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

---For `from` and `m:needs`.
---@param m gcm.Metric
---@return boolean
---@return string why_not
function scheduler.has_switches(m)
  return scheduler.coverage(m).switches, "the trace has no switches; " .. scheduler.RECORD_ALL
end

---Labels for the threads of `m:thread`. They are asked for at every switch, so those of named threads are
---kept until any thread gets a name.
---@param m gcm.Metric
---@return table<"thread"|"process"|"waker", fun(thread: any): string> labels `waker` takes a tid
function scheduler.labels(m)
  local labels, first_names = {}, {}
  local threads, processes, wakers = {}, {}, {}
  m:on("thread.name", function()
    threads, processes, wakers = {}, {}, {}
  end)

  function labels.thread(thread)
    local label = threads[thread] or scheduler.label(thread.comm, thread.tid)
    threads[thread] = thread.comm and label
    return label
  end
  -- A main thread may sleep throughout. Its process then keeps the first name that it was given.
  function labels.process(thread)
    if processes[thread] then
      return processes[thread]
    end
    local main = thread.pid and (m:thread(thread.pid, "tid") or m:thread(thread.local_pid))
    if main and main.comm then
      processes[thread] = labels.thread(main)
      return processes[thread]
    elseif not thread.pid then
      return thread.comm or "?"
    end
    first_names[thread.pid] = first_names[thread.pid] or scheduler.label(thread.comm, thread.pid)
    return first_names[thread.pid]
  end
  function labels.waker(tid)
    if wakers[tid] then
      return wakers[tid]
    end
    local waker = m:thread(tid, "tid")
    if not waker then
      return "woken by an interrupt"
    end
    local label = "woken by " .. labels.thread(waker)
    wakers[tid] = waker.comm and label
    return label
  end
  return labels
end

---The thread, or the idle task, that held a CPU for the longest part of a wait.
---@param m gcm.Metric
---@param wait {cpu: integer?, start: integer, duration: integer}
---@return gcm.ThreadState?
local function holder_during(m, wait)
  local best
  local holders = m:states({ cpu = wait.cpu or -1, top = 1 }, wait.start, wait.start + wait.duration)
  for _, holder in ipairs(holders) do
    if holder.tid and (not best or holder.duration > best.duration) then
      best = holder
    end
  end
  return best
end

-- A table admits any number of rows that are as long as its last, but shows only the first.
local MOST_TIES = 10

---Calls `report` for the waits for a CPU that `rows` admits, with who had that CPU. In a growing run
---queue every wait is the longest yet, and looking into each would take time by the square of its
---length. So they are held back for a quarter of their duration, and the longest go first.
---@param m gcm.Metric
---@param rows gcm.Table sorted by duration
---@param long integer a shorter wait is passed over if it is under a quarter of the longest
---@param report fun(wait: table, holder: gcm.ThreadState?)
function scheduler.longest_waits(m, rows, long, report)
  m:states()
  local held, due, longest = {}, math.maxinteger, 0
  local function release()
    table.sort(held, function(a, b)
      return a.duration > b.duration
        or a.duration == b.duration and (a.start < b.start or a.start == b.start and a.tid < b.tid)
    end)
    local ties = 0
    for index, wait in ipairs(held) do
      ties = index > 1 and wait.duration == held[index - 1].duration and ties + 1 or 0
      m:at { time = wait.start, pid = wait.pid, tid = wait.tid }
      if rows:admits(wait.duration) then
        report(wait, ties < MOST_TIES and holder_during(m, wait) or nil)
      end
    end
    held, due = {}, math.maxinteger
  end
  local skip_below
  skip_below = m:on_longer("thread.interval", { state = "runnable", open = false }, function(e)
    local duration, is_admitted, least = e.duration, false, nil
    if duration >= long or duration * 4 >= longest then
      is_admitted, least = rows:admits(duration)
    end
    if is_admitted then
      longest = math.max(longest, duration)
      due = math.min(due, e.time + duration // 4)
      held[#held + 1] = {
        start = e.start,
        duration = duration,
        pid = e.pid,
        tid = e.tid,
        comm = e.comm,
        cpu = e.cpu,
        switch = e.switch,
      }
    end
    if held[1] and e.time >= due then
      release()
    end
    if held[1] then
      skip_below(0) -- Any wait tells whether these are due.
    else
      skip_below(least or math.floor(math.max(0, math.min(long, longest // 4))))
    end
  end)
  m:flush(release)
  m:finish(function()
    release()
    skip_below(0) -- Each interval of `gcm watch` has its own longest waits.
  end)
end

return scheduler
