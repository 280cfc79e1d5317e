-- Moments of a recording as people read them: the time of day where the recording knows it, and
-- else the time from its start. The zone is the reader's own, as it is for --from and --to.
local units = require "gcm.util.units"

local clock = {}

local SECOND = 1000000000
local MILLISECOND = 1000000

---@param format string
---@param unix integer ns since 1970
---@return string
local function date(format, unix)
  return os.date(format, unix // SECOND) --[[@as string]]
end

---A recording's start, such as "2026-01-31 14:05:00 UTC".
---@param started integer ns since 1970
---@return string
function clock.start(started)
  return date("%Y-%m-%d %H:%M:%S %Z", started)
end

---The date is added to the time of day when the recording runs past midnight.
---@param elapsed number ns from the recording's start
---@param started? integer that start, in ns since 1970
---@param length? integer of the recording
---@return string
function clock.moment(elapsed, started, length)
  local whole = math.tointeger(elapsed // 1)
  if not (started and whole) then
    return units.format(elapsed, "time")
  end
  local unix = started + whole
  local first_day = date("%Y-%m-%d", started)
  local is_one_day = first_day == date("%Y-%m-%d", started + math.max(length or 0, whole))
  local time = date(is_one_day and "%H:%M:%S" or "%Y-%m-%d %H:%M:%S", unix)
  return ("%s.%03d"):format(time, unix % SECOND // MILLISECOND)
end

return clock
