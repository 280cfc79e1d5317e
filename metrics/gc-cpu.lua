local gcm = require "gcm"
local scheduler = require "gcm.scheduler"

return gcm.metric("gc-cpu", "CPU time that the collector used", function(m)
  local cpu_time = m:sum("gc.cpu_time", "ns")
  local reported = m:sum("gc.cpu_time.reported", "ns", { hidden = true })
  reported:observe("gc.collection", "cpu_time")
  local of_threads = m:sum("gc.cpu_time.threads", "ns", { by = "tid", hidden = true })
  local in_pauses = m:sum("gc.cpu_time.pauses", "ns", { hidden = true })

  local dedicated, header_tid, process_of, paused = {}, {}, {}, {}
  m:on("thread.name", function(e)
    header_tid[e.tid], process_of[e.local_tid or e.tid] = e.local_tid, e.local_pid or e.pid
  end)
  m:on("gc.thread", function(e)
    dedicated[e.tid or false] = "named"
  end)
  m:on("thread.interval", { state = "running" }, function(e)
    local tid = header_tid[e.tid] or e.tid
    if dedicated[tid] then
      dedicated[tid] = "ran"
      of_threads:add_span(e.start, e.duration, tid)
    end
  end)

  -- An application thread that collects counts during its pauses only.
  local ran_in_pause = false
  m:states()
  m:on("gc.pause", function(e)
    paused[e.pid or "any"] = true
    if not e.start or dedicated[e.tid] then
      return
    end
    for _, state in ipairs(m:states({ e.tid }, e.start, e.start + e.duration)) do
      if state.state == "running" then
        ran_in_pause = true
        in_pauses:add_span(state.start, state.duration)
      end
    end
  end)

  -- A trace of all CPUs also shows the collectors of processes that are not its subject.
  local function counts(tid)
    return paused[process_of[tid]] or paused.any or not next(paused) or not next(process_of)
  end

  m:finish(function(scope)
    local has_threads, measured = false, in_pauses:value() or 0
    for tid, seen in pairs(dedicated) do
      has_threads = has_threads or seen == "ran" and counts(tid)
    end
    for _, row in ipairs(of_threads:rows()) do
      measured = measured + (counts(row.tid) and row.total or 0)
    end
    -- Without threads of its own, a collector may also work outside pauses, as Go's does.
    if not has_threads and m:has("gc.collection", "cpu_time") then
      cpu_time:add(reported:value() or 0)
    elseif has_threads or ran_in_pause then
      cpu_time:add(measured)
      if scope.total and not scheduler.basis(m).switches then
        m:note("gc.cpu_time is an estimate from CPU samples")
      elseif scope.total and not has_threads then
        m:note(
          "gc.cpu_time is of the pausing thread during pauses: the trace names no other collector thread"
        )
      end
    elseif m:has("thread.interval") then
      m:missing("gc.cpu_time", "the trace shows no thread of a collector running")
    else
      m:missing("gc.cpu_time", "the trace has no CPU samples or scheduler events; record with `gcm record`")
    end
  end)
end)
