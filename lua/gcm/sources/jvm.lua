-- HotSpot's unified log (-Xlog:gc, JDK 9 and later): "[decorators] GC(id) message".
local gcm = require "gcm"
local decorators = require "gcm.jvmlog.decorators"
local new_stamps = require "gcm.jvmlog.stamps"
local records = require "gcm.jvmlog.records"

local byte, find, match = string.byte, string.find, string.match

local MS, SECOND = 1000000, 1000000000
local CLOSING, NINE = byte(")"), byte("9")
-- "GC(id) y" is no longer than this.
local ID_SIZE = 24

local BANNERS = {
  "Using G1",
  "Using Serial",
  "Using Parallel",
  "Using Concurrent Mark Sweep",
  "Using Shenandoah",
  "Using The Z Garbage Collector",
  "Using Epsilon",
}

local SPACES = { "DefNew", "ParNew", "PSYoungGen", "Tenured", "CMS", "ParOldGen", "PSOldGen" }

---@param line string
---@param at integer
---@return boolean
local function follows_decorators(line, at)
  return line:sub(math.max(1, at - 2), at - 1) == "] "
end

---@param line string
---@return {line: string, at: integer, is_banner: boolean}?
local function detect(line)
  for _, banner in ipairs(BANNERS) do
    local at = #line - #banner + 1
    if line:sub(at) == banner and (at == 1 or follows_decorators(line, at)) then
      return { line = line, at = at, is_banner = true }
    end
  end
  local at = find(line, "GC%(%d+%) ") or find(line, 'Safepoint "%w+", Time since')
  local stopped = not at and find(line, records.STOPPED, 1, true)
  at = at or stopped
  if at and (at == 1 and not stopped or follows_decorators(line, at)) then
    return { line = line, at = at, is_banner = false }
  end
end

---@param line string
---@return number?
local function order(line)
  local at, _, id = find(line, "GC%((%d+)%) ")
  at = at or (detect(line) or {}).at
  local found = at and decorators.read(line, at) or {}
  local clock = found.date or found.timemillis or found.timenanos or found.uptime or found.uptimemillis
  return tonumber(clock and clock.text:gsub("%D", ""):sub(1, 17) or id)
end

---The id of the "GC(id) " that ends shortly before `at`, where it begins, and where it ends.
---@param line string
---@param at integer
local function find_id(line, at)
  local from, id, rest = match(line, "()GC%((%d+)%) ()", math.max(at - ID_SIZE, 1))
  return id and math.tointeger(tonumber(id)), from, rest
end

---@class gcm.jvmlog.Unified
---@field s gcm.Source
---@field log gcm.jvmlog.Records
---@field time fun(line: string, at: integer): integer?
---@field pass fun(line: string)

---The start line of a pause or a phase, which has only its name.
---@param unified gcm.jvmlog.Unified
local function begin(unified, line, id, from, rest)
  if unified.log.wants.begin then
    unified.log.add("begin", { time = unified.time(line, from), id = id, name = line:sub(rest) })
  end
end

---A pause's record ends the line, so one that holds another comes second, under an earlier id: JDK 11
---runs Serial's full collection inside a young one, and CMS may scavenge inside its remark.
local function is_around(inner, name, time, duration)
  if duration < inner.duration then
    return false
  elseif find(inner.name, "^Pause Full") then
    return find(name, "^Pause Young") ~= nil
  end
  return name == "Pause Remark" and time and inner.time and inner.time - (time - duration) > 2 * MS
end

