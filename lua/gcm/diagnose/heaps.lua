-- Keeps an object for each heap in each scope. A heap belongs to one process or V8 isolate, and a
-- restart begins a new one.

---@class gcm.Heaps
---@field private m gcm.Metric
---@field private new_object fun(key: integer|string, is_total: boolean, previous: any): any
---@field private runs table<integer|string, gcm.HeapRun> the latest, by key
---@field private lists table<integer, any[]> by scope
local Heaps = {}
Heaps.__index = Heaps

---@class gcm.HeapRun
---@field key integer|string
---@field objects table<integer, any> by scope
---@field previous? any the total's object that was last taken
---@field numbers integer[] of the latest collection of each kind

---@param e gcm.OfRuntime|gcm.Event
---@return integer|string
function Heaps.key(e)
  return e.domain or e.pid or 0
end

---@param m gcm.Metric
---@param new_object fun(key: integer|string, is_total: boolean, previous: any): any
---@return gcm.Heaps
function Heaps.new(m, new_object)
  return setmetatable({ m = m, new_object = new_object, runs = {}, lists = {} }, Heaps)
end

---@private
---@param key integer|string
---@return gcm.HeapRun
function Heaps:begin_run(key)
  self.runs[key] = { key = key, objects = {}, numbers = {} }
  return self.runs[key]
end

---@private
---@param run gcm.HeapRun
---@param scope integer
---@param is_total boolean
---@return any
function Heaps:add_object(run, scope, is_total)
  local object = self.new_object(run.key, is_total, is_total and run.previous or nil)
  run.objects[scope] = object
  self.lists[scope] = self.lists[scope] or {}
  table.insert(self.lists[scope], object)
  return object
end

---Calls `add` with the object of the total and that of the event's scope, unless a filter leaves it out.
---@private
---@param run gcm.HeapRun
---@param add fun(object: any, e: any)
---@param e any
function Heaps:deliver(run, add, e)
  local total, scope = self.m:scopes()
  if total then
    add(run.objects[total] or self:add_object(run, total, true), e)
  end
  if scope then
    add(run.objects[scope] or self:add_object(run, scope, false), e)
  end
end

---@param type string of any event but a collection
---@param where gcm.Where
---@param add fun(object: any, e: any)
function Heaps:on(type, where, add)
  self.m:on(type, where, function(e)
    local key = Heaps.key(e)
    self:deliver(self.runs[key] or self:begin_run(key), add, e)
  end)
end

-- stylua: ignore
local FIELDS = {
  "domain", "pid", "time", "runtime", "number", "generation", "type", "trigger", "start", "duration", "pause",
  "longest_pause", "heap_before", "heap_after", "heap_size", "live", "metaspace", "evacuation_failed",
  "old_only",
}

---Collections are many, and an event is slow to give a field that it lacks, so `add` gets a plain table.
---@param add fun(object: any, e: gcm.Collection)
function Heaps:on_collections(add)
  local e = {}
  self.m:on_fields("gc.collection", FIELDS, function(domain, pid, time, ...)
    -- stylua: ignore
    e.runtime, e.number, e.generation, e.type, e.trigger, e.start, e.duration, e.pause, e.longest_pause,
      e.heap_before, e.heap_after, e.heap_size, e.live, e.metaspace, e.evacuation_failed, e.old_only = ...
    e.start = e.start or time -- A brief log may give only the end of a collection.
    local key = domain or pid or 0
    local run = self.runs[key]
    -- Collections of different kinds overlap, so only those of one kind are numbered in order.
    local kind = (e.generation or 2) + (e.type == "background" and 4 or 1)
    if not run or e.number and e.number < (run.numbers[kind] or 0) then
      run = self:begin_run(key)
    end
    run.numbers[kind] = e.number
    self:deliver(run, add, e)
  end)
end

---For m:finish. Under `gcm watch` that runs for each interval, and the next one gets new objects.
---@param scope gcm.Scope
---@return any[] objects oldest first
function Heaps:take(scope)
  local objects = self.lists[scope.id] or {}
  self.lists[scope.id] = nil
  if scope.total then
    for _, run in pairs(self.runs) do
      run.previous = run.objects[scope.id] or run.previous
      run.objects[scope.id] = nil
    end
  end
  return objects
end

return Heaps
