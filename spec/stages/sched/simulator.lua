-- A random schedule, with the truth about it and the events that each way of recording shows.
local simulator = {}

local STATES = { S = "sleeping", D = "io", T = "stopped", R = "runnable", ["R+"] = "runnable" }
local DEPARTURES = { "R", "R+", "R", "S", "S", "S", "S", "D", "T", "S", "S", "X" }
local SAMPLE_PERIOD = 250000

local function pick(list)
  return list[math.random(#list)]
end

local function those(threads, test)
  local found = {}
  for _, thread in ipairs(threads) do
    found[#found + 1] = test(thread) and thread or nil
  end
  return found
end

local World = {}
World.__index = World

function World:enter(thread, state)
  local last = thread.truth[#thread.truth]
  if last then
    last.finish = self.now
  end
  thread.state = state
  thread.truth[#thread.truth + 1] = state and { state = state, start = self.now, finish = math.maxinteger }
end

function World:log(what)
  what.time = self.now
  table.insert(self.happenings, what)
end

-- Tids are few, so that they are used again. Only even ones belong to the recorded process.
function World:fork(cpu)
  local tid = math.random(100, 111)
  if #those(self.threads, function(thread)
    return thread.tid == tid and thread.state
  end) == 0 then
    local thread = { tid = tid, own = tid % 2 == 0, truth = {} }
    table.insert(self.threads, thread)
    self:enter(thread, "runnable")
    self:log { kind = "fork", cpu = cpu, actor = self.current[cpu], target = thread }
  end
end

function World:wake(cpu)
  local living = those(self.threads, function(thread)
    return thread.state
  end)
  local thread = living[1] and pick(living)
  if thread and thread.state ~= "running" and thread.state ~= "runnable" then
    self:enter(thread, "runnable")
  end
  if thread then
    self:log { kind = "wake", cpu = cpu, actor = self.current[cpu], target = thread }
  end
end

function World:switch(cpu)
  local ready = those(self.threads, function(thread)
    return thread.state == "runnable"
  end)
  local prev, following, letter = self.current[cpu], ready[1] and pick(ready), pick(DEPARTURES)
  if not following and (not prev or STATES[letter] == "runnable") then
    return
  end
  if prev then
    self:enter(prev, STATES[letter])
  end
  if following then
    self:enter(following, "running")
  end
  self.current[cpu] = following
  self:log { kind = "switch", cpu = cpu, actor = prev, target = following, letter = prev and letter or "R" }
end

function World:sample(cpu)
  self:log { kind = "sample", cpu = cpu, actor = self.current[cpu] }
end

local ACTIONS = { "switch", "switch", "switch", "wake", "wake", "wake", "fork", "sample" }

function simulator.run(seed, steps)
  math.randomseed(seed)
  local world = setmetatable({ now = 1000000000, threads = {}, current = {}, happenings = {} }, World)
  local cpus = math.random(4)
  for _ = 1, steps do
    world.now = world.now + math.random(1, 400000)
    world[pick(ACTIONS)](world, math.random(0, cpus - 1))
  end
  return world
end

local function tid_of(thread)
  return thread and thread.tid or 0
end

local function event(name, what, thread, fields)
  fields.event, fields.time, fields.cpu, fields.tid = name, what.time, what.cpu, tid_of(thread)
  return fields
end

local function tracepoint(what)
  if what.kind == "switch" then
    local fields = { prev_pid = tid_of(what.actor), prev_state = what.letter, next_pid = tid_of(what.target) }
    return event("sched:sched_switch", what, what.actor, fields)
  elseif what.kind ~= "sample" then
    local name = what.kind == "fork" and "sched:sched_wakeup_new" or "sched:sched_waking"
    return event(name, what, what.actor, { args = { pid = what.target.tid } })
  end
end

local function sample(what)
  return what.kind == "sample" and event("cpu-clock", what, what.actor, { period = SAMPLE_PERIOD }) or nil
end

local function is_own(thread)
  return thread and thread.own
end

-- What a per-task recording has of a switch: no switch-out follows an EXIT.
local function task_records(what, show, with_tracepoints)
  if is_own(what.actor) and what.letter == "X" then
    show(event("PERF_RECORD_EXIT", what, what.actor, {}))
  elseif is_own(what.actor) then
    show(with_tracepoints and tracepoint(what) or nil)
    local preempted = STATES[what.letter] == "runnable"
    show(
      what.kind == "switch"
          and event("PERF_RECORD_SWITCH", what, what.actor, { out = true, preempted = preempted })
        or nil
    )
  end
  if what.kind == "switch" and is_own(what.target) then
    show(event("PERF_RECORD_SWITCH", what, what.target, { out = false, preempted = false }))
  end
end

-- Each takes one happening and shows its events.
simulator.views = {
  ["all CPUs"] = function(what, show)
    show(tracepoint(what) or sample(what))
  end,
  ["per-task tracepoints"] = function(what, show)
    show(is_own(what.actor) and tracepoint(what) or nil)
  end,
  ["per-task tracepoints and samples"] = function(what, show)
    show(is_own(what.actor) and (tracepoint(what) or sample(what)) or nil)
  end,
  ["per-task switch records"] = function(what, show)
    task_records(what, show, false)
  end,
  ["per-task tracepoints and switch records"] = function(what, show)
    task_records(what, show, true)
  end,
  ["samples"] = function(what, show)
    show(sample(what))
  end,
}

-- `damage(event)` may return false to drop an event, or another to put in its place.
function simulator.record(world, view, damage)
  local events = {}
  for _, what in ipairs(world.happenings) do
    simulator.views[view](what, function(shown)
      local replacement = shown and damage and damage(shown)
      events[#events + 1] = replacement ~= false and (replacement or shown) or nil
    end)
  end
  return events
end

return simulator
