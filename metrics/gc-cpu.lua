local gcm = require "gcm"
local scheduler = require "gcm.scheduler"

return gcm.metric("gc-cpu", "CPU time that the collector used", function(m)
  local cpu_time = m:sum("gc.cpu_time", "ns", { help = "measured by the kernel, else by the runtime" })
  local reported = m:sum("gc.cpu_time.reported", "ns", { hidden = true })
  reported:observe("gc.collection", "cpu_time")
  local measured = m:sum("gc.cpu_time.measured", "ns", { hidden = true })

  local seen_running = false
  local function count(turn)
    seen_running = true
    measured:add_span(turn.start, turn.duration)
  end

  local dedicated, header_tid = {}, {}
  m:on("thread.name", function(e)
    header_tid[e.tid] = e.local_tid
  end)
  m:on("gc.thread", function(e)
    dedicated[e.tid or false] = true
  end)
  m:on("thread.interval", { state = "running" }, function(e)
    if dedicated[header_tid[e.tid] or e.tid] then
      count(e)
    end
  end)

  -- An application thread that collects counts during its pauses only.
  m:on("gc.pause", function(e)
    if e.start and e.tid and not dedicated[e.tid] then
      for _, state in ipairs(m:states({ e.tid }, e.start, e.start + e.duration)) do
        if state.state == "running" then
          count(state)
        end
      end
    end
  end)

  -- Without threads of its own, a collector may also work outside pauses, as Go's does.
  m:finish(function(scope)
    local has_reported = m:has("gc.collection", "cpu_time")
    if seen_running and (next(dedicated) or not has_reported) then
      cpu_time:add(measured:value() or 0)
      if scope.total and not scheduler.basis(m).switches then
        m:note("gc.cpu_time is an estimate from CPU samples")
      elseif scope.total and not next(dedicated) then
        m:note(
          "gc.cpu_time counts the pausing thread during pauses: the trace names no other collector thread"
        )
      end
    elseif has_reported then
      cpu_time:add(reported:value() or 0)
    elseif m:has("thread.interval") then
      m:missing("gc.cpu_time", "the trace shows no thread of a collector running")
    else
      m:missing("gc.cpu_time", "the trace has no CPU samples or scheduler events; record with `gcm record`")
    end
  end)
end)