---@param unified gcm.jvmlog.Unified
local function read_pauses(unified)
  local s, log, time_of = unified.s, unified.log, unified.time
  local wants = log.wants
  local with_sizes = s:template "{}{at}GC({int}) {text} {bytes}->{bytes}({bytes}) {ms}ms{end}"
  local without_sizes = s:template "{}{at}GC({int}) {text} {ms}ms{end}"
  local cpu_times = s:template "{}{at}GC({int}) User={s}s Sys={s}s Real="

  local function read_other(line, at)
    local id, from, rest = find_id(line, at)
    local text = id and match(line, "^%a?:? ?Pause .*", rest) and line:sub(rest)
    if not text or find(text, "%([GN]%)") then
      return -- not the JVM's, or a row of Shenandoah's statistics
    elseif find(text:gsub("%b()", ""), "^[%a :]*$") and select(2, s:line()) then
      return begin(unified, line, id, from, rest)
    end
    s:unreadable()
  end

  local function read(line, at)
    -- A start line ends in its reason, and one that was cut after its sizes in a digit and a unit.
    local digit, _, last = byte(line, -3, -1)
    if last == CLOSING and digit > NINE and not wants.begin then
      return
    end
    local from, id, name, before, after, size, duration = with_sizes(line, at - ID_SIZE)
    if not from then
      from, id, name, duration = without_sizes(line, at - ID_SIZE)
      if not from or find(name, "->", 1, true) then
        return read_other(line, at)
      end
    end
    local time, inner = time_of(line, from), log.held
    if inner and id < inner.id and is_around(inner, name, time, duration) then
      inner.nested = true
    end
    log.pause(time, duration, id, name, before, after, size)
  end
  s:on(") Pause ", read)
  s:on(": Pause ", read)

  s:on(") User=", function(line, at)
    local from, id, user, system = cpu_times(line, at - ID_SIZE)
    local pause = log.held
    if not id then
      return find_id(line, at) and s:unreadable()
    elseif pause and pause.id == id and not pause.user then
      pause.user, pause.system = user, system
    else
      log.add("cpu", { time = time_of(line, from), id = id, user = user, system = system })
    end
  end)
end

