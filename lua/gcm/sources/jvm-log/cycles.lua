-- The lines about concurrent work.
local memo = require "gcm.util.memo"
local messages = require "gcm.sources.jvm-log.messages"

local find, match = string.find, string.match

local MS, SECOND, ID_SIZE = 1000000, 1000000000, messages.ID_SIZE

---A start line has no figures outside parentheses.
---@type table<string, boolean>
local is_start = memo(function(text)
  return not find(text:gsub("%b()", ""), "%d") or find(text, "s%)$") ~= nil
end)

---@param unified gcm.jvmlog.Unified
local function read_concurrent_phases(unified)
  local s, log = unified.s, unified.log
  local bytes = log.bytes

  local message = s:template "{}{at}GC({int}) {at}"
  local timed = s:template "{text} {ms}ms{end}"
  local function read_concurrent(line, at)
    line = messages.trimmed(line)
    local from, id, rest = message(line, at - ID_SIZE)
    if not id or rest ~= at + 2 and rest ~= at - 1 then
      return
    end
    local time = unified.time(line, from)
    s:cover(time)
    local text, duration = timed(line, rest)
    if duration then
      local name, before, after
      if find(text, "->", 1, true) then
        name, before, after = match(text, "^(.*) (%d+%u)%->(%d+%u)%(%d+%u%)$")
      end
      local fields = { time = time, duration = duration, id = id, name = name or text }
      fields.before, fields.after = bytes[before], bytes[after]
      log.add("concurrent", fields)
    elseif is_start[line:sub(rest)] then
      messages.begin(unified, line, id, from, rest)
    end
  end
  for _, text in ipairs { ") Concurrent ", ": Concurrent " } do
    s:on(text, read_concurrent, "jvmlog.concurrent")
    s:on(text, read_concurrent, "jvmlog.begin")
    s:pass(text)
  end
end

---"Major Collection (Warmup) 28M(11%)->104M(41%) 0.264s", and the stalls of single threads.
---@param unified gcm.jvmlog.Unified
local function read_zgc(unified)
  local s, log = unified.s, unified.log
  local bytes = log.bytes

  local function read_collection(line, at)
    local id, from, rest = messages.find_id(line, at)
    local name, tail = match(line, "^(%a+ Collection %b())(.*)", rest or #line)
    if not name then
      return
    elseif tail == "" then
      return log.add("trigger", { time = unified.time(line, from), id = id, name = name })
    end
    local before, after, seconds = match(tail, "^ (%d+%u)%(%d+%%%)%->(%d+%u)%(%d+%%%) ?([%d.,]*)s? *$")
    if not before and tail ~= " Aborted" then
      return s:unreadable()
    end
    local fields =
      { time = unified.time(line, from), duration = s:number(seconds, SECOND), id = id, name = name }
    fields.before, fields.after = bytes[before], bytes[after]
    log.add("cycle", fields)
  end
  for _, kind in ipairs { "Garbage", "Major", "Minor" } do
    messages.on(s, (") %s Collection ("):format(kind), read_collection)
  end

  for _, name in ipairs { "Allocation Stall", "Relocation Stall" } do
    s:on(name .. " (", function(line, at)
      local thread, ms = match(line, "^%((.*)%) ([%d.,]+)ms *$", at + #name + 1)
      local duration = s:number(ms, MS)
      if duration then
        log.add("stall", { time = unified.time(line, at), duration = duration, name = name, thread = thread })
      elseif at == 1 or messages.follows_decorators(line, at) then
        s:unreadable()
      end
    end, "jvmlog.stall")
  end
end

---@param unified gcm.jvmlog.Unified
return function(unified)
  read_concurrent_phases(unified)
  read_zgc(unified)
end
