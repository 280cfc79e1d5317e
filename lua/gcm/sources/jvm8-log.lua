-- HotSpot's log up to JDK 8 (-XX:+PrintGC, -XX:+PrintGCDetails): "date: uptime: [GC ..., 0.01 secs]".
-- A record ends where its bracket closes. Other output splits it over lines, and concurrent threads
-- write their own records into the middle of it.
local gcm = require "gcm"
local records = require "gcm.sources.jvmlog.records"

local find, match = string.find, string.match

local MS, SECOND = 1000000, 1000000000
local RECORD_LINE_LIMIT = 2000
-- A record's line is far shorter, and patterns would take too long.
local LENGTH_LIMIT = 16384

local DATE = "%d%d%d%d%-%d%d%-%d%dT[%d:.,]+[+-]%d%d:?%d%d"
local SIZES = "([%d.,]+%u)%->([%d.,]+%u)%(([%d.,]+%u)%)"
local TIMES = "%[Times: user=([%d.,]+) sys=([%d.,]+), real="

-- What may follow "[GC" or "[Full GC" in a pause's record, as against "[GC ref-proc".
local OPENINGS = { "^ *$", "^%-%-", "^ *[%d(%[]", "^ pause", "^ remark", "^ cleanup", "^ ?AdaptiveSize" }

---Where the first record of a pause begins.
---@param text string
---@param from integer
---@return integer?
local function find_pause(text, from)
  for at, words, rest in text:gmatch("()%[(%a* ?GC)()", from) do
    for _, opening in ipairs((words == "GC" or words == "Full GC") and OPENINGS or {}) do
      if find(text, opening, rest) then
        return at --[[@as integer]]
      end
    end
  end
end

---The texts of the stamps that end just before `at`: "2024-05-01T12:00:00.123+0200: 2.240: #7: ".
---@param text string
---@param at integer
---@return string? uptime
---@return string? date
---@return string? id
local function stamps_before(text, at)
  local head = text:sub(math.max(1, at - 64), at - 1)
  local before_id, id = match(head, "^(.*)#(%d+): $")
  head = before_id or head
  return match(head, "%f[%d](%d+[.,]%d%d%d): $"), match(head, "(" .. DATE .. "): [%d.,: ]*$"), id
end

---Where the first record of any kind begins.
---@param line string
---@return integer?
local function find_record(line)
  return find_pause(line, 1)
    or find(line, "%[GC concurrent%-")
    or find(line, "%[CMS%-concurrent%-")
    or find(line, records.STOPPED, 1, true)
end

---@param line string
---@return boolean
local function is_heap_summary(line)
  return find(line, "^ *%a[%a%- ]+ total %d+K, used %d+K %[0x") ~= nil
end

---@param line string
---@return boolean
local function detect(line)
  local at = find_record(line)
  if at then
    local uptime, date = stamps_before(line, at)
    return (uptime or date or find(line, "^%[GC") or find(line, " secs%]", at)) ~= nil
  end
  return is_heap_summary(line) or find(line, "^CommandLine flags: .*%-XX:%+PrintGC") ~= nil
end

---@param line string
---@return number?
local function order(line)
  local uptime, date = stamps_before(line, find_record(line) or 1)
  return tonumber(((date or uptime or ""):gsub("%D", ""):sub(1, 17)))
end

---@param s gcm.Source
---@return gcm.SourceClock
local function find_clock(s)
  local clock = { unix_error = 2 * MS, advice = "add -XX:+PrintGCDateStamps to the JVM's flags" }
  for line in s:head() do
    local at = find_record(line)
    if at then
      local uptime, date = stamps_before(line, at)
      local unix = s:date(date)
      clock.to_unix = unix and unix - (s:number(uptime, SECOND) or unix)
      break
    end
  end
  return clock
end

---@class gcm.jvmlog.Legacy
---@field s gcm.Source
---@field log gcm.jvmlog.Records
---@field to_unix? integer

