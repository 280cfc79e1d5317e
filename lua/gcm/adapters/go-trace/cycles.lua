-- The collector's cycles and stops. GCBegin comes just before a cycle's first stop, and GCEnd falls
-- inside its last; mark termination may stop the world more than once.
local SWEEP_TERMINATION, MARK_TERMINATION = "GC sweep termination", "GC mark termination"

---@class gcm.GoCycle
---@field number integer
---@field sequence integer
---@field start integer
---@field tid integer?
---@field reason string?
---@field stops integer
---@field pause integer
---@field longest integer
---@field heap_before integer?
---@field heap_after integer?
---@field goal integer?
---@field marking_since integer?
---@field marked boolean?

---@class gcm.GoStop
---@field start integer
---@field tid integer?
---@field name string?
---@field halted integer when the last other processor stopped
---@field restarting boolean?

---What called for a cycle, by a function on the stack that began it.
local REASONS = {
  ["runtime.GC"] = "forced",
  ["runtime.forcegchelper"] = "periodic",
}
local TRIGGERS = { forced = "explicit", periodic = "periodic" }

---@param stack gcm.Stack?
---@return string?
local function reason_of(stack)
  if not stack then
    return nil
  end
  for _, name in ipairs(stack:frames()) do
    if REASONS[name] then
      return REASONS[name]
    end
  end
end

---@param a gcm.Adapter
---@param cycle gcm.GoCycle?
---@param name string
---@param start integer
---@param finish integer
---@param concurrent boolean
local function emit_phase(a, cycle, name, start, finish, concurrent)
  a:emit("gc.phase", {
    runtime = "go",
    collection = cycle and cycle.number,
    name = name,
    start = start,
    duration = finish - start,
    level = 0,
    concurrent = concurrent,
  })
end

---@param a gcm.Adapter
---@param cycle gcm.GoCycle
---@param finish integer
---@param final_pause integer
local function emit_collection(a, cycle, finish, final_pause)
  a:emit("gc.collection", {
    runtime = "go",
    start = cycle.start,
    duration = finish - cycle.start,
    number = cycle.number,
    generation = 2,
    name = "GC",
    reason = cycle.reason,
    type = "background",
    compacting = false,
    pause = cycle.pause,
    longest_pause = cycle.longest,
    final_pause = final_pause,
    heap_before = cycle.heap_before,
    heap_after = cycle.heap_after,
    heap_size = cycle.goal,
    trigger = TRIGGERS[cycle.reason] or "allocation",
  })
end

---What the handlers share.
---@class gcm.GoCollector
---@field cycle gcm.GoCycle? the one under way
---@field stop gcm.GoStop? the one under way
---@field heap integer? the latest reading
---@field goal integer?

---@param a gcm.Adapter
---@param collector gcm.GoCollector
local function follow_cycles(a, collector)
  local cycles = 0
  a:on("GCBegin", function(e)
    cycles = cycles + 1
    collector.cycle = {
      number = cycles,
      sequence = e.gc_seq,
      start = e.time,
      tid = e.tid,
      reason = reason_of(e.stack),
      stops = 0,
      pause = 0,
      longest = 0,
      heap_before = collector.heap,
      goal = collector.goal,
    }
  end)

  -- A new generation announces the cycle under way, and that takes a sequence number too.
  a:on("GCActive", function(e)
    local cycle = collector.cycle
    if cycle and e.gc_seq == cycle.sequence + 1 then
      cycle.sequence = e.gc_seq
    end
  end)

  a:on("GCEnd", function(e)
    local cycle, stop = collector.cycle, collector.stop
    if stop and stop.tid == e.tid then
      stop.name = stop.name or MARK_TERMINATION
    end
    if cycle and e.gc_seq == cycle.sequence + 1 then
      cycle.marked = true
      cycle.heap_after = collector.heap
    else
      collector.cycle = nil
    end
  end)
end

---@param a gcm.Adapter
---@param collector gcm.GoCollector
---@param stop gcm.GoStop
---@param name string
---@param finish integer
local function end_stop(a, collector, stop, name, finish)
  local cycle = collector.cycle
  local duration = finish - stop.start
  a:emit("gc.pause", {
    runtime = "go",
    start = stop.start,
    duration = duration,
    suspension = stop.halted - stop.start,
    name = name,
    reason = cycle and cycle.reason,
    collection = cycle and cycle.number,
  })
  if cycle and cycle.marking_since then
    emit_phase(a, cycle, "GC concurrent mark phase", cycle.marking_since, stop.start, true)
  end
  emit_phase(a, cycle, name, stop.start, finish, false)
  if not cycle then
    return
  end
  cycle.stops = cycle.stops + 1
  cycle.marking_since = finish
  cycle.pause = cycle.pause + duration
  cycle.longest = math.max(cycle.longest, duration)
  if cycle.marked then
    emit_collection(a, cycle, finish, duration)
    collector.cycle = nil
  end
end

---@param a gcm.Adapter
---@param collector gcm.GoCollector
local function follow_stops(a, collector)
  -- A generation that was cut lacks its strings, so the kind of a stop is told from its place.
  a:on("STWBegin", function(e)
    local cycle = collector.cycle
    local first = cycle and cycle.stops == 0 and cycle.tid == e.tid
    local name = e.kind or first and SWEEP_TERMINATION or nil
    collector.stop = { start = e.time, halted = e.time, tid = e.tid, name = name }
  end)

  local function halt(e)
    local stop = collector.stop
    if stop and not stop.restarting then
      stop.halted = e.time
    end
  end
  a:on("ProcStop", halt)
  a:on("ProcSteal", halt)
  a:on("ProcsChange", function()
    if collector.stop then
      collector.stop.restarting = true
    end
  end)

  a:on("STWEnd", function(e)
    local stop = collector.stop
    collector.stop = nil
    if stop and stop.tid == e.tid and stop.name and stop.name:find("^GC ") then
      end_stop(a, collector, stop, stop.name, e.time)
    end
  end)
end

---@param a gcm.Adapter
return function(a)
  ---@type gcm.GoCollector
  local collector = {}
  if a:wants("gc.collection") then
    a:on("HeapAlloc", function(e)
      collector.heap = e.heapalloc
    end)
    a:on("HeapGoal", function(e)
      collector.goal = e.heapgoal ~= 0 and e.heapgoal or nil -- There is none while the collector is off.
    end)
  end
  follow_cycles(a, collector)
  follow_stops(a, collector)
end
