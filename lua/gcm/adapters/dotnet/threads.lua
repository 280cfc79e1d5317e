-- Emits gc.thread for the threads that do nothing but collect. The trace shows them by their work.
local GC = require("gcm.adapters.dotnet.trace").GC

local threads = {}

---@param a gcm.Adapter
---@param collector gcm.dotnet.Collector
function threads.follow(a, collector)
  ---@type table<integer, true>
  local announced = {}
  ---@type table<gcm.dotnet.Process, integer> the thread that last marked heap 0 in a pause
  local first_heap = {}

  ---@param process gcm.dotnet.Process
  ---@param tid integer?
  ---@param role string
  local function announce(process, tid, role)
    if tid and not announced[tid] then
      announced[tid] = true
      a:emit("gc.thread", { role = role, runtime = "dotnet", domain = process.pid, tid = tid })
    end
  end

  a:on(GC .. "SuspendEEStop", function(e)
    local process, tid = collector:locate(e)
    if process.pauses[tid] and process.pauses[tid].background then
      announce(process, e.tid, "concurrent")
    end
  end)

  -- With one heap it may be an application thread that marks; a second heap proves server GC.
  a:on(GC .. "MarkWithType", function(e)
    local process, heap = collector:locate(e), e.HeapNum
    local in_foreground = process.foreground and not process.foreground.stop
    if heap == 0 then
      first_heap[process] = in_foreground and e.tid or first_heap[process]
    elseif in_foreground then
      announce(process, e.tid, "pause")
      announce(process, first_heap[process], "pause")
    end
  end)
end

return threads
