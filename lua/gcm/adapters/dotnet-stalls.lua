-- .NET's suspensions that are not for GC, and its contended locks.
local gcm = require "gcm"
local trace = require "gcm.adapters.dotnet.trace"

local FOR_GC, FOR_GC_PREP = 1, 6
local CONTENTION = trace.RUNTIME .. "Contention/"

---@param a gcm.Adapter
local function follow_suspensions(a)
  ---@type table<integer, {start: integer, name: string, suspension: integer?}> by the suspending thread
  local open = {}
  a:on(trace.GC .. "SuspendEEStart", function(e)
    local is_for_gc = e.Reason == FOR_GC or e.Reason == FOR_GC_PREP
    open[e.tid or 0] = not is_for_gc and { start = e.time, name = gcm.symbol(e, "Reason") } or nil
  end)
  a:on(trace.GC .. "SuspendEEStop", function(e)
    local stop = open[e.tid or 0]
    if stop then
      stop.suspension = e.time - stop.start
    end
  end)
  a:on("EventPipe/Lost", function(e)
    open[e.tid or 0] = nil
  end)
  a:on(trace.GC .. "RestartEEStop", function(e)
    local stop = open[e.tid or 0]
    open[e.tid or 0] = nil
    if stop then
      a:emit("runtime.stop", {
        start = stop.start,
        duration = e.time - stop.start,
        suspension = stop.suspension,
        name = stop.name,
        runtime = "dotnet",
        domain = e.pid,
      })
    end
  end)
end

---@param a gcm.Adapter
local function follow_contention(a)
  ---@type table<integer, {start: integer, owner: integer?}> by the waiting thread
  local open = {}
  a:on(CONTENTION .. "Start", function(e)
    local owner = gcm.field(e, "LockOwnerThreadID")
    open[e.tid or 0] = { start = e.time, owner = owner ~= 0 and owner or nil }
  end)
  a:on("EventPipe/Lost", function(e)
    open[e.tid or 0] = nil
  end)
  a:on(CONTENTION .. "Stop", function(e)
    local wait = open[e.tid or 0]
    open[e.tid or 0] = nil
    if wait then
      a:emit("lock.wait", {
        start = wait.start,
        duration = e.time - wait.start,
        kind = "monitor",
        owner = wait.owner,
        runtime = "dotnet",
        domain = e.pid,
      })
    end
  end)
end

return gcm.adapter("dotnet-stalls", { emits = { "runtime.stop", "lock.wait" } }, function(a)
  if a:wants("runtime.stop") then
    follow_suspensions(a)
  end
  if a:wants("lock.wait") then
    follow_contention(a)
  end
  a:flush(function()
    if a:has(trace.GC .. "SuspendEEStart") then
      a:supplies("runtime.stop")
    end
    if a:has(CONTENTION .. "Start") then
      a:supplies("lock.wait")
    end
  end)
end)
