-- V8's trace events. MinorGC and MajorGC are the pauses; each stops one isolate, which has a thread
-- to itself. V8.GCScavenger and its like cover the same time again, and are left alone.
local gcm = require "gcm"
local phases = require "gcm.phases"
local trigger_of = require "gcm.adapters.v8.triggers"

local GENERATIONS = { MinorGC = 0, MajorGC = 2 }
local CONCURRENT = { "V8.GC_MC_BACKGROUND_MARKING", "V8.GC_MC_BACKGROUND_SWEEPING" }
-- Marking that the JavaScript thread does between pauses.
local STEPS = { "V8.GCIncrementalMarking", "V8.GCIncrementalMarkingStart" }
-- Parts kept for a thread until its next pause. Helper threads have parts and never pause.
local PARTS_LIMIT = 4096

---@alias gcm.V8Part {name: string, start: integer, duration: integer, order: integer}

---@class gcm.V8Pause
---@field name string
---@field start integer
---@field thread_start integer?
---@field reason string?
---@field heap_before integer?
---@field allocated integer?

---@param e gcm.Event
---@return string
local function isolate(e)
  return ("%s:%s"):format(e.pid or "?", e.tid or "?")
end

---@param e gcm.Event
---@param name string
---@return integer?
local function bytes(e, name)
  return math.tointeger(tonumber(gcm.field(e, name) or ""))
end

