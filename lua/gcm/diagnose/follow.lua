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

-- stylua: ignore
local FIELDS = {
  "domain", "pid", "time", "runtime", "number", "generation", "type", "trigger", "start", "duration", "pause",
  "longest_pause", "heap_before", "heap_after", "heap_size", "live", "metaspace", "evacuation_failed",
  "old_only",
}

---Collections are many, and an event is slow to give a field that it lacks, so a heap gets a plain table.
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

  local e = {}
  -- stylua: ignore
  m:on_fields("gc.collection", FIELDS, function(
    domain, pid, time, runtime, number, generation, type, trigger, start, duration, pause, longest_pause,
    heap_before, heap_after, heap_size, live, metaspace, evacuation_failed, old_only
  )
    e.runtime, e.generation, e.type, e.trigger = runtime, generation, type, trigger
    e.start = start or time -- A brief log may give only the end of a collection.
    e.duration, e.pause, e.longest_pause = duration, pause, longest_pause
    e.heap_before, e.heap_after, e.heap_size, e.live = heap_before, heap_after, heap_size, live
    e.metaspace, e.evacuation_failed, e.old_only = metaspace, evacuation_failed, old_only
    local key = domain or pid or 0
    local total, in_scope = heaps:for_collection(key, number, generation, type)
    if total then
      total:add(e, old, configs[key])
    end
    if in_scope then
      in_scope:add(e, old, configs[key])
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
