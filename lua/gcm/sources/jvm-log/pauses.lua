-- The lines about pauses: their record, their CPU times and their safepoint.
local memo = require "gcm.util.memo"
local messages = require "gcm.sources.jvm-log.messages"
local records = require "gcm.sources.jvmlog.records"

local byte, find = string.byte, string.find

local MS, ID_SIZE = 1000000, messages.ID_SIZE
local CLOSING = byte(")")

---A pause is written as it ends, so one that holds another comes second, under an earlier id: JDK 11
---runs Serial's full collection inside a young one, and CMS may scavenge inside its remark.
---@param inner gcm.jvmlog.Span
---@param outer gcm.jvmlog.Span
---@return boolean
local function is_around(inner, outer)
  if outer.duration < inner.duration then
    return false
  elseif find(inner.name, "^Pause Full") then
    return find(outer.name, "^Pause Young") ~= nil
  end
  local lead = outer.time and inner.time and inner.time - (outer.time - outer.duration) or 0
  return outer.name == "Pause Remark" and lead > 2 * MS
end

---What a message is that does not read as a pause's record. The foreign ones are not the JVM's, or are
---rows of Shenandoah's statistics.
---@type table<string, "foreign"|"start"|"damaged">
local kinds = memo(function(text)
  if not find(text, "^%a?:? ?Pause ") or find(text, "%([GN]%)") then
    return "foreign"
  end
  return find(text:gsub("%b()", ""), "^[%a :]*$") and "start" or "damaged"
end)

---@param unified gcm.jvmlog.Unified
local function read_pauses(unified)
  local s, log, time_of = unified.s, unified.log, unified.time
  local wants, add_pause, set_cpu = log.wants, log.pause, log.set_cpu
  log.is_around = is_around
  local with_sizes = s:template "{}{at}GC({int}) {text} {bytes}->{bytes}({bytes}) {ms}ms"
  local without_sizes = s:template "{}{at}GC({int}) {text} {ms}ms{end}"
  local cpu_times = s:template "{}{at}GC({int}) User={s}s Sys={s}s Real="

  local function read_other(line, at)
    if not wants.begin and find(line, "^[%a ]*$", at + 2) and select(2, s:line()) then
      return -- the start line of a pause without a reason
    end
    local id, from, rest = messages.find_id(line, at)
    local kind = id and kinds[line:sub(rest)] or "foreign"
    if kind == "start" and select(2, s:line()) then
      messages.begin(unified, line, id, from, rest)
    elseif kind ~= "foreign" then
      s:unreadable()
    end
  end

  local function read(line, at)
    if byte(line, -1) == CLOSING and not find(line, "->", at, true) then
      return wants.begin and read_other(line, at) -- a start line, which ends in the pause's reason
    end
    local from, id, name, before, after, size, duration = with_sizes(line, at - ID_SIZE)
    if not from then
      from, id, name, duration = without_sizes(line, at - ID_SIZE)
      if not from or find(name, "->", 1, true) then
        return read_other(line, at)
      end
    end
    add_pause(time_of(line, from), duration, id, name, before, after, size)
  end
  s:on(") Pause ", read)
  s:on(": Pause ", read)

  s:on(") User=", function(line, at)
    local from, id, user, system = cpu_times(line, at - ID_SIZE)
    if not id then
      if messages.find_id(line, at) then
        s:unreadable()
      end
    elseif not set_cpu(id, user, system) then
      log.add("cpu", { time = time_of(line, from), id = id, user = user, system = system })
    end
  end)
end

---@param unified gcm.jvmlog.Unified
local function read_safepoints(unified)
  local s, log = unified.s, unified.log
  local safepoint = s:template 'Safepoint "{text}", {}Reaching safepoint: {int} ns{} Total: {int} ns'
  s:on('Safepoint "', function(line, at)
    local name, wait, duration = safepoint(line, at)
    if name then
      log.safepoint(unified.time(line, at), duration, wait, name)
    elseif find(line, '", Time since', at, true) then
      s:unreadable()
    end
  end)
  s:on(records.STOPPED, function(line, at)
    log.stopped(unified.time(line, at), line, at)
  end)
end

---@param unified gcm.jvmlog.Unified
return function(unified)
  read_pauses(unified)
  read_safepoints(unified)
end
