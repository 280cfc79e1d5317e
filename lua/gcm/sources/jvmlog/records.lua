-- The raw events of a JVM's log, for a user's source that reads one in Lua. It is `gcm.jvmlog.records`.
-- The shipped sources do the same in C, in engine/sources/jvmlog/records.c.
--
-- A pause's record is spread over lines: its CPU times and its safepoint follow it. So the latest
-- pause is held back, and later events wait behind it.
local memo = require "gcm.util.memo"
local new_timeline = require "gcm.sources.jvmlog.timeline"

local records = {}

local MS = 1000000
local WAITING_LIMIT = 1000
local SCALES = { B = 1, K = 1 << 10, M = 1 << 20, G = 1 << 30, T = 1 << 40 }

---@param fields table<string, gcm.FieldUnit>
---@return table<string, gcm.FieldUnit>
local function span(fields)
  fields.start, fields.duration, fields.name = "time", "ns", "text"
  return fields
end

---@alias gcm.jvmlog.Span {name: string, time: integer?, duration: integer}

local EVENTS = {
  start = { name = "text" },
  header = {},
  begin = { id = "id", name = "text" },
  pause = span {
    id = "id",
    before = "bytes",
    after = "bytes",
    size = "bytes",
    user = "ns",
    system = "ns",
    safepoint = "ns",
    nested = "boolean",
  },
  concurrent = span { id = "id", before = "bytes", after = "bytes" },
  trigger = { id = "id", name = "text" },
  cycle = span { id = "id", before = "bytes", after = "bytes" },
  phase = span { id = "id", indent = "count" },
  space = { id = "id", name = "text", before = "bytes", after = "bytes", size = "bytes" },
  cpu = { id = "id", user = "ns", system = "ns" },
  stall = span { thread = "text" },
  safepoint = span { wait = "ns" },
}

local PAUSE_FIELDS = {
  "time",
  "start",
  "duration",
  "id",
  "name",
  "before",
  "after",
  "size",
  "user",
  "system",
  "safepoint",
  "nested",
  "pid",
  "tid",
}

---@param s gcm.Source
---@param to_unix integer?
---@param tolerance integer
function records.new(s, to_unix, tolerance)
  ---@class gcm.jvmlog.Records
  ---@field pid? integer of the line being read
  ---@field tid? integer
  ---@field is_around? fun(inner: gcm.jvmlog.Span, outer: gcm.jvmlog.Span): boolean
  local log = { timeline = new_timeline(s, to_unix, tolerance) }
  local emitters, waiting, emitted_at = {}, nil, math.mininteger
  -- The pause whose record may still go on, if `held_name` is set. Locals are quicker than a table.
  local held_name, held_time, held_duration, held_id, held_pid, held_tid
  local held_before, held_after, held_size, held_user, held_system
  for name, fields in pairs(EVENTS) do
    emitters[name] = s:event("jvmlog." .. name, fields)
  end

  local emit_pause = s:emitter("jvmlog.pause", PAUSE_FIELDS)

  ---@type table<string, boolean>
  log.wants = memo(function(name)
    return s:wants("jvmlog." .. name)
  end)

  ---Sizes as the JVM prints them, such as "41M" or "0.0B".
  ---@type table<string, integer?>
  log.bytes = memo(function(text)
    local scale = SCALES[text:sub(-1)]
    return scale and s:number(text:sub(1, -2), scale)
  end)

  -- Threads take their stamps before they take their turn to write.
  local function in_order(time)
    if time and time > emitted_at then
      emitted_at = time
    end
    return time and emitted_at
  end

  local function emit(name, fields)
    fields.time = in_order(fields.time)
    emitters[name](fields)
  end

  ---@param safepoint integer?
  ---@param nested boolean
  local function release(safepoint, nested)
    local name, time, duration = held_name, held_time, held_duration
    if not name then
      return
    end
    held_name = nil
    emit_pause(
      in_order(time),
      time and time - duration,
      duration,
      held_id,
      name,
      held_before,
      held_after,
      held_size,
      held_user,
      held_system,
      safepoint,
      nested,
      held_pid,
      held_tid
    )
    if waiting then
      for index = 1, #waiting, 2 do
        emit(waiting[index], waiting[index + 1])
      end
      waiting = nil
    end
  end

  function log.release()
    release(nil, false)
  end
  s:idle(log.release)
  s:finish(log.release)

  ---@param name string
  ---@param fields table with the time at which it ended, if it has a duration
  function log.add(name, fields)
    fields.pid, fields.tid = log.pid, log.tid
    fields.start = fields.time and fields.duration and fields.time - fields.duration
    if held_name and not (waiting and #waiting >= 2 * WAITING_LIMIT) then
      waiting = waiting or {}
      waiting[#waiting + 1] = name
      waiting[#waiting + 1] = fields
    else
      log.release()
      emit(name, fields)
    end
  end

  ---A part of the held pause that is printed after it. Parts are delivered before their pause.
  ---@param name string
  ---@param fields table
  function log.add_part(name, fields)
    if held_name then
      fields.time, fields.id, fields.pid, fields.tid = held_time, held_id, held_pid, held_tid
      emit(name, fields)
    end
  end

  ---@param time integer? of its end
  ---@param duration integer
  ---@param id integer?
  ---@param name string
  ---@param before integer?
  ---@param after integer?
  ---@param size integer?
  function log.pause(time, duration, id, name, before, after, size)
    local nested = held_name
      and id
      and held_id
      and id < held_id
      and log.is_around
      and log.is_around(
        { name = held_name, time = held_time, duration = held_duration },
        { name = name, time = time, duration = duration }
      )
    release(nil, nested or false)
    held_name, held_time, held_duration, held_id = name, time, duration, id
    held_before, held_after, held_size = before, after, size
    held_user, held_system, held_pid, held_tid = nil, nil, log.pid, log.tid
  end

  ---Gives the held pause its CPU times. False if they are not that pause's.
  ---@param id integer? nil for any
  ---@param user integer?
  ---@param system integer?
  ---@return boolean
  function log.set_cpu(id, user, system)
    if not held_name or held_user or id and id ~= held_id then
      return false
    end
    held_user, held_system = user, system
    return true
  end

  ---Gives the held pause the heap's sizes.
  ---@param before integer?
  ---@param after integer?
  function log.set_heap(before, after)
    held_before, held_after = before, after
  end

  ---@param time integer? of its end
  ---@param duration integer
  ---@param wait integer?
  ---@param name string?
  function log.safepoint(time, duration, wait, name)
    local holds_pause = held_name
      and duration >= held_duration * 0.9
      and not (time and held_time and time - duration > held_time + 2 * MS)
    release(holds_pause and wait or nil, false)
    if log.wants.safepoint then
      log.add("safepoint", { time = time, duration = duration, wait = wait, name = name })
    else
      s:cover(time)
    end
  end

  ---"Total time for which application threads were stopped: ...", up to JDK 12.
  ---@param time integer?
  ---@param line string
  ---@param at integer
  function log.stopped(time, line, at)
    local duration = s:number(line:match("stopped: ([%d.,]+) seconds", at), 1e9)
    if not duration then
      return s:unreadable()
    end
    log.safepoint(time, duration, s:number(line:match("took: ([%d.,]+) seconds", at), 1e9))
  end

  return log
end

-- Users' sources look for this text, which starts a line about a safepoint.
records.STOPPED = "Total time for which application threads"

return records