---@param unified gcm.jvmlog.Unified
local function read_safepoints(unified)
  local s, log = unified.s, unified.log
  local safepoint = s:template 'Safepoint "{text}", Time since last: {}Reaching safepoint: {int} ns{} Total: {int} ns'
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
local function read_cycles(unified)
  local s, log = unified.s, unified.log
  local bytes = log.bytes

  local message = s:template "{}{at}GC({int}) {at}"
  local function read_concurrent(line, at)
    if not (log.wants.concurrent or log.wants.begin) then
      return unified.pass(line)
    end
    local from, id, rest = message(line, at - ID_SIZE)
    if not id or rest ~= at + 2 and rest ~= at - 1 then
      return
    end
    local time = unified.time(line, from)
    s:cover(time)
    local text, ms = match(line, "^(.*) ([%d.,]+)ms *$", rest)
    local duration = s:number(ms, MS)
    if duration then
      local name, before, after = match(text, "^(.*) (%d+%u)%->(%d+%u)%(%d+%u%)$")
      local fields = { time = time, duration = duration, id = id, name = name or text }
      fields.before, fields.after = bytes[before], bytes[after]
      log.add("concurrent", fields)
    elseif not find(line:gsub("%b()", ""), "%d", rest) or find(line, "s%)$") then
      begin(unified, line, id, from, rest)
    end
  end
  s:on(") Concurrent ", read_concurrent)
  s:on(": Concurrent ", read_concurrent)

  -- ZGC: "Major Collection (Warmup) 28M(11%)->104M(41%) 0.264s"
  local function read_collection(line, at)
    local id, from, rest = find_id(line, at)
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
    local fields = { time = unified.time(line, from), duration = s:number(seconds, SECOND), id = id, name = name }
    fields.before, fields.after = bytes[before], bytes[after]
    log.add("cycle", fields)
  end
  for _, kind in ipairs { "Garbage", "Major", "Minor" } do
    s:on((") %s Collection ("):format(kind), read_collection)
  end

  for _, name in ipairs { "Allocation Stall", "Relocation Stall" } do
    s:on(name .. " (", function(line, at)
      local thread, ms = match(line, "^%((.*)%) ([%d.,]+)ms *$", at + #name + 1)
      local duration = s:number(ms, MS)
      if duration then
        log.add("stall", { time = unified.time(line, at), duration = duration, name = name, thread = thread })
      elseif at == 1 or follows_decorators(line, at) then
        s:unreadable()
      end
    end, "jvmlog.stall")
  end
end

---@param unified gcm.jvmlog.Unified
local function read_spaces(unified)
  local s, log = unified.s, unified.log
  local bytes, region = log.bytes, nil
  local function add(line, from, id, name, before, after, size)
    local time = unified.time(line, from)
    log.add("space", { time = time, id = id, name = name, before = before, after = after, size = size })
  end

  for _, text in ipairs { "Heap Region Size: ", "Heap region size: " } do
    s:on(text, function(line, at)
      region = bytes[line:sub(at + #text)]
    end, "jvmlog.space")
  end
  s:on(" regions: ", function(line, at)
    local id, from, rest = find_id(line, at - 8)
    local name, before, after = match(line, "^(%a+) regions: (%d+)%->(%d+)", rest or #line)
    if name and region and region > 0 then
      add(line, from, id, name, s:number(before, region), s:number(after, region))
    end
  end, "jvmlog.space")
  for _, name in ipairs(SPACES) do
    s:on((") %s: "):format(name), function(line, at)
      local id, from, rest = find_id(line, at)
      local before, after, size = match(line, "^%a+: (%d+%u)[%dK()]*%->(%d+%u)%((%d+%u)%)", rest or #line)
      if before then
        add(line, from, id, name, bytes[before], bytes[after], bytes[size])
      end
    end, "jvmlog.space")
  end
end

---"Phase 1: Mark live objects 11.814ms" follows a start line and is written as the phase ends. G1's
---"  Merge Heap Roots: 0.09ms" are written together, later, and nest by their indent.
---@param unified gcm.jvmlog.Unified
local function read_phases(unified)
  local s, log = unified.s, unified.log
  s:on(",start", function(line, at)
    local from, id, rest = match(line, "^,start *%] ()GC%((%d+)%) ()", at)
    if from then
      begin(unified, line, s:number(id), from, rest)
    end
  end, "jvmlog.phase")
  s:on("ms", function(line)
    local from, id, indent, name, ms = match(line, "()GC%((%d+)%) ( *)(%u.*) ([%d.,]+)ms$")
    local duration = s:number(ms, MS)
    -- Other messages end in a time too; they hold further figures.
    if not duration or find(name, "[=,]") or find(name, "%d[%u%% ]") then
      return
    end
    local is_listed = name:sub(-1) == ":"
    local fields = { time = unified.time(line, from), duration = duration, id = s:number(id) }
    fields.name, fields.indent = is_listed and name:sub(1, -2) or name, is_listed and #indent or nil
    log.add("phase", fields)
  end, "jvmlog.phase")
end

local LINES = { "GC(", 'Safepoint "', records.STOPPED, table.unpack(BANNERS) }

return gcm.source("jvm-log", { lines = LINES, detect = detect, order = order }, function(s, first)
  local layout = decorators.layout(s, first.line, first.at, first.is_banner)
  local clock = decorators.clock(layout)
  s:clock(clock)
  local log = records.new(s, clock.to_unix, SECOND)
  local stamps = new_stamps(s, log, layout)
  local unified = { s = s, log = log, time = stamps.time, pass = stamps.pass }

  read_pauses(unified)
  read_safepoints(unified)
  read_cycles(unified)
  for _, banner in ipairs(BANNERS) do
    s:on(banner, function(line, at)
      if (detect(line) or {}).is_banner then
        log.add("start", { time = stamps.banner(line, at), name = line:sub(at + #"Using ") })
      end
    end)
  end
  -- The summary of the heap as the JVM exits: " Metaspace  used 3726K, committed 3904K, reserved ..."
  s:on("K, reserved ", function(line)
    local at = match(line, "%] ()%s*Metaspace ")
    s:cover(at and stamps.time(line, at))
  end)
  read_spaces(unified)
  read_phases(unified)
end)