---The time and id of the record at `at`. Only those written in a safepoint are surely in order.
---@param legacy gcm.jvmlog.Legacy
---@return integer?
---@return integer?
local function place(legacy, text, at, is_in_order)
  local s, timeline = legacy.s, legacy.log.timeline
  local uptime, date, id = stamps_before(text, at)
  local stamp = s:number(uptime, SECOND)
  if not stamp and date then
    stamp = s:date(date)
    stamp = stamp and legacy.to_unix and stamp - legacy.to_unix
  end
  if stamp and is_in_order and not timeline.place(stamp) then
    timeline.restart(stamp, s:date(date))
    legacy.log.add("start", { time = timeline.place(stamp) })
  end
  return stamp and stamp + timeline.offset, s:number(id)
end

---Reads the records of concurrent phases, and returns the line without them.
---@param legacy gcm.jvmlog.Legacy
---@param line string
---@return string
local function take_concurrent(legacy, line)
  local function take(at, name, rest)
    if name == "concurrent-string-deduplication" then
      return "[]" -- it runs on its own, outside any cycle
    end
    local time, id = place(legacy, line, at, false)
    local duration = legacy.s:number(match(rest, "(%d+[.,]%d+) secs$"), SECOND)
    local stem = name:gsub("%-start$", ""):gsub("%-end$", "")
    legacy.log.add(
      duration and "concurrent" or "begin",
      { time = time, duration = duration, id = id, name = stem }
    )
    return "[]"
  end
  line = line:gsub("()%[GC (concurrent%-[%a-]+)%f[^%a-]([^][]*)%]", take)
  line = line:gsub("()%[(CMS%-concurrent%-[%a-]+)%f[^%a-]([^][]*)%]", take)
  return (line:gsub("%[%] %[Times: [^]]*%]", ""):gsub("%[%]", ""))
end

---"GC pause (G1 Evacuation Pause) (young)", from what is left of a record without its inner brackets.
---Other flags print figures in parentheses there: "(max 15)", "(plab_sz = 8  desired_plab_sz = 256)".
---@param outer string
---@return string
local function name_of(outer)
  local name = match(outer, "^Full GC") or match(outer, "^GC %l+") or "GC"
  for words in outer:gmatch("%b()") do
    if find(words, "^%(%a") and not find(words, " %d") then
      name = name .. " " .. words
    end
  end
  return name
end

---@param legacy gcm.jvmlog.Legacy
---@param inside string a record without its outermost brackets
local function read_parts(legacy, inside)
  local s, log = legacy.s, legacy.log
  local bytes = log.bytes
  for part in inside:gmatch("%b[]") do
    local name = match(part, "^%[(%a[%a -]*%a)")
    if name == "GC" then
      read_parts(legacy, part:sub(2, -2)) -- a scavenge inside a remark of CMS
    elseif name then
      local own = part:sub(2, -2):gsub("%b[]", "")
      local before, after, size = match(own, ": " .. SIZES)
      if before then
        log.add_part(
          "space",
          { name = name, before = bytes[before], after = bytes[after], size = bytes[size] }
        )
      end
      local duration = s:number(match(own, ", ([%d.,]+) secs$"), SECOND)
      if duration and log.wants.phase then
        log.add_part("phase", { name = name, duration = duration, indent = 2 })
      end
    end
  end
end

---@param legacy gcm.jvmlog.Legacy
---@param record {start: integer?, id: integer?, line: integer}
---@param text string from "[" to "]"
local function read_pause(legacy, record, text)
  local s, log = legacy.s, legacy.log
  local inside = text:sub(2, -2)
  local duration = s:number(match(inside:sub(-32), ", ([%d.,]+) secs$"), SECOND)
  if not duration then
    return s:unreadable(record.line)
  end
  local bytes, outer = log.bytes, inside:gsub("%b[]", "")
  local before, after, size = match(outer, " " .. SIZES)
  if not before then
    after, size = match(outer, " (%d+K)%((%d+K)%), [%d.,]+ secs$")
  end
  local time = record.start and record.start + duration
  log.pause(time, duration, record.id, name_of(outer), bytes[before], bytes[after], bytes[size])
  if log.wants.space or log.wants.phase then
    read_parts(legacy, inside)
  end
end

