-- What the parts of the .NET adapter share: each process's state, and who listens for its changes.

---One stop of the application, from SuspendEEStart to RestartEEStop on one thread.
---@class gcm.dotnet.Pause
---@field name string
---@field start integer
---@field suspended? integer when every thread had halted
---@field resuming? integer
---@field stop integer set before listeners are notified
---@field collections gcm.dotnet.Collection[] those that started in it
---@field background? gcm.dotnet.Collection the running collection that asked for it
---@field broken? boolean events were lost since it began

---@class gcm.dotnet.Collection
---@field number integer
---@field generation integer
---@field name? string
---@field reason? string
---@field type "blocking"|"background"|"foreground"
---@field start integer
---@field stop? integer
---@field pause? integer nil until its first pause has ended
---@field longest_pause? integer
---@field suspension? integer
---@field final_pause? integer
---@field stats? {sizes: integer[], total: integer, promoted: integer}
---@field history? gcm.dotnet.History

---@class gcm.dotnet.History
---@field heaps_left integer
---@field compacting boolean
---@field times? integer[] of its steps, in microseconds
---@field size_before integer
---@field before integer[] bytes in objects, by generation from 1
---@field after integer[]

---@class gcm.dotnet.Process
---@field pid? integer
---@field pauses table<integer, gcm.dotnet.Pause> the open ones, by thread
---@field halted? gcm.dotnet.Pause the one that is in force
---@field foreground? gcm.dotnet.Collection the latest that is not in the background
---@field background? gcm.dotnet.Collection the latest that was announced so
---@field stopped table<integer, gcm.dotnet.Collection> by thread, until their HeapStats
---@field describing table<integer, gcm.dotnet.Collection> by thread, until all heaps are described

---@alias gcm.dotnet.Change "pause"|"start"|"stop"|"heap"

---@class gcm.dotnet.Collector
---@field processes table<integer, gcm.dotnet.Process>
---@field package listeners table<gcm.dotnet.Change, function[]>
local Collector = {}
Collector.__index = Collector

local trace = { RUNTIME = "Microsoft-Windows-DotNETRuntime/", GC = "Microsoft-Windows-DotNETRuntime/GC/" }

---@return gcm.dotnet.Collector
function trace.new()
  local listeners = { pause = {}, start = {}, stop = {}, heap = {} }
  return setmetatable({ processes = {}, listeners = listeners }, Collector)
end

---This says what to record, but only for an EventPipe file, since the adapter also runs on made-up
---events.
---@param a gcm.Adapter
---@param type string
---@param why string
---@param field? string
function trace.lacks(a, type, why, field)
  if a:has("EventPipe/Lost") then -- every such file declares it
    a:lacks(type, why, field)
  end
end

---@param e gcm.Header
---@return gcm.dotnet.Process process
---@return integer tid
function Collector:locate(e)
  local pid = e.pid
  local process = self.processes[pid or 0]
  if not process then
    process = { pid = pid, pauses = {}, stopped = {}, describing = {} }
    self.processes[pid or 0] = process
  end
  return process, e.tid or 0
end

---@param change gcm.dotnet.Change
---@param listener fun(process: gcm.dotnet.Process, subject: gcm.dotnet.Collection)
---@overload fun(self, change: "pause", listener: fun(process: gcm.dotnet.Process, pause: gcm.dotnet.Pause))
function Collector:on(change, listener)
  table.insert(self.listeners[change], listener)
end

---@param change gcm.dotnet.Change
---@param process gcm.dotnet.Process
---@param subject gcm.dotnet.Pause|gcm.dotnet.Collection
function Collector:notify(change, process, subject)
  for _, listener in ipairs(self.listeners[change]) do
    listener(process, subject)
  end
end

return trace
