-- The signs that a program had work to do and did not get on with it.
local causes = require "gcm.causes"

local symptoms = {}

---@alias gcm.stalls.Kind "mark"|"stop"|"held"|"stopped"|"request"|"loop"|"lock"|"wait"

---Its ids are those of event headers, which differ from the kernel's in a pid namespace.
---@class gcm.stalls.Symptom: gcm.stalls.Explanation
---@field kind gcm.stalls.Kind a `stop` holds a process, and `held` one thread
---@field name string
---@field start? integer
---@field duration integer
---@field pid? integer
---@field tid? integer
---@field comm? string
---@field stop? gcm.stalls.Stop that it is
---@field sharing? "interleaved"|"moved" why the thread's states are not all this request's
---@field ready? integer how many descriptors an event loop had kept waiting
---@field lock? string its class
---@field owner? gcm.stalls.Thread of the lock, as the runtime tells
---@field open? boolean it had not ended when the trace did
---@field for_another? boolean the thread slept until one that had a long wait woke it

---@class gcm.stalls.Stop
---@field start integer
---@field duration integer
---@field cause string
---@field pid? integer
---@field tid? integer if it holds only this thread
---@field operation? string
---@field by? gcm.stalls.Thread the thread that reported it

-- A JVM's time to reach a safepoint is part of the stall from this length on.
local NOTABLE_HALT = 1000000
-- A waiter wakes this soon after the wait of the thread that it was waiting for.
local SOON = 20000000

---@param e gcm.Event
---@param kind gcm.stalls.Kind
---@param name string
---@return gcm.stalls.Symptom
local function symptom_of(e, kind, name)
  return {
    kind = kind,
    name = name,
    start = e.start,
    duration = e.duration,
    pid = e.pid,
    tid = e.tid,
    comm = e.comm,
  }
end

---@param m gcm.Metric
---@param over integer
---@param finder gcm.stalls.Finder
---@param source {event: string, cause: string, name: string, one_thread?: boolean}
local function follow_stops(m, over, finder, source)
  local is_pause = source.event == "gc.pause"
  local has_name = not causes.named[source.cause].event
  m:on(source.event, function(e)
    local start, duration = e.start, e.duration
    local halt = is_pause and e.safepoint or 0
    -- One thread's delay without a start is a sum of many short ones.
    if not duration or (source.one_thread and not start and e.time) then
      return
    elseif halt < NOTABLE_HALT then
      halt = 0
    end
    local is_long = duration + halt >= over
    if not is_long and not (start and finder.threads.traced) then
      return
    end
    local stop =
      { start = start and start - halt, duration = duration + halt, cause = source.cause, pid = e.pid }
    stop.operation = has_name and e.name or nil
    stop.halt = halt
    if source.one_thread then
      stop.tid = e.tid
    elseif e.tid then
      stop.by = { tid = e.tid, pid = e.pid, comm = e.comm }
    end
    if start and (e.tid or not source.one_thread) then
      finder:add_stop(stop)
    end
    if is_long then
      local symptom = symptom_of(e, source.one_thread and "held" or "stop", source.name)
      symptom.start, symptom.duration = stop.start, stop.duration
      symptom.stop = stop
      finder:add(symptom, e.time)
    end
  end)
end

---@param m gcm.Metric
---@param long table the `where` of what lasts long enough
---@param finder gcm.stalls.Finder
local function follow_work(m, long, finder)
  local threads = finder.threads
  m:on("iteration", function(e)
    threads:note_server(e.tid)
    if e.start and e.duration and e.duration >= long.over then
      local symptom = symptom_of(e, "mark", e.name or "iteration")
      symptom.tid = e.tid or e.pid
      finder:add(symptom, e.time)
    end
  end)
  m:on("request", { first = true }, function(e)
    if not threads.is_diagnostic(e.comm) then
      threads:note_server(e.tid)
    end
  end)
  m:on("request", function(e)
    if e.duration and e.duration >= long.over and not threads.is_diagnostic(e.comm) then
      local symptom = symptom_of(e, "request", e.name or "request")
      symptom.open = e.open or nil
      if e.interleaved then
        symptom.sharing = "interleaved"
      elseif e.reader and e.reader ~= e.tid and threads:are_peers(e.reader, e.tid) then
        symptom.sharing = "moved"
      end
      finder:add(symptom, e.time)
    end
  end)
  m:on("loop.delay", function(e)
    if e.duration and e.duration >= long.over then
      local symptom = symptom_of(e, "loop", "event loop")
      symptom.ready = e.ready
      finder:add(symptom, e.time)
    end
  end)
end

---@param m gcm.Metric
---@param long table
---@param finder gcm.stalls.Finder
local function follow_locks(m, long, finder)
  m:on("lock.wait", function(e)
    if e.duration and e.duration >= long.over then
      local symptom = symptom_of(e, "lock", "lock wait")
      symptom.lock = e.class or e.kind
      if e.owner or e.owner_name then
        symptom.owner = { tid = e.owner, pid = e.pid, comm = e.owner_name }
      end
      finder:add(symptom, e.time)
    end
  end)
end

local STATE_NAMES = { runnable = "wait for a CPU", io = "uninterruptible wait", stopped = "process stopped" }

---@param m gcm.Metric
---@param long table
---@param finder gcm.stalls.Finder
local function follow_threads(m, long, finder)
  local threads = finder.threads
  ---@type table<integer, {name: string, ended: integer}> each thread's last long wait
  local last_waits = {}
  m:on("thread.interval", { state = { "runnable", "io", "stopped", "sleeping" } }, function(e)
    if e.duration < long.over then
      return
    end
    local state, ended = e.state, e.start + e.duration
    local awaited = state == "sleeping" and last_waits[e.waker]
    if state == "sleeping" and not (awaited and ended - awaited.ended < SOON) then
      return
    end
    local name = awaited and awaited.name or STATE_NAMES[state]
    local symptom = symptom_of(e, state == "stopped" and "stopped" or "wait", name)
    symptom.pid, symptom.tid = threads:local_ids(e.pid, e.tid)
    symptom.open = e.open or nil
    if state == "stopped" and symptom.pid then
      finder:add_stop({ start = e.start, duration = e.duration, cause = "stopped", pid = symptom.pid })
    elseif awaited then
      symptom.for_another = true
    else
      last_waits[e.tid] = { name = name, ended = ended }
    end
    finder:add(symptom, e.time)
  end)
end

local STOPS = {
  { event = "gc.pause", cause = "gc", name = "GC pause" },
  { event = "gc.stall", cause = "gc", name = "allocation stall", one_thread = true },
  { event = "runtime.stop", cause = "safepoint", name = "safepoint" },
}

---@param m gcm.Metric
---@param options gcm.stalls.Options
---@param finder gcm.stalls.Finder
function symptoms.follow(m, options, finder)
  for _, source in ipairs(STOPS) do
    follow_stops(m, options.over, finder, source)
  end
  for _, cause in ipairs(causes.of_stalls) do
    if cause.event then
      local source =
        { event = cause.event, cause = cause.name, name = cause.name, one_thread = cause.one_thread }
      follow_stops(m, options.over, finder, source)
    end
  end
  local long = { over = options.over }
  follow_work(m, long, finder)
  follow_threads(m, long, finder)
  if options.locks then
    follow_locks(m, long, finder)
  end
end

return symptoms
