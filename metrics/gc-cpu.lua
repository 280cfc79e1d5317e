local gcm = require "gcm"
local scheduler = require "gcm.scheduler"
local tables = require "gcm.util.tables"

local COLUMNS = { "tid", "comm", "role" }
local TURN = { "tid", "start", "duration" }

return gcm.metric("gc-cpu", "CPU time that the collector used", function(m)
  -- A trace of all CPUs also shows the collectors of processes that are not its subject.
  local paused, ran, ran_in_pause = {}, {}, false
  local function is_subject(thread)
    return not thread.thread or paused[thread.local_pid] or paused.any or not next(paused)
  end
  local function has_threads()
    return tables.any(ran, is_subject)
  end
  local function is_traced()
    local why = m:has("thread.interval") and "the trace shows no thread of a collector running"
    return has_threads() or ran_in_pause, why or "the trace has no CPU samples or switches; use `gcm record`"
  end
  local function label(row)
    local thread = m:thread(row.tid, "tid") or {}
    row.comm, row.role = thread.comm, thread.role
    return (not thread.role or is_subject(thread)) and row
  end

  local cpu_time = m:sum("gc.cpu_time", "ns", { help = "of its threads, else as the runtime reports it" })
  local reported = m:sum("gc.cpu_time.reported", "ns", { help = "as the runtime reports it" })
  reported:observe("gc.collection", "cpu_time")
  local threads =
    m:table("gc.threads", { by = "tid", columns = COLUMNS, row = label, help = "the threads that collected" })
  local running = threads:sum("running", "ns", { from = is_traced })

  m:thread()
  m:on_fields("thread.interval", TURN, { state = "running" }, function(tid, start, duration)
    local thread = m:thread(tid, "tid")
    if thread and thread.role then
      if not thread.has_run then
        thread.has_run = true
        table.insert(ran, thread)
      end
      running:add_span(start, duration, tid)
    end
  end)

  -- An application thread that collects counts during its pauses only.
  m:states()
  local has_states = false
  local skip_below
  m:on("thread.name", function()
    has_states = true
    skip_below(0)
  end)
  skip_below = m:on_longer("gc.pause", nil, function(e)
    paused[e.pid or "any"] = true
    if not has_states and not m:has("thread.interval") then
      skip_below(math.maxinteger) -- A log has many pauses, and no threads.
    elseif has_states and e.start and not (m:thread(e.tid) or {}).role then
      for _, state in ipairs(m:states({ e.tid }, e.start, e.start + e.duration)) do
        if state.state == "running" then
          ran_in_pause = true
          running:add_span(state.start, state.duration, state.tid)
        end
      end
    end
  end)

  m:finish(function(scope)
    local traced, why = is_traced()
    -- Without threads of its own, a collector may also work outside pauses, as Go's does.
    if not has_threads() and m:has("gc.collection", "cpu_time") then
      return cpu_time:add(reported:value() or 0)
    elseif not traced then
      return m:missing("gc.cpu_time", why)
    end
    cpu_time:add(0)
    for _, row in ipairs(threads:rows()) do
      cpu_time:add(row.running)
    end
    if scope.total and not scheduler.coverage(m).switches then
      m:note("gc.cpu_time is an estimate, since the trace has no switches")
    elseif scope.total and not has_threads() then
      m:note("gc.cpu_time is of the pausing thread during pauses: the trace names no other collector thread")
    end
  end)
end)
