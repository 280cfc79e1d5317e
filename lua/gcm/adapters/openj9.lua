-- OpenJ9's verbose GC log. A pause is each time that the collector has exclusive access to the VM.
local gcm = require "gcm"

local YOUNG = { scavenge = true, ["partial gc"] = true }

-- The reasons that are not listed are those of a system collection, such as "native out of memory".
local TRIGGERS = {
  ["allocation failure"] = "allocation",
  ["allocation taxation"] = "allocation",
  concurrent = "allocation",
  explicit = "explicit",
  ["explicit not aggressive"] = "explicit",
  rasdump = "tool",
  ["vm idle"] = "periodic",
}

---@param e table
---@param name string
---@return table?
local function space(e, name)
  local size = e[name .. "_size"]
  return size and { before = e[name .. "_before"], after = e[name .. "_after"], size = size }
end

---@param e table
---@return table
local function collection_of(e)
  local is_young = YOUNG[e.name or ""]
  return {
    runtime = "jvm",
    start = e.start,
    duration = e.duration,
    number = e.number,
    generation = is_young and 0 or 2,
    name = e.name,
    reason = e.reason,
    trigger = TRIGGERS[e.reason] or "other",
    type = e.concurrent and "background" or "blocking",
    compacting = is_young or e.compacted,
    pause = e.pause,
    longest_pause = e.longest_pause,
    cpu_time = not e.concurrent and e.cpu_time or nil,
    heap_before = e.heap_before,
    heap_after = e.heap_after,
    heap_size = e.heap_size,
    allocated = e.allocated,
    promoted = e.promoted,
    evacuation_failed = e.failed,
    -- The balanced policy's marking frees nothing by itself.
    old_only = e.name == "global mark phase" or nil,
    spaces = { gen0 = space(e, "nursery") or space(e, "eden"), gen2 = space(e, "tenure") },
  }
end

---@param e table
---@return table
local function config_of(e)
  local config = { runtime = "jvm" } ---@type table<string, any>
  local value = e.value or ""
  if e.name == "gcPolicy" then
    config.collector = "OpenJ9 " .. value:gsub("^%-Xgcpolicy:", "")
  else
    config[e.name == "maxHeapSize" and "heap_limit" or "region_size"] = math.tointeger(tonumber(value))
  end
  return config
end

local options = { emits = { "gc.pause", "gc.collection", "gc.phase", "gc.config", "gc.out_of_memory" } }

return gcm.adapter("openj9", options, function(a)
  for _, type in ipairs { "gc.pause", "gc.collection", "gc.phase" } do
    a:supplies(type)
  end
  local wants_phases = a:wants("gc.phase")
  local operations = {}
  local function phase(e, level, parent)
    local fields = { runtime = "jvm", name = e.name or "exclusive access", concurrent = false }
    fields.start, fields.duration, fields.collection = e.start, e.duration, e.cycle
    fields.level, fields.parent = level, parent
    a:emit("gc.phase", fields)
  end

  a:on("openj9.pause", function(e)
    local name = e.name or "exclusive access"
    a:emit("gc.pause", {
      runtime = "jvm",
      start = e.start,
      duration = e.duration,
      safepoint = e.response,
      name = name,
      reason = e.reason,
      collection = e.cycle,
      user_time = e.user_time,
      system_time = e.system_time,
    })
    if wants_phases then
      for _, operation in ipairs(operations) do
        phase(operation, 1, name)
      end
      phase(e, 0)
      operations = {}
    end
  end)
  if wants_phases then
    a:on("openj9.operation", function(e)
      table.insert(operations, { name = e.name, start = e.start, duration = e.duration, cycle = e.cycle })
    end)
  end
  if a:wants("gc.collection") then
    a:on("openj9.cycle", function(e)
      a:emit("gc.collection", collection_of(e))
    end)
  end
  a:on("openj9.setting", function(e)
    a:emit("gc.config", config_of(e))
  end)
  a:on("openj9.oom", function()
    a:emit("gc.out_of_memory", { runtime = "jvm", space = "heap" })
  end)
end)
