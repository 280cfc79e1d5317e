-- gc.phase. JFR has an event type per level and no links to parents, so the phases of a collection
-- are gathered and nested by time.
local phases = require "gcm.phases"

local MOST_AT_ONCE = 10000
-- Each of these threads reports its share of a concurrent phase under the phase's own event type.
local SHENANDOAH_WORKER = "^Shenandoah GC Threads#"
local ROUNDING = 100 -- ns, from ticks

---@param list gcm.TimedPhase[]
---@return integer
local function paused(list)
  local sum = 0
  for _, phase in ipairs(list) do
    sum = sum + (phase.level == 0 and not phase.concurrent and phase.duration or 0)
  end
  return sum
end

---@param a gcm.Adapter
return function(a)
  local by_process = {} ---@type table<integer, table<integer, gcm.TimedPhase[]>>
  local last_end ---@type integer?

  ---@param process integer the pid, or 0
  ---@param number integer
  local function emit(process, number)
    local list = by_process[process] and by_process[process][number]
    if list then
      by_process[process][number] = nil
      local pid = process > 0 and process or nil
      phases.nest(list):emit(a, { collection = number, pid = pid, domain = pid, runtime = "jvm" })
    end
  end

  ---@param type string
  ---@param level integer
  ---@param concurrent boolean
  local function gather(type, level, concurrent)
    a:on(type, function(e)
      local process, number, start, duration = e.pid or 0, e.gcId, e.startTime, e.duration
      if not (number and start and duration) then
        return
      elseif concurrent and (e.comm or ""):find(SHENANDOAH_WORKER) then
        local fields = { name = e.name or "?", level = level, concurrent = true, worker = true }
        fields.start, fields.duration, fields.collection = start, duration, number
        fields.runtime, fields.domain = "jvm", e.pid
        return a:emit("gc.phase", fields)
      end
      local open = by_process[process] or {}
      local list = open[number] or {}
      by_process[process], open[number] = open, list
      list[#list + 1] =
        { name = e.name or "?", level = level, concurrent = concurrent, start = start, duration = duration }
      -- Without the event that ends a collection, one that is long past is taken to have ended.
      if level == 0 then
        emit(process, e.time == last_end and number or number - MOST_AT_ONCE)
      end
    end)
  end

  for level = 0, phases.LEVELS - 1 do
    local suffix = level > 0 and "Level" .. level or ""
    gather("jdk.GCPhasePause" .. suffix, level, false)
    gather("jdk.GCPhaseConcurrent" .. suffix, level, true)
  end
  a:on("jdk.GarbageCollection", function(e)
    local process, number = e.pid or 0, e.gcId
    last_end = e.time
    -- A last pause ends with its collection, and the two come in either order.
    if
      paused(by_process[process] and by_process[process][number] or {}) + ROUNDING >= (e.sumOfPauses or 0)
    then
      emit(process, number)
    end
  end)
  a:flush(function()
    for process, open in pairs(by_process) do
      for number in pairs(open) do
        emit(process, number)
      end
    end
  end)
end