---@param legacy gcm.jvmlog.Legacy
---@param line string
local function read_times(legacy, line)
  local user, system = match(line, TIMES)
  if user then
    legacy.log.set_cpu(nil, legacy.s:number(user, SECOND), legacy.s:number(system, SECOND))
  end
end

---@param legacy gcm.jvmlog.Legacy
local function read_records(legacy)
  local s, log = legacy.s, legacy.log
  local open ---@type {text: string, lines: integer, line: integer, start: integer?, id: integer?}?

  local function begin(line, at)
    local start, id = place(legacy, line, at, true)
    open = { text = "", lines = 0, line = s:line(), start = start, id = id }
  end

  ---Takes the line from `from` on into the open record, and returns what follows the record.
  local function continue(record, line, from)
    -- The ranges in -XX:+PrintHeapAtGC's output open with a bracket and close with a parenthesis.
    local text = record.text .. line:sub(from):gsub("%[0x[%x, x]*%)", "")
    local whole = match(text, "^%b[]")
    if whole then
      open = nil
      read_pause(legacy, record, whole)
      return text:sub(#whole + 1)
    end
    record.text, record.lines = text .. "\n", record.lines + 1
    if record.lines > RECORD_LINE_LIMIT or #text > 1 << 20 then
      open = nil
      s:unreadable(record.line)
    else
      s:more()
    end
  end

  local function read(line)
    if #line > LENGTH_LIMIT then
      return s:unreadable()
    elseif find(line, "concurrent-", 1, true) then
      line = take_concurrent(legacy, line)
    end
    while line do
      local at = find_pause(line, 1)
      if open and at and not find(open.text .. line:sub(1, at), "%[YG occupancy") then
        s:unreadable(open.line) -- its end was never written
        open = nil
      end
      if open then
        line = continue(open, line, 1)
      else
        read_times(legacy, line:sub(1, at))
        local stopped = find(line:sub(1, at), records.STOPPED, 1, true)
        if stopped then
          log.stopped(place(legacy, line, stopped, true), line, stopped)
        end
        if not at then
          return
        end
        begin(line, at)
        line = continue(open, line, at)
      end
    end
  end
  s:on("[GC Worker ", function() end)
  for _, text in ipairs { "[GC", "[Full GC", "[CMS-concurrent-", "[Times: ", records.STOPPED } do
    s:on(text, read)
  end
  s:finish(function()
    if open then
      s:cut("a collection's record")
    end
  end)
end

---What G1 prints below a pause.
---@param legacy gcm.jvmlog.Legacy
local function read_details(legacy)
  local s, log = legacy.s, legacy.log
  local bytes = log.bytes
  s:on("[Eden: ", function(line)
    line = line:sub(1, LENGTH_LIMIT):gsub("%b()", "")
    for name, before, after in line:gmatch("%f[%a](%a+): ([%d.,]+%u)%->([%d.,]+%u)") do
      if name == "Heap" then
        log.set_heap(bytes[before], bytes[after])
      elseif name == "Eden" or name == "Survivors" then
        log.add_part("space", { name = name, before = bytes[before], after = bytes[after] })
      end
    end
  end)
  s:on(" ms", function(line)
    local indent, name, ms = match(line, "^( +)%[([%a ]+): +([%d.,]+) ms")
    local duration = s:number(ms, MS)
    if duration then
      log.add_part("phase", { name = name, duration = duration, indent = #indent })
    end
  end, "jvmlog.phase")
end

local LINES = { "[GC", "[Full GC", "[CMS-concurrent-", records.STOPPED, "CommandLine flags: ", "K, used " }

return gcm.source("jvm8-log", { lines = LINES, detect = detect, order = order }, function(s)
  local clock = find_clock(s)
  s:clock(clock)
  local legacy = { s = s, log = records.new(s, clock.to_unix, 10 * MS), to_unix = clock.to_unix }
  read_records(legacy)
  read_details(legacy)
  -- In a log without collections, only these show that the JVM would have printed them.
  local is_described = false
  local function describe(line)
    if not is_described and detect(line) then
      is_described = true
      legacy.log.add("header", {})
    end
  end
  s:on("CommandLine flags: ", describe)
  s:on("K, used ", describe)
end)
