-- Kernel events for specs, with times in ms. Thread n is called tN unless `names` says otherwise.
local events = { MS = 1000000, names = {}, pids = {} }

local ORIGIN = 1000

function events.time(ms)
  return math.floor((ORIGIN + ms) * events.MS + 0.5)
end

function events.ms(time)
  return time / events.MS - ORIGIN
end

local function name(tid)
  return events.names[tid] or "t" .. tid
end

function events.of(type, ms, cpu, tid, fields)
  fields = fields or {}
  fields.event, fields.time, fields.cpu = type, events.time(ms), cpu
  fields.tid, fields.pid = fields.tid or tid, fields.pid or events.pids[tid] or tid
  return fields
end

-- `header` replaces the ids in the event's header.
function events.switch(ms, cpu, prev, state, following, header)
  local fields = header or {}
  fields.prev_pid, fields.prev_comm, fields.prev_state = prev, fields.prev_comm or name(prev), state
  fields.next_pid, fields.next_comm = following, name(following)
  return events.of("sched:sched_switch", ms, cpu, prev, fields)
end

function events.wake(ms, cpu, waker, tid, type)
  return events.of(type or "sched:sched_waking", ms, cpu, waker, { args = { pid = tid, comm = name(tid) } })
end

-- `how` is "in", "out" or "preempted".
function events.record(ms, cpu, tid, how)
  local fields = { out = how ~= "in", preempted = how == "preempted", comm = name(tid) }
  return events.of("PERF_RECORD_SWITCH", ms, cpu, tid, fields)
end

function events.sample(ms, cpu, tid, period_ms)
  return events.of("cpu-clock", ms, cpu, tid, { period = period_ms * events.MS })
end

return events
