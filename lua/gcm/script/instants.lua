-- A time as an alert or an access log gives it, for m:instant, --from and --to.
local date = require "gcm.native.date"
local failure = require "gcm.script.failure"
local recording = require "gcm.native.recording"
local units = require "gcm.util.units"

local instants = {}

local SECOND = 1000000000
local HOUR = 3600 * SECOND
local DAY = 24 * HOUR
local MONTHS = "JanFebMarAprMayJunJulAugSepOctNovDec"

---The seconds may be left out. Without a zone it is local time, as people read it off their clock.
---@param value string
---@return integer? ns since 1970
local function parse_date(value)
  local day, clock, zone = value:match("^(%d+%-%d+%-%d+)[T ]([%d:.,]+) ?(.*)$")
  if not day then
    return nil
  elseif clock:find("^%d+:%d+$") then
    clock = clock .. ":00"
  end
  zone = zone == "UTC" and "Z" or zone
  local midnight, time = date.parse(day .. "T00:00:00"), date.parse(day .. "T" .. clock .. zone)
  -- The parser takes any day up to the 31st, so February 30 would become a day in March.
  if not time or os.date("!%Y-%m-%d", midnight // SECOND) ~= day then
    return nil
  elseif zone ~= "" then
    return time
  end
  local fields = os.date("!*t", time // SECOND) --[[@as osdateparam]]
  fields.isdst = nil
  return os.time(fields) * SECOND + time % SECOND
end

---Rewrites the Common Log Format's "[31/Jan/2026:14:05:00 +0100]" as ISO 8601.
---@param text string
---@return string
local function as_iso(text)
  local day, month, year, rest = text:match("^%[?(%d%d)/(%u%l%l)/(%d%d%d%d):([^%]]*)%]?$")
  local place = month and MONTHS:find(month, 1, true)
  return place and ("%s-%02d-%sT%s"):format(year, place // 3 + 1, day, rest) or text
end

---A time of day alone is of the day that brings it nearest to the recording.
---@param text string
---@param first integer the recording's start, in ns since 1970
---@param last integer
---@return integer?
local function on_nearest_day(text, first, last)
  local best, least = nil, math.maxinteger
  for offset = -1, 2 do
    local day = os.date("%Y-%m-%d", (first + offset * DAY) // SECOND)
    local time = parse_date(("%sT%s"):format(day, (text:gsub("^%d:", "0%0"))))
    local distance = time and math.max(first - time, time - last, 0)
    if distance and distance < least then
      best, least = time, distance
    end
  end
  return best
end

---The recording's end is not known while it is read, so it is taken to last for most of a day. A time of day
---is then the next one after its start, unless it is within the hour before.
---@param text string a date and time, or a time of day
---@param info {start?: integer, stop?: integer, to_unix?: integer}
---@return integer? ns since 1970
function instants.unix(text, info)
  local start, to_unix = info.start or 0, info.to_unix or 0
  local stop = math.max(info.stop or start, start + DAY - 2 * HOUR)
  return parse_date(as_iso(text)) or on_nearest_day(text, start + to_unix, stop + to_unix)
end

---@param text string
---@return integer ns that its last digit stands for
local function precision(text)
  local fraction = text:match(":%d+[.,](%d+)")
  if fraction then
    return math.max(1, SECOND // math.tointeger(10 ^ math.min(#fraction, 9)))
  end
  return text:find("%d:%d%d:%d%d") and SECOND or 60 * SECOND
end

---@param text string
---@param info table what `recording.describe` gives
---@return integer from
---@return integer to
local function resolve(text, info)
  local start = info.start or 0
  local amount, unit = units.parse(text)
  if amount and unit == "ns" and math.tointeger(amount) then
    return start + math.tointeger(amount), start + math.tointeger(amount) + 1
  end
  local unix = instants.unix(text, info)
  if not unix then
    failure.usage("`%s` is not a time such as 14:05:00, 2026-01-31T14:05:00.250Z or 12.5s", text)
  elseif not info.to_unix then
    failure.usage("the trace does not know the time of day; give the time from its start, such as 12.5s")
  end
  return unix - info.to_unix, unix - info.to_unix + precision(as_iso(text))
end

---@param metric gcm.MetricEvaluator
---@param text string
---@param must_be_inside? boolean
---@return integer from
---@return integer to
function instants.resolve(metric, text, must_be_inside)
  failure.expect(type(text) == "string", 'm:instant takes a text such as "14:05:00"')
  local info = recording.describe()
  local from, to = resolve(text, info)
  if must_be_inside and info.start and info.stop and (to <= info.start or from > info.stop) then
    local first, last = metric:when(info.start), metric:when(info.stop)
    failure.usage("%s is outside the recording, which runs from %s to %s", text, first, last)
  end
  return from, to
end

return instants
