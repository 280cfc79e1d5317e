-- Keeps an object for each heap in each scope. A heap belongs to one process or V8 isolate, and a
-- restart begins a new one.
local heaps = {}

---@param e gcm.OfRuntime|gcm.Event
---@return integer|string
function heaps.key(e)
  return e.domain or e.pid or 0
end

---Collections of different kinds overlap, so only those of one kind are numbered in order.
---@param numbers table<integer, integer>
---@param e gcm.Collection
---@return boolean
local function has_restarted(numbers, e)
  local number = e.number
  if not number then
    return false
  end
  local kind = (e.generation or 2) + (e.type == "background" and 3 or 0)
  local before = numbers[kind]
  numbers[kind] = number
  return before ~= nil and number < before
end

---`of(e)` gives the objects for an event's heap: that of the total and that of its scope, or nothing if
---a filter leaves the event out. `list(scope)` gives all of a scope's objects, oldest first.
---@generic T
---@param m gcm.Metric
---@param new fun(key: integer|string, is_total: boolean): T
---@return fun(e: gcm.OfRuntime|gcm.Event, is_collection?: boolean): T?, T? of
---@return fun(scope: gcm.Scope): T[] list
function heaps.new(m, new)
  local runs, lists = {}, {}

  local function object_of(run, scope, key, is_total)
    local object = run.objects[scope]
    if not object then
      object = new(key, is_total)
      run.objects[scope] = object
      lists[scope] = lists[scope] or {}
      table.insert(lists[scope], object)
    end
    return object
  end

  local function of(e, is_collection)
    local key = heaps.key(e)
    local run = runs[key]
    if not run or is_collection and has_restarted(run.numbers, e) then
      run = { numbers = {}, objects = {} }
      runs[key] = run
      if is_collection then
        has_restarted(run.numbers, e)
      end
    end
    local total, scope = m:scopes()
    return total and object_of(run, total, key, true), scope and object_of(run, scope, key, false)
  end

  return of, function(scope)
    return lists[scope.id] or {}
  end
end

return heaps