---The parts arrive as they end. One that lies within another is its child; of two with the same
---span, the parent was written first.
---@param a gcm.Adapter
---@param pause gcm.V8Pause
---@param fields table of the `gc.pause`
---@param recent gcm.V8Part[] of its thread, since the pause before
local function emit_phases(a, pause, fields, recent)
  local parts = { { name = pause.name, start = pause.start, duration = fields.duration, order = 0 } }
  for _, part in ipairs(recent) do
    if part.start >= pause.start then
      table.insert(parts, part)
    end
  end
  table.sort(parts, function(x, y)
    if x.start ~= y.start then
      return x.start < y.start
    end
    return x.duration > y.duration or x.duration == y.duration and x.order < y.order
  end)
  local around = {}
  for _, part in ipairs(parts) do
    while #around > 1 and part.start + part.duration > around[#around].finish do
      table.remove(around)
    end
    local parent = around[#around] and around[#around].path
    if #around < phases.LEVELS then
      a:emit("gc.phase", {
        runtime = "v8",
        domain = fields.domain,
        collection = fields.collection,
        name = part.name,
        start = part.start,
        duration = part.duration,
        level = #around,
        concurrent = false,
        parent = parent,
      })
      local path = parent and parent .. phases.SEPARATOR .. part.name or part.name
      table.insert(around, { finish = part.start + part.duration, path = path })
    end
  end
end

---@param a gcm.Adapter
---@param pause gcm.V8Pause
---@param fields table of the `gc.pause`
---@param heap_after integer?
local function emit_collection(a, pause, fields, heap_after)
  a:emit("gc.collection", {
    runtime = "v8",
    domain = fields.domain,
    start = pause.start,
    duration = fields.duration,
    number = fields.collection,
    generation = GENERATIONS[pause.name],
    name = pause.name,
    reason = pause.reason,
    type = "blocking",
    pause = fields.duration,
    longest_pause = fields.duration,
    heap_before = pause.heap_before,
    heap_after = heap_after,
    allocated = pause.allocated,
    trigger = trigger_of(pause.reason),
  })
end

---@param a gcm.Adapter
---@param recent table<string, gcm.V8Part[]> by isolate
local function follow_pauses(a, recent)
  ---@type table<string, gcm.V8Pause>
  local open = {}
  local numbers, heap_after = {}, {}
  local wants_collections, wants_phases = a:wants("gc.collection"), a:wants("gc.phase")

  local function finish(e, domain, pause, duration, thread_time)
    numbers[domain] = (numbers[domain] or 0) + 1
    local fields = {
      runtime = "v8",
      domain = domain,
      start = pause.start,
      duration = duration,
      name = pause.name,
      reason = pause.reason,
      collection = numbers[domain],
      thread_time = thread_time and math.min(thread_time, duration),
    }
    a:emit("gc.pause", fields)
    if wants_phases then
      emit_phases(a, pause, fields, recent[domain] or {})
      recent[domain] = nil
    end
    if wants_collections then
      local before, left = pause.heap_before, heap_after[domain]
      pause.allocated = before and left and math.max(before - left, 0)
      heap_after[domain] = bytes(e, "usedHeapSizeAfter")
      emit_collection(a, pause, fields, heap_after[domain])
    end
  end

  for name in pairs(GENERATIONS) do
    a:on(name, function(e)
      local domain, ph, ts, tts = isolate(e), e.ph, e.ts, e.tts
      local pause = open[domain]
      open[domain] = nil
      if ts and ph == "E" then
        if pause and pause.name == name and pause.start <= ts then
          finish(e, domain, pause, ts - pause.start, tts and pause.thread_start and tts - pause.thread_start)
        end
      elseif ts then
        local reason = gcm.field(e, "type")
        pause =
          { name = name, start = ts, thread_start = tts, reason = type(reason) == "string" and reason or nil }
        pause.heap_before = bytes(e, "usedHeapSizeBefore")
        if ph == "B" then
          open[domain] = pause
        elseif ph == "X" and (e.duration or -1) >= 0 then
          finish(e, domain, pause, e.duration, e.tdur)
        end
      end
    end)
  end
end

---Calls `handler` for the events of a type that have a start and a duration.
---@param a gcm.Adapter
---@param type string
---@param handler fun(e: gcm.Event, start: integer, duration: integer)
local function on_span(a, type, handler)
  a:on(type, { ph = "X" }, function(e)
    local start, duration = e.start, e.duration
    if start and duration and duration >= 0 then
      handler(e, start, duration)
    end
  end)
end

---Chrome writes a pause as one complete event, which arrives after its parts.
---@param a gcm.Adapter
---@param recent table<string, gcm.V8Part[]>
local function follow_phases(a, recent)
  local order = 0
  on_span(a, "V8.GC_*", function(e, start, duration)
    local domain = isolate(e)
    local parts = recent[domain] or {}
    if #parts == PARTS_LIMIT then
      parts = table.move(parts, PARTS_LIMIT // 2 + 1, PARTS_LIMIT, 1, {})
    end
    order = order + 1
    table.insert(parts, { name = e.event, start = start, duration = duration, order = order })
    recent[domain] = parts
  end)
  for _, names in ipairs { CONCURRENT, STEPS } do
    for _, name in ipairs(names) do
      on_span(a, name, function(e, start, duration)
        local fields = { runtime = "v8", name = name, start = start, duration = duration }
        fields.level = 0
        fields.concurrent = true
        fields.domain = names == STEPS and isolate(e) or nil
        a:emit("gc.phase", fields)
      end)
    end
  end
end

---@param a gcm.Adapter
local function follow_marking_steps(a)
  for _, name in ipairs(STEPS) do
    on_span(a, name, function(e, start, duration)
      local fields = { runtime = "v8", domain = isolate(e), name = name, start = start, duration = duration }
      fields.kind = "assist"
      a:emit("gc.stall", fields)
    end)
  end
end

---A thread of V8's pool is a collector's once it is seen at GC work.
---@param a gcm.Adapter
local function follow_helpers(a)
  local seen = {}
  a:on("V8.GC*_BACKGROUND_*", function(e)
    if e.tid and e.tid ~= e.pid and not seen[e.tid] then
      seen[e.tid] = true
      a:emit("gc.thread", { runtime = "v8", role = "both" })
    end
  end)
end

local options = {
  emits = { "gc.pause", "gc.collection", "gc.phase", "gc.stall", "gc.thread" },
}

return gcm.adapter("v8-trace", options, function(a)
  local recent = {}
  follow_pauses(a, recent)
  if a:wants("gc.phase") then
    follow_phases(a, recent)
  end
  if a:wants("gc.thread") then
    follow_helpers(a)
  end
  if a:wants("gc.stall") then
    follow_marking_steps(a)
  end

  a:flush(function()
    local traced = a:has("V8.DeserializeIsolate") or a:has("MinorGC") or a:has("MajorGC")
    for _, type in ipairs { "gc.pause", "gc.collection", "gc.phase", "gc.stall" } do
      if traced then
        a:supplies(type)
      else
        a:lacks(type, "the trace has no events of V8: run `node --trace-event-categories v8`")
      end
    end
  end)
end)
