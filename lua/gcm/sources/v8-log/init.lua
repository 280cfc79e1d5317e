-- What V8 prints with --trace-gc or --trace-gc-nvp.
local gcm = require "gcm"
local records = require "gcm.sources.v8-log.records"

local PREFIX = "%[(%d+):(0?x?%x+)[:%d]*%] +(%d+) ms: ()"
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
  local emit = s:event("v8.gc", COLLECTION)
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
  ---@param address string
  ---@param stamp integer
  local function publish(record, line, address, stamp)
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
    record.time, record.isolate = now, isolate.name
    record.start = stamp + isolate.offset - record.duration
    emit(record)
    if s:wants("v8.gc.step") then
      records.each_step(s, line, function(name, duration, parent)
        emit_step {
          time = now,
          pid = record.pid,
          isolate = isolate.name,
          name = name,
          parent = parent,
          duration = duration,
        }
      end)
    end
  end

  s:clock { advice = "--trace-gc has no clock to join on: use `node --trace-event-categories v8`" }
  s:on(function(line)
    local pid, address, ms, at = line:match(PREFIX)
    if not pid then
      repeating = repeating or line:find(REPEATS, 1, true) ~= nil
      at = line:match("%d ms: ()")
      if at and not repeating and records.reader(line, at) and line:find("%[%d+:") then
        s:unreadable()
      end
      return
    end
    local read = records.reader(line, at)
    local record = read and read(s, line, at) --[[@as table?]]
    local stamp = s:number(ms)
    if record and record.duration and stamp and stamp < STAMP_LIMIT and #pid < 10 then
      record.pid = s:number(pid)
      publish(record, line, pid .. ":" .. address, stamp * 1000000)
    elseif read or not select(2, s:line()) then
      s:unreadable()
    end
  end)
end)
