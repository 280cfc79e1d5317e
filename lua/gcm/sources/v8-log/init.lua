-- What V8 prints with --trace-gc or --trace-gc-nvp.
local gcm = require "gcm"
local isolates = require "gcm.sources.v8-log.isolates"
local memo = require "gcm.util.memo"
local records = require "gcm.sources.v8-log.records"
local series = require "gcm.util.series"

-- When it runs out of memory V8 prints its last collections, which the log may hold already.
local REPEATS = "<--- Last few GCs --->"
local FATAL = "FATAL ERROR: "
-- In ms. Keeps sums of times far from overflow.
local STAMP_LIMIT = 1 << 38

local COLLECTION = {
  start = "time",
  duration = "ns",
  isolate = "text",
  series = "text",
  name = "text",
  reason = "text",
  heap_before = "bytes",
  heap_after = "bytes",
  heap_size = "bytes",
  promoted = "bytes",
  incremental = "ns",
}

-- stylua: ignore
local EMITTED = {
  "time", "pid", "isolate", "series", "start", "duration", "name", "reason",
  "heap_before", "heap_after", "heap_size", "promoted", "incremental",
}

---@alias gcm.V8Writer {pid: integer?, address: string?} without an address, its prefix is damaged

---Who wrote a line, from the text before its stamp: "[812:0x5a0]", or in Node 6 and older "[812]" or
---nothing.
---@param text string
---@return gcm.V8Writer|false
local function writer_of(text)
  local pid, address = text:match("%[(%d+):(0?x?%x+)[:%d]*%] *$")
  pid = pid or text:match("^%[(%d+)%] *$")
  if not pid then
    return text:find("^ *$") ~= nil and { address = "main" }
  elseif #pid >= 10 then
    return {}
  end
  return { pid = tonumber(pid), address = address and pid .. ":" .. address or pid }
end

---@param line string
---@return boolean
local function detect(line)
  local at = line:match("%[%d+:0?x?%x+[:%d]*%] * %d+ ms: ()")
  if at then
    return records.reader(line, at) ~= nil
  end
  -- Without the prefix, it takes more of the record to be sure.
  at = line:match("^ *%d+ ms: ()") or line:match("^%[%d+%] +%d+ ms: ()")
  return at ~= nil and records.reader(line, at) ~= nil and line:find(") -> ", at, true) ~= nil
end

local PREFIX = "{}{at}[{int}:{text}]{} {ms} ms: "

local options = {
  lines = { " ms: ", REPEATS },
  single_lines = true,
  detect = detect,
  stamps = {
    { PREFIX .. "{}MB, {ms} / ", "start", "stream", "stream", "time", "duration" },
    { PREFIX .. "pause=", "start", "stream", "stream", "time" },
    { PREFIX .. "GC: {{", "start", "stream", "stream", "time" },
    { "{} {ms} ms: {}MB, {ms} ", "time", "duration" },
  },
}

---@param s gcm.Source
---@param timeline gcm.V8Isolates
---@return fun(record: gcm.V8Record, line: string, writer: gcm.V8Writer, stamp: integer)
local function publisher(s, timeline)
  s:event("v8.gc", COLLECTION)
  local emit = s:emitter("v8.gc", EMITTED)
  local emit_step = s:event(
    "v8.gc.step",
    { isolate = "text", name = "text", parent = "text", duration = "ns" },
    { auxiliary = true }
  )
  local wants_steps
  return function(r, line, writer, stamp)
    local pid = writer.pid
    local isolate = timeline:place(writer.address, pid, stamp, r.duration)
    local now, start = timeline.now, stamp + isolate.offset - r.duration
    -- stylua: ignore
    emit(
      now, pid, isolate.name, series.of(isolate), start, r.duration, r.name, r.reason,
      r.heap_before, r.heap_after, r.heap_size, r.promoted, r.incremental
    )
    if wants_steps == nil then
      wants_steps = s:wants("v8.gc.step")
    end
    if wants_steps then
      records.each_step(s, line, function(name, duration, parent)
        local step = { isolate = isolate.name, name = name, parent = parent, duration = duration }
        emit_step(step, { time = now, pid = pid })
      end)
    end
  end
end

---Gives a line's writer, its stamp, and where the rest of the line starts.
---@alias gcm.V8PrefixReader fun(line: string): gcm.V8Writer?, integer, integer

---The program's own output may come before the prefix, and look like the end of one.
---@param s gcm.Source
---@return gcm.V8PrefixReader
local function prefix_reader(s)
  local stamped = s:template "{text} {int} ms: {at}"
  local bare = s:template "{int} ms: {at}"
  local writers = memo(writer_of)
  return function(line)
    local text, stamp, at = stamped(line)
    local writer = writers[text]
    if writer then
      return writer, stamp, at
    end
    while text do
      text, stamp, at = stamped(line, at)
      if text and writers[text] and writers[text].address ~= "main" then
        return writers[text], stamp, at
      end
    end
    stamp, at = bare(line)
    return stamp and writers[""], stamp, at
  end
end

return gcm.source("v8-log", options, function(s)
  local timeline = isolates.new()
  local publish = publisher(s, timeline)
  local read_prefix = prefix_reader(s)
  local emit_oom = s:event("v8.oom", { isolate = "text", message = "text" }, { auxiliary = true })
  local repeating = false

  ---@param address string
  ---@param stamp integer
  ---@return boolean
  local function is_repeat(address, stamp)
    local isolate = timeline.by_address[address]
    repeating = isolate ~= nil and stamp < isolate.stamp
    return isolate ~= nil and stamp <= isolate.stamp
  end

  s:clock { advice = "--trace-gc has no clock to join on: use `node --trace-event-categories v8`" }
  s:on(function(line)
    local writer, stamp, at = read_prefix(line)
    if not writer then
      repeating = repeating or line:find(REPEATS, 1, true) ~= nil
      at = line:match("%d ms: ()")
      if at and not repeating and records.reader(line, at) and line:find("%[%d+:") then
        s:unreadable()
      end
      return
    end
    local read = records.reader(line, at)
    local record = read and read(s, line, at)
    if not (record and record.duration and stamp < STAMP_LIMIT and writer.address) then
      if read or not select(2, s:line()) then
        s:unreadable()
      end
    elseif not (repeating and is_repeat(writer.address, stamp * 1000000)) then
      publish(record, line, writer, stamp * 1000000)
    end
  end)
  s:on(FATAL, function(line, at)
    local isolate = timeline.latest
    if isolate and line:find("out of memory", at, true) then
      local header = { time = timeline.now, pid = isolate.pid }
      emit_oom({ isolate = isolate.name, message = line:sub(at + #FATAL) }, header)
    end
  end, "v8.oom")
end)
