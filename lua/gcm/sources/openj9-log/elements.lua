-- What each element of an OpenJ9 log means. A pause runs from <exclusive-start> to <exclusive-end>, and
-- the elements between them tell what the collector did in it.
local cycles = require "gcm.sources.openj9-log.cycles"
local timeline = require "gcm.sources.openj9-log.timeline"

local MS = 1000000
-- Keeps sums far from overflow, and a pause that never ends from filling the memory.
local FIGURE_LIMIT, PART_LIMIT = 1 << 52, 256

local PAUSE = {
  start = "time",
  duration = "ns",
  response = "ns",
  name = "text",
  reason = "text",
  cycle = "id",
  user_time = "ns",
  system_time = "ns",
}
local OPERATION = { start = "time", duration = "ns", name = "text", cycle = "id" }
local SETTINGS = { gcPolicy = true, maxHeapSize = true, regionSize = true }

---@class gcm.J9Pause
---@field line integer
---@field start? integer
---@field response? integer
---@field reason? string
---@field user_time? integer
---@field system_time? integer
---@field served {cycle: gcm.J9Cycle, duration: integer?}[]
---@field operations table[]

---@class gcm.J9Log
---@field s gcm.Source
---@field on table<string, fun(element: table<string, string>)>
---@field times gcm.J9Timeline
---@field cycles gcm.J9Cycles
---@field pause? gcm.J9Pause that is under way
---@field increment? gcm.J9Increment the latest of that pause
---@field memory? table<string, gcm.J9Memory> that <mem> elements describe now

---@param log gcm.J9Log
---@param text string?
---@param scale integer?
---@return integer?
local function figure(log, text, scale)
  local value = log.s:number(text, scale)
  return value and value >= 0 and value < FIGURE_LIMIT and value or nil
end

---@param total integer?
---@param value integer?
---@return integer?
local function add(total, value)
  return value and math.min((total or 0) + value, FIGURE_LIMIT) or total
end

