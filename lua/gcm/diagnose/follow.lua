-- The one pass over the uniform events that serves all rules.
local Heap = require "gcm.diagnose.heap"
local Heaps = require "gcm.diagnose.heaps"
local tables = require "gcm.util.tables"

local FACTS = { "runtime", "collector", "version", "heap_limit", "metaspace_limit", "region_size" }

---A restart may change the settings, so each event makes a new table and a heap keeps the one it had.
---@param m gcm.Metric
---@return table<integer|string, gcm.Config> configs by heap
local function follow_configs(m)
  local configs = {}
  m:on("gc.config", function(e)
    local config = tables.copy(configs[Heaps.key(e)] or {})
    for _, fact in ipairs(FACTS) do
      config[fact] = e[fact] or config[fact]
    end
    configs[Heaps.key(e)] = config
  end)
  return configs
end

---@param m gcm.Metric
---@param heaps gcm.Heaps
---@param configs table<integer|string, gcm.Config>
local function follow_collections(m, heaps, configs)
  -- `spaces` is costly, so it is read only of full collections, just before they are added.
  local old
  m:on("gc.collection", { generation = 2, type = "blocking" }, function(e)
    old = e.spaces and e.spaces.gen2
    old = old and { size = old.size, before = old.before, after = old.after }
  end)

  local add, objects_for = Heap.add, Heaps.objects_for
  local fields = { "domain", "pid", "number", table.unpack(Heap.FIELDS) }
  m:on_fields("gc.collection", fields, function(domain, pid, number, generation, type, ...)
    local key = domain or pid or 0
    local total, in_scope = objects_for(heaps, key, number, generation, type)
    if total then
      add(total, configs[key], old, generation, type, ...)
    end
    if in_scope then
      add(in_scope, configs[key], old, generation, type, ...)
    end
  end)
end

---@param m gcm.Metric
---@return fun(scope: gcm.Scope): gcm.Heap[] finished_heaps to be called once for a scope, in m:finish
return function(m)
  local configs = follow_configs(m)
  local heaps = Heaps.new(m, Heap.new)
  follow_collections(m, heaps, configs)
  heaps:on("gc.stall", { kind = "allocation" }, function(heap, e)
    Heap.note(heap.stalls, e.start, e.duration)
  end)
  heaps:on("gc.out_of_memory", {}, function(heap, e)
    local space = e.space or "other"
    heap.runtime = e.runtime
    heap.out_of_memory[space] = heap.out_of_memory[space] or Heap.none()
    Heap.note(heap.out_of_memory[space], e.time, 0)
  end)

  return function(scope)
    local found, latest = heaps:take(scope), {}
    for _, heap in ipairs(found) do
      latest[heap.key] = heap
    end
    for _, heap in ipairs(found) do
      -- Some runtimes describe themselves only at the end of the trace.
      if latest[heap.key] == heap then
        heap.config = configs[heap.key] or heap.config
      end
      heap:finish(not found[2] and scope.wall or nil)
    end
    return found
  end
end
