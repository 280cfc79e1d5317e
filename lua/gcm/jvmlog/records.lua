-- The raw events that both forms of JVM log give, on one timeline across the JVM's restarts.
--
-- A pause's record is spread over lines: its CPU times and its safepoint follow it. So the latest
-- pause is held back, and later events wait behind it.
local memo = require "gcm.memo"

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
---@param to_unix integer? as told to `s:clock`
---@param tolerance integer how far stamps may go back without meaning another run
local function new_timeline(s, to_unix, tolerance)
  ---@class gcm.jvmlog.Timeline
  local timeline = { offset = 0 }
  local latest ---@type integer?

  ---Places the stamps of another run, which count from `origin`, after all that came before.
  ---@param origin integer
  ---@param unix integer? the wall-clock time of `origin`
  function timeline.restart(origin, unix)
    if not latest then
      return
    end
    local placed = unix and to_unix and unix - to_unix
    if not placed or placed < latest then
      placed = latest
      s:warn("holds several runs of a JVM; the log does not say how far apart, so they are laid end to end")
    end
    timeline.offset, latest = placed - origin, placed
  end

  ---Nil if the stamp belongs to another run.
  ---@param stamp integer
  ---@return integer?
  function timeline.place(stamp)
    local time = stamp + timeline.offset
    if not latest or time > latest then
      latest = time
    elseif time < latest - tolerance then
      return nil
    end
    return time
  end

  return timeline
end

---@param s gcm.Source
---@param to_unix integer?
---@param tolerance integer
function records.new(s, to_unix, tolerance)
  ---@class gcm.jvmlog.Records
  ---@field pid? integer of the line being read
  ---@field tid? integer
  ---@field held table|false the pause whose record may still go on
  local log = { held = false, timeline = new_timeline(s, to_unix, tolerance) }
  local emitters, waiting, held, emitted_at = {}, {}, {}, math.mininteger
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

  function log.release()
    local p = log.held
    if not p then
      return
    end
    log.held = false
    emit_pause(
      in_order(p.time),
      p.start,
      p.duration,
      p.id,
      p.name,
      p.before,
      p.after,
      p.size,
      p.user,
      p.system,
      p.safepoint,
      p.nested,
      p.pid,
      p.tid
    )
    if waiting[1] then
      for index = 1, #waiting, 2 do
        emit(waiting[index], waiting[index + 1])
      end
      waiting = {}
    end
  end
  s:idle(log.release)
  s:finish(log.release)

  ---@param name string
  ---@param fields table with the time at which it ended, if it has a duration
  function log.add(name, fields)
    fields.pid, fields.tid = log.pid, log.tid
    fields.start = fields.time and fields.duration and fields.time - fields.duration
    if log.held and #waiting < 2 * WAITING_LIMIT then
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
    if log.held then
      fields.time, fields.id, fields.pid, fields.tid = held.time, held.id, held.pid, held.tid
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
    log.release()
    local p = held
    log.held = p
    p.time, p.start, p.duration = time, time and time - duration, duration
    p.id, p.name, p.before, p.after, p.size = id, name, before, after, size
    p.user, p.system, p.nested = nil, nil, false
    -- Storing nil under a key that is not there costs as much as adding one.
    if p.safepoint or p.pid or p.tid or log.pid or log.tid then
      p.safepoint, p.pid, p.tid = nil, log.pid, log.tid
    end
  end

  ---@param time integer? of its end
  ---@param duration integer
  ---@param wait integer?
  ---@param name string?
  function log.safepoint(time, duration, wait, name)
    local holds_pause = log.held
      and duration >= held.duration * 0.9
      and not (time and held.time and time - duration > held.time + 2 * MS)
    if holds_pause then
      held.safepoint = wait
    end
    log.release()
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

records.STOPPED = "Total time for which application threads"

return records
