-- V8's --trace-gc and --trace-gc-nvp lines. Each is one pause of one isolate.
local gcm = require "gcm"
local phases = require "gcm.phases"
local trigger_of = require "gcm.adapters.v8.triggers"

---The record that is being handled.
---@class gcm.V8Latest
---@field domain? string
---@field name? string
---@field number? integer

---@param a gcm.Adapter
---@param latest gcm.V8Latest
local function follow_pauses(a, latest)
  local numbers = {}
  local emit = a:emitter(
    "gc.pause",
    { "runtime", "domain", "start", "duration", "name", "reason", "collection", "series" }
  )
  local read = { "isolate", "start", "duration", "name", "reason", "series" }
  a:on_fields("v8.gc", read, function(domain, start, duration, name, reason, series)
    local number = (numbers[domain] or 0) + 1
    numbers[domain] = number
    latest.domain, latest.name, latest.number = domain, name, number
    emit("v8", domain, start, duration, name, reason, number, series)
  end)
end

---@param a gcm.Adapter
---@param latest gcm.V8Latest
local function follow_collections(a, latest)
  local left_by_last = {}
  a:on("v8.gc", function(e)
    local name, before, left = e.name, e.heap_before, left_by_last[e.isolate]
    left_by_last[e.isolate] = e.heap_after
    a:emit("gc.collection", {
      runtime = "v8",
      domain = e.isolate,
      start = e.start,
      duration = e.duration,
      number = latest.number,
      generation = (name:find("^Scavenge") or name:find("Minor")) and 0 or 2,
      name = name,
      reason = e.reason,
      trigger = trigger_of(e.reason),
      type = "blocking",
      pause = e.duration,
      longest_pause = e.duration,
      heap_before = before,
      heap_after = e.heap_after,
      heap_size = e.heap_size,
      allocated = before and left and math.max(before - left, 0),
      promoted = e.promoted,
    })
  end)
end

---@param a gcm.Adapter
---@param latest gcm.V8Latest
local function follow_phases(a, latest)
  local function phase(fields)
    fields.runtime, fields.domain, fields.collection = "v8", latest.domain, latest.number
    fields.concurrent = fields.concurrent or false
    a:emit("gc.phase", fields)
  end
  a:on("v8.gc", function(e)
    phase { name = e.name, start = e.start, duration = e.duration, level = 0 }
    if (e.incremental or 0) > 0 then
      phase { name = "incremental marking", duration = e.incremental, level = 0, concurrent = true }
    end
  end)
  a:on("v8.gc.step", function(e)
    local parent = e.parent and latest.name .. phases.SEPARATOR .. e.parent or latest.name
    phase { name = e.name, duration = e.duration, level = e.parent and 2 or 1, parent = parent }
  end)
end

local options = { emits = { "gc.pause", "gc.collection", "gc.phase", "gc.out_of_memory" } }

return gcm.adapter("v8-log", options, function(a)
  for _, type in ipairs { "gc.pause", "gc.collection", "gc.phase" } do
    a:supplies(type)
  end
  a:lacks("gc.stall", "the log has only the sum of marking steps: use `--trace-event-categories v8`")
  ---@type gcm.V8Latest
  local latest = {}
  follow_pauses(a, latest)
  if a:wants("gc.collection") then
    follow_collections(a, latest)
  end
  if a:wants("gc.phase") then
    follow_phases(a, latest)
  end
  a:on("v8.oom", function(e)
    a:emit("gc.out_of_memory", { runtime = "v8", domain = e.isolate, space = "heap" })
  end)
end)
