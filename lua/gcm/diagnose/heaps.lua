-- Keeps an object for each heap in each scope. A heap belongs to one process or V8 isolate, and a
-- restart begins a new one.

---@class gcm.Heaps
---@field private m gcm.Metric
---@field private scopes function that of `m`, which is slow to look up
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
  return setmetatable({ m = m, scopes = m.scopes, new_object = new_object, runs = {}, lists = {} }, Heaps)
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

---@param type string of any event but a collection
---@param where gcm.Where
---@param add fun(object: any, e: any)
function Heaps:on(type, where, add)
  self.m:on(type, where, function(e)
    for _, object in ipairs { self:objects_for(Heaps.key(e)) } do
      add(object, e)
    end
  end)
end

---The objects that an event is to be added to. A collection whose number is below an earlier one's begins a
---new run. Collections of different kinds overlap, so only those of one kind are numbered in order.
---@param key integer|string
---@param number integer? this and the next two are a collection's
---@param generation integer?
---@param type string?
---@return any total nil if a filter leaves the event out
---@return any in_scope
function Heaps:objects_for(key, number, generation, type)
  local run = self.runs[key] or self:begin_run(key)
  if number then
    local kind = (generation or 2) + (type == "background" and 4 or 1)
    if number < (run.numbers[kind] or 0) then
      run = self:begin_run(key)
    end
    run.numbers[kind] = number
  end
  local total, scope = self.scopes(self.m)
  local objects = run.objects
  return total and (objects[total] or self:add_object(run, total, true)),
    scope and (objects[scope] or self:add_object(run, scope, false))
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
