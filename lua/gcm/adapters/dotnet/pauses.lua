-- Pairs suspensions, shares them out among the collections, and emits gc.pause.
local gcm = require "gcm"
local GC = require("gcm.adapters.dotnet.trace").GC

local FOR_GC, FOR_GC_PREP = 1, 6
local TYPES = { [0] = "blocking", "background", "foreground" }

local pauses = {}

---@param gc gcm.dotnet.Collection
---@param length integer
---@param suspension integer
local function charge(gc, length, suspension)
  gc.pause = (gc.pause or 0) + length
  gc.longest_pause = math.max(gc.longest_pause or 0, length)
  gc.suspension = (gc.suspension or 0) + suspension
end

---A pause may hold two collections. The first gets the suspension, and the second begins at its own
---start; a background collection does no more than suspend before the second one runs.
---@param pause gcm.dotnet.Pause
---@param suspension integer
local function share(pause, suspension)
  for index, gc in ipairs(pause.collections) do
    local from, to = index == 1 and pause.start or gc.start, pause.stop
    if gc.type == "background" and gc.stop and not gc.final_pause then
      gc.type = "blocking" -- announced for the background, but it never left its first pause
    end
    if index < #pause.collections then
      to = gc.stop or math.max(from, pause.start + suspension)
    end
    charge(gc, to - from, index == 1 and suspension or 0)
  end
  local background = pause.background
  if background then
    background.final_pause = pause.stop - pause.start
    charge(background, background.final_pause, suspension)
  end
end

---@param a gcm.Adapter
---@param process gcm.dotnet.Process
---@param pause gcm.dotnet.Pause that has ended
local function emit_pause(a, process, pause)
  local suspension = pause.suspended and pause.suspended - pause.start
  share(pause, suspension or 0)
  local gc = pause.collections[#pause.collections] or pause.background
  a:emit("gc.pause", {
    start = pause.start,
    duration = pause.stop - pause.start,
    suspension = suspension,
    name = pause.name,
    reason = gc and gc.reason,
    collection = gc and gc.number,
    runtime = "dotnet",
    domain = process.pid,
  })
end

---@param a gcm.Adapter
---@param collector gcm.dotnet.Collector
local function follow_suspensions(a, collector)
  -- Other reasons are the sample profiler's, the debugger's and the runtime's own.
  a:on(GC .. "SuspendEEStart", { Reason = { FOR_GC, FOR_GC_PREP } }, function(e)
    local process, tid = collector:locate(e)
    local name = e.Reason == FOR_GC and "SuspendForGC" or "SuspendForGCPrep"
    process.pauses[tid] = { name = name, start = e.time, stop = e.time, collections = {} }
  end)

  a:on(GC .. "SuspendEEStop", function(e)
    local process, tid = collector:locate(e)
    local pause, background = process.pauses[tid], process.background
    if pause then
      pause.suspended = e.time
      process.halted = pause
      if pause.name == "SuspendForGCPrep" and background and not background.stop then
        pause.background = background
      end
    end
  end)

  -- Both the end of this pause and the start of a later one may be among the lost.
  a:on("EventPipe/Lost", function(e)
    local process, tid = collector:locate(e)
    if process.pauses[tid] then
      process.pauses[tid].broken = true
    end
  end)

  a:on(GC .. "RestartEEStop", function(e)
    local process, tid = collector:locate(e)
    local pause = process.pauses[tid]
    process.pauses[tid] = nil
    if process.halted == pause then
      process.halted = nil
    end
    if not pause or pause.broken then
      return
    end
    pause.stop = e.time
    emit_pause(a, process, pause)
    collector:notify("pause", process, pause)
  end)
end

---@param a gcm.Adapter
---@param collector gcm.dotnet.Collector
local function follow_collections(a, collector)
  a:on(GC .. "Start", function(e)
    local process = collector:locate(e)
    local kind = e.Type
    if not kind then
      return
    end
    ---@type gcm.dotnet.Collection
    local gc = {
      number = e.Count,
      generation = e.Depth,
      name = gcm.symbol(e, "Type"),
      reason = gcm.symbol(e, "Reason") or tostring(e.Reason),
      type = TYPES[kind] or "blocking",
      start = e.time,
    }
    collector:notify("start", process, gc)
    process[gc.type == "background" and "background" or "foreground"] = gc
    if process.halted then
      table.insert(process.halted.collections, gc)
    end
  end)

  a:on(GC .. "Stop", function(e)
    local process, tid = collector:locate(e)
    local number = e.Count
    local gc = process.foreground
    if not gc or gc.number ~= number then
      gc = process.background
    end
    process.stopped[tid] = nil
    if gc and gc.number == number and not gc.stop then
      gc.stop = e.time
      process.stopped[tid] = gc
      local pause = process.halted
      if pause and pause.collections[#pause.collections] == gc and gc.type ~= "background" then
        pause.broken = nil -- its collection still ran, so it had not ended
      end
      collector:notify("stop", process, gc)
    end
  end)
end

---@param a gcm.Adapter
---@param collector gcm.dotnet.Collector
function pauses.follow(a, collector)
  follow_suspensions(a, collector)
  follow_collections(a, collector)
end

return pauses
