-- HotSpot's unified log (-Xlog:gc, JDK 9 and later): "[decorators] GC(id) message".
local decorators = require "gcm.sources.jvm-log.decorators"
local gcm = require "gcm"
local messages = require "gcm.sources.jvm-log.messages"
local new_stamps = require "gcm.sources.jvm-log.stamps"
local read_cycles = require "gcm.sources.jvm-log.cycles"
local read_details = require "gcm.sources.jvm-log.details"
local read_pauses = require "gcm.sources.jvm-log.pauses"
local records = require "gcm.sources.jvmlog.records"

local find, match = string.find, string.match

local SECOND = 1000000000
local DROPPED = " messages dropped due to async logging"

local BANNERS = {
  "Using G1",
  "Using Serial",
  "Using Parallel",
  "Using Concurrent Mark Sweep",
  "Using Shenandoah",
  "Using The Z Garbage Collector",
  "Using Epsilon",
}

---@param line string
---@return {line: string, at: integer, is_banner: boolean}?
local function detect(line)
  line = messages.trimmed(line)
  for _, banner in ipairs(BANNERS) do
    local at = #line - #banner + 1
    if line:sub(at) == banner and (at == 1 or messages.follows_decorators(line, at)) then
      return { line = line, at = at, is_banner = true }
    end
  end
  local at = find(line, "GC%(%d+%) ") or find(line, 'Safepoint "%w+", Time since')
  local stopped = not at and find(line, records.STOPPED, 1, true) or nil
  at = at or stopped
  if at and (at == 1 and not stopped or messages.follows_decorators(line, at)) then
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

local LINES = { "GC(", 'Safepoint "', records.STOPPED, table.unpack(BANNERS) }
local OPTIONS = { lines = LINES, detect = detect, order = order, single_lines = true }

return gcm.source("jvm-log", OPTIONS, function(s, first)
  local layout = decorators.layout(s, first.line, first.at, first.is_banner)
  local clock = decorators.clock(layout)
  s:clock(clock)
  local log = records.new(s, clock.to_unix, SECOND)
  local stamps = new_stamps(s, log, layout)
  local unified = { s = s, log = log, time = stamps.time }

  read_pauses(unified)
  read_cycles(unified)
  for _, banner in ipairs(BANNERS) do
    messages.on(s, banner, function(line, at)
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
  s:on(DROPPED, function(line, at)
    s:lost(s:number(match(line:sub(1, at - 1), "%f[%d]%d+$")) or 1)
    s:warn("the JVM dropped lines under -Xlog:async; raise -XX:AsyncLogBufferSize")
  end)
  read_details(unified)
end)
