-- Emits gc.phase: each pause with its parts, and the stretches of a background collection between.
local timers = require "gcm.phases"
local GC = require("gcm.adapters.dotnet.trace").GC

-- The order of GlobalHeapHistory's Times. The last steps depend on whether the collection compacts.
local MARKING = { "Mark Sized Refs", "Mark Roots", "Mark Short Weak", "Scan Finalization", "Mark Long Weak" }
local COMPACTING = { "Plan", "Relocate", "Compact" }
local SWEEPING = { "Plan", "Sweep" }

-- A pause is named by the type of its first collection.
local PAUSE_NAMES = {
  background = "Background GC Initial Pause",
  foreground = "Foreground GC",
  blocking = "Blocking GC",
}

local phases = {}

---@param timer gcm.PhaseTimer
---@param name string
---@param from integer?
---@param to integer?
local function add_phase(timer, name, from, to)
  if from and to then
    timer:begin_phase(name, from)
    timer:end_phase(to)
  end
end

---The runtime gives the steps' lengths only, so they are laid end to end from the start.
---@param timer gcm.PhaseTimer
---@param gc gcm.dotnet.Collection
local function add_collection(timer, gc)
  timer:begin_phase("Gen " .. gc.generation, gc.start)
  local history = gc.history
  if history and history.times then
    local last_steps = history.compacting and COMPACTING or SWEEPING
    local at = gc.start
    for index, microseconds in ipairs(history.times) do
      local name = MARKING[index] or last_steps[index - #MARKING]
      local stop = at + microseconds * 1000
      if name and at < stop and stop <= gc.stop then
        add_phase(timer, name, at, stop)
        at = stop
      end
    end
  end
  timer:end_phase(gc.stop)
end

---@param pause gcm.dotnet.Pause
---@return string
local function pause_name(pause)
  local first = pause.collections[1]
  if not first then
    return pause.background and "Background GC Final Pause" or "Pause Without Collection"
  end
  return PAUSE_NAMES[first.type]
end

---@param pause gcm.dotnet.Pause
---@return gcm.PhaseTimer
local function time_pause(pause)
  local timer = timers.new()
  timer:begin_pause(pause_name(pause), pause.start)
  add_phase(timer, "Suspend", pause.start, pause.suspended)
  for _, gc in ipairs(pause.collections) do
    if gc.type ~= "background" and gc.stop then
      add_collection(timer, gc)
    end
  end
  add_phase(timer, "Restart", pause.resuming, pause.stop)
  timer:end_pause(pause.stop)
  return timer
end

---@param a gcm.Adapter
---@param collector gcm.dotnet.Collector
function phases.follow(a, collector)
  ---@type table<gcm.dotnet.Collection, integer> since when each has run beside the application
  local running = setmetatable({}, { __mode = "k" })

  ---@param process gcm.dotnet.Process
  ---@param timer gcm.PhaseTimer
  ---@param gc gcm.dotnet.Collection?
  local function emit(process, timer, gc)
    timer:emit(a, { runtime = "dotnet", domain = process.pid, collection = gc and gc.number })
  end

  ---@param process gcm.dotnet.Process
  ---@param gc gcm.dotnet.Collection
  ---@param name string
  ---@param stop integer
  local function end_concurrent(process, gc, name, stop)
    if running[gc] and running[gc] <= stop then
      local timer = timers.new()
      timer:begin_concurrent(name, running[gc])
      timer:end_concurrent(stop)
      emit(process, timer, gc)
    end
  end

  a:on(GC .. "RestartEEStart", function(e)
    local process, tid = collector:locate(e)
    if process.pauses[tid] then
      process.pauses[tid].resuming = e.time
    end
  end)

  collector:on("pause", function(process, pause)
    if pause.background then
      end_concurrent(process, pause.background, "Concurrent Mark", pause.start)
      running[pause.background] = pause.stop
    end
    for _, gc in ipairs(pause.collections) do
      if gc.type == "background" then
        running[gc] = pause.stop
      end
    end
    emit(process, time_pause(pause), pause.collections[#pause.collections] or pause.background)
  end)

  collector:on("stop", function(process, gc)
    end_concurrent(process, gc, "Concurrent Sweep", gc.stop)
  end)
end

return phases
