-- The signs that a program had work to do and did not get on with it.
local causes = require "gcm.causes"

local symptoms = {}

---@alias gcm.stalls.Kind "mark"|"stop"|"held"|"stopped"|"request"|"loop"|"lock"|"wait"

---Its ids are those of event headers, which differ from the kernel's in a pid namespace.
---@class gcm.stalls.Symptom: gcm.stalls.Explanation, gcm.stalls.Thread
---@field kind gcm.stalls.Kind a `stop` holds a process, and `held` one thread
---@field name string
---@field start? integer
---@field duration integer
---@field stop? gcm.stalls.Stop that it is
---@field sharing? "interleaved"|"moved" why the thread's states are not all this request's
---@field overtaken? boolean the request's thread took up a later one meanwhile
---@field ready? integer how many descriptors an event loop had kept waiting
---@field lock? string its class
---@field owner? gcm.stalls.Thread of the lock, as the runtime tells
---@field cpu? integer that the thread waited for, or -1, if that is all there is to the symptom
---@field open? boolean it had not ended when the trace did
---@field for_another? boolean the thread slept until one that had a long wait woke it

---@class gcm.stalls.Stop
---@field start integer
---@field duration integer
---@field cause string
---@field pid? integer
---@field tid? integer if it holds only this thread
---@field halt? integer its first part, in which a JVM's threads were reaching the safepoint
---@field operation? string
---@field by? gcm.stalls.Thread the thread that reported it

-- A JVM's time to reach a safepoint is part of the stall from this length on.
local NOTABLE_HALT = 1000000
-- A waiter wakes this soon after the wait of the thread that it was waiting for.
local SOON = 20000000
local LONG_STATES = { "stopped", "io", "runnable", "sleeping" }

---@param e gcm.Event|gcm.Span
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

---@param stop gcm.stalls.Stop a GC pause
---@return gcm.stalls.Symptom
function symptoms.of_pause(stop)
  local by = stop.by
  return {
    kind = "stop",
    name = "GC pause",
    stop = stop,
    start = stop.start,
    duration = stop.duration,
    pid = stop.pid,
    tid = by and by.tid,
    comm = by and by.comm,
  }
end

---Short stops matter as parts of a request. Without the scheduler's events, very short ones do not.
---@param over integer
---@param finder gcm.stalls.Finder
---@return integer
local function least_stop(over, finder)
  return finder.threads.traced and 0 or over // 10
end

local PAUSE_FIELDS = { "time", "start", "duration", "safepoint", "pid", "tid", "comm", "name" }

---@param m gcm.Metric
---@param over integer
---@param finder gcm.stalls.Finder
local function follow_pauses(m, over, finder)
  local add_pause = finder.add_pause
  local function handle(time, start, duration, safepoint, pid, tid, comm, name)
    local halt = safepoint and safepoint >= NOTABLE_HALT and safepoint or 0
    add_pause(finder, time, start and start - halt, duration + halt, halt, pid, tid, comm, name)
  end
  local least, reasons = least_stop(over, finder), finder.options.pause_reasons
  local where = { duration = { ">=", least } }
  where.reason = reasons
  m:on_fields("gc.pause", PAUSE_FIELDS, where, handle)
  if least > 0 and not reasons then
    m:on_fields("gc.pause", PAUSE_FIELDS, { duration = { "<", least }, safepoint = { ">=", least } }, handle)
  end
end

---@param m gcm.Metric
---@param over integer
---@param finder gcm.stalls.Finder
---@param source {event: string, cause: string, name: string, one_thread?: boolean}
local function follow_stops(m, over, finder, source)
  local has_name = not causes.named[source.cause].event
  m:on(source.event, { duration = { ">=", least_stop(over, finder) } }, function(e)
    -- One thread's delay without a start is a sum of many short ones.
    if source.one_thread and not e.start and e.time then
      return
    end
    local stop = {
      start = e.start,
      duration = e.duration,
      halt = source.event == "runtime.stop" and e.suspension or 0,
      pid = e.pid,
      cause = source.cause,
      operation = has_name and e.name or nil,
    }
    if source.one_thread then
      stop.tid = e.tid
    elseif e.tid then
      stop.by = { tid = e.tid, pid = e.pid, comm = e.comm }
    end
    if e.start and (e.tid or not source.one_thread) then
      finder:add_stop(stop)
    end
    if stop.duration >= over then
      local symptom = symptom_of(e, source.one_thread and "held" or "stop", source.name)
      symptom.stop = stop
      finder:add(symptom, e.time)
    end
  end)
end

---@param m gcm.Metric
---@param over integer
---@param finder gcm.stalls.Finder
local function follow_marks(m, over, finder)
  local threads = finder.threads
  m:on("iteration", function(e)
    threads:note_server(e.tid)
    if e.start and e.duration and e.duration >= over then
      local symptom = symptom_of(e, "mark", e.name or "iteration")
      symptom.tid = e.tid or e.pid
      finder:add(symptom, e.time)
    end
  end)
