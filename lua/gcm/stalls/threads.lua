-- What is known of the threads: their names, and whether anybody waits for them.
local memo = require "gcm.util.memo"
local scheduler = require "gcm.scheduler"

---@class gcm.stalls.Thread
---@field tid? integer
---@field pid? integer
---@field local_tid? integer
---@field local_pid? integer
---@field comm? string

---Its tables are by the ids of event headers.
---@class gcm.stalls.Threads
---@field traced boolean whether the recording shows the scheduler
---@field package m gcm.Metric
---@field package names table<integer, string> that a runtime's events have told in full
---@field package servers table<integer, true> the threads that answer requests or do marked work
---@field package recorded table<integer, true> the processes that `gcm record` was asked for
local Threads = {}
Threads.__index = Threads

-- The kernel keeps this many bytes of a name.
local COMM_SIZE = 15

---@param short string? as the kernel has it
---@param full string?
---@return boolean
local function shortens(short, full)
  if not short or not full or #short ~= COMM_SIZE or #full <= COMM_SIZE then
    return false
  end
  -- JDK 26 and later leave out the middle.
  local head, tail = short:match("^(.+)%.%.(.+)$")
  return full:sub(1, COMM_SIZE) == short
    or head ~= nil and full:sub(1, #head) == head and full:sub(-#tail) == tail
end

---@param m gcm.Metric
---@return gcm.stalls.Threads
function Threads.follow(m)
  m:thread()
  local self = setmetatable({ m = m, names = {}, servers = {}, recorded = {} }, Threads)
  self.traced = scheduler.coverage(m).waits
  m:on("thread.name", function()
    self.traced = true
  end)
  if self.traced then
    m:on("memory.usage", function(e)
      if e.pid then
        self.recorded[e.pid] = true
      end
    end)
  end
  return self
end

---@param tid integer?
---@param name string?
function Threads:note_name(tid, name)
  if tid and name and #name > COMM_SIZE then
    self.names[tid] = name
  end
end

---@param tid integer?
function Threads:note_server(tid)
  self.servers[tid or 0] = true
end

---@return boolean
function Threads:has_servers()
  return next(self.servers) ~= nil
end

---Whether a thread is of another process than a server's thread, and has answered no request itself.
---@param thread gcm.stalls.Thread?
---@param server gcm.stalls.Thread
---@return boolean
function Threads:may_be_a_client(thread, server)
  return thread ~= nil and thread.pid ~= server.pid and not self.servers[thread.local_tid or thread.tid]
end

---The name that the runtime knows, if the kernel's is a part of it.
---@param thread gcm.stalls.Thread
---@return string?
function Threads:name(thread)
  local tid = thread.local_tid or thread.tid
  local known = self.names[tid] or (self.m:thread(tid) or {}).comm
  if not thread.comm or shortens(thread.comm, known) then
    return known
  end
  return thread.comm
end

---Whether it collects while the application runs.
---@param thread gcm.stalls.Thread
---@return boolean
function Threads:is_collector(thread)
  local known = self.m:thread(thread.local_tid or thread.tid)
  return known ~= nil and (known.role == "concurrent" or known.role == "both")
end

---What the threads of one pool have in common.
---@param name string?
---@return string
function Threads.pool(name)
  return ((name or ""):sub(1, COMM_SIZE):gsub("%d+", ""))
end

---Work that moves between the threads of one pool, as a goroutine does, is not any one thread's.
---@param first integer
---@param second integer
---@return boolean
function Threads:are_peers(first, second)
  return Threads.pool(self:name({ tid = first })) == Threads.pool(self:name({ tid = second }))
end

---A batch job with more workers than CPUs gets on with its work while they wait for each other. Three
---glances into the wait tell that, at a small part of the cost of reading all of it.
---@param wait gcm.Interval for a CPU
---@return boolean
function Threads:is_behind_its_like(wait)
  if self:has_servers() or not wait.cpu then
    return false
  end
  local which = { cpu = wait.cpu }
  for quarter = 1, 3 do
    local time = wait.start + wait.duration // 4 * quarter
    local holder = self.m:states(which, time, time + 1)[1]
    if holder.state == "running" and holder.comm == wait.comm then
      return true
    end
  end
  return false
end

---These answer a tool such as jcmd, or gcm itself, and not the program's clients.
---@param comm string?
---@return boolean
function Threads.is_diagnostic(comm)
  return comm == "Attach Listener" or comm ~= nil and comm:find("^%.NET [DE][iev]") ~= nil
end

---@param comm string
---@return boolean
local function is_kernel_thread(comm)
  return (comm:find("^[%w_]+/%S*%d") or comm:find("^k%l+d%d*$") or comm:find("^rcu_")) ~= nil
end

local KERNEL_THREADS = memo(is_kernel_thread)

---Whether a symptom is the program's, and held up more than a thread that works in the background.
---@param symptom gcm.stalls.Symptom
---@param background boolean? whether such threads count too
---@return boolean
function Threads:matters(symptom, background)
  if symptom.kind ~= "wait" and symptom.kind ~= "stopped" then
    return true
  elseif next(self.recorded) and not self.recorded[symptom.pid] and not self.servers[symptom.tid] then
    return false
  elseif symptom.kind == "stopped" or symptom.cause == "throttled" then
    return true
  elseif symptom.for_another then
    local times = symptom.times or {}
    local is_explained = (times.io or 0) + (times.cpu_wait or 0) >= 0.75 * symptom.duration
    return is_explained and not self:has_servers() and not KERNEL_THREADS[symptom.comm]
  elseif background then
    return true
  elseif self:has_servers() then
    return self.servers[symptom.tid] == true
  end
  return symptom.tid == symptom.pid and not KERNEL_THREADS[symptom.comm]
end

return Threads
