-- What V8 prints with --trace-gc or --trace-gc-nvp.
local gcm = require "gcm"
local memo = require "gcm.util.memo"
local records = require "gcm.sources.v8-log.records"

local SPEAKER = "%[(%d+):(0?x?%x+)[:%d]*%] *"
local PREFIX = SPEAKER .. " (%d+) ms: ()"
-- When it runs out of memory V8 prints its last collections, which the log may hold already.
local REPEATS = "<--- Last few GCs --->"
-- In ms. Keeps sums of times far from overflow.
local STAMP_LIMIT = 1 << 38

local COLLECTION = {
  start = "time",
  duration = "ns",
  isolate = "text",
  name = "text",
  reason = "text",
  heap_before = "bytes",
  heap_after = "bytes",
  promoted = "bytes",
  incremental = "ns",
}

local EMITTED = {
  "time",
  "pid",
  "isolate",
  "start",
  "duration",
  "name",
  "reason",
  "heap_before",
  "heap_after",
  "promoted",
  "incremental",
}

---@class gcm.V8Isolate
---@field name string
---@field lives integer how many isolates have had this address
---@field stamp integer of its last record
---@field offset integer from its clock to the log's

---Each isolate counts time from its own start, which the log does not give. A new one is placed so
---that its first record is no earlier than the line before it.
---@param before gcm.V8Isolate? the last one at this address
---@param address string
---@param stamp integer
---@param now integer
---@return gcm.V8Isolate
local function new_isolate(before, address, stamp, now)
  local lives = before and before.lives + 1 or 1
  local name = lives > 1 and address .. "#" .. lives or address
  return { name = name, lives = lives, stamp = stamp, offset = math.max(now - stamp, 0) }
end

local options = {
  lines = { " ms: ", REPEATS },
  single_lines = true,
  detect = function(line)
    local at = select(4, line:match(PREFIX))
    return at and records.reader(line, at) ~= nil
  end,
}

return gcm.source("v8-log", options, function(s)
  s:event("v8.gc", COLLECTION)
  local emit = s:emitter("v8.gc", EMITTED)
  local wants = memo(function(type)
    return s:wants(type)
  end)
  local emit_step = s:event(
    "v8.gc.step",
    { isolate = "text", name = "text", parent = "text", duration = "ns" },
    { auxiliary = true }
  )
  ---@type table<string, gcm.V8Isolate>
  local isolates = {}
  local now, repeating = 0, false

  ---@param record table
  ---@param line string
  ---@param pid integer
  ---@param address string
  ---@param stamp integer
  local function publish(record, line, pid, address, stamp)
    local isolate = isolates[address]
    if isolate and repeating and stamp <= isolate.stamp then
      repeating = stamp < isolate.stamp
      return
    elseif not isolate or stamp < isolate.stamp then
      isolate = new_isolate(isolate, address, stamp, now)
      isolates[address] = isolate
    end
    isolate.stamp, repeating = stamp, false
    now = math.max(now, stamp + isolate.offset)
    local r, start = record, stamp + isolate.offset - record.duration
    emit(
      now,
      pid,
      isolate.name,
      start,
      r.duration,
      r.name,
      r.reason,
      r.heap_before,
      r.heap_after,
      r.promoted,
      r.incremental
    )
    if wants["v8.gc.step"] then
      records.each_step(s, line, function(name, duration, parent)
        emit_step {
          time = now,
          pid = pid,
          isolate = isolate.name,
          name = name,
          parent = parent,
          duration = duration,
        }
      end)
    end
  end

  local stamped = s:template "{text} {int} ms: {at}"
  local speakers = memo(function(text)
    local pid, address = text:match(SPEAKER .. "$")
    return pid and { pid = #pid < 10 and s:number(pid), address = pid .. ":" .. address } or false
  end)

  ---The program's own output may come before the prefix, and look like the end of one.
  ---@param line string
  local function read_prefix(line)
    local text, stamp, at = stamped(line)
    while text and not speakers[text] do
      text, stamp, at = stamped(line, at)
    end
    return speakers[text], stamp, at
  end

  s:clock { advice = "--trace-gc has no clock to join on: use `node --trace-event-categories v8`" }
  s:on(function(line)
    local speaker, stamp, at = read_prefix(line)
    if not speaker then
      repeating = repeating or line:find(REPEATS, 1, true) ~= nil
      at = line:match("%d ms: ()")
      if at and not repeating and records.reader(line, at) and line:find("%[%d+:") then
        s:unreadable()
      end
      return
    end
    local read = records.reader(line, at)
    local record = read and read(s, line, at) --[[@as table?]]
    if record and record.duration and stamp < STAMP_LIMIT and speaker.pid then
      publish(record, line, speaker.pid, speaker.address, stamp * 1000000)
    elseif read or not select(2, s:line()) then
      s:unreadable()
    end
  end)
end)
