-- The log of a GraalVM native image's serial collector. Each collection is one pause.
local gcm = require "gcm"

-- The first text that a cause holds, in lower case, gives its trigger.
local TRIGGERS = {
  { "allocation", "allocation" },
  { "system.gc", "explicit" },
  { "javalangsystemgc", "explicit" },
  { "dump", "tool" },
  { "jvmti", "tool" },
  { "jcmd", "tool" },
}

---@param cause string?
---@return gcm.Trigger
local function trigger_of(cause)
  local lower = (cause or ""):lower()
  for _, trigger in ipairs(TRIGGERS) do
    if lower:find(trigger[1], 1, true) then
      return trigger[2]
    end
  end
  return "other"
end

---@param a gcm.Adapter
local function follow_collections(a)
  local last_number, last_after
  a:on("graal.gc", function(e)
    local is_full = e.name == "Full GC"
    local follows = last_after and e.heap_before and e.number == last_number + 1
    a:emit("gc.collection", {
      runtime = "jvm",
      start = e.start,
      duration = e.duration,
      number = e.number,
      generation = is_full and 2 or 0,
      name = e.name,
      reason = e.cause,
      trigger = trigger_of(e.cause),
      type = "blocking",
      compacting = true,
      pause = e.duration,
      longest_pause = e.duration,
      heap_before = e.heap_before,
      heap_after = e.heap_after,
      allocated = follows and math.max(e.heap_before - last_after, 0) or nil,
      promoted = not is_full and e.old_after and math.max(e.old_after - e.old_before, 0) or nil,
      spaces = e.old_after and {
        gen0 = e.eden_after
          and e.survivor_after
          and { before = e.eden_before + e.survivor_before, after = e.eden_after + e.survivor_after },
        gen2 = { before = e.old_before, after = e.old_after },
      },
    })
    last_number, last_after = e.number, e.heap_after
  end)
end

local options = { emits = { "gc.pause", "gc.collection", "gc.phase", "gc.config", "gc.out_of_memory" } }

return gcm.adapter("graal", options, function(a)
  for _, type in ipairs { "gc.pause", "gc.collection", "gc.phase" } do
    a:supplies(type)
  end
  local wants_phases, is_described = a:wants("gc.phase"), false
  a:on("graal.gc", function(e)
    if not is_described then
      is_described = true
      a:emit("gc.config", { runtime = "jvm", collector = "GraalVM Serial" })
    end
    local fields =
      { runtime = "jvm", start = e.start, duration = e.duration, name = e.name, collection = e.number }
    fields.reason = e.cause
    a:emit("gc.pause", fields)
    if wants_phases then
      fields.reason, fields.level, fields.concurrent = nil, 0, false
      a:emit("gc.phase", fields)
    end
  end)
  if a:wants("gc.collection") then
    follow_collections(a)
  end
  a:on("graal.heap", function(e)
    a:emit("gc.config", { runtime = "jvm", heap_limit = e.limit })
  end)
  a:on("graal.oom", function(e)
    local is_heap = (e.message or ""):find("heap", 1, true)
    a:emit("gc.out_of_memory", { runtime = "jvm", space = is_heap and "heap" or "other" })
  end)
end)
