-- Flight Recorder's safepoints that are not for GC, and its waits for locks.
local gcm = require "gcm"
local memo = require "gcm.util.memo"

local COLLECTING =
  { "Collect", "^G1", "^[XZ]%u", "^Shenandoah", "^CMS_", "^CGC_", "^ParallelGC", "^SerialGC" }
-- Nearly every safepoint is one of these, so they are passed over in C.
local YOUNG_COLLECTIONS =
  { "G1CollectForAllocation", "GenCollectForAllocation", "ParallelGCFailedAllocation" }

---@param operation string
---@return boolean
local function is_for_gc(operation)
  for _, pattern in ipairs(COLLECTING) do
    if operation:find(pattern) then
      return true
    end
  end
  return false
end

---@param a gcm.Adapter
local function follow_safepoints(a)
  local collects = memo(is_for_gc)
  ---@type table<integer, {id: integer, start: integer}> by process
  local halts = {}
  a:on("jdk.SafepointBegin", { duration = { ">=", "1ms" } }, function(e)
    halts[e.pid or 0] = { id = e.safepointId, start = e.startTime }
  end)
  a:on("jdk.ExecuteVMOperation", { safepoint = true, operation = { "~=", YOUNG_COLLECTIONS } }, function(e)
    local operation, start = e.operation, e.startTime
    local halt = halts[e.pid or 0]
    if not operation or collects[operation] then
      return
    end
    local suspension = halt and halt.id == e.safepointId and start - halt.start or nil
    a:emit("runtime.stop", {
      start = start - (suspension or 0),
      duration = e.duration + (suspension or 0),
      suspension = suspension,
      name = operation,
      runtime = "jvm",
      domain = e.pid,
    })
  end)
end

---A thread also parks to wait for work, on a queue or a condition.
---@param class string?
---@return boolean
local function is_lock(class)
  return class ~= nil and class:find("^java%.util%.concurrent%.locks%.%a+Lock") ~= nil
end

---@param a gcm.Adapter
local function follow_locks(a)
  ---@type table<integer, {ended: integer, address: integer?, owner: table}> each thread's last wait
  local served = {}
  a:on("jdk.JavaMonitorEnter", function(e)
    local owner = e.previousOwner or {}
    -- The previous owner may be a fellow waiter that only passed the monitor on.
    local before = served[owner.osThreadId]
    if before and before.address == e.address and before.ended - e.startTime > e.time - before.ended then
      owner = before.owner
    end
    served[e.tid or 0] = { ended = e.time, address = e.address, owner = owner }
    a:emit("lock.wait", {
      start = e.startTime,
      duration = e.duration,
      kind = "monitor",
      class = e.monitorClass,
      owner = (owner.osThreadId or 0) > 0 and owner.osThreadId or nil,
      owner_name = owner.javaName,
      runtime = "jvm",
      domain = e.pid,
    })
  end)
  a:on("jdk.ThreadPark", function(e)
    local class = gcm.field(e, "parkedClass")
    if is_lock(class) then
      local wait =
        { start = e.startTime, duration = e.duration, kind = "lock", runtime = "jvm", domain = e.pid }
      wait.class = class:match("^[^$]*")
      a:emit("lock.wait", wait)
    end
  end)
end

return gcm.adapter("jfr-stalls", { emits = { "runtime.stop", "lock.wait" } }, function(a)
  if a:wants("runtime.stop") then
    follow_safepoints(a)
  end
  if a:wants("lock.wait") then
    follow_locks(a)
  end
  a:flush(function()
    if a:has("jdk.ExecuteVMOperation") then
      a:supplies("runtime.stop")
    end
    if a:has("jdk.JavaMonitorEnter") then
      a:supplies("lock.wait")
    end
  end)
end)