end

---@param m gcm.Metric
---@param over integer
---@param finder gcm.stalls.Finder
local function follow_requests(m, over, finder)
  local threads = finder.threads
  local long = { duration = { ">=", over } }
  m:on("request", { first = true }, function(e)
    if not threads.is_diagnostic(e.comm) then
      threads:note_server(e.tid)
    end
  end)
  m:on("request", long, function(e)
    if not threads.is_diagnostic(e.comm) then
      local symptom = symptom_of(e, "request", e.name or "request")
      symptom.open = e.open or nil
      symptom.overtaken = e.overtaken or nil
      if e.interleaved then
        symptom.sharing = "interleaved"
      elseif e.reader and e.reader ~= e.tid and threads:are_peers(e.reader, e.tid) then
        symptom.sharing = "moved"
      end
      finder:add(symptom, e.time)
    end
  end)
  m:on("loop.delay", long, function(e)
    local symptom = symptom_of(e, "loop", "event loop")
    symptom.ready = e.ready
    finder:add(symptom, e.time)
  end)
end

---@param m gcm.Metric
---@param over integer
---@param finder gcm.stalls.Finder
local function follow_locks(m, over, finder)
  m:on("lock.wait", { duration = { ">=", over } }, function(e)
    finder.threads:note_name(e.tid, e.comm)
    finder.threads:note_name(e.owner, e.owner_name)
    local symptom = symptom_of(e, "lock", "lock wait")
    symptom.lock = e.class or e.kind
    if e.owner or e.owner_name then
      symptom.owner = { tid = e.owner, pid = e.pid, comm = e.owner_name }
    end
    finder:add(symptom, e.time)
  end)
end

---@param m gcm.Metric
---@param options gcm.stalls.Options
---@param finder gcm.stalls.Finder
local function follow_threads(m, options, finder)
  ---@type table<integer, gcm.stalls.Symptom> by the kernel's tid, each thread's last long wait
  local last_waits = {}
  ---@param e gcm.Interval
  ---@param kind gcm.stalls.Kind
  ---@param name string
  ---@return gcm.stalls.Symptom
  local function symptom_in(e, kind, name)
    local thread = assert(m:thread(e.tid, "tid"))
    return {
      kind = kind,
      name = name,
      start = e.start,
      duration = e.duration,
      pid = thread.local_pid,
      tid = thread.local_tid,
      comm = thread.comm,
      open = e.open or nil,
    }
  end
  -- One subscription serves all states, since each is tested against every interval.
  local on_long = {}
  m:on("thread.interval", { duration = { ">=", options.over }, state = LONG_STATES }, function(e)
    on_long[e.state](e)
  end)

  function on_long.stopped(e)
    local symptom = symptom_in(e, "stopped", "process stopped")
    if symptom.pid then
      finder:add_stop({ start = e.start, duration = e.duration, cause = "stopped", pid = symptom.pid })
    end
    finder:add(symptom, e.time)
  end
  local function add_wait(e, name, cpu)
    local symptom = symptom_in(e, "wait", name)
    symptom.cpu = cpu
    last_waits[e.tid] = symptom.tid ~= symptom.pid and symptom or nil
    finder:add(symptom, e.time)
  end
  function on_long.io(e)
    add_wait(e, "uninterruptible wait")
  end
  function on_long.runnable(e)
    if options.background or not finder.threads:is_behind_its_like(e) then
      add_wait(e, "wait for a CPU", e.cpu or -1)
    elseif options.left_out then
      options.left_out(e.duration, e.comm)
    end
  end
  -- Where no requests or marks tell who waits, a thread that slept through another's wait does.
  function on_long.sleeping(e)
    local wait = last_waits[e.waker]
    local lag = wait and e.start + e.duration - wait.start - wait.duration
    if lag and lag < SOON and wait.duration * 2 >= e.duration and not finder.threads:has_servers() then
      local symptom = symptom_in(e, "wait", wait.name)
      symptom.for_another = true
      finder:add(symptom, e.time)
    end
  end
end

local STOPS = {
  { event = "gc.stall", cause = "gc", name = "allocation stall", one_thread = true },
  { event = "runtime.stop", cause = "safepoint", name = "safepoint" },
}

---@param m gcm.Metric
---@param options gcm.stalls.Options
---@param finder gcm.stalls.Finder
function symptoms.follow(m, options, finder)
  follow_pauses(m, options.over, finder)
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
  follow_marks(m, options.over, finder)
  follow_threads(m, options, finder)
  if not options.in_passing or finder.threads.traced then
    follow_requests(m, options.over, finder)
    follow_locks(m, options.over, finder)
  end
end

return symptoms
