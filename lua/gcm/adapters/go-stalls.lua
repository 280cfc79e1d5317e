-- The stops of the world that are not for GC, and the waits for a mutex, in Go's execution trace.
local gcm = require "gcm"
local memo = require "gcm.util.memo"

---@param a gcm.Adapter
local function follow_stops(a)
  local open ---@type {start: integer, name: string}?
  a:on("STWBegin", function(e)
    local kind = e.kind
    open = kind and not kind:find("^GC ") and { start = e.time, name = kind } or nil
  end)
  a:on("STWEnd", function(e)
    if open then
      a:emit(
        "runtime.stop",
        { start = open.start, duration = e.time - open.start, name = open.name, runtime = "go" }
      )
    end
    open = nil
  end)
end

---A goroutine also blocks with the reason "sync" on a WaitGroup, where it waits for work to end.
---@param stack gcm.Stack
---@return string|false
local function mutex_of(stack)
  for _, frame in ipairs(stack:frames()) do
    if not frame:find("^sync%.") and not frame:find("^internal/sync%.") then
      break
    elseif frame:find("RWMutex%)%.R?Lock") then
      return "sync.RWMutex"
    elseif frame:find("^sync%.%(%*Mutex%)%.Lock") then
      return "sync.Mutex"
    end
  end
  return false
end

---@param stack gcm.Stack
---@return string|false
local function caller_of(stack)
  for _, frame in ipairs(stack:frames()) do
    if not frame:find("^sync%.") and not frame:find("^internal/sync%.") then
      return frame
    end
  end
  return false
end

---A goroutine has no thread while it waits, so the event has none either. The owner is named by the
---function that unlocked; a waiter that only passes the mutex on is not the owner.
---@param a gcm.Adapter
local function follow_mutexes(a)
  local mutexes, callers = memo(mutex_of), memo(caller_of)
  ---@type table<integer, {start: integer, class: string}>
  local blocked = {}
  ---@type table<integer, {ended: integer, owner: string?}> each goroutine's last wait
  local served = {}
  a:on("GoBlock", { reason = "sync" }, function(e)
    local class = e.stack and mutexes[e.stack]
    if class and e.goroutine then
      blocked[e.goroutine] = { start = e.time, class = class }
    end
  end)
  a:on("GoUnblock", function(e)
    local wait = blocked[e.g]
    if not wait then
      return
    end
    blocked[e.g] = nil
    local before = served[e.goroutine]
    local owner = e.stack and callers[e.stack] or nil
    if before and before.ended - wait.start > e.time - before.ended then
      owner = before.owner
    end
    served[e.g] = { ended = e.time, owner = owner }
    a:emit("lock.wait", {
      start = wait.start,
      duration = e.time - wait.start,
      kind = "mutex",
      class = wait.class,
      owner_name = owner,
      runtime = "go",
      tid = -1,
    })
  end)
  a:on("GoDestroy", function(e)
    served[e.goroutine or 0] = nil
  end)
  a:on("IncompleteGeneration", function()
    blocked = {}
  end)
end

return gcm.adapter("go-stalls", { emits = { "runtime.stop", "lock.wait" } }, function(a)
  a:supplies("runtime.stop")
  a:supplies("lock.wait")
  if a:wants("runtime.stop") then
    follow_stops(a)
  end
  if a:wants("lock.wait") then
    follow_mutexes(a)
  end
end)