---Notes that the current pause serves a cycle.
---@param log gcm.J9Log
---@param cycle gcm.J9Cycle
---@return {cycle: gcm.J9Cycle, duration: integer?}?
local function serve(log, cycle)
  local served = log.pause and log.pause.served
  if not served then
    return nil
  end
  if (served[#served] or {}).cycle ~= cycle and #served < PART_LIMIT then
    table.insert(served, { cycle = cycle })
  end
  return served[#served]
end

---@param log gcm.J9Log
local function read_pauses(log)
  local s, on = log.s, log.on
  local emit_pause = s:event("openj9.pause", PAUSE)
  local emit_operation = s:event("openj9.operation", OPERATION, { auxiliary = true })

  on["exclusive-start"] = function(element)
    if log.pause then
      s:unreadable(log.pause.line)
    end
    log.pause = { line = s:line(), start = log.times:start_pause(element), served = {}, operations = {} }
    log.increment = nil
  end
  on["response-info"] = function(element)
    if log.pause then
      log.pause.response = figure(log, element.timems, MS)
    end
  end
  on["exclusive-end"] = function(element)
    local pause = log.pause or { served = {}, operations = {} }
    local duration, time = figure(log, element.durationms, MS), log.times:end_pause(element)
    log.pause, log.increment = nil, nil
    if not duration then
      return s:unreadable()
    end
    local cycle = (pause.served[#pause.served] or {}).cycle
    for _, operation in ipairs(pause.operations) do
      operation.time = time
      emit_operation(operation)
    end
    emit_pause {
      time = time,
      start = time and time - duration,
      duration = duration,
      response = pause.response,
      name = cycle and cycle.name,
      reason = pause.reason or cycle and cycle.reason,
      cycle = cycle and cycle.number,
      user_time = pause.user_time,
      system_time = pause.system_time,
    }
    cycles.share(pause.served, duration)
    log.cycles:publish_ended(time)
  end
end

---@param log gcm.J9Log
local function read_cycles(log)
  local on = log.on
  local function set_reason(reason)
    if log.pause then
      log.pause.reason = reason
    end
  end
  on["af-start"] = function()
    set_reason("allocation failure")
  end
  on["allocation-taxation"] = function()
    set_reason("allocation taxation")
  end
  on["sys-start"] = function(element)
    set_reason(element.reason or "explicit")
  end
  on["cycle-start"] = function(element)
    local cycle = log.cycles:get(element.id)
    cycle.name = element.type
    cycle.start = log.pause and log.pause.start or log.times:place(element)
    cycle.reason = "concurrent"
    serve(log, cycle)
  end
  -- An allocation failure or a request can make the collector finish a concurrent cycle in one pause.
  on["cycle-end"] = function(element)
    local cycle = log.cycles:get(element.contextid)
    local is_marking = element.type == "global mark phase"
    cycle.name = element.type
    cycle.reason = not is_marking and log.pause and log.pause.reason or "concurrent"
    cycle.has_ended = true
    serve(log, cycle)
    if not log.pause then
      log.cycles:publish_ended(log.times:place(element))
    end
  end
end

---@param log gcm.J9Log
local function read_increments(log)
  local on = log.on
  on["gc-start"] = function(element)
    local cycle = log.cycles:get(element.contextid)
    log.increment = { cycle = cycle, before = {}, after = {} }
    log.memory = log.increment.before
    cycle.name = cycle.name or element.type
    cycle.first = cycle.first or log.increment
    serve(log, cycle)
  end
  on["gc-end"] = function(element)
    local increment, pause = log.increment, log.pause
    if not (increment and pause) then
      return
    end
    local cycle = increment.cycle
    local user, system = figure(log, element.usertimems, MS), figure(log, element.systemtimems, MS)
    local part = serve(log, cycle) or {}
    part.duration = add(part.duration, figure(log, element.durationms, MS))
    pause.user_time, pause.system_time = add(pause.user_time, user), add(pause.system_time, system)
    cycle.cpu_time = add(add(cycle.cpu_time, user), system)
    cycle.last = increment
    log.memory = increment.after
  end
  local function read_memory(space, element)
    local free, size = figure(log, element.free), figure(log, element.total)
    if log.memory and free and size and cycles.is_space[space] then
      log.memory[space] = { used = size - free, size = size }
    end
  end
  on["mem-info"] = function(element)
    read_memory("heap", element)
  end
  on["mem"] = function(element)
    read_memory(element.type or "", element)
  end
  on["/mem-info"] = function()
    log.memory = nil
  end
end

---@param log gcm.J9Log
local function read_operations(log)
  ---Calls `read` only inside an increment.
  local function on(name, read)
    log.on[name] = function(element)
      if log.increment then
        read(element, log.increment.cycle)
      end
    end
  end
  on("gc-op", function(element, cycle)
    local duration, finish = figure(log, element.timems, MS), log.times:place(element)
    cycle.compacted = cycle.compacted or element.type == "compact"
    if duration and log.pause and #log.pause.operations < PART_LIMIT then
      local start = finish and finish - duration
      local operation = { name = element.type, start = start, duration = duration, cycle = cycle.number }
      table.insert(log.pause.operations, operation)
    end
  end)
  on("allocation-stats", function(element, cycle)
    cycle.allocated = add(cycle.allocated, figure(log, element.totalBytes))
  end)
  on("memory-copied", function(element, cycle)
    if element.type == "tenure" then
      cycle.promoted = add(cycle.promoted, figure(log, element.bytes))
    elseif element.type == "nursery" then
      cycle.promoted = cycle.promoted or 0
    end
  end)
  on("warning", function(element, cycle)
    cycle.failed = cycle.failed or (element.details or ""):find("aborted.* due to insufficient") ~= nil
  end)
end

---@param log gcm.J9Log
local function read_others(log)
  local s, on = log.s, log.on
  local emit_setting = s:event("openj9.setting", { name = "text", value = "text" }, { auxiliary = true })
  on["initialized"] = function(element)
    s:cover(log.times:place(element))
  end
  on["attribute"] = function(element)
    if SETTINGS[element.name or ""] then
      emit_setting { time = log.times.now, name = element.name, value = element.value }
    end
  end
  on["quanta"] = function(element)
    s:lost(figure(log, element.quantumCount) or 1)
    s:warn("the metronome policy only sums up its short pauses, so they are left out")
  end
  on["af"] = function()
    s:fail("this is the older format of IBM's J9, which gcm does not read")
  end
  local emit_error = s:event("openj9.oom", { message = "text" }, { auxiliary = true })
  on["out-of-memory"] = function(element)
    emit_error { time = log.times:place(element), message = element.memorySpaceName }
  end
end

---Ids grow, so a lower one is left over from a stretch of the log that came twice.
---@param handlers table<string, function>
local function skip_repeats(handlers)
  local latest = 0
  for _, name in ipairs { "exclusive-start", "cycle-start", "gc-start", "gc-op", "gc-end", "cycle-end" } do
    local handle = handlers[name]
    handlers[name] = function(element)
      local id = tonumber(element.id or "")
      if not id or id > latest or name == "exclusive-start" then
        latest = id or latest
        handle(element)
      end
    end
  end
end

---@param s gcm.Source
---@return {handlers: table<string, function>, abandon_pause: fun(), finish: fun()}
return function(s)
  ---@type gcm.J9Log
  local log = { s = s, on = {}, times = timeline.new(s), cycles = cycles.new(s) }
  for _, read in ipairs { read_pauses, read_cycles, read_increments, read_operations, read_others } do
    read(log)
  end
  skip_repeats(log.on)
  return {
    handlers = log.on,
    abandon_pause = function()
      if log.pause then
        s:unreadable()
      end
      log.pause, log.increment = nil, nil
    end,
    finish = function()
      if log.pause then
        s:cut("a pause")
      end
    end,
  }
end
