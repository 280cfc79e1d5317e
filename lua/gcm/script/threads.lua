-- What m:thread knows: each thread's ids, latest name and role. Every metric has records of its own,
-- so a script may add fields to them.
local events = require "gcm.native.events"
local failure = require "gcm.script.failure"
local handle = require "gcm.script.handle"
local native = require "gcm.native.history"

---@class gcm.ThreadDirectory
---@field thread table<integer, gcm.Thread>
---@field tid table<integer, gcm.Thread>
---@field local_tid table<integer, gcm.Thread>
local Threads = {}
Threads.__index = Threads

---A thread that no scheduler event has shown, as in a runtime's own trace.
---@param tid integer
---@return gcm.Thread
function Threads:add(tid)
  local _, pid, comm = native.thread(tid)
  self.local_tid[tid] = { tid = tid, pid = pid, local_tid = tid, local_pid = pid, comm = comm }
  return self.local_tid[tid]
end

---@param e gcm.ThreadName
function Threads:name(e)
  local tid = e.tid
  if not tid then
    return
  end
  local local_tid = e.local_tid or tid
  local earlier = self.local_tid[local_tid]
  local thread = self.thread[e.thread] or (earlier and not earlier.thread and earlier) or {}
  if
    earlier
    and earlier ~= thread
    and (earlier.tid == tid or not earlier.thread)
    and earlier.pid == e.pid
  then
    thread.role = thread.role or earlier.role
  end
  -- Inside a pid namespace, a thread's own id may become known only after its name.
  if thread.local_tid and self.local_tid[thread.local_tid] == thread then
    self.local_tid[thread.local_tid] = nil
  end
  thread.thread, thread.comm = e.thread, e.comm
  thread.tid, thread.pid = tid, e.pid
  thread.local_tid, thread.local_pid = local_tid, e.local_pid or e.pid
  if e.thread then
    self.thread[e.thread] = thread
  end
  self.tid[tid] = thread
  -- A thread outside the namespace must not displace one inside that has the same number.
  if e.local_tid or not earlier or earlier.tid == earlier.local_tid then
    self.local_tid[local_tid] = thread
  end
end

---@param e gcm.CollectorThread
function Threads:give_role(e)
  if e.tid then
    local thread = self.local_tid[e.tid] or self:add(e.tid)
    thread.role = e.role or "both"
    thread.pid = thread.pid or e.pid
    thread.local_pid = thread.local_pid or e.pid
    thread.comm = thread.comm or e.comm
  end
end

---@param metric gcm.MetricEvaluator
---@return gcm.ThreadDirectory
function Threads.follow(metric)
  local threads = setmetatable({ thread = {}, tid = {}, local_tid = {} }, Threads)
  -- These stay out of the metric's subscriptions, since they add to no instrument.
  events.subscribe(metric.owner, "thread.name", nil, function(e)
    threads:name(e)
  end, {})
  events.subscribe(metric.owner, "gc.thread", nil, function(e)
    threads:give_role(e)
  end, {})
  -- Handlers ask on every event, so the script's own m:thread goes straight to the records.
  local by_field = { thread = threads.thread, tid = threads.tid, local_tid = threads.local_tid }
  handle.of(metric).thread = function(_, id, field)
    local records = by_field[field or "local_tid"]
    return records and records[id] or threads:find(id, field)
  end
  return threads
end

local ID_FIELDS = { tid = true, local_tid = true, thread = true }

---@param id? integer
---@param field? string
---@return gcm.Thread?
function Threads:find(id, field)
  if id == nil then
    return nil
  elseif math.type(id) ~= "integer" or (field and not ID_FIELDS[field]) then
    failure.expect(false, 'm:thread takes an id, and "tid", "local_tid" or "thread" to say which it is')
  elseif field then
    local unnamed = self.local_tid[id]
    return self[field][id] or (field == "tid" and unnamed and not unnamed.thread and unnamed) or nil
  end
  return self.local_tid[id] or self.tid[id] or (native.thread(id) and self:add(id))
end

return Threads
